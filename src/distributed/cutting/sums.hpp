#pragma once

#include "graph/ranges.hpp"

namespace squall::distributed {

/// Rewrites each sum of reals along `elements` so that the order of its terms cannot matter. A rank's elements lie
/// anywhere among the others, so they make no subtrees of the usual tree.
graph::BoundGraph make_sums_orderless(const graph::BoundGraph& graph, graph::DimSet elements);

}  // namespace squall::distributed
