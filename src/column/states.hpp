// Arithmetic on states, in which a missing variable is zero and stays missing.
#pragma once

#include <string_view>

#include "squall/column/solvers.hpp"

namespace squall::column {

Names names_of(const State& state);
/// Those of `names` that `state` has.
State part_of(const State& state, const Names& names);

State plus(State a, const State& b);
/// A variable that is the same expression in both is missing from the result.
State minus(State a, const State& b);
State scaled(const Field& scale, State state);

bool are_identical(const Field& a, const Field& b);

/// Throws ArgumentError unless `name` is one of the variables. `user` starts the message.
void require_variable(const State& variables, const std::string& name, std::string_view user);

/// `fields` with the ranges and dtypes of the variables of their names. `source` says what gave them, for errors.
State shaped_like(const State& variables, const State& fields, std::string_view source);

}  // namespace squall::column
