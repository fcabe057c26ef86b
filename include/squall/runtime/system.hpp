#pragma once

#include <string_view>

#include "squall/core/device.hpp"

namespace squall {

std::string_view version();

/// The number of usable GPUs: 0 without a driver, or in a build without CUDA.
int gpu_count();

/// The first GPU if there is one, else the CPU.
Device best_device();

}  // namespace squall
