// Plans Gaussian elimination from the structure alone, so that the choice of a solver can ask what it would cost.
#pragma once

#include <set>

#include "squall/column/solvers.hpp"

namespace squall::column {

/// The offsets of the diagonals in each block that is not zero.
using Sparsity = std::map<BlockName, std::set<int>>;

Sparsity sparsity_of(const BlockMatrix& matrix);

/// An unknown as a row sees it: `offset` steps later, at a position in `Elimination::order`. These compare in the order
/// of elimination.
struct Place {
  int offset = 0;
  int variable = 0;
  auto operator<=>(const Place&) const = default;
};

/// Each step of a sweep eliminates one level of every variable.
struct Elimination {
  Names order;
  /// Level k of a variable belongs to step k + delay. One without a diagonal waits for the unknowns that fill it.
  std::vector<int> delays;
  /// The entries of each variable's rows, with the fill.
  std::vector<std::set<Place>> rows;
  /// The multiply-adds of one step.
  int updates = 0;
  /// The variables whose diagonal nothing fills.
  Names without_pivot;
};

Elimination plan_elimination(const Names& variables, const Sparsity& sparsity);

/// The strongly connected components, each after all that it depends on.
std::vector<Names> triangular_order(const Names& variables, const Sparsity& sparsity);

}  // namespace squall::column
