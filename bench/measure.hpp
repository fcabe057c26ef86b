#pragma once

#include <optional>

#include "bench/meter.hpp"
#include "peers.hpp"

namespace squall::bench {

/// It is checked against the reference, which is computed only then.
Job job_of(const Case& test, Device device);

/// The cases on grids and on meshes.
std::vector<Benchmark> program_benchmarks(Device device, const std::optional<Peers>& peers);

}  // namespace squall::bench
