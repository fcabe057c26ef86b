#pragma once

#include <filesystem>
#include <string>

#include "squall/core/device.hpp"

namespace squall::bench {

/// What `bench --in-this-process NAME` prints in a new process with the given kernel cache; empty if it fails.
std::string run_in_new_process(const std::string& name, Device device, const std::filesystem::path& cache);

}  // namespace squall::bench
