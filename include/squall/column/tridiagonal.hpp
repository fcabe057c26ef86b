#pragma once

#include "squall/graph/field.hpp"

namespace squall::column {

/// Solves `lower * x(dim - 1) + diagonal * x + upper * x(dim + 1) = right` in every column, on the range that
/// `diagonal` and `right` share (or, if neither has `dim`, the bands). `lower` is not read at the first level, nor
/// `upper` at the last. It does not pivot, so the matrix should be diagonally dominant or positive definite.
Field solve_tridiagonal(const Field& lower, const Field& diagonal, const Field& upper, const Field& right, Dim dim);

}  // namespace squall::column
