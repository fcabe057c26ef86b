// Lets a host language end long work, as Python does at Ctrl-C.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>

namespace squall::core {

/// While it lives, long work on this thread calls `check` now and then, which may throw to end that work.
class InterruptScope {
 public:
  /// Checks are at least this far apart.
  static constexpr std::chrono::milliseconds period{20};

  explicit InterruptScope(std::function<void()> check);
  ~InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

 private:
  friend void check_interrupt();

  std::function<void()> check_;
  std::chrono::steady_clock::time_point next_check_{};
  InterruptScope* outer_;
};

bool is_interruptible();

/// Throws what the check of this thread's innermost scope throws.
void check_interrupt();

/// Calls `work` for each number below `count`, on up to `threads` threads, of which the caller's is one.
/// An interrupt or a failure on one ends the work of all.
void run_side_by_side(std::size_t count, int threads, const std::function<void(std::size_t)>& work);

}  // namespace squall::core
