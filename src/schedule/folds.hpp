#pragma once

#include "schedule/plan.hpp"

namespace squall::schedule {

/// Shapes a kernel that reduces. If its columns are too few to keep the device busy, it gives several results for each,
/// and this returns the kernel that reduces those.
std::optional<Kernel> shape_fold(const Problem& problem, const Target& target, const Choices& choices, Plan& plan,
                                 Kernel& kernel, Fold& fold);

}  // namespace squall::schedule
