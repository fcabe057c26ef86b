#pragma once

#include "squall/column/stepping.hpp"

namespace squall::column {

/// Throws ArgumentError for a bad count or an unknown name.
void check_options(const Newton& options, const State& variables);

/// Newton's method for `start + tau * tendency(U) - U`, from `start`. A variable that the solve does not reach comes
/// back as the same field.
State solve_stage(const Tendency& tendency, const State& start, const Field& tau, Dim dim, const Newton& options);

}  // namespace squall::column
