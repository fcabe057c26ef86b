// What the passes need to know of meshes.
#pragma once

#include "schedule/plan.hpp"

namespace squall::schedule {

/// A dimension up to this size counts as a vector's components.
inline constexpr std::int64_t max_components = 4;

/// Fills in the plan's `element_dims` and `reversals`.
void study_tables(const Problem& problem, Plan& plan);

/// The dimensions among `dims` along which neighbours stay the same, and that are too long to be a vector's components.
DimSet level_dims(const graph::Graph& graph, const Box& box, DimSet dims);

/// Whether a kernel reads a table along one of its own dimensions.
bool gathers(const Problem& problem, const Kernel& kernel);

}  // namespace squall::schedule
