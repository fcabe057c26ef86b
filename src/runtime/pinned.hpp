#pragma once

#include <cstddef>
#include <memory>

#include "runtime/gpu.hpp"

namespace squall::runtime::gpu {

/// Host memory that a GPU copies from at the full speed of its bus, without the host waiting.
/// Pinning is slow, so blocks come from a pool that the process keeps.
class PinnedBlock {
 public:
  static constexpr std::int64_t bytes = 4 << 20;

  /// Waits if the copies from all of the pool's blocks are still under way.
  explicit PinnedBlock(Device device);
  ~PinnedBlock();  // NOLINT(performance-trivially-destructible): trivial only without CUDA
  PinnedBlock(const PinnedBlock&) = delete;
  PinnedBlock& operator=(const PinnedBlock&) = delete;

  std::byte* data() const { return data_; }
  /// Queues a copy of the first `count` bytes. They must not be changed after it.
  void send(void* destination, std::int64_t count, const Queue& queue) const;

 private:
  Device device_;
  std::byte* data_ = nullptr;
  std::shared_ptr<void> sent_;
};

}  // namespace squall::runtime::gpu
