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
