// A distributed call is traced and checked on the global ranges, like any other. The files here then cut it up:
// `steps` at its reductions over ranks, and `pieces` into the part that a rank can compute alone and the rim around it.
#pragma once

#include "distributed/ownership.hpp"
#include "graph/problem.hpp"

namespace squall::distributed {

using graph::Box;
using graph::DimSet;
using graph::Kind;
using graph::Node;
using graph::NodeId;

/// A set of indices for each dimension of a graph. Those that a node lacks do not count.
using Need = std::vector<Indices>;

/// The call on all ranks together.
struct Whole {
  graph::BoundGraph graph;
  graph::Demand demand;
  std::vector<graph::Layout> outputs;
  /// By dimension, and null where it is not split.
  std::vector<const Axis*> axes;
  DimSet split;
  bool is_mesh;
  /// For each node, the number of the source that holds its values, or -1. The sources are the graph's arguments, and
  /// after them what one step leaves for later ones.
  std::vector<int> sources{};
  /// By source: whether each rank has only its own part.
  std::vector<bool> is_spread{};
};

}  // namespace squall::distributed
