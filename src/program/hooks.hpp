// Lets the project's tests and benchmarks steer and watch compilation. Users have store and recompute.
#pragma once

#include <functional>
#include <string_view>

#include "schedule/plan.hpp"

namespace squall::program {

struct Hooks {
  /// CPU calls run in the interpreter.
  bool interpret = false;
  schedule::Choices choices{};
  /// Sees each call before it is planned.
  std::function<void(std::string_view program, const graph::Problem&, const schedule::Choices&)> observe{};
  /// Counts the sets of kernels that programs compile, or load from the disk cache.
  int compilations = 0;
};

/// This thread's hooks. They apply when a program first meets a kind of call.
Hooks& hooks();

}  // namespace squall::program
