// What the passes need to know of meshes, and the shapes of point kernels that gather.
#pragma once

#include "schedule/plan.hpp"

namespace squall::schedule {

/// Fills in the plan's `element_dims` and `reversals`.
void study_tables(const Problem& problem, Plan& plan);

/// The dimensions among `dims` along which neighbours stay the same, and that are too long to be a vector's components.
DimSet level_dims(const graph::Graph& graph, const Box& box, DimSet dims);

/// Whether a kernel reads a table along one of its own dimensions.
bool gathers(const Problem& problem, const Kernel& kernel);

/// A thread takes one element with all its components, and keeps its neighbours' indices while it marches through the
/// levels.
void shape_gpu_gathers(const Problem& problem, const Target& target, const Choices& choices, const Plan& plan,
                       Kernel& kernel);
/// The same on a CPU, where a tile of levels shares the indices.
void shape_cpu_gathers(const Problem& problem, const Choices& choices, const Plan& plan, Kernel& kernel);

}  // namespace squall::schedule
