#include "runtime/staging.hpp"

#include "runtime/cuda/calls.hpp"

namespace squall::runtime::gpu {
namespace {

std::shared_ptr<std::byte> owned(Device device, void* memory, cudaError_t (*free)(void*)) {
  return {static_cast<std::byte*>(memory), [=](std::byte* start) {
            if (is_inherited()) return;
            const RelaxedScope scope(device);
            ignore(cudaDeviceSynchronize());
            ignore(free(start));
          }};
}

}  // namespace

std::shared_ptr<std::byte> allocate_mapped(Device device, std::int64_t bytes) {
  const RelaxedScope scope(device);
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped), "pinning host memory");
  return owned(device, memory, cudaFreeHost);
}

std::shared_ptr<std::byte> allocate_shareable(Device device, std::int64_t bytes) {
  const RelaxedScope scope(device);
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating memory for messages");
  return owned(device, memory, cudaFree);
}

void Milestone::set(Device device) {
  const RelaxedScope scope(device);
  if (!event_ || device != device_) event_ = make_event(cudaEventDisableTiming);
  device_ = device;
  check(cudaEventRecord(static_cast<cudaEvent_t>(event_.get()), stream_of(*current_queue(device))),
        "recording an event");
}

void Milestone::wait() const {
  if (!event_) return;
  const RelaxedScope scope(device_);
  check(cudaEventSynchronize(static_cast<cudaEvent_t>(event_.get())), "waiting for a kernel");
}

void Milestone::hold_back(Device device) const {
  if (!event_ || !device.is_gpu()) return;
  const RelaxedScope scope(device);
  check(cudaStreamWaitEvent(stream_of(*current_queue(device)), static_cast<cudaEvent_t>(event_.get())),
        "ordering two streams");
}

}  // namespace squall::runtime::gpu
