#include <thread>

#include "core/interrupt.hpp"
#include "runtime/cuda/calls.hpp"
#include "runtime/profiling.hpp"

namespace squall::runtime::gpu {
namespace {

/// CUDA's own wait cannot be interrupted. Like it, this one spins, but a long wait sleeps between looks.
void poll_until_idle(const Queue& queue) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  while (cudaStreamQuery(stream_of(queue)) == cudaErrorNotReady) {
    if (std::chrono::steady_clock::now() - start < core::InterruptScope::period) continue;
    core::check_interrupt();
    std::this_thread::sleep_for(50us);
  }
}

}  // namespace

Queue::Queue(Device device) : device_(device), owned_(true) {
  (void)properties(device);
  const RelaxedScope scope(device);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  handle_ = stream;
}

Queue::Queue(Device device, void* borrowed_handle, std::shared_ptr<const void> owner)
    : device_(device), handle_(borrowed_handle), owner_(std::move(owner)) {
  (void)properties(device);
}

// NOLINTNEXTLINE(bugprone-exception-escape): only a forked child would, and that releases nothing
Queue::~Queue() {
  if (!owned_ || is_inherited()) return;
  const RelaxedScope scope(device_);
  ignore(cudaStreamDestroy(stream_of(*this)));
}

void Queue::synchronize() const {
  const RelaxedScope scope(device_);
  refuse_during_capture(*this, "wait for the GPU");
  resume_cleanups(*this);
  if (core::is_interruptible()) poll_until_idle(*this);
  check(cudaStreamSynchronize(stream_of(*this)), "waiting for a stream");
  release_finished();
}

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return {event, [](cudaEvent_t done) { ignore(cudaEventDestroy(done)); }};
}

std::vector<double> time_on_device(Device device, int samples, const std::function<void()>& prepare,
                                   const std::function<void()>& work) {
  const RelaxedScope scope(device);
  const Queue& queue = *current_queue(device);
  refuse_during_capture(queue, "time kernels");
  std::vector<std::pair<Event, Event>> events(samples);
  for (auto& pair : events) pair = {make_event(cudaEventDefault), make_event(cudaEventDefault)};
  for (const auto& [start, stop] : events) {
    prepare();
    check(cudaEventRecord(start.get(), stream_of(queue)), "recording an event");
    work();
    check(cudaEventRecord(stop.get(), stream_of(queue)), "recording an event");
  }
  queue.synchronize();
  std::vector<double> times;
  for (const auto& [start, stop] : events) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()), "reading a timer");
    times.push_back(milliseconds);
  }
  return times;
}

}  // namespace squall::runtime::gpu
