#include "column/direct_solvers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "column/blocks.hpp"
#include "column/elimination.hpp"
#include "column/lu.hpp"
#include "column/states.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"

namespace squall::column {
namespace {

Names with_levels(const BlockMatrix& matrix) {
  Names names;
  for (const auto& [name, variable] : matrix.variables()) {
    if (variable.has(matrix.dim())) names.push_back(name);
  }
  return names;
}

Solver::Inverse factor_block_banded(const BlockMatrix& matrix) {
  // One scan for all would give each variable the dimensions, ranges and dtype of those that it does not depend on.
  std::vector<std::pair<Names, Solver>> groups;
  for (const Names& component : triangular_order(names_of(matrix.variables()), sparsity_of(matrix)))
    groups.emplace_back(component, block_banded_lu());
  if (groups.size() > 1) return factor_in_turn(matrix, groups);
  return has_border(matrix) ? factor_bordered(matrix, block_banded_lu()) : factor_lu(matrix);
}

}  // namespace

Solver::Inverse factor_in_turn(const BlockMatrix& matrix, const std::vector<std::pair<Names, Solver>>& groups) {
  std::vector<std::pair<Names, Solver::Inverse>> inverses;
  inverses.reserve(groups.size());
  for (const auto& [names, solver] : groups) inverses.emplace_back(names, solver.factor(submatrix(matrix, names)));
  return [matrix, inverses](const State& right) {
    State x;
    for (const auto& [names, inverse] : inverses)
      x.merge(inverse(minus(part_of(right, names), product(matrix, names, x))));
    return x;
  };
}

bool has_border(const BlockMatrix& matrix) {
  const std::size_t banded = with_levels(matrix).size();
  return banded > 0 && banded < matrix.variables().size();
}

Solver::Inverse factor_bordered(const BlockMatrix& matrix, const Solver& of_banded) {
  const Split split(matrix, with_levels(matrix), "a solver");
  const Solver::Inverse banded = of_banded.factor(submatrix(matrix, split.first));
  // What the banded unknowns lose for each unit of an unknown on the border.
  std::map<std::string, State> responses;
  BlockMatrix complement = submatrix(matrix, split.rest);
  for (const std::string& column : split.rest) {
    responses[column] = banded(product(matrix, split.first, {{column, 1}}));
    for (const auto& [row, entry] : product(matrix, split.rest, responses[column])) {
      const Band own = complement.block(row, column);
      complement.set(row, column, own - Band(own.dim(), own.rows(), own.columns(), {{0, entry}}));
    }
  }
  return [matrix, split, banded, responses, border = Solver().factor(complement)](const State& right) {
    State x = banded(part_of(right, split.first));
    for (const auto& [name, value] : border(minus(part_of(right, split.rest), product(matrix, split.rest, x)))) {
      x = minus(std::move(x), scaled(value, responses.at(name)));
      x.emplace(name, value);
    }
    return x;
  };
}

Solver banded_lu() {
  const auto factor = [](const BlockMatrix& matrix) {
    if (matrix.variables().size() == 1) return factor_lu(matrix);
    const std::string need =
        fmt::format("banded_lu needs one variable in place of {}", fmt::join(names_of(matrix.variables()), ", "));
    refuse_blocks(
        matrix, [](const BlockName& name, const Band&) { return name.row != name.column; }, need,
        "Use block_banded_lu() or the default solver.");
    throw TraceError(need + ". They are not coupled, so use block_diagonal(banded_lu()).");
  };
  return Solver(factor, true);
}

Solver block_banded_lu() { return Solver(factor_block_banded, true); }

Solver block_diagonal(const Solver& each) {
  const auto factor = [each](const BlockMatrix& matrix) {
    refuse_blocks(
        matrix, [](const BlockName& name, const Band&) { return name.row != name.column; },
        "block_diagonal needs variables that are not coupled",
        "Use block_triangular, the default solver, or stationary(diagonal_blocks(), iterations).");
    std::vector<std::pair<Names, Solver>> groups;
    for (const auto& [name, variable] : matrix.variables()) groups.emplace_back(Names{name}, each);
    return factor_in_turn(matrix, groups);
  };
  return Solver(factor, each.is_exact());
}

Solver block_triangular(const Names& first, const Solver& of_first, const Solver& of_rest) {
  const auto factor = [=](const BlockMatrix& matrix) {
    const Split split(matrix, first, "block_triangular");
    refuse_blocks(
        matrix,
        [&](const BlockName& name, const Band&) { return split.is_first(name.row) && !split.is_first(name.column); },
        fmt::format("block_triangular needs {} not to depend on the rest", fmt::join(split.first, ", ")),
        "Use arrowhead, approximate_arrowhead or the default solver.");
    return factor_in_turn(matrix, {{split.first, of_first}, {split.rest, of_rest}});
  };
  return Solver(factor, of_first.is_exact() && of_rest.is_exact());
}

Solver arrowhead(const Names& first, const Solver& of_rest) {
  const auto factor = [=](const BlockMatrix& matrix) -> Solver::Inverse {
    const Split split(matrix, first, "arrowhead");
    const BlockMatrix corner = submatrix(matrix, split.first);
    refuse_blocks(
        corner, [](const BlockName& name, const Band& block) { return name.row != name.column || !is_diagonal(block); },
        fmt::format("arrowhead needs nothing off the main diagonal among {}", fmt::join(split.first, ", ")),
        "Use approximate_arrowhead or the default solver.");
    const Solver::Inverse diagonal = block_diagonal().factor(corner);
    const Solver::Inverse rest = of_rest.factor(schur_complement(matrix, split, "arrowhead"));
    return [matrix, split, diagonal, rest](const State& right) {
      const State own = part_of(right, split.first);
      const State x = rest(minus(part_of(right, split.rest), product(matrix, split.rest, diagonal(own))));
      return plus(diagonal(minus(own, product(matrix, split.first, x))), x);
    };
  };
  return Solver(factor, of_rest.is_exact());
}

}  // namespace squall::column
