// Filtered sums over columns that stay compressed.
#pragma once

#include "bench/meter.hpp"

namespace squall::bench {

/// Each has the same sum over the raw arrays as its peer.
std::vector<Benchmark> sum_benchmarks();

}  // namespace squall::bench
