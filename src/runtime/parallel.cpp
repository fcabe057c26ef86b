#include "runtime/parallel.hpp"

#include <atomic>
#include <exception>
#include <mutex>
#include <utility>

#include "runtime/cpu.hpp"

namespace squall::runtime {

void in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& work, int most_threads,
                 std::function<void()> meanwhile) {
  if (count == 1 && !meanwhile) return work(0);
  std::mutex mutex;
  std::atomic<std::int64_t> first_failed{count};
  std::exception_ptr failure;
  const cpu::ThreadLimit limit(most_threads);
  cpu::share_out(count, cpu::thread_count(), [&](std::int64_t task, int thread) {
    if (task > first_failed) return;
    try {
      if (thread == 0 && meanwhile) std::exchange(meanwhile, {})();
      const cpu::ThreadLimit alone(1);
      work(task);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (task < first_failed) first_failed = task, failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
  if (meanwhile) meanwhile();
}

}  // namespace squall::runtime
