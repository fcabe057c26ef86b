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

/// Whether CUDA was started before this process was forked. No CUDA call may be made then, so destructors ask first.
bool is_inherited();

/// Makes a device current, and gives the caller's choice back afterwards. Throws DeviceError if CUDA is inherited.
class DeviceScope {
 public:
  explicit DeviceScope(Device device) {
    if (is_inherited()) (void)properties(device);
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

/// A DeviceScope for calls that are no part of any graph, such as allocating, loading and waiting. Outside one, they
/// would invalidate a capture by this thread, or one in global mode by any other.
class RelaxedScope {
 public:
  explicit RelaxedScope(Device device) : device_(device) { ignore(cudaThreadExchangeStreamCaptureMode(&mode_)); }
  ~RelaxedScope() { ignore(cudaThreadExchangeStreamCaptureMode(&mode_)); }
  RelaxedScope(const RelaxedScope&) = delete;
  RelaxedScope& operator=(const RelaxedScope&) = delete;

 private:
  DeviceScope device_;
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// Whether the queue is capturing, or is the default stream while a blocking stream is. Its device must be current.
bool is_held_by_capture(const Queue& queue);
/// Throws a DeviceError that says "cannot `action`" if a capture holds the queue. Its device must be current.
void refuse_during_capture(const Queue& queue, std::string_view action);

/// For destructors: runs and destroys `action`, which uses `queue`, in a RelaxedScope. While a capture holds the queue
/// that is postponed, and where CUDA is inherited it never happens.
void clean_up(const std::shared_ptr<Queue>& queue, std::function<void()> action);
/// Runs what was postponed on `living` and on the streams that cannot have been destroyed, if their captures are over.
void resume_cleanups(const Queue& living);

/// Keeps `owner` until the work now on the queue is done, without waiting. False if it cannot. For use in `clean_up`.
bool release_later(const Queue& queue, const std::shared_ptr<const void>& owner, std::int64_t bytes);
/// Drops those owners whose work is done.
void release_finished();
/// Waits until the owners that are kept are few and small enough.
void limit_releases(Device device);

inline cudaStream_t stream_of(const Queue& queue) { return static_cast<cudaStream_t>(queue.handle()); }

using Event = std::shared_ptr<CUevent_st>;
Event make_event(unsigned flags);

}  // namespace squall::runtime::gpu
