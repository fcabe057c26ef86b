#pragma once

#include "launch.hpp"
#include "setup.hpp"
#include "state.hpp"

namespace squall::atmosphere {

/// Only the first rank has its arrays.
struct Run {
  /// In f64 and on the CPU: the model's variables whole, "pressure", "temperature" and the heights of the "faces".
  /// Dry air also has "theta", the departure of its potential temperature from the background's.
  Arrays first, last;
  /// Of a moist column: some times, and for each its rain and snow per volume, level by level.
  std::vector<double> times, precipitation;
  /// Of the last state.
  std::string checksum;
  int ranks = 1;
  /// Up to the first step, which is mostly compiling, and from there on.
  double setup_seconds = 0, step_seconds = 0;
};

/// Ranks share out the columns. Throws an Error that names the step if the run blows up.
Run simulate(const Setup& setup, const apps::Ranks& ranks);

}  // namespace squall::atmosphere
