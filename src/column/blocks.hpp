// Takes block matrices apart for the solvers.
#pragma once

#include <functional>
#include <string_view>

#include "squall/column/solvers.hpp"

namespace squall::column {

/// Whether a band has a main diagonal and no other.
bool is_diagonal(const Band& block);

/// The variables in two groups, each sorted.
struct Split {
  /// Throws ArgumentError, which names `solver`, if one of `chosen` is not a variable.
  Split(const BlockMatrix& matrix, const Names& chosen, std::string_view solver);
  bool is_first(const std::string& name) const;
  Names first, rest;
};

BlockMatrix submatrix(const BlockMatrix& matrix, const Names& variables);

/// The variables `rows` of `matrix(x)`.
State product(const BlockMatrix& matrix, const Names& rows, const State& x);

/// The matrix with only the main diagonal of its part in the first variables. Throws TraceError if one has none.
BlockMatrix cut_to_arrowhead(const BlockMatrix& matrix, const Split& split);

/// What is left when the first variables are eliminated from a matrix that is diagonal in them. Throws TraceError if
/// that is dense.
BlockMatrix schur_complement(const BlockMatrix& matrix, const Split& split, std::string_view solver);

/// Throws TraceError if `is_refused` holds for any block: "`need`, but the matrix has (a, b), (c, d). `advice`".
void refuse_blocks(const BlockMatrix& matrix, const std::function<bool(const BlockName&, const Band&)>& is_refused,
                   std::string_view need, std::string_view advice);

[[noreturn]] void refuse_missing_diagonals(const Names& variables);

}  // namespace squall::column
