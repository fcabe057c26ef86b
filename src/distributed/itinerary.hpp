#pragma once

#include "distributed/cutting/pieces.hpp"

namespace squall::distributed {

/// What this rank computes, sends and receives in a distributed call. It depends only on what all ranks know of the
/// call, so they all make it at the same call, and none waits for another that has it already.
struct Itinerary {
  struct Stage {
    Step step;
    std::vector<Piece> pieces;
    Routes routes;
    /// The piece that made each wish. Wishes for what every rank has are not among them.
    std::vector<std::size_t> wishers;
  };
  Whole whole;
  std::vector<Stage> stages;
};

/// All ranks call it together. `is_spread` tells which of the problem's arguments are distributed.
Itinerary make_itinerary(const graph::Problem& problem, const Ownership& ownership, std::vector<bool> is_spread);

/// The dimensions `dims` from the slowest in memory to the fastest: as `layout` has them, and others before those.
std::vector<int> memory_order(const graph::Graph& graph, const graph::Layout& layout, DimSet dims);
/// The array whose order the others follow, if nothing else decides theirs.
const graph::Layout& widest_of(const graph::Problem& problem);
Selection selection_of(const graph::Graph& graph, std::span<const int> order, const Need& need);

}  // namespace squall::distributed
