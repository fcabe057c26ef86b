// From the arrays of a call to what the compiler needs to know of them.
#pragma once

#include <vector>

#include "graph/problem.hpp"
#include "squall/program/jit.hpp"

namespace squall::program {

using Key = std::vector<std::int64_t>;

/// Sets `key` to all that decides the trace: dtypes and dimensions.
void write_trace_key(const detail::Call& call, Key& key);

/// Sets `key` to all that decides the kernels and the checks. It runs on every call, and allocates only if `key` grows.
void write_call_key(const detail::Call& call, Key& key);

/// What a trace needs to know of the arguments, which are called by `names` or else by their positions.
std::vector<graph::Parameter> describe_parameters(const detail::Call& call, const std::vector<std::string>& names);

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
};

/// Checks a call against its graph, and throws the error that names what is wrong with it.
Binding bind(const graph::Graph& graph, const detail::Call& call);

}  // namespace squall::program
