#include "column/newton.hpp"

#include <fmt/format.h>

#include <optional>

#include "column/levels.hpp"
#include "column/states.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"

namespace squall::column {
namespace {

/// An equation in terms of the user's function, whose Jacobian the options describe.
struct Equation {
  const Tendency& function;
  std::string_view function_name;
  std::function<State(const State& x, const State& value)> residual;
  std::function<BlockMatrix(const BlockMatrix& jacobian)> matrix;
};

BlockMatrix given_jacobian(const State& x, Dim dim, const Newton& options) {
  BlockMatrix given = options.jacobian(x);
  if (given.dim() == dim && names_of(given.variables()) == names_of(x)) {
    for (const auto& [row, column] : options.dropped) given.erase(row, column);
    return given;
  }
  throw ArgumentError(fmt::format("the given Jacobian must have the variables {} along {}, but it has {} along {}",
                                  list_names(x), dim.name(), list_names(given.variables()), given.dim().name()));
}

State find_zero(const Equation& equation, const State& guess, Dim dim, const Newton& options) {
  State x = guess;
  Solver::Inverse inverse;
  for (int iteration = 0; iteration < options.iterations; ++iteration) {
    // The value comes from the call that is differentiated, since a second call would repeat the loops in it.
    std::optional<State> value;
    const Tendency recording = [&](const State& state) { return value.emplace(equation.function(state)); };
    if (iteration == 0 || !options.keeps_jacobian) {
      inverse = options.solver.factor(equation.matrix(options.jacobian ? given_jacobian(x, dim, options)
                                                                       : jacobian(recording, x, dim, options.dropped)));
    }
    const State residual =
        equation.residual(x, shaped_like(guess, value ? *value : equation.function(x), equation.function_name));
    for (const auto& [name, change] : shaped_like(guess, inverse(residual), "the solver")) x.at(name) -= change;
  }
  return x;
}

}  // namespace

void check_options(const Newton& options, const State& variables) {
  if (options.iterations < 1)
    throw ArgumentError(fmt::format("Newton's method needs at least 1 iteration, but got {}", options.iterations));
  for (const auto& [row, column] : options.dropped) {
    for (const std::string& name : {row, column}) require_variable(variables, name, "a dropped block");
  }
}

State newton(const Tendency& residual, const State& guess, Dim dim, const Newton& options) {
  if (!residual) throw ArgumentError("newton needs a function as its residual");
  check_options(options, guess);
  return find_zero({residual, "the residual", [](const State&, const State& value) { return value; },
                    [](const BlockMatrix& derivative) { return derivative; }},
                   guess, dim, options);
}

State solve_stage(const Tendency& tendency, const State& start, const Field& tau, Dim dim, const Newton& options) {
  return find_zero({tendency, "the implicit tendency",
                    [&](const State& x, const State& value) { return plus(minus(start, x), scaled(tau, value)); },
                    [&](const BlockMatrix& derivative) { return tau * derivative - 1; }},
                   start, dim, options);
}

}  // namespace squall::column
