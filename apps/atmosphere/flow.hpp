#pragma once

#include "setup.hpp"
#include "state.hpp"

namespace squall::atmosphere {

/// One step of dry air in a vertical plane.
State step_flow(const State& state, const State& background, const Field& dt, const Setup& setup);

}  // namespace squall::atmosphere
