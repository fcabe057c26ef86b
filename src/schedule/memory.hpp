// The passes that decide what lies where in device memory.
#pragma once

#include "schedule/plan.hpp"

namespace squall::schedule {

/// A layout's dimensions from the fastest in memory to the slowest.
std::vector<int> fastest_first(const graph::Layout& layout);

/// Gives a scratch buffer strides that suit the outputs' layout, with rows aligned like theirs.
void lay_out_like_outputs(const Problem& problem, graph::Layout& layout);

/// Keeps every input as it was before the call, although outputs overlap some. A write that could come before a read
/// of the same element is put off: to a last phase if only its own column reads it, and else to a last kernel.
void protect_inputs(const Problem& problem, Plan& plan);

/// Places the scratch buffers, sharing memory between those that are not alive together.
void place_scratch(Plan& plan);

}  // namespace squall::schedule
