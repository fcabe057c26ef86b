// Blocks are allocated and freed outside every core::Mutex, since both may wait for a device or run the user's code.
#include "runtime/scratch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "core/shape.hpp"
#include "runtime/allocate.hpp"
#include "runtime/gpu.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/scratch.hpp"

namespace squall {
namespace runtime {

struct ScratchBlock {
  std::shared_ptr<void> owner;
  std::byte* data = nullptr;
  std::int64_t bytes = 0;
  bool is_captured = false;
};

namespace {

constinit core::Mutex allocator_mutex;

std::shared_ptr<const ScratchAllocator>& installed_allocator() {
  return core::made_once([] { return std::shared_ptr<const ScratchAllocator>(); });
}

std::shared_ptr<const ScratchAllocator> users_allocator() {
  const auto& installed = installed_allocator();
  const std::lock_guard lock(allocator_mutex);
  return installed;
}

ScratchBlock allocate_from(const ScratchAllocator& allocator, Device device, std::int64_t bytes, bool is_capturing) {
  struct Loan {
    Stream stream;  // outlives the memory, whose deleter may use it
    std::shared_ptr<void> memory;
  };
  std::shared_ptr<Loan> loan;
  const auto ask = [&] {
    // An allocation on a capturing stream would become a node of the graph. Any other stream is borrowed, so that an
    // allocator that keeps it does not make it seem in use.
    const Stream stream = is_capturing ? Stream(device) : Stream::borrow(current_stream(device).handle(), device);
    loan = std::make_shared<Loan>(Loan{stream, nullptr});
    if (bytes <= INT64_MAX - allocation_alignment) loan->memory = allocator(bytes + allocation_alignment - 1, stream);
    if (is_capturing) stream.synchronize();
  };
  if (device.is_gpu()) {
    gpu::outside_capture(device, ask);
  } else {
    ask();
  }
  if (!loan->memory) {
    throw MemoryError(
        fmt::format("the scratch allocator could not give {} on {}", core::describe_bytes(bytes), device.name()));
  }
  auto* start = static_cast<std::byte*>(loan->memory.get());
  std::byte* aligned = start + -reinterpret_cast<std::uintptr_t>(start) % allocation_alignment;
  if (device.is_gpu()) return {gpu::borrow(device, nullptr, loan), aligned, bytes};
  return {loan, aligned, bytes};
}

ScratchBlock allocate_block(Device device, std::int64_t bytes, bool is_capturing) {
  if (const auto allocator = users_allocator()) return allocate_from(*allocator, device, bytes, is_capturing);
  const core::Allocation allocation = is_capturing ? gpu::allocate_for_graph(device, bytes) : allocate(device, bytes);
  return {allocation.memory, allocation.data, bytes};
}

}  // namespace

/// The blocks belong to whoever holds the lease. The pool reads only the queue and the atomics.
struct ScratchPool::Slot {
  std::shared_ptr<gpu::Queue> queue;   // null on a CPU
  core::LongMutex turn;                // on a GPU
  std::atomic<bool> is_leased{false};  // on a CPU
  std::atomic<bool> has_captured{false};
  std::atomic<std::int64_t> bytes{0};
  ScratchBlock block;
  /// Outgrown, but graphs still point into them.
  std::vector<ScratchBlock> captured;
};

void ScratchPool::Lease::give_back() {
  if (slot_->queue) {
    slot_->turn.unlock();
  } else {
    slot_->is_leased.store(false, std::memory_order_release);
  }
}

std::shared_ptr<ScratchPool::Slot> ScratchPool::claim_idle_slot(std::int64_t bytes) {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<Slot>* chosen = nullptr;
  for (const std::shared_ptr<Slot>& slot : slots_) {
    if (slot->is_leased) continue;
    chosen = &slot;
    if (slot->bytes >= bytes) break;
  }
  if (chosen == nullptr) chosen = &slots_.emplace_back(std::make_shared<Slot>());
  (*chosen)->is_leased.store(true, std::memory_order_relaxed);
  return *chosen;
}

std::shared_ptr<ScratchPool::Slot> ScratchPool::claim_stream_slot() {
  const std::shared_ptr<gpu::Queue>& queue = gpu::current_queue(device_);
  std::shared_ptr<Slot> slot;
  std::vector<std::shared_ptr<Slot>> dropped;
  {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(slots_, queue->handle(), [](const auto& s) { return s->queue->handle(); });
    if (found != slots_.end()) {
      slot = *found;
    } else {
      dropped = slots_;  // keeps those that are erased until the lock is released
      std::erase_if(slots_, [](const auto& old) { return old->queue->is_abandoned() && !old->has_captured; });
      slot = slots_.emplace_back(std::make_shared<Slot>());
      slot->queue = queue;
    }
  }
  dropped.clear();
  slot->turn.lock();
  return slot;
}

Lease ScratchPool::take_block(std::int64_t bytes) {
  Lease lease;
  lease.slot_ = device_.is_gpu() ? claim_stream_slot() : claim_idle_slot(bytes);
  Slot& slot = *lease.slot_;
  const bool is_capturing = slot.queue && gpu::is_capturing(*slot.queue);
  if (slot.block.bytes < bytes) {
    if (slot.block.is_captured) {
      slot.captured.push_back(slot.block);
    } else {
      slot.bytes -= slot.block.bytes;
    }
    slot.block = {};  // first, so that the new block can take its place
    slot.block = allocate_block(device_, bytes, is_capturing);
    slot.bytes += bytes;
  }
  if (is_capturing) slot.has_captured = slot.block.is_captured = true;
  lease.data_ = slot.block.data;
  return lease;
}

std::int64_t ScratchPool::bytes() const {
  const std::lock_guard lock(mutex_);
  std::int64_t total = 0;
  for (const std::shared_ptr<Slot>& slot : slots_) total += slot->bytes;
  return total;
}

void ScratchPool::release() {
  std::vector<std::shared_ptr<Slot>> dropped;
  const std::lock_guard lock(mutex_);
  dropped.swap(slots_);
}

}  // namespace runtime

void set_scratch_allocator(ScratchAllocator allocator) {
  auto replacement = allocator ? std::make_shared<const ScratchAllocator>(std::move(allocator)) : nullptr;
  auto& installed = runtime::installed_allocator();
  const std::lock_guard lock(runtime::allocator_mutex);
  installed.swap(replacement);
}

}  // namespace squall
