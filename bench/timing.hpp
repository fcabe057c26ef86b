#pragma once

#include <functional>
#include <string>
#include <vector>

#include "squall/core/device.hpp"
#include "squall/core/dtype.hpp"

namespace squall::bench {

double median(std::vector<double> samples);
double elapsed_ms(const std::function<void()>& work);

/// The median of warm runs of `work`, by device events on a GPU. `prepare` runs before each, untimed.
double median_ms(Device device, const std::function<void()>& prepare, const std::function<void()>& work);

/// Bytes read plus bytes written per second, in a copy of 1 GiB: CUDA's, or on a CPU the faster of a kernel and memcpy
/// on every thread.
double measure_copy_bandwidth(Device device);

/// Additions and multiplications per second, none of them fused, in a program that has little else to do.
double measure_arithmetic_rate(Device device, DType dtype);

/// "NVIDIA H100 80GB HBM3", or the CPU's name and the number of threads.
std::string describe(Device device);

}  // namespace squall::bench
