// From the arrays of a call to what the compiler needs to know of them.
#pragma once

#include <vector>

#include "graph/problem.hpp"
#include "program/trace.hpp"

namespace squall::program {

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
