// One column of the atmosphere in plain f64 with dense matrices. It shares no code with Squall or with its physics.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "column/dense.hpp"

namespace squall::bench::reference {

using Profile = std::vector<double>;
/// By the names of variables.
using Profiles = std::map<std::string, Profile>;

struct Column {
  /// On faces. Without a diffusivity nothing diffuses.
  Profile heights, sponge, diffusivity;
  /// A state has rho, energy, u, v and w. A moist one also has water, and all four condensates with their fall speeds.
  Profiles state, fall_speeds;
};

enum class Derivative { exact, approximate };

Profiles tendency(const Column& column);

/// By dual numbers. The unknowns are in the order of the state's map, each with all its levels.
Dense jacobian(const Column& column, Derivative derivative);

/// Solutions of (tau * approximate jacobian - 1) x = residual.
struct Solutions {
  Profiles exact;
  /// By Schur reduction to the velocities, which iterates with the main diagonal of the scalars' part in place of it.
  Profiles iterated;
};

Solutions solve(const Column& column, const Profiles& residual, double tau, int iterations);

}  // namespace squall::bench::reference
