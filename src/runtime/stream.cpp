#include "squall/runtime/stream.hpp"

#include <vector>

#include "runtime/gpu.hpp"
#include "squall/runtime/system.hpp"

namespace squall {
namespace {

using runtime::gpu::Queue;

/// The queues of this thread's open scopes, innermost last.
thread_local std::vector<const std::shared_ptr<Queue>*> scopes;

std::vector<std::shared_ptr<Queue>> default_queues() {
  std::vector<std::shared_ptr<Queue>> queues(gpu_count());
  for (int index = 0; index < gpu_count(); ++index)
    queues[index] = std::make_shared<Queue>(Device::gpu(index), nullptr);
  return queues;
}

}  // namespace

const std::shared_ptr<Queue>& runtime::gpu::current_queue(Device device) {
  for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope) {
    const std::shared_ptr<Queue>& queue = **scope;
    if (queue && queue->device() == device) return queue;
  }
  (void)properties(device);
  static const auto& defaults = *new std::vector(default_queues());
  return defaults[device.index()];
}

Stream::Stream(Device device, std::shared_ptr<Queue> queue) : device_(device), queue_(std::move(queue)) {}

Stream::Stream(Device device) : Stream(device, device.is_gpu() ? std::make_shared<Queue>(device) : nullptr) {}

Stream Stream::borrow(void* handle, Device device) {
  return {device, device.is_gpu() ? std::make_shared<Queue>(device, handle) : nullptr};
}

void* Stream::handle() const { return queue_ ? queue_->handle() : nullptr; }

void Stream::synchronize() const {
  if (queue_) queue_->synchronize();
}

StreamScope::StreamScope(Stream stream) : stream_(std::move(stream)) { scopes.push_back(&stream_.queue_); }

StreamScope::~StreamScope() { std::erase(scopes, &stream_.queue_); }

Stream current_stream(Device device) {
  return {device, device.is_gpu() ? runtime::gpu::current_queue(device) : nullptr};
}

}  // namespace squall
