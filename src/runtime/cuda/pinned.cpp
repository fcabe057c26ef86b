#include "runtime/pinned.hpp"

#include <deque>

#include "core/fork.hpp"
#include "runtime/cuda/calls.hpp"

namespace squall::runtime::gpu {
namespace {

/// Two for each of the threads that it takes to keep the bus busy.
constexpr int most_blocks = 32;

struct Pool {
  struct Idle {
    std::byte* data;
    std::shared_ptr<void> sent;
  };
  core::Mutex mutex;
  std::deque<Idle> idle;  // the longest idle first
  int blocks = 0;
};

Pool& pinned_pool_of(Device device) {
  return core::made_once([] { return std::vector<Pool>(count()); })[device.index()];
}

cudaEvent_t event_of(const std::shared_ptr<void>& event) { return static_cast<cudaEvent_t>(event.get()); }

bool is_reached(const std::shared_ptr<void>& event) {
  const cudaError_t status = cudaEventQuery(event_of(event));
  ignore(status);
  return status != cudaErrorNotReady;
}

}  // namespace

PinnedBlock::PinnedBlock(Device device) : device_(device) {
  (void)properties(device);
  const RelaxedScope scope(device);
  Pool& pool = pinned_pool_of(device);
  {
    const std::lock_guard lock(pool.mutex);
    if (!pool.idle.empty() && (pool.blocks >= most_blocks || is_reached(pool.idle.front().sent))) {
      data_ = pool.idle.front().data;
      sent_ = std::move(pool.idle.front().sent);
      pool.idle.pop_front();
    } else {
      ++pool.blocks;
    }
  }
  if (data_ != nullptr) {
    check(cudaEventSynchronize(event_of(sent_)), "waiting for a copy");
  } else {
    sent_ = make_event(cudaEventDisableTiming);
    check(cudaHostAlloc(reinterpret_cast<void**>(&data_), bytes, cudaHostAllocDefault), "pinning host memory");
  }
}

PinnedBlock::~PinnedBlock() {
  Pool& pool = pinned_pool_of(device_);
  const std::lock_guard lock(pool.mutex);
  pool.idle.push_back({data_, std::move(sent_)});
}

void PinnedBlock::send(void* destination, std::int64_t count, const Queue& queue) const {
  const RelaxedScope scope(device_);
  check(cudaMemcpyAsync(destination, data_, count, cudaMemcpyHostToDevice, stream_of(queue)), "copying memory");
  check(cudaEventRecord(event_of(sent_), stream_of(queue)), "recording an event");
}

}  // namespace squall::runtime::gpu
