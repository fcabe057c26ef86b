// Solvers are small values that nest. None pivots. One that cannot take a matrix throws TraceError, naming the blocks.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "squall/column/block_matrix.hpp"
#include "squall/core/array.hpp"

namespace squall::column {

using Names = std::vector<std::string>;

class Solver {
 public:
  /// Solves for a right-hand side. In it and in the result, a missing variable is zero.
  using Inverse = std::function<State(const State&)>;

  /// Picks an exact method from the matrix's structure.
  Solver() = default;
  /// The method's inverse gets right-hand sides that are not all missing, and are on their variables' levels.
  explicit Solver(std::function<Inverse(const BlockMatrix&)> method, bool is_exact = false)
      : method_(std::move(method)), is_exact_(is_exact) {}

  /// Several right-hand sides share the factors. The inverse is valid only in the trace that made it.
  Inverse factor(const BlockMatrix& matrix) const;

  /// Whether only rounding keeps it from the solution. Iterations do less work with such a solver.
  bool is_exact() const { return is_exact_; }

 private:
  std::function<Inverse(const BlockMatrix&)> method_;
  bool is_exact_ = true;
};

/// The x with `matrix(x) == right`, for every variable. A variable that `right` lacks is zero there.
State solve(const BlockMatrix& matrix, const State& right, const Solver& solver = {});
Field solve(const Band& matrix, const Field& right);

/// For one variable, with a band of any width.
Solver banded_lu();
/// For any blocks. It eliminates all variables together, level by level.
Solver block_banded_lu();
/// For variables that are not coupled.
Solver block_diagonal(const Solver& each = {});
/// For a matrix in which the variables `first` do not depend on the rest.
Solver block_triangular(const Names& first, const Solver& of_first = {}, const Solver& of_rest = {});
/// For a matrix that is diagonal in the variables `first`. They are eliminated, which leaves the rest banded.
Solver arrowhead(const Names& first, const Solver& of_rest = {});

/// A matrix near a given one, and how to solve with it.
struct Preconditioner {
  std::function<BlockMatrix(const BlockMatrix&)> approximate;
  Solver solver{};
};

Preconditioner main_diagonal();
Preconditioner diagonal_blocks(const Solver& each = {});
/// The matrix with only the main diagonal of its part in the variables `first`.
Preconditioner arrowhead_part(const Names& first, const Solver& of_rest = {});
/// Another preconditioner, with each variable's rows scaled. A missing weight is 1.
Preconditioner weighted(const Preconditioner& other, const State& weights);
Preconditioner given_matrix(const BlockMatrix& matrix, const Solver& solver = {});

/// Repeats `x += M^-1 (right - matrix(x))` from zero, for the preconditioner M.
Solver stationary(const Preconditioner& preconditioner, int iterations);
/// Eliminates the variables `first`. What that leaves is dense, and is solved by stationary iteration. The
/// preconditioner is made from what `arrowhead_part` would leave.
Solver schur_reduction(const Names& first, const Preconditioner& preconditioner, int iterations,
                       const Solver& of_first = {});
/// Schur reduction, preconditioned by all that `arrowhead_part` would leave.
Solver approximate_arrowhead(const Names& first, int iterations = 1, const Solver& of_first = {},
                             const Solver& of_rest = {});

/// Whether a column of a solution has a value that is not finite, as a zero pivot causes.
Field is_singular(const State& solution, Dim dim);

/// Those columns of a solution outside a program, each as a range of one index on every other dimension.
std::vector<std::vector<Range>> find_singular(const std::map<std::string, Array>& solution, Dim dim);

}  // namespace squall::column
