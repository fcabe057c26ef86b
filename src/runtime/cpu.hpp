#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace squall::runtime::cpu {

struct Properties {
  std::string name;
  /// The instruction set that kernels are built for, as a value of -march; empty for the compiler's default.
  std::string architecture;
  int vector_bytes = 16;
  std::int64_t l2_bytes = 0;
  std::int64_t l3_bytes = 0;
};

const Properties& properties();

/// Whether glibc's libmvec.so.1 is here and exports `symbol`, such as "_ZGVeN8v_exp". Kernels may then call it.
bool has_vector_function(std::string_view symbol);

/// How many threads a kernel may use: OpenMP's setting for the calling thread, or 1 if forked from several threads.
int thread_count();

/// While it lives, `thread_count` is at most `threads` on this thread, unless that is 0.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads);
  ~ThreadLimit();
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;

 private:
  int outer_;
};

/// A compiled kernel. It runs the tasks in [begin, end), with `local` as memory of its own.
using Kernel = void (*)(const std::int64_t* parameters, std::int64_t begin, std::int64_t end, std::byte* local);

/// Runs all tasks on up to `threads` threads. Thread t gets the memory at `local + t * local_bytes`.
/// An interrupt leaves tasks undone, so it is heeded only once the kernel has run for a second.
void run_tasks(Kernel kernel, const std::int64_t* parameters, std::int64_t tasks, int threads, std::byte* local,
               std::int64_t local_bytes);

/// Calls `work(task, thread)` for each task below `count`. Threads take them in order as they become free, so a task
/// may wait for an earlier one. `work` must not throw. Interrupts are heeded as above.
void share_out(std::int64_t count, int threads, void (*work)(const void*, std::int64_t, int), const void* context);

template <class Work>
void share_out(std::int64_t count, int threads, const Work& work) {
  const auto call = [](const void* own, std::int64_t task, int thread) {
    (*static_cast<const Work*>(own))(task, thread);
  };
  share_out(count, threads, call, &work);
}

/// The memory and swap of this machine.
std::int64_t memory_bytes();

}  // namespace squall::runtime::cpu
