// The model's variables. The wind "u" lies on the left face of each cell, and "w" on the faces between levels.
// Some are kept as departures from a background, since f32 would round a step's change of the whole away.
#pragma once

#include "cases.hpp"
#include "physics.hpp"

namespace squall::atmosphere {

using Arrays = std::map<std::string, Array>;

/// The water that has left a column through the ground, per area.
inline constexpr const char* fallen = "fallen";

inline constexpr std::array departures{"rho", "energy", "u"};

/// With every variable whole.
inline State add_background(State state, const State& background) {
  for (const char* name : departures) {
    if (state.contains(name)) state.at(name) += background.at(name);
  }
  return state;
}

/// With "u" on centres, as the physics wants it. The wind at a wall is 0, so the first face also stands for the last.
inline State centre_wind(State state) {
  if (!state.contains("u")) return state;
  const Field u = state.at("u");
  // The implicit terms leave u as it is, so they lose nothing if it is frozen. Otherwise it would couple the columns.
  state.at("u") = frozen(0.5 * (u + periodic(u, X)(X + 1)));
  return state;
}

}  // namespace squall::atmosphere
