#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <utility>

#include "core/fork.hpp"
#include "core/interrupt.hpp"
#include "core/shape.hpp"
#include "runtime/cuda/calls.hpp"
#include "runtime/profiling.hpp"
#include "squall/core/error.hpp"

namespace squall::runtime::gpu {
namespace {

unsigned long long capture_id(const Queue& queue) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  unsigned long long id = 0;
  check(cudaStreamGetCaptureInfo(stream_of(queue), &status, &id), "inspecting a capture");
  return id;
}

/// Whether the queue is a blocking stream, given that some blocking stream is capturing.
bool follows_default_stream(const Queue& queue) {
  if (queue.is_owned()) return false;
  // Asking a capturing stream for its attributes can invalidate the capture, so it is taken to be that stream.
  if (is_held_by_capture(queue)) return true;
  unsigned flags = 0;
  check(cudaStreamGetFlags(stream_of(queue), &flags), "inspecting a stream");
  return (flags & cudaStreamNonBlocking) == 0;
}

/// Memory that remembers the last stream to use it, so that only a change of stream costs an event.
class OrderedMemory : public core::Memory {
 public:
  explicit OrderedMemory(Device device) : device_(device), queue_(current_queue(device)), handle_(queue_->handle()) {}

  void use_on_current_stream() final {
    const std::shared_ptr<Queue>& current = current_queue(device_);
    if (handle_.load(std::memory_order_acquire) == current->handle()) return;
    const std::lock_guard lock(mutex_);
    order(*queue_, *current);
    queue_ = current;
    handle_.store(current->handle(), std::memory_order_release);
  }

 protected:
  const std::shared_ptr<Queue>& last_queue() const { return queue_; }

 private:
  Device device_;
  core::LongMutex mutex_;
  std::shared_ptr<Queue> queue_;
  std::atomic<void*> handle_;
};

/// A pool of Squall's own leaves the settings of the device's default pool to the application.
cudaMemPool_t pool_of(Device device) {
  static constinit core::LongMutex mutex;
  auto& pools = core::made_once([] { return std::map<int, cudaMemPool_t>(); });
  const std::lock_guard lock(mutex);
  cudaMemPool_t& pool = pools[device.index()];
  if (pool == nullptr) {
    cudaMemPoolProps settings{};
    settings.allocType = cudaMemAllocationTypePinned;
    settings.location.type = cudaMemLocationTypeDevice;
    settings.location.id = device.index();
    check(cudaMemPoolCreate(&pool, &settings), "creating a memory pool");
    // Enough for a loop that returns new arrays to reuse them, while other libraries keep most of the card.
    std::uint64_t retained = properties(device).memory_bytes / 8;
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &retained), "configuring a memory pool");
  }
  return pool;
}

/// The last few small blocks that were freed on a default stream. CUDA's pool takes 2 microseconds to take one back and
/// give it out again, which is half a launch. Other streams may be destroyed or captured, so they keep none.
class SpareBlocks {
 public:
  struct Block {
    std::int64_t bytes = 0;
    void* data = nullptr;
  };

  static bool suits(const Queue& queue, std::int64_t bytes) { return queue.handle() == nullptr && bytes <= max_bytes; }

  /// Null if there is none of that size.
  void* take(std::int64_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(blocks_, bytes, &Block::bytes);
    if (found == blocks_.end()) return nullptr;
    return std::exchange(*found, {}).data;
  }

  /// Returns the block that has to be freed in its place, if any.
  Block keep(const Block& block) {
    const std::lock_guard lock(mutex_);
    const auto vacant = std::ranges::find(blocks_, nullptr, &Block::data);
    return std::exchange(vacant != blocks_.end() ? *vacant : blocks_[next_victim_++ % blocks_.size()], block);
  }

  /// Their device must be current.
  void free_all() {
    const std::lock_guard lock(mutex_);
    for (Block& block : blocks_) {
      if (block.data != nullptr) ignore(cudaFreeAsync(std::exchange(block, {}).data, nullptr));
    }
  }

