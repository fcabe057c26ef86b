// What a program's kernels need to decode a column themselves. It needs no GPU.
#pragma once

#include "vortex/decode/gpu_plan.hpp"

namespace squall::vortex::gpu {

struct Reading {
  core::FeedReader reader;
  /// See Stretch.
  std::vector<std::byte> directory;
};

/// For one output of a plan whose records and indices are at these addresses.
Reading plan_reading(const Plan& plan, std::size_t output, Address records, Address indices);

}  // namespace squall::vortex::gpu
