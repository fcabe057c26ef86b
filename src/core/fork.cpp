// A thread passes one gate on its way to any Mutex. Fork closes the gate and waits for those inside to leave, so it
// needs no list of the mutexes and no order among them.
#include "core/fork.hpp"

#include <pthread.h>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

namespace squall::core {
namespace {

using namespace std::chrono_literals;

/// Threads inside the gate are counted on several cache lines, so that unrelated mutexes do not contend.
struct alignas(64) Lane {
  std::atomic<int> inside{0};
};

constinit std::array<Lane, 64> lanes;
constinit std::atomic<bool> is_closed{false};
constinit std::mutex one_fork_at_a_time;

constinit std::atomic<std::uint64_t> threads_seen{0};
constinit thread_local std::uint64_t own_number = 0;
constinit thread_local int nesting = 0;

// These change only in a new child, while it has one thread.
int forks = 0;
bool lost_threads = false;
std::uint64_t threads_before_fork = 0;
std::uint64_t survivor = 0;

bool had_threads_at_fork = true;

/// Counts from 1, and is never reused.
std::uint64_t thread_number() {
  if (own_number == 0) own_number = ++threads_seen;
  return own_number;
}

bool is_alive(std::uint64_t thread) { return thread > threads_before_fork || (thread == survivor && thread != 0); }

std::atomic<int>& own_lane() { return lanes[thread_number() % lanes.size()].inside; }

void enter() {
  if (nesting++ > 0) return;
  std::atomic<int>& inside = own_lane();
  for (++inside; is_closed; ++inside) {
    --inside;
    while (is_closed) std::this_thread::sleep_for(50us);
  }
}

void leave() {
  if (--nesting == 0) own_lane().fetch_sub(1, std::memory_order_release);
}

bool empties_soon() {
  const auto deadline = std::chrono::steady_clock::now() + 50ms;
  while (std::ranges::any_of(lanes, [](const Lane& lane) { return lane.inside != 0; })) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(50us);
  }
  return true;
}

void before_fork() {
  one_fork_at_a_time.lock();
  // A thread inside may need something, such as the loader's lock, from one at the gate, so it reopens now and then.
  for (is_closed = true; !empties_soon(); is_closed = true) {
    is_closed = false;
    std::this_thread::sleep_for(1ms);
  }
  ++nesting;  // other libraries' fork handlers may call this one
#if __has_include(<sys/single_threaded.h>)
  had_threads_at_fork = __libc_single_threaded == 0;
#endif
}

void after_fork() {
  --nesting;
  is_closed = false;
  one_fork_at_a_time.unlock();
}

void after_fork_in_child() {
  ++forks;
  lost_threads = lost_threads || had_threads_at_fork;
  survivor = own_number;
  threads_before_fork = threads_seen;
  for (Lane& lane : lanes) lane.inside = 0;  // threads count for a moment before they find the gate closed
  after_fork();
}

[[maybe_unused]] const int registered = pthread_atfork(before_fork, after_fork, after_fork_in_child);

}  // namespace

int fork_depth() { return forks; }

bool has_lost_threads() { return lost_threads; }

ForkDelay::ForkDelay() { enter(); }

ForkDelay::~ForkDelay() { leave(); }

void Mutex::lock() {
  enter();
  mutex_.lock();
}

void Mutex::unlock() {
  mutex_.unlock();
  leave();
}

bool LongMutex::try_lock() {
  const std::uint64_t self = thread_number();
  std::uint64_t owner = owner_;
  if (owner != self && (is_alive(owner) || !owner_.compare_exchange_strong(owner, self))) return false;
  depth_ = owner == self ? depth_ + 1 : 1;
  return true;
}

void LongMutex::lock() {
  while (!try_lock()) {
    if (const std::uint64_t owner = owner_; is_alive(owner)) owner_.wait(owner);
  }
}

void LongMutex::unlock() {
  if (--depth_ > 0) return;
  owner_ = 0;
  owner_.notify_all();
}

}  // namespace squall::core
