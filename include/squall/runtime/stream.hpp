#pragma once

#include <memory>

#include "squall/core/device.hpp"

namespace squall {

namespace runtime {
struct StreamAccess;
namespace gpu {
class Queue;
}
}  // namespace runtime

/// An ordered queue of work on a GPU. CPU calls finish before they return, so a stream on the CPU does nothing.
class Stream {
 public:
  /// A new stream that does not synchronise with CUDA's default one.
  explicit Stream(Device device);

  /// The caller's `cudaStream_t`. It must outlive the arrays and programs used on it, which keep `owner` alive.
  /// `cudaStreamLegacy` is the null stream. `cudaStreamPerThread` is an ArgumentError.
  static Stream borrow(void* handle, Device device, std::shared_ptr<const void> owner = {});

  Device device() const { return device_; }
  /// The `cudaStream_t`.
  void* handle() const;
  /// Waits for all work queued so far.
  void synchronize() const;
  /// Makes work queued from now on wait for what `other` holds so far. On one GPU, the host does not wait.
  void wait_for(const Stream& other) const;

 private:
  friend struct runtime::StreamAccess;
  Stream(Device device, std::shared_ptr<runtime::gpu::Queue> queue);

  Device device_;
  std::shared_ptr<runtime::gpu::Queue> queue_;
  /// Shared by the copies of a stream that Squall created, but not by the arrays that keep its queue alive.
  std::shared_ptr<void> in_use_;
};

/// While it lives, this thread's calls on the stream's device run on that stream.
class StreamScope {
 public:
  explicit StreamScope(Stream stream);
  ~StreamScope();
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;

 private:
  Stream stream_;
};

/// The stream of the innermost `StreamScope` on that device, or else CUDA's default stream.
Stream current_stream(Device device);

}  // namespace squall
