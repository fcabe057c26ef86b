// Quick timings, for figures beside a case's own.
#pragma once

#include "bench/sampler.hpp"
#include "bench/statistics.hpp"

namespace squall::bench {

/// The median of warm runs of `work`. `reset` runs before each, untimed, unless it is empty.
double median_ms(Device device, const std::function<void()>& work, const std::function<void()>& reset = {});

/// On the host's clock, from an idle device to the end of what `work` queued.
double finished_ms(Device device, const std::function<void()>& work);

/// Launches a kernel that does nothing, on the stream that is current now.
std::function<void()> empty_launch(Device device);

/// Additions and multiplications per second, none of them fused, in a program that has little else to do.
double measure_arithmetic_rate(Device device, DType dtype);

}  // namespace squall::bench
