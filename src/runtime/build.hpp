// Source text in, machine code out, by way of the disk cache.
#pragma once

#include <optional>
#include <string>

#include "squall/core/device.hpp"

namespace squall::runtime {

/// Machine code for the GPU architecture sm_`architecture`, or nothing if it is not in the cache and there is no NVRTC.
/// Code that fuses multiplications with additions is faster, but its bits differ from a CPU's.
std::optional<std::string> build_for_gpu(const std::string& source, int architecture, bool fuses = false);

/// The same for a device. Without NVRTC it throws CompileError, which says where that was looked for.
std::string build_for_gpu(const std::string& source, Device device, bool fuses = false);

/// A shared library for this CPU, or nothing if it is not in the cache and there is no compiler.
std::optional<std::string> build_for_cpu(const std::string& source);

}  // namespace squall::runtime
