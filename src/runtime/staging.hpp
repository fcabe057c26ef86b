// What it takes to hand a GPU's data to a network.
#pragma once

#include <cstddef>
#include <memory>

#include "runtime/gpu.hpp"

namespace squall::runtime::gpu {

/// Pinned host memory that the device's kernels reach at the same address. Freeing it waits for the device.
std::shared_ptr<std::byte> allocate_mapped(Device device, std::int64_t bytes);
/// Device memory that other processes can map, as that from a pool cannot be. Freeing it waits for the device.
std::shared_ptr<std::byte> allocate_shareable(Device device, std::int64_t bytes);

/// A point in a queue that the host can wait for, without waiting for later work.
class Milestone {
 public:
  /// Moves it to the end of the device's current queue.
  void set(Device device);
  // The host waits, or the current queue of a GPU does. Neither does if it was never set.
  void wait() const;
  void hold_back(Device device) const;

 private:
  Device device_;
  std::shared_ptr<void> event_;
};

}  // namespace squall::runtime::gpu
