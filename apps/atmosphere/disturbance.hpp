#pragma once

#include "physics.hpp"

namespace squall::atmosphere {

/// How dry air differs from its background. It has the values of `Air` less those of the background, but never takes
/// that difference: in f32 the rounding of the whole pressure is as large as a faint wave.
struct Disturbance {
  /// `state` has the departures from the background, with "u" on centres.
  Disturbance(const State& state, const State& background, const column::Grid& grid);

  Field kinetic, pressure, enthalpy, exner, theta;
  /// Of pressure and gravity, per mass and on faces. It is the whole force, with what little the background has.
  Field vertical_force;
};

/// What a `Disturbance` reads of a background. Give it a whole state in f64.
State profiles_of(const State& balanced, const column::Grid& grid);

}  // namespace squall::atmosphere
