// Owners of borrowed memory that wait for their kernels, so that the thread that let go of them need not.
#include <atomic>
#include <cstdlib>
#include <list>
#include <thread>

#include "core/fork.hpp"
#include "core/interrupt.hpp"
#include "runtime/cuda/calls.hpp"

namespace squall::runtime::gpu {
namespace {

using namespace std::chrono_literals;

/// A host that runs ahead of the device may keep this many owners, and this part of a device's memory, from being
/// freed.
constexpr std::size_t max_waiting = 1024;
constexpr std::int64_t memory_divisor = 16;

struct Waiting {
  Device device;
  Event event;
  std::shared_ptr<const void> owner;
  std::int64_t bytes;
};

struct Releases {
  core::LongMutex mutex;
  std::list<Waiting> waiting;
  std::int64_t bytes = 0;
  bool is_watched = false;
  bool is_closed = false;
};

constinit std::atomic<bool> has_waiting{false};

/// Waits for all that are kept, and keeps none from then on.
void finish_releases();

Releases& releases() {
  return *core::made_once([] {
    (void)std::atexit(finish_releases);  // CUDA has started, so this runs before it shuts down
    return std::make_unique<Releases>();
  });
}

bool is_done(const Waiting& waiting) {
  const RelaxedScope scope(waiting.device);
  const cudaError_t status = cudaEventQuery(waiting.event.get());
  ignore(status);
  return status != cudaErrorNotReady && status != cudaErrorCapturedEvent;
}

/// Frees what a program that makes no more calls would otherwise hold for ever.
void watch() {
  for (Releases& all = releases();;) {
    std::this_thread::sleep_for(10ms);
    release_finished();
    const std::lock_guard lock(all.mutex);
    all.is_watched = !all.waiting.empty();
    if (!all.is_watched) return;
  }
}

void wait_until(const std::function<bool(const Releases&)>& is_enough) {
  while (has_waiting && !is_inherited()) {
    release_finished();
    {
      const std::lock_guard lock(releases().mutex);
      if (is_enough(releases())) return;
    }
    core::check_interrupt();
    std::this_thread::sleep_for(20us);
  }
}

void finish_releases() {
  if (is_inherited()) return;
  {
    const std::lock_guard lock(releases().mutex);
    releases().is_closed = true;
  }
  wait_until([](const Releases& all) { return all.waiting.empty(); });
}

}  // namespace

bool release_later(const Queue& queue, const std::shared_ptr<const void>& owner, std::int64_t bytes) {
  const cudaError_t status = cudaStreamQuery(stream_of(queue));
  ignore(status);
  if (status != cudaErrorNotReady) return true;
  Releases& all = releases();
  const std::lock_guard lock(all.mutex);
  if (all.is_closed) return false;
  try {
    const Event event = make_event(cudaEventDisableTiming);
    check(cudaEventRecord(event.get(), stream_of(queue)), "recording an event");
    if (!all.is_watched) std::thread(watch).detach();
    all.is_watched = true;
    all.waiting.push_back({queue.device(), event, owner, bytes});
  } catch (const std::exception&) {
    return false;
  }
  all.bytes += bytes;
  has_waiting = true;
  return true;
}

void release_finished() {
  if (!has_waiting || is_inherited()) return;
  std::list<Waiting> done;  // outlives the lock, since an owner may run any code
  Releases& all = releases();
  const std::lock_guard lock(all.mutex);
  // Stopping at the first that is busy keeps this cheap, and on one stream loses nothing.
  while (!all.waiting.empty() && is_done(all.waiting.front())) {
    all.bytes -= all.waiting.front().bytes;
    all.waiting.front().event.reset();
    done.splice(done.end(), all.waiting, all.waiting.begin());
  }
  has_waiting = !all.waiting.empty();
}

void limit_releases(Device device) {
  const std::int64_t max_bytes = properties(device).memory_bytes / memory_divisor;
  wait_until([&](const Releases& all) { return all.waiting.size() <= max_waiting && all.bytes <= max_bytes; });
}

}  // namespace squall::runtime::gpu
