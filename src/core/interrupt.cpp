#include "core/interrupt.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <optional>
#include <utility>
#include <vector>

namespace squall::core {
namespace {

constinit thread_local InterruptScope* innermost = nullptr;

/// Ends a helper's work because another thread's has ended.
struct Abandoned {};

}  // namespace

InterruptScope::InterruptScope(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(innermost, this)) {}

InterruptScope::~InterruptScope() { innermost = outer_; }

bool is_interruptible() { return innermost != nullptr; }

void check_interrupt() {
  if (innermost == nullptr) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < innermost->next_check_) return;
  innermost->next_check_ = now + InterruptScope::period;
  innermost->check_();
}

void run_side_by_side(std::size_t count, int threads, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> taken{0};
  std::atomic<bool> has_failed{false};
  const auto take_turns = [&] {
    for (std::size_t next = taken++; next < count && !has_failed; next = taken++) {
      check_interrupt();
      work(next);
    }
  };
  const auto help = [&, is_watched = is_interruptible()] {
    std::optional<InterruptScope> scope;
    if (is_watched) {
      scope.emplace([&] {
        if (has_failed) throw Abandoned();
      });
    }
    try {
      take_turns();
    } catch (const Abandoned&) {
      return;
    } catch (...) {
      has_failed = true;
      throw;
    }
  };
  std::vector<std::future<void>> helpers;
  try {
    for (std::size_t n = 1; n < std::min<std::size_t>(count, threads); ++n)
      helpers.push_back(std::async(std::launch::async, help));
    take_turns();
    for (const std::future<void>& helper : helpers) {
      while (helper.wait_for(InterruptScope::period) != std::future_status::ready) check_interrupt();
    }
  } catch (...) {
    has_failed = true;
    throw;
  }
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace squall::core
