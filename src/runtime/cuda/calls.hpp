#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string_view>

#include "runtime/gpu.hpp"

namespace squall::runtime::gpu {

[[noreturn]] void fail(cudaError_t status, std::string_view action);

inline void check(cudaError_t status, std::string_view action) {
  if (status != cudaSuccess) fail(status, action);
}

/// Destructors cannot report, and CUDA may be shutting down already when they run.
inline void ignore(cudaError_t status) {
  if (status != cudaSuccess) (void)cudaGetLastError();
}

/// Makes a device current, and gives the caller's choice back afterwards.
class DeviceScope {
 public:
  explicit DeviceScope(Device device) {
    ignore(cudaGetDevice(&previous_));
    changed_ = previous_ != device.index();
    if (changed_) ignore(cudaSetDevice(device.index()));
  }
  ~DeviceScope() {
    if (changed_) ignore(cudaSetDevice(previous_));
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int previous_ = 0;
  bool changed_ = false;
};

inline cudaStream_t stream_of(const Queue& queue) { return static_cast<cudaStream_t>(queue.handle()); }

using Event = std::shared_ptr<CUevent_st>;
Event make_event(unsigned flags);

}  // namespace squall::runtime::gpu