 private:
  /// A kernel on more than this takes longer than the host does.
  static constexpr std::int64_t max_bytes = 8 << 20;

  core::Mutex mutex_;
  std::array<Block, 8> blocks_{};
  std::size_t next_victim_ = 0;
};

SpareBlocks& spares_of(Device device) {
  return core::made_once([] { return std::vector<SpareBlocks>(count()); })[device.index()];
}

class OwnedMemory final : public OrderedMemory {
 public:
  OwnedMemory(Device device, std::int64_t bytes, bool is_for_graph) : OrderedMemory(device), bytes_(bytes) {
    const RelaxedScope scope(device);
    if (!is_for_graph) refuse_during_capture(*last_queue(), "allocate an array");
    resume_cleanups(*last_queue());
    if (bytes == 0) return;
    if (SpareBlocks::suits(*last_queue(), bytes)) data_ = spares_of(device).take(bytes);
    if (data_ != nullptr) return;
    const std::int64_t capacity = properties(device).memory_bytes;
    cudaError_t status = cudaErrorMemoryAllocation;
    if (bytes <= capacity) {
      // A capture does not see cudaMalloc, whose memory cudaFreeAsync also takes.
      status = is_for_graph ? cudaMalloc(&data_, bytes)
                            : cudaMallocFromPoolAsync(&data_, bytes, pool_of(device), stream_of(*last_queue()));
    }
    if (status == cudaErrorMemoryAllocation) {
      ignore(status);
      std::size_t available = 0;
      std::size_t total = 0;
      ignore(cudaMemGetInfo(&available, &total));
      throw MemoryError(fmt::format("cannot allocate {} on {}: {} of its {} are free", core::describe_bytes(bytes),
                                    device.name(), core::describe_bytes(static_cast<std::int64_t>(available)),
                                    core::describe_bytes(capacity)));
    }
    check(status, "allocating memory");
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): only a forked child would, and that releases nothing
  ~OwnedMemory() override {
    if (data_ != nullptr && SpareBlocks::suits(*last_queue(), bytes_))
      data_ = spares_of(last_queue()->device()).keep({bytes_, data_}).data;
    if (data_ == nullptr) return;
    clean_up(last_queue(), [data = data_, stream = stream_of(*last_queue())] { ignore(cudaFreeAsync(data, stream)); });
  }

  std::byte* data() const { return static_cast<std::byte*>(data_); }

 private:
  std::int64_t bytes_;
  void* data_ = nullptr;
};

class BorrowedMemory final : public OrderedMemory {
 public:
  BorrowedMemory(Device device, std::shared_ptr<const void> owner, std::optional<std::int64_t> lingering_bytes)
      : OrderedMemory(device), owner_(std::move(owner)), lingering_bytes_(lingering_bytes) {}

  // NOLINTNEXTLINE(bugprone-exception-escape): only a forked child would, and that releases nothing
  ~BorrowedMemory() override {
    if (!owner_) return;
    // The owner may free the memory at once, so kernels that use it have to finish first.
    clean_up(last_queue(), [owner = std::move(owner_), queue = last_queue(), bytes = lingering_bytes_] {
      if (!bytes || !release_later(*queue, owner, *bytes)) ignore(cudaStreamSynchronize(stream_of(*queue)));
    });
  }

 private:
  std::shared_ptr<const void> owner_;
  std::optional<std::int64_t> lingering_bytes_;
};

}  // namespace

