// Source text in, machine code out, by way of the disk cache.
#pragma once

#include <optional>
#include <string>

namespace squall::runtime {

/// Machine code for the GPU architecture sm_`architecture`, or nothing if it is not in the cache and there is no NVRTC.
std::optional<std::string> build_for_gpu(const std::string& source, int architecture);

/// A shared library for this CPU, or nothing if it is not in the cache and there is no compiler.
std::optional<std::string> build_for_cpu(const std::string& source);

}  // namespace squall::runtime
