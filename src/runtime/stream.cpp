#include "squall/runtime/stream.hpp"

#include <cstdint>
#include <vector>

#include "core/fork.hpp"
#include "runtime/gpu.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/system.hpp"

namespace squall {

using runtime::gpu::Queue;

struct runtime::StreamAccess {
  static Stream make(Device device, std::shared_ptr<Queue> queue) { return {device, std::move(queue)}; }
  static const std::shared_ptr<Queue>& queue(const Stream& stream) { return stream.queue_; }
};

namespace {

// The values of cudaStreamLegacy and cudaStreamPerThread.
constexpr std::uintptr_t legacy_stream = 1;
constexpr std::uintptr_t per_thread_stream = 2;

/// The streams of this thread's open scopes, innermost last.
thread_local std::vector<const Stream*> scopes;

const Stream* innermost_stream(Device device) {
  for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope) {
    if ((*scope)->device() == device) return *scope;
  }
  return nullptr;
}

std::vector<std::shared_ptr<Queue>> default_queues() {
  std::vector<std::shared_ptr<Queue>> queues(gpu_count());
  for (int index = 0; index < gpu_count(); ++index)
    queues[index] = std::make_shared<Queue>(Device::gpu(index), nullptr);
  return queues;
}

}  // namespace

const std::shared_ptr<Queue>& runtime::gpu::current_queue(Device device) {
  (void)properties(device);  // even inside a scope, which a forked child may have inherited
  if (const Stream* stream = innermost_stream(device)) return StreamAccess::queue(*stream);
  return core::made_once([] { return default_queues(); })[device.index()];
}

Stream::Stream(Device device, std::shared_ptr<Queue> queue) : device_(device), queue_(std::move(queue)) {}

Stream::Stream(Device device) : Stream(device, device.is_gpu() ? std::make_shared<Queue>(device) : nullptr) {
  if (queue_) in_use_ = {nullptr, [queue = queue_](void*) { queue->abandon(); }};
}

Stream Stream::borrow(void* handle, Device device, std::shared_ptr<const void> owner) {
  if (!device.is_gpu()) return {device, nullptr};
  const auto number = reinterpret_cast<std::uintptr_t>(handle);
  if (number == per_thread_stream) {
    throw ArgumentError(
        "cannot borrow cudaStreamPerThread: it is a different stream in each thread, so an array could not tell which "
        "one used it last. Give each thread a Stream of its own.");
  }
  return {device, std::make_shared<Queue>(device, number == legacy_stream ? nullptr : handle, std::move(owner))};
}

void* Stream::handle() const { return queue_ ? queue_->handle() : nullptr; }

void Stream::synchronize() const {
  if (queue_) queue_->synchronize();
}

void Stream::wait_for(const Stream& other) const {
  if (!other.queue_) return;
  if (!queue_ || device_ != other.device_) return other.synchronize();
  if (handle() != other.handle()) runtime::gpu::order(*other.queue_, *queue_);
}

StreamScope::StreamScope(Stream stream) : stream_(std::move(stream)) { scopes.push_back(&stream_); }

StreamScope::~StreamScope() { std::erase(scopes, &stream_); }

Stream current_stream(Device device) {
  if (const Stream* stream = innermost_stream(device)) return *stream;
  return runtime::StreamAccess::make(device, device.is_gpu() ? runtime::gpu::current_queue(device) : nullptr);
}

}  // namespace squall
