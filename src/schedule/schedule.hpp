#pragma once

#include "schedule/plan.hpp"

namespace squall::schedule {

/// Decides the kernels that compute a problem, what they keep where, and how they spread over threads.
Plan make_plan(const Problem& problem, const Target& target, const Choices& choices = {});

}  // namespace squall::schedule
