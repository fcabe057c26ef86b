// From a call as the user wrote it to the graph of its function.
#pragma once

#include <string>
#include <vector>

#include "graph/assumptions.hpp"
#include "program/call.hpp"

namespace squall::program {

/// A function traced for one structure of arguments, with their dtypes and dimensions.
struct Trace {
  graph::Graph graph;
  graph::Assumptions assumptions;
  detail::Outline outline;
  /// The graph's arguments that decide regions, ranges and assumptions.
  std::vector<int> range_numbers;
  std::vector<TableUse> tables;
  /// What messages call each leaf of the arguments, and each output.
  std::vector<std::string> names, output_names;
};

/// The arguments are called by `names`, or else by their positions.
Trace trace_request(const detail::Request& request, const std::vector<std::string>& names);

/// Whether a trace, made for another call with the same `trace_key`, serves this one.
bool serves(const Trace& trace, const Call& call);

/// For messages: "the result" or "result 2", if that is the noun.
std::string output_name(const graph::Graph& graph, std::size_t output, std::string_view noun);

}  // namespace squall::program
