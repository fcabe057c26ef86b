#pragma once

#include "bench/meter.hpp"

namespace squall::bench {

std::vector<Benchmark> vortex_benchmarks();

}  // namespace squall::bench
