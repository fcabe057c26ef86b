#pragma once

#include <cmath>
#include <functional>
#include <string>

#include "atmosphere/stretching.hpp"
#include "squall/squall.hpp"

namespace squall::atmosphere {

inline const Dim X{"x"}, Z{"z"};

/// The air at some heights.
struct Sounding {
  Field pressure, temperature;
  /// Of the air's mass: none, or "water" and all condensates.
  column::State shares{};
};

/// What a case reports besides the extrema.
enum class Feature { none, front, symmetry, precipitation };

/// In metres and seconds.
struct Case {
  std::string name, title;
  /// A case has a width, or a number of columns.
  double width = 0;
  int columns = 0;
  double height = 0;
  bool is_stretched = false;
  /// Otherwise it has free-slip walls.
  bool is_periodic = false;
  double dx = 0, time = 0;

  double longest_step = HUGE_VAL;
  /// A bound on that of the air, or of what falls through it.
  double vertical_speed = 0;

  double wind = 0, viscosity = 0;
  /// The pressure is a first guess, except on the lowest level.
  std::function<Sounding(const Field& z)> sounding{};
  /// What is added to the potential temperature, at unchanged pressure.
  std::function<Field(const Field& x, const Field& z, const Field& exner)> anomaly{};
  /// Where along x the anomaly starts.
  double origin = 0;
  Feature feature = Feature::none;
};

/// The names, with commas between them.
std::string list_cases();
/// Throws ArgumentError if there is none.
Case find_case(const std::string& name);

}  // namespace squall::atmosphere
