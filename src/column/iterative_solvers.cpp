// Stationary iteration and its preconditioners.
//
// With the splitting A = M - N, the iteration x += M^-1 (r - A x) is x = M^-1 r + M^-1 N x. Where M agrees with A, N
// has no entries, so later iterations neither apply those blocks nor solve for the variables that only they reach.
// That form converges to the solution only if M is solved exactly.
#include <fmt/format.h>

#include "column/blocks.hpp"
#include "column/states.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"

namespace squall::column {
namespace {

using Operator = std::function<State(const State&)>;

void check_iteration(std::string_view solver, const Preconditioner& preconditioner, int iterations) {
  if (iterations < 1) throw ArgumentError(fmt::format("{} needs at least 1 iteration, but got {}", solver, iterations));
  if (!preconditioner.approximate)
    throw ArgumentError(fmt::format("{} got a preconditioner without a function to approximate the matrix", solver));
}

/// `a - b`, without the diagonals that are the same expression in both.
BlockMatrix difference(const BlockMatrix& a, const BlockMatrix& b) {
  BlockMatrix result = a;
  for (const auto& [name, block] : b.blocks()) {
    Band::Diagonals diagonals = a.block(name.row, name.column).diagonals();
    if (diagonals.empty()) {
      result.set(name.row, name.column, -block);
      continue;
    }
    for (const auto& [offset, field] : block.diagonals()) {
      if (!diagonals.contains(offset)) {
        diagonals.emplace(offset, -field);
      } else if (are_identical(diagonals.at(offset), field)) {
        diagonals.erase(offset);
      } else {
        diagonals.at(offset) -= field;
      }
    }
    result.set(name.row, name.column, Band(block.dim(), block.rows(), block.columns(), diagonals));
  }
  return result;
}

std::size_t count_diagonals(const BlockMatrix& matrix) {
  std::size_t count = 0;
  for (const auto& [name, block] : matrix.blocks()) count += block.diagonals().size();
  return count;
}

/// The variables of `matrix`, with the blocks that `near` has for them.
BlockMatrix fitted_to(const BlockMatrix& matrix, const BlockMatrix& near) {
  if (near.dim() != matrix.dim()) {
    throw ArgumentError(fmt::format("the preconditioner runs along {}, but the matrix along {}", near.dim().name(),
                                    matrix.dim().name()));
  }
  BlockMatrix fitted(matrix.variables(), matrix.dim());
  for (const auto& [name, variable] : matrix.variables()) {
    if (!near.variables().contains(name))
      throw ArgumentError(fmt::format("the preconditioner lacks the matrix's variable '{}'", name));
  }
  for (const auto& [name, block] : near.blocks()) {
    if (matrix.variables().contains(name.row) && matrix.variables().contains(name.column))
      fitted.set(name.row, name.column, block);
  }
  return fitted;
}

/// Iterates on `matrix - hidden`, with a preconditioner that is made from `matrix`. `hidden` can only be applied.
Solver::Inverse factor_iteration(const BlockMatrix& matrix, const Operator& hidden,
                                 const Preconditioner& preconditioner, int iterations) {
  const BlockMatrix near = fitted_to(matrix, preconditioner.approximate(matrix));
  const Solver::Inverse inverse = preconditioner.solver.factor(near);
  const BlockMatrix remainder = difference(near, matrix);
  const bool is_split = preconditioner.solver.is_exact() && count_diagonals(remainder) < count_diagonals(matrix);
  return [=, rows = names_of(matrix.variables())](const State& right) {
    const State start = inverse(right);
    State x = start;
    for (int iteration = 1; iteration < iterations; ++iteration) {
      x = is_split ? plus(start, inverse(plus(product(remainder, rows, x), hidden(x))))
                   : plus(x, inverse(plus(minus(right, product(matrix, rows, x)), hidden(x))));
    }
    return x;
  };
}

Solver reduction(const char* solver, const Names& first, const Preconditioner& preconditioner, int iterations,
                 const Solver& of_first) {
  check_iteration(solver, preconditioner, iterations);
  return Solver([=](const BlockMatrix& matrix) -> Solver::Inverse {
    const Split split(matrix, first, solver);
    const BlockMatrix cut = cut_to_arrowhead(matrix, split);
    const Solver::Inverse whole = of_first.factor(submatrix(matrix, split.first));
    const Solver::Inverse diagonal = block_diagonal().factor(submatrix(cut, split.first));
    // What the true complement lacks of the banded one: W21 (W11^-1 - diag(W11)^-1) W12.
    const Operator hidden = [=](const State& x) {
      const State pushed = product(matrix, split.first, x);
      return product(matrix, split.rest, minus(whole(pushed), diagonal(pushed)));
    };
    const Solver::Inverse rest =
        factor_iteration(schur_complement(cut, split, solver), hidden, preconditioner, iterations);
    return [=](const State& right) {
      const State partial = whole(part_of(right, split.first));
      const State x = rest(minus(part_of(right, split.rest), product(matrix, split.rest, partial)));
      // Solving for the correction alone spares the variables that the rest does not reach.
      return plus(minus(partial, whole(product(matrix, split.first, x))), x);
    };
  });
}

}  // namespace

Preconditioner main_diagonal() {
  return {[](const BlockMatrix& matrix) {
    return cut_to_arrowhead(matrix, Split(matrix, names_of(matrix.variables()), "main_diagonal"));
  }};
}

Preconditioner diagonal_blocks(const Solver& each) {
  const auto approximate = [](const BlockMatrix& matrix) {
    BlockMatrix near = matrix;
    for (const auto& [name, block] : matrix.blocks()) {
      if (name.row != name.column) near.erase(name.row, name.column);
    }
    return near;
  };
  return {approximate, block_diagonal(each)};
}

Preconditioner arrowhead_part(const Names& first, const Solver& of_rest) {
  return {
      [first](const BlockMatrix& matrix) { return cut_to_arrowhead(matrix, Split(matrix, first, "arrowhead_part")); },
      arrowhead(first, of_rest)};
}

Preconditioner weighted(const Preconditioner& other, const State& weights) {
  check_iteration("weighted", other, 1);
  const auto approximate = [other, weights](const BlockMatrix& matrix) {
    const BlockMatrix plain = other.approximate(matrix);
    for (const auto& [name, weight] : weights) require_variable(plain.variables(), name, "a weight");
    BlockMatrix near = plain;
    for (const auto& [name, block] : plain.blocks()) {
      if (weights.contains(name.row)) near.set(name.row, name.column, weights.at(name.row) * block);
    }
    return near;
  };
  return {approximate, other.solver};
}

Preconditioner given_matrix(const BlockMatrix& matrix, const Solver& solver) {
  return {[matrix](const BlockMatrix&) { return matrix; }, solver};
}

Solver stationary(const Preconditioner& preconditioner, int iterations) {
  check_iteration("stationary", preconditioner, iterations);
  return Solver([=](const BlockMatrix& matrix) {
    return factor_iteration(
        matrix, [](const State&) { return State(); }, preconditioner, iterations);
  });
}

Solver schur_reduction(const Names& first, const Preconditioner& preconditioner, int iterations,
                       const Solver& of_first) {
  return reduction("schur_reduction", first, preconditioner, iterations, of_first);
}

Solver approximate_arrowhead(const Names& first, int iterations, const Solver& of_first, const Solver& of_rest) {
  const Preconditioner itself{[](const BlockMatrix& matrix) { return matrix; }, of_rest};
  return reduction("approximate_arrowhead", first, itself, iterations, of_first);
}

}  // namespace squall::column
