#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cases.hpp"

namespace squall::atmosphere {

/// What a user asks for, in metres and seconds. The case decides what is left out.
struct Request {
  std::string name, device, precision = "f64";
  std::optional<double> dx, dz, dt, time;
  std::optional<std::int64_t> steps;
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
};

/// Rounds the cells to fit the domain, and the steps to fit the time. Throws ArgumentError, before anything large is
/// allocated, for a value that makes no sense or a run that could not finish.
Setup set_up(const Request& request);

}  // namespace squall::atmosphere
