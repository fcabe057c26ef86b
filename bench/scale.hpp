// What large programs, many shapes and large meshes cost. Each sample is a new process with an empty cache.
#pragma once

#include "bench/meter.hpp"

namespace squall::bench {

std::vector<Benchmark> scale_benchmarks();

/// Runs a case in this process, and prints for the one that started it. It is false for other names.
bool run_scale_part(const std::string& name, Device device);

}  // namespace squall::bench