// An event cannot cross the edge of a capture: it would invalidate the capture, or draw the other stream into it.
void order(const Queue& earlier, const Queue& later) {
  const RelaxedScope scope(later.device());
  if (later.handle() == nullptr) refuse_during_capture(later, "use an array");
  const bool is_captured = is_held_by_capture(later);
  if (!is_held_by_capture(earlier)) {
    if (is_captured) return check(cudaStreamSynchronize(stream_of(earlier)), "waiting for an array's last stream");
  } else if (earlier.handle() == nullptr) {
    // The default stream must not be touched while a blocking stream captures, but blocking streams wait for it anyway.
    if (follows_default_stream(later)) return;
    throw DeviceError(
        "an array was last used on the default stream, which cannot be waited for while a blocking stream is being "
        "captured in a CUDA graph. Use the array on this stream before the capture, or capture a non-blocking stream.");
  } else if (!is_captured || capture_id(earlier) != capture_id(later)) {
    throw DeviceError(
        "an array was last used on a stream that is being captured in a CUDA graph, and this stream is not part of "
        "that capture. Use the array on the capturing stream, or after the capture has ended.");
  }
  const Event event = make_event(cudaEventDisableTiming);
  check(cudaEventRecord(event.get(), stream_of(earlier)), "ordering two streams");
  check(cudaStreamWaitEvent(stream_of(later), event.get()), "ordering two streams");
}

core::Allocation allocate(Device device, std::int64_t bytes) {
  const auto memory = std::make_shared<OwnedMemory>(device, bytes, false);
  return {memory, memory->data()};
}

core::Allocation allocate_for_graph(Device device, std::int64_t bytes) {
  const auto memory = std::make_shared<OwnedMemory>(device, bytes, true);
  return {memory, memory->data()};
}

std::shared_ptr<core::Memory> borrow(Device device, const void* data, const std::shared_ptr<const void>& owner,
                                     std::optional<std::int64_t> lingering_bytes) {
  (void)properties(device);
  if (lingering_bytes) limit_releases(device);
  if (data != nullptr) {
    const RelaxedScope scope(device);
    cudaPointerAttributes found{};
    check(cudaPointerGetAttributes(&found, data), "inspecting a pointer");
    if (found.type == cudaMemoryTypeUnregistered) {
      throw ArgumentError(fmt::format("the pointer is to host memory, but was said to be on {}", device.name()));
    }
  }
  return std::make_shared<BorrowedMemory>(device, owner, lingering_bytes);
}

std::int64_t peak_growth(Device device, const std::function<void()>& work) {
  const DeviceScope scope(device);
  std::array<cudaMemPool_t, 2> pools{nullptr, pool_of(device)};
  std::uint64_t everything = ~std::uint64_t{0};
  check(cudaDeviceGetDefaultMemPool(pools.data(), device.index()), "finding the default memory pool");
  check(cudaMemPoolSetAttribute(pools[0], cudaMemPoolAttrReleaseThreshold, &everything), "configuring a memory pool");
  // What is in use outside the pools, and in them at the most since this was last asked.
  const auto in_use = [&] {
    check(cudaDeviceSynchronize(), "measuring memory");
    std::size_t available = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&available, &total), "measuring memory");
    std::uint64_t bytes = total - available;
    for (cudaMemPool_t pool : pools) {
      std::uint64_t reserved = 0, used = 0, highest = 0, reset = 0;
      check(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved), "measuring memory");
      check(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used), "measuring memory");
      check(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &highest), "measuring memory");
      check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &reset), "measuring memory");
      bytes += std::max(used, highest) - reserved;
    }
    return static_cast<std::int64_t>(bytes);
  };
  spares_of(device).free_all();
  (void)in_use();
  const std::int64_t before = in_use();
  work();
  return in_use() - before;
}

void copy_bytes(Device device, void* destination, const void* source, std::int64_t bytes, bool wait) {
  const Queue& queue = *current_queue(device);
  const RelaxedScope scope(device);
  if (wait) refuse_during_capture(queue, "copy between devices");
  // An interrupt may end the wait for earlier work, but not that for the copy, whose memory could then be freed.
  if (wait && core::is_interruptible()) queue.synchronize();
  check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDefault, stream_of(queue)), "copying memory");
  if (!wait) return;
  check(cudaStreamSynchronize(stream_of(queue)), "copying memory");
  resume_cleanups(queue);
}

}  // namespace squall::runtime::gpu
