// What a call costs on the host: the first, the first with a filled disk cache, and every later one.
#pragma once

#include "bench/meter.hpp"

namespace squall::bench {

std::vector<Benchmark> latency_benchmarks();

/// Times this process's first call, and prints it. It is false for other names.
bool run_latency_part(const std::string& name, Device device);

}  // namespace squall::bench
