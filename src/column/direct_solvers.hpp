// The steps that direct solvers are made of.
#pragma once

#include "squall/column/solvers.hpp"

namespace squall::column {

/// Solves for each group of variables with its solver. A group must depend only on those before it.
Solver::Inverse factor_in_turn(const BlockMatrix& matrix, const std::vector<std::pair<Names, Solver>>& groups);

/// Whether some variables have the matrix's dimension and others lack it.
bool has_border(const BlockMatrix& matrix);

/// For such a matrix. Each variable without the dimension costs `of_banded` one more right-hand side.
Solver::Inverse factor_bordered(const BlockMatrix& matrix, const Solver& of_banded);

/// The exact method that suits the matrix's structure best.
Solver::Inverse factor_by_structure(const BlockMatrix& matrix);

}  // namespace squall::column
