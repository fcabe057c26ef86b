#pragma once

#include "schedule/plan.hpp"

namespace squall::schedule {

/// Adds a buffer for each argument, and for each part of an output that has to be written. Where a result is just the
/// argument that lies in its output's memory, as in a halo fill, that leaves only slabs around the box that stays.
void add_arrays(const Problem& problem, Plan& plan);

/// How the buffer of an output overlaps what is read from an argument.
core::Overlap overlap_of(const Plan& plan, const Problem& problem, const Buffer& output, int argument);

}  // namespace squall::schedule
