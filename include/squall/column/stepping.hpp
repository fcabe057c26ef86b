// Newton's method, and implicit-explicit Runge-Kutta steps.
#pragma once

#include "squall/column/jacobian.hpp"
#include "squall/column/solvers.hpp"

namespace squall::column {

struct Newton {
  int iterations = 1;
  Solver solver{};
  /// The blocks that the Jacobian leaves out.
  std::vector<BlockName> dropped{};
  /// Gives the Jacobian of the residual, or of the implicit tendency, in place of the derived one.
  std::function<BlockMatrix(const State&)> jacobian{};
  /// Whether later iterations use the Jacobian of the first.
  bool keeps_jacobian = false;
};

/// Moves `guess` towards a zero of `residual`, by a fixed number of iterations.
State newton(const Tendency& residual, const State& guess, Dim dim, const Newton& options = {});

struct Converged {
  std::map<std::string, Array> state;
  int steps = 0;
  /// In the last step: the largest change of a variable, as a share of that variable's size.
  double change = 0;
  bool met_tolerance = false;
};

/// Outside a program, repeats `state = step(state)` until the change is at most `tolerance` or is not finite, or
/// `max_steps` are done. With a program that calls `newton`, that is Newton's method to a tolerance.
/// A variable's size is its largest value, or its entry in `scales` if that is more. One whose solution is 0 needs one.
Converged converge(const std::function<std::map<std::string, Array>(const std::map<std::string, Array>&)>& step,
                   const std::map<std::string, Array>& guess, double tolerance, int max_steps = 20,
                   const std::map<std::string, double>& scales = {});

/// Rows may leave out their trailing zeros. The explicit matrix is strictly lower triangular, and the other lower.
struct Tableau {
  std::vector<std::vector<double>> explicit_matrix, implicit_matrix;
  std::vector<double> explicit_weights, implicit_weights;
};

// The schemes of Ascher, Ruuth and Spiteri, of second and third order.
Tableau ars222();
Tableau ars343();

struct Imex {
  Tableau tableau = ars343();
  Newton newton{};
  /// Changes the state after each implicit solve, and gets that stage's implicit step. It may return only the variables
  /// that it changes.
  std::function<State(const State&, const Field& tau)> after_solve{};
};

/// The state one `time_step` later. Only the implicit tendency has to keep columns apart.
State imex_step(const Tendency& explicit_tendency, const Tendency& implicit_tendency, const State& state,
                const Field& time_step, Dim dim, const Imex& options = {});

}  // namespace squall::column
