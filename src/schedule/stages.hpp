#pragma once

#include "schedule/plan.hpp"

namespace squall::schedule {

/// The work of one kernel, before it has a shape.
struct Stage {
  DimSet dims{};
  Box box{};
  std::vector<Store> stores{};
  /// The scans that run inside it, in order. They share one dimension.
  std::vector<NodeId> scans{};
  /// The dimension that its stores reduce, or -1.
  int fold_axis = -1;
};

/// Cuts the graph into stages, in running order. Everything is fused into its users, except nodes that cost more to
/// recompute than to store, scans whose results other columns or stages read, reductions, and what would make a kernel
/// too large to compile quickly. These get scratch buffers in `plan`.
std::vector<Stage> cut_into_stages(const Problem& problem, const Target& target, const Choices& choices, Plan& plan);

}  // namespace squall::schedule
