#pragma once

#include "bench/record.hpp"

namespace squall::bench {

/// The last level of cache: L2 on a GPU, and on a CPU all that its threads may use.
std::int64_t cache_bytes(Device device);

/// Its first call for a device times a copy. `peak_gb_per_s` is 0 for the default.
Machine describe_machine(Device device, double peak_gb_per_s);

}  // namespace squall::bench
