#pragma once

#include <optional>

#include "graph/ranges.hpp"

namespace squall::graph {

/// For each node, the box on which it must be known; nothing if it is not needed at all.
using Demand = std::vector<std::optional<Box>>;

/// Finds the index range on which each node must be known for `outputs` to be computed.
/// Throws RangeError if an argument does not cover what is read from it.
Demand infer_demand(const BoundGraph& graph, std::span<const Box> outputs);

}  // namespace squall::graph
