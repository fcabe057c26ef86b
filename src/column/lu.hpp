#pragma once

#include "squall/column/solvers.hpp"

namespace squall::column {

/// Gaussian elimination, level by level and without pivoting, for variables that all have the matrix's dimension or all
/// lack it. Right-hand sides must be on their variables' levels. Throws TraceError if a variable gets no pivot.
Solver::Inverse factor_lu(const BlockMatrix& matrix);

/// The main diagonal of a block that has one, which stays a literal if it is 1 or -1.
Field pivots_of(const Band& block);

/// `x / diagonal`, which costs nothing for a literal 1 or -1.
Field divided(const Field& x, const Field& diagonal);

}  // namespace squall::column
