#include "runtime/cpu.hpp"

#include <omp.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <limits>
#include <utility>

#include "core/fork.hpp"
#include "core/interrupt.hpp"
#include "core/shape.hpp"

namespace squall::runtime::cpu {
namespace {

constinit thread_local int thread_limit = std::numeric_limits<int>::max();

std::string model_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

std::int64_t cache_bytes(int name, std::int64_t typical) {
  const std::int64_t bytes = sysconf(name);
  return bytes > 0 ? bytes : typical;
}

Properties detect() {
  Properties found{.name = model_name(),
                   .architecture = "",
                   .l2_bytes = cache_bytes(_SC_LEVEL2_CACHE_SIZE, 1 << 20),
                   .l3_bytes = cache_bytes(_SC_LEVEL3_CACHE_SIZE, 32 << 20)};
#ifdef __x86_64__
  // Named levels, unlike -march=native, let a cache that was filled on one node serve another.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")) {
    const bool has_avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                            __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512cd");
    found.architecture = has_avx512 ? "x86-64-v4" : "x86-64-v3";
    found.vector_bytes = has_avx512 ? 64 : 32;
  }
#endif
  return found;
}

/// Cuts each thread's tasks into pieces, between which the calling thread looks for an interrupt.
class Pacer {
 public:
  void run(std::int64_t begin, std::int64_t end, bool is_caller, const auto& run_piece) {
    if (!is_interruptible_ || end - begin == 1) return run_piece(begin, end);
    const Clock::time_point start = Clock::now();
    Clock::time_point before = start;
    for (std::int64_t piece = 1; begin < end && !is_stopped_;) {
      run_piece(begin, std::min(end, begin + piece));
      begin += piece;
      const Clock::time_point now = Clock::now();
      if (now - std::exchange(before, now) < short_piece) piece *= 8;
      if (is_caller && now - start > patience) look();
    }
  }

  void take_turns(std::int64_t count, bool is_caller, const auto& run_task) {
    const bool looks = is_caller && is_interruptible_;
    const Clock::time_point start = looks ? Clock::now() : Clock::time_point();
    for (std::int64_t task = 0; !is_stopped_ && (task = next_task_++) < count;) {
      run_task(task);
      if (looks && Clock::now() - start > patience) look();
    }
  }

  void rethrow() const {
    if (interrupt_) std::rethrow_exception(interrupt_);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds short_piece{10}, patience{1000};

  /// Nothing may be thrown out of a parallel region.
  void look() {
    try {
      core::check_interrupt();
    } catch (...) {
      interrupt_ = std::current_exception();
      is_stopped_ = true;
    }
  }

  const bool is_interruptible_ = core::is_interruptible();
  std::atomic<bool> is_stopped_{false};
  std::atomic<std::int64_t> next_task_{0};
  std::exception_ptr interrupt_;
};

}  // namespace

const Properties& properties() {
  return core::made_once([] { return detect(); });
}

// GNU OpenMP would wait for ever for the threads that it had before a fork.
int thread_count() { return core::has_lost_threads() ? 1 : std::min(omp_get_max_threads(), thread_limit); }

ThreadLimit::ThreadLimit(int threads) : outer_(thread_limit) {
  if (threads > 0) thread_limit = std::min(threads, thread_limit);
}

ThreadLimit::~ThreadLimit() { thread_limit = outer_; }

void run_tasks(Kernel kernel, const std::int64_t* parameters, std::int64_t tasks, int threads, std::byte* local,
               std::int64_t local_bytes) {
  Pacer pacer;
  // One run of neighbouring tasks for each thread keeps halos in its cache, and pages on the node that touched them.
  const auto run_share = [&](std::int64_t thread, std::int64_t team) {
    pacer.run(
        tasks * thread / team, tasks * (thread + 1) / team, thread == 0,
        [&](std::int64_t begin, std::int64_t end) { kernel(parameters, begin, end, local + thread * local_bytes); });
  };
  if (threads == 1 || core::has_lost_threads()) {
    run_share(0, 1);
  } else {
#pragma omp parallel num_threads(threads)
    run_share(omp_get_thread_num(), omp_get_num_threads());
  }
  pacer.rethrow();
}

void share_out(std::int64_t count, int threads, void (*work)(const void*, std::int64_t, int), const void* context) {
  Pacer pacer;
  const auto run_share = [&](int thread) {
    pacer.take_turns(count, thread == 0, [&](std::int64_t task) { work(context, task, thread); });
  };
  if (threads == 1 || count <= 1 || core::has_lost_threads()) {
    run_share(0);
  } else {
#pragma omp parallel num_threads(threads)
    run_share(omp_get_thread_num());
  }
  pacer.rethrow();
}

std::int64_t memory_bytes() {
  return core::made_once([] {
    struct sysinfo machine {};
    if (sysinfo(&machine) != 0) return core::max_index;
    return static_cast<std::int64_t>((machine.totalram + machine.totalswap) * machine.mem_unit);
  });
}

}  // namespace squall::runtime::cpu
