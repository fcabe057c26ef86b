// The ranges of `where(region, a, b)`. These functions cut space into cells in which nothing changes, and test each.
#pragma once

#include <optional>

#include "graph/ranges.hpp"

namespace squall::graph {

/// The indices for which a `compare` node is true.
Interval compared_interval(const Graph& graph, const Node& compare);

/// Sets `extent`, along the region's dimensions, to the union of the parts that the two branches cover.
/// A part without an end counts as far as the branches' unshifted range.
void bound_by_parts(const BoundGraph& graph, const Node& piecewise, Extent& extent);

/// Throws RangeError if neither part covers some point of `box`.
void require_no_gap(const BoundGraph& graph, const Node& piecewise, const Box& box);

struct Parts {
  std::optional<Box> inside, outside;
};

/// The smallest boxes around the points of `box` that lie inside the region, and outside it.
Parts split_by_region(const Graph& graph, NodeId mask, const Box& box);

}  // namespace squall::graph
