#pragma once

#include "state.hpp"

namespace squall::atmosphere {

/// One step of a moist column, in which every term is implicit. No water changes its phase or kind.
State step_rain(const State& state, const State& background, const Field& dt);

}  // namespace squall::atmosphere
