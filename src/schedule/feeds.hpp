// A feed has no elements in memory, so a kernel can take it only in order, a stretch at a time.
#pragma once

#include "schedule/plan.hpp"

namespace squall::schedule {

/// Lets the kernels read a feed themselves if all of them read it at their own points, along their only dimension.
/// Any other feed is written to scratch memory first.
void place_feeds(const Problem& problem, const Target& target, const Choices& choices, Plan& plan);

/// A warp takes the rows that a feed gives it at once.
void shape_gpu_fed_points(const Choices& choices, const Plan& plan, Kernel& kernel);

/// The most rows that a CPU's point kernel takes of a feed at once. A few such rows stay in L1.
inline constexpr int cpu_fed_rows = 2048;

/// What a CPU kernel needs for each feed. Those parts are the last of its local memory.
std::int64_t cpu_fed_bytes(const Kernel& kernel);

}  // namespace squall::schedule
