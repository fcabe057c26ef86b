#pragma once

#include "setup.hpp"
#include "squall/distributed/arrays.hpp"
#include "state.hpp"

namespace squall::atmosphere {

struct Start {
  /// A column in hydrostatic balance: the heights of its "faces", and its "rho", "energy" and "enthalpy". On faces it
  /// has the "mass_flux" and "energy_flux" that a unit of w carries.
  Arrays background;
  Arrays state;
};

/// Computes in f64, and then rounds to the run's precision. With a decomposition, the state is distributed.
Start make_start(const Setup& setup, const std::optional<distributed::Decomposition>& split);

}  // namespace squall::atmosphere
