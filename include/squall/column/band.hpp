#pragma once

#include <map>

#include "squall/graph/field.hpp"

namespace squall::column {

/// A banded matrix in every column. Like a `Field`, it exists only inside a program.
class Band {
 public:
  /// By offset. Row k has the entry `diagonals[d]` at k in column k + d, and is not read where there is no such column.
  using Diagonals = std::map<int, Field>;

  /// Takes a field with the levels of `columns` to one with those of `rows`. Only their ranges and dtypes count.
  /// If `columns` lacks `dim`, the one diagonal is 0. If only `rows` lacks it, the keys are levels of `columns`, from 0
  /// for the first or from -1 for the last.
  Band(Dim dim, const Field& rows, const Field& columns, const Diagonals& diagonals = {});

  Dim dim() const { return dim_; }
  const Field& rows() const { return rows_; }
  const Field& columns() const { return columns_; }
  /// Those that are not known to be zero.
  Diagonals diagonals() const;
  /// From the lowest offset to the highest, or 0 for a zero matrix.
  int width() const;
  /// One diagonal on all rows, with 0 where it has no entry.
  Field operator[](int offset) const;

  /// The product of the matrix and a field.
  Field operator()(const Field& x) const;

  /// Scales each row.
  friend Band operator*(const Field& scale, const Band& matrix);

 private:
  Dim dim_;
  Field rows_, columns_;
  Diagonals unscaled_;
  /// Kept apart, so that a difference is taken before it is divided.
  Field scale_ = 1;
};

/// The square matrix with `x` on its diagonal.
Band diagonal(const Field& x, Dim dim);

// These throw TraceError if the levels do not match.
Band operator+(const Band& a, const Band& b);
Band operator-(const Band& a, const Band& b);
Band operator*(const Band& a, const Band& b);

Band operator-(const Band& matrix);
Band operator*(const Field& scale, const Band& matrix);
/// Scales each column.
Band operator*(const Band& matrix, const Field& scale);

// A field stands for the diagonal matrix, so `tau * matrix - 1` subtracts the identity.
Band operator+(const Band& matrix, const Field& diagonal);
Band operator-(const Band& matrix, const Field& diagonal);
Band operator+(const Field& diagonal, const Band& matrix);
Band operator-(const Field& diagonal, const Band& matrix);

}  // namespace squall::column
