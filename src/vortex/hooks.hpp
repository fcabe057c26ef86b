// What tests change and count.
#pragma once

#include <atomic>
#include <cstdint>

namespace squall::vortex {

struct Hooks {
  /// The widest vectors that the CPU may use.
  std::atomic<int> vector_bytes{64};
  /// How much of a file goes to a GPU before it is decoded. A wave costs a few launches, and holds that much memory.
  std::atomic<std::int64_t> wave_bytes{256 << 20};
  std::atomic<std::int64_t> launches{0};
};

inline Hooks& hooks() {
  static constinit Hooks all;
  return all;
}

}  // namespace squall::vortex
#include <chrono>   // TUNE
#include <cstdio>   // TUNE
#include <cstdlib>  // TUNE
inline void T(const char* n) {
  static bool on = getenv("VT");
  static auto last = std::chrono::steady_clock::now();
  if (!on) return;
  auto now = std::chrono::steady_clock::now();
  fprintf(stderr, "%s=%.2f%s", n, std::chrono::duration<double, std::milli>(now - last).count(),
          n[0] == 'E' ? "\n" : " ");
  last = now;
}  // TUNE
