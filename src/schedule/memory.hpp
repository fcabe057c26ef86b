// The passes that decide what lies where in device memory.
#pragma once

#include "schedule/plan.hpp"

namespace squall::schedule {

/// A layout's dimensions from the fastest in memory to the slowest.
std::vector<int> fastest_first(const Plan& plan, const graph::Layout& layout);

/// `dims` in the memory order of `model`, and then those that it lacks.
std::vector<int> order_like(const Plan& plan, const graph::Layout& model, DimSet dims);

/// Gives a scratch buffer the memory order and row alignment of the first output or argument that is most like it.
void lay_out_scratch(const Problem& problem, const Plan& plan, graph::Layout& layout);

/// Keeps every input as it was before the call, although outputs overlap some. A write that could come before a read
/// of the same element is put off: to a last phase if only its own column reads it, and else to a last kernel.
void protect_inputs(const Problem& problem, Plan& plan);

/// Places the scratch buffers, sharing memory between those that are not alive together.
void place_scratch(Plan& plan);

}  // namespace squall::schedule
