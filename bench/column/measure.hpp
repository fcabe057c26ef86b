#pragma once

#include "bench/meter.hpp"

namespace squall::bench {

/// Their peers are the stand-ins for ClimaAtmos.
std::vector<Benchmark> column_benchmarks();

/// The parts that need a process of their own: a first call, for its empty caches, and another library, so that its
/// failure loses no other result. It prints for the process that started it, and is false for other names.
bool run_column_part(const std::string& name, Device device);

}  // namespace squall::bench
