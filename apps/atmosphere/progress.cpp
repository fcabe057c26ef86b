#include "progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

namespace squall::atmosphere {
namespace {

constexpr int bar_width = 24;
constexpr std::chrono::milliseconds between_draws{100};
constexpr const char* wipe_line = "\r\033[K";

std::size_t terminal_width() {
  winsize window{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 ? window.ws_col : 80;
}

}  // namespace

Progress::Progress(std::string name, std::int64_t steps, bool is_wanted)
    : name_(std::move(name)), steps_(steps), is_shown_(is_wanted && isatty(STDERR_FILENO) != 0) {
  draw("compiling");
}

Progress::~Progress() {
  if (is_shown_) std::fputs(wipe_line, stderr);
}

void Progress::show(std::int64_t done) {
  const Clock::time_point now = Clock::now();
  if (started_ == Clock::time_point{}) started_ = now;
  if (now - drawn_ < between_draws) return;
  drawn_ = now;
  const double share = steps_ > 0 ? static_cast<double>(done) / static_cast<double>(steps_) : 1;
  std::string text =
      fmt::format("[{:<{}}] {}/{}", std::string(static_cast<int>(share * bar_width), '#'), bar_width, done, steps_);
  if (done > 0) {
    text += fmt::format(", {:.0f} s left", std::chrono::duration<double>(now - started_).count() * (1 / share - 1));
  }
  draw(text);
}

void Progress::draw(const std::string& text) const {
  if (!is_shown_) return;
  // A line that wraps could not be drawn over.
  std::fputs((wipe_line + (name_ + " " + text).substr(0, terminal_width() - 1)).c_str(), stderr);
}

}  // namespace squall::atmosphere
