#include <fmt/format.h>

#include <atomic>
#include <map>
#include <mutex>

#include "core/shape.hpp"
#include "runtime/cuda/calls.hpp"
#include "squall/core/error.hpp"

namespace squall::runtime::gpu {
namespace {

/// Memory that remembers the last stream to use it, so that only a change of stream costs an event.
class OrderedMemory : public core::Memory {
 public:
  explicit OrderedMemory(Device device) : device_(device), queue_(current_queue(device)), handle_(queue_->handle()) {}

  void use_on_current_stream() final {
    const std::shared_ptr<Queue>& current = current_queue(device_);
    if (handle_.load(std::memory_order_acquire) == current->handle()) return;
    const std::lock_guard lock(mutex_);
    const DeviceScope scope(device_);
    const Event event = make_event(cudaEventDisableTiming);
    check(cudaEventRecord(event.get(), stream_of(*queue_)), "ordering two streams");
    check(cudaStreamWaitEvent(stream_of(*current), event.get()), "ordering two streams");
    queue_ = current;
    handle_.store(current->handle(), std::memory_order_release);
  }

 protected:
  Device device() const { return device_; }
  cudaStream_t last_stream() const { return stream_of(*queue_); }

 private:
  Device device_;
  std::mutex mutex_;
  std::shared_ptr<Queue> queue_;
  std::atomic<void*> handle_;
};

/// A pool of Squall's own leaves the settings of the device's default pool to the application.
cudaMemPool_t pool_of(Device device) {
  static std::mutex mutex;
  static auto& pools = *new std::map<int, cudaMemPool_t>;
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

class OwnedMemory final : public OrderedMemory {
 public:
  OwnedMemory(Device device, std::int64_t bytes) : OrderedMemory(device) {
    if (bytes == 0) return;
    const DeviceScope scope(device);
    const std::int64_t capacity = properties(device).memory_bytes;
    const cudaError_t status = bytes > capacity
                                   ? cudaErrorMemoryAllocation
                                   : cudaMallocFromPoolAsync(&data_, bytes, pool_of(device), last_stream());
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

  ~OwnedMemory() override {
    if (data_ == nullptr) return;
    const DeviceScope scope(device());
    ignore(cudaFreeAsync(data_, last_stream()));
  }

  std::byte* data() const { return static_cast<std::byte*>(data_); }

 private:
  void* data_ = nullptr;
};

class BorrowedMemory final : public OrderedMemory {
 public:
  BorrowedMemory(Device device, std::shared_ptr<const void> owner) : OrderedMemory(device), owner_(std::move(owner)) {}

  ~BorrowedMemory() override {
    if (!owner_) return;
    // The owner may free the memory at once, so kernels that use it have to finish first.
    const DeviceScope scope(device());
    ignore(cudaStreamSynchronize(last_stream()));
  }

 private:
  std::shared_ptr<const void> owner_;
};

}  // namespace

core::Allocation allocate(Device device, std::int64_t bytes) {
  const auto memory = std::make_shared<OwnedMemory>(device, bytes);
  return {memory, memory->data()};
}

std::shared_ptr<core::Memory> borrow(Device device, const void* data, const std::shared_ptr<const void>& owner) {
  (void)properties(device);
  if (data != nullptr) {
    const DeviceScope scope(device);
    cudaPointerAttributes found{};
    check(cudaPointerGetAttributes(&found, data), "inspecting a pointer");
    if (found.type == cudaMemoryTypeUnregistered) {
      throw ArgumentError(fmt::format("the pointer is to host memory, but was said to be on {}", device.name()));
    }
  }
  return std::make_shared<BorrowedMemory>(device, owner);
}

void copy_bytes(Device device, void* destination, const void* source, std::int64_t bytes, bool wait) {
  const Queue& queue = *current_queue(device);
  const DeviceScope scope(device);
  check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDefault, stream_of(queue)), "copying memory");
  if (wait) queue.synchronize();
}

}  // namespace squall::runtime::gpu
