#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "core/fork.hpp"
#include "squall/core/device.hpp"

namespace squall::runtime {

/// The working memory of calls, kept from one to the next. A CPU has as many blocks as calls ever ran at once, and a
/// GPU one for each stream. Threads may share a pool.
class ScratchPool {
  struct Slot;

 public:
  /// The use of a block for one call. On a GPU, other threads wait for it before they get the same stream's block.
  class Lease {
   public:
    Lease() = default;
    Lease(Lease&& other) noexcept : slot_(std::move(other.slot_)), data_(std::exchange(other.data_, nullptr)) {}
    Lease& operator=(Lease other) noexcept {
      std::swap(slot_, other.slot_);
      std::swap(data_, other.data_);
      return *this;
    }
    ~Lease() {
      if (slot_) give_back();
    }

    /// A multiple of `allocation_alignment`.
    std::byte* data() const { return data_; }

   private:
    friend class ScratchPool;
    void give_back();

    std::shared_ptr<Slot> slot_;
    std::byte* data_ = nullptr;
  };

  explicit ScratchPool(Device device) : device_(device) {}

  /// At least `bytes`, for work on the current stream; null for 0. If the block is large enough already, this neither
  /// allocates nor waits for the device. A thread must end one lease on a stream before it takes the next.
  Lease take(std::int64_t bytes) { return bytes == 0 ? Lease() : take_block(bytes); }

  /// The size of all blocks together.
  std::int64_t bytes() const;

  /// Frees all blocks, even those that graphs have captured. One that is leased goes when its lease ends.
  void release();

 private:
  Lease take_block(std::int64_t bytes);
  std::shared_ptr<Slot> claim_idle_slot(std::int64_t bytes);
  std::shared_ptr<Slot> claim_stream_slot();

  Device device_;
  mutable core::Mutex mutex_;
  std::vector<std::shared_ptr<Slot>> slots_;
};

using Lease = ScratchPool::Lease;

}  // namespace squall::runtime
