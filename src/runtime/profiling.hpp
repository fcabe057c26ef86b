// What profilers and benchmarks learn of a GPU and its kernels. As for gpu.hpp, no_cuda/ has stand-ins.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "squall/core/device.hpp"

namespace squall::runtime::gpu {

/// An NVTX range on this thread, which Nsight shows around the kernels launched in it. It needs no GPU.
class NamedRange {
 public:
  explicit NamedRange(const char* name);
  ~NamedRange();  // NOLINT(performance-trivially-destructible): trivial only without CUDA
  NamedRange(const NamedRange&) = delete;
  NamedRange& operator=(const NamedRange&) = delete;
};

struct Launched {
  std::string name;
  int registers = 0, spilled_bytes = 0;
  /// The share of a multiprocessor's threads that blocks of this launch can fill.
  double occupancy = 0;
};

/// Runs `work`, and lists the kernels of Squall's that any thread launched meanwhile.
std::vector<Launched> watch_launches(const std::function<void()>& work);

/// The milliseconds that the work queued by each of `samples` calls of `work` takes on the device.
/// `prepare` is queued before each, untimed.
std::vector<double> time_on_device(Device device, int samples, const std::function<void()>& prepare,
                                   const std::function<void()>& work);

/// For benchmarks: the most device memory that `work` has taken, if all that it frees goes to CUDA's default pool or to
/// Squall's. From then on the default pool keeps what it is given back.
std::int64_t peak_growth(Device device, const std::function<void()>& work);

/// Bytes per second, from the memory's clock and the width of its bus; 0 if the device does not tell them.
double peak_bandwidth(Device device);

/// "580.65.06, CUDA 13.0"
std::string driver_version();

}  // namespace squall::runtime::gpu
