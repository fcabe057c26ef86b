#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace squall::atmosphere {

/// A bar on standard error, if that is a terminal. It is wiped when it ends, also by an exception.
class Progress {
 public:
  Progress(std::string name, std::int64_t steps, bool is_wanted);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// The first call starts the clock from which the time left is estimated.
  void show(std::int64_t done);

 private:
  using Clock = std::chrono::steady_clock;

  void draw(const std::string& text) const;

  std::string name_;
  std::int64_t steps_;
  bool is_shown_;
  Clock::time_point started_{}, drawn_{};
};

}  // namespace squall::atmosphere
