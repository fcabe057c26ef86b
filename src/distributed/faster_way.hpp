#pragma once

#include <array>
#include <chrono>
#include <cstdint>

namespace squall::distributed {

/// Does a thing in one of two ways that have the same result, and tries the other now and then.
class FasterWay {
 public:
  void run(const auto& work) {
    // Each way is timed on its last call in a row, when what the other has left in the caches is gone.
    constexpr std::int64_t period = 128, calls_in_a_row = 3;
    const std::int64_t phase = calls_++ % period;
    const bool way = is_second_faster_ != (phase / calls_in_a_row == 1);
    const auto start = std::chrono::steady_clock::now();
    work(way);
    if (phase < 2 * calls_in_a_row) times_[way ? 1 : 0] = std::chrono::steady_clock::now() - start;
    if (phase == 2 * calls_in_a_row - 1) is_second_faster_ = times_[1] < times_[0];
  }

 private:
  std::int64_t calls_ = 0;
  bool is_second_faster_ = false;
  std::array<std::chrono::steady_clock::duration, 2> times_{};
};

}  // namespace squall::distributed
