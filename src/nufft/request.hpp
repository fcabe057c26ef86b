#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "squall/core/error.hpp"
#include "squall/nufft/plan.hpp"

namespace squall::nufft {

/// An ArgumentError for which FINUFFT's interface has a code of its own.
struct Refusal : ArgumentError {
  enum class Cause : std::uint8_t { type, dimension, batch, modes, tolerance, upsampling, threads, coordinate };

  Refusal(Cause why, std::string message) : ArgumentError(std::move(message)), cause(why) {}

  Cause cause;
};

/// A MemoryError for a size that was refused before anything was allocated.
struct TooLarge : MemoryError {
  using MemoryError::MemoryError;
};

using Sizes = std::array<std::int64_t, 3>;

/// A plan's arguments, checked. From here on axis 0 is the fastest.
struct Request {
  Request(int type_number, const std::vector<std::int64_t>& n_modes, const Options& options);

  int type;
  /// 0 for type 3, until it has points.
  int dims;
  Sizes modes{1, 1, 1};
  int vectors, sign, threads;
  bool is_single, starts_at_zero, spreads_only;
  double tolerance, upsampling;

  DType complex() const { return is_single ? DType::c64 : DType::c128; }
  DType real() const { return is_single ? DType::f32 : DType::f64; }
  std::int64_t mode_count() const { return modes[0] * modes[1] * modes[2]; }
};

/// The least tolerance that is accepted, and the least that is met.
constexpr double least_tolerance(bool is_single) { return is_single ? 1e-7 : 1e-15; }
constexpr double least_met_tolerance(bool is_single) { return is_single ? 1e-6 : 1e-12; }

inline constexpr double min_upsampling = 1.25, max_upsampling = 2;

/// Says what tolerances the precision allows.
std::string describe_tolerances(double given, bool is_single);

}  // namespace squall::nufft
