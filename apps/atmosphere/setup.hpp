#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cases.hpp"

namespace squall::atmosphere {

/// What a user asks for, in metres and seconds. The case decides what is left out.
struct Request {
  std::string name, device;
  std::optional<std::string> precision;
  std::optional<double> dx, dz, dt, time;
  std::optional<std::int64_t> steps;
  /// Paths, or empty.
  std::string checkpoint, restart;
  std::int64_t checkpoint_every = 1000;
};

/// The run that a checkpoint is of, and how far it had come.
struct Origin {
  std::string name, precision;
  std::int64_t columns, levels, step;
  double dx, dz, dt, time;
};

/// A case with its grid and its steps.
struct Setup {
  Case problem;
  Device device;
  DType dtype = DType::f64;
  std::int64_t columns = 0, levels = 0, steps = 0;
  double dx = 0, dt = 0;
  /// The thinnest level.
  double dz = 0;
  double end_time = 0;
  /// What it would be without a limit on the steps.
  double whole_time = 0;
  std::string checkpoint{}, restart{};
  std::int64_t checkpoint_every = 0;
  /// Those that the checkpoint in `restart` has behind it.
  std::int64_t steps_done = 0;
};

/// Rounds the cells to fit the domain, and the steps to fit the time. Throws ArgumentError, before anything large is
/// allocated, for a value that makes no sense or a run that could not finish.
/// A restart has the grid, the step and the precision of its checkpoint, and refuses others.
Setup set_up(Request request);

}  // namespace squall::atmosphere
