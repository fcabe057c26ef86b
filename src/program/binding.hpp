// From the arrays of a call to what the compiler needs to know of them.
#pragma once

#include <vector>

#include "graph/assumptions.hpp"
#include "graph/problem.hpp"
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

/// A result that the call has to allocate.
struct NewArray {
  DType dtype;
  std::vector<Range> ranges{};
  std::vector<std::int64_t> strides{};
};

struct Binding {
  Device device;
  graph::Problem problem;
  /// Empty if the call has outputs.
  std::vector<NewArray> results;
  /// What reading all of each feed moves.
  std::map<int, std::int64_t> feed_bytes{};
};

/// Checks a call against its graph, and throws the error that names what is wrong with it.
Binding bind(const Trace& trace, const Call& call);

}  // namespace squall::program
