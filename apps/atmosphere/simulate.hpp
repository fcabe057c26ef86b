#pragma once

#include "setup.hpp"
#include "state.hpp"

namespace squall::atmosphere {

struct Run {
  /// In f64 and on the CPU: the model's variables whole, "pressure", "temperature" and the heights of the "faces".
  /// Dry air also has "theta", the departure of its potential temperature from the background's.
  Arrays first, last;
  /// Of a moist column: some times, and for each its rain and snow per volume, level by level.
  std::vector<double> times, precipitation;
  /// Up to the first step, which is mostly compiling, and from there on.
  double setup_seconds = 0, step_seconds = 0;
};

/// Throws an Error that names the step if the run blows up.
Run simulate(const Setup& setup);

}  // namespace squall::atmosphere
