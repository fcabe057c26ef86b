#pragma once

#include "program/kernels.hpp"

namespace squall::program {

/// Times the call under other choices than those of `usual`, one group of them after another, and records the fastest
/// in the disk cache. The outputs are put back as they were.
std::pair<Tuning, Draft> find_fastest(std::string_view name, const Binding& binding, const Draft& usual,
                                      const detail::Request& request, std::span<const TableUse> tables);

/// The choices that were recorded for this draft, on a device of this kind.
std::optional<schedule::Choices> recall_tuning(Device device, const Draft& usual);

}  // namespace squall::program
