#pragma once

#include "bench/meter.hpp"

namespace squall::bench {

/// A table of 2 GB from the page cache to arrays, beside the same data stored raw.
Benchmark table_benchmark();

}  // namespace squall::bench
