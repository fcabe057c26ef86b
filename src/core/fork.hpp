// Locks that survive fork. A child has only the thread that forked, so a plain mutex that another held stays locked.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

namespace squall::core {

/// How many forks lie between the process that loaded the library and this one.
int fork_depth();

/// Whether a process that this one was forked from may have had more than one thread.
bool has_lost_threads();

/// While one lives, other threads wait in fork. Its own thread must not fork.
class ForkDelay {
 public:
  ForkDelay();
  ~ForkDelay();
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
};

/// For short critical sections, which may nest. Fork waits until none is held, so a child finds the data whole.
/// Users' code must not run under one: it could fork, or wait for a thread that does.
class Mutex {
 public:
  void lock();
  void unlock();

 private:
  std::mutex mutex_;
};

/// A recursive mutex for long work. Fork does not wait for it, and a child finds it free unless the forking thread held
/// it. The work may thus be cut off anywhere, so what a child will read must be changed under a `Mutex` as well.
class LongMutex {
 public:
  void lock();
  bool try_lock();
  void unlock();

 private:
  std::atomic<std::uint64_t> owner_{0};
  int depth_ = 0;
};

/// The result of `make`, a lambda, computed at the first call and never destroyed. It stands in for a local static,
/// for which a child would wait for ever if another thread was initialising it at the fork.
template <class Make>
auto& made_once(Make make) {
  using Value = decltype(make());
  static constinit std::atomic<Value*> made{nullptr};
  static constinit LongMutex mutex;
  if (made.load(std::memory_order_acquire) == nullptr) {
    const std::lock_guard lock(mutex);
    if (made.load() == nullptr) made.store(new Value(make()));
  }
  return *made.load(std::memory_order_acquire);
}

}  // namespace squall::core
