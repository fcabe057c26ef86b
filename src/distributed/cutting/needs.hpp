#pragma once

#include "distributed/cutting/whole.hpp"

namespace squall::distributed {

struct Needs {
  /// By node; nothing for one that is not needed.
  std::vector<std::optional<Need>> of_nodes;
  /// Along each split dimension: all indices that are needed, and those over which a shift or an edge rule reaches.
  /// Cutting out the others changes no distance that matters.
  Need kept;
};

struct Seed {
  NodeId node;
  /// The node's, and any others of the array that it is written to.
  DimSet dims;
  Need need;
};

/// Like `infer_demand`, but along split dimensions it finds sets, since the far end of a periodic range or the
/// neighbours on a mesh would widen a box to everything. It stops at the sources below `known_sources`.
Needs find_needs(const Whole& whole, int known_sources, std::span<const Seed> seeds);

/// What a take may read along the dimension `take.taken[number]`.
Interval taken_range(const graph::BoundGraph& graph, const Node& take, std::size_t number);

}  // namespace squall::distributed
