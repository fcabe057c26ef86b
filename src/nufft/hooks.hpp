#pragma once

#include <atomic>
#include <cstdint>

namespace squall::nufft {

/// For tests and benchmarks, on the thread that calls `setpts`.
struct Hooks {
  /// Makes a GPU work as one without fast tensor cores and with little shared memory and cache does.
  bool is_plain_gpu = false;
  /// If not 0, the width of the CPU's vectors in bytes.
  int vector_bytes = 0;
};

inline Hooks& hooks() {
  thread_local Hooks own;
  return own;
}

/// How many different modules of kernels the process has loaded.
inline constinit std::atomic<std::int64_t> modules_loaded{0};

}  // namespace squall::nufft
