// The local memory of a column kernel.
#pragma once

#include "schedule/plan.hpp"

namespace squall::schedule {

/// Adds a buffer in a column kernel's local memory.
int add_local(Plan& plan, const Problem& problem, DType dtype, int axis, Interval levels);

/// Gives each local buffer of a kernel a slot, which is used again once its contents are dead.
void assign_slots(const Problem& problem, Kernel& kernel, Columns& columns, Plan& plan);

}  // namespace squall::schedule
