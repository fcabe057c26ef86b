#pragma once

#include <map>
#include <string>
#include <utility>

#include "squall/column/band.hpp"

namespace squall::column {

/// Fields by the names of their variables.
using State = std::map<std::string, Field>;

/// The variable of the row, and that of the column.
struct BlockName {
  BlockName(std::string row_variable, std::string column_variable)
      : row(std::move(row_variable)), column(std::move(column_variable)) {}
  std::string row, column;
  auto operator<=>(const BlockName&) const = default;
};

/// A square matrix of bands, with a row and a column of them for each variable. Unknown names are ArgumentErrors.
class BlockMatrix {
 public:
  /// The zero matrix. Only the ranges and dtypes of the variables count, and some may lack `dim`.
  BlockMatrix(State variables, Dim dim);

  Dim dim() const { return dim_; }
  const State& variables() const { return variables_; }
  /// Those that are not known to be zero.
  const std::map<BlockName, Band>& blocks() const { return blocks_; }

  /// A zero band if there is none.
  Band block(const std::string& row, const std::string& column) const;
  /// Throws TraceError unless the band has the levels of the two variables.
  void set(const std::string& row, const std::string& column, const Band& block);
  /// Sets a diagonal block, such as -1.
  void set(const std::string& row, const std::string& column, const Field& diagonal);
  void erase(const std::string& row, const std::string& column);

  /// The product of the matrix and a state, in which a missing variable is zero.
  State operator()(const State& x) const;

 private:
  State variables_;
  Dim dim_;
  std::map<BlockName, Band> blocks_;
};

// These need matrices of the same variables.
BlockMatrix operator+(const BlockMatrix& a, const BlockMatrix& b);
BlockMatrix operator-(const BlockMatrix& a, const BlockMatrix& b);
BlockMatrix operator*(const BlockMatrix& a, const BlockMatrix& b);

BlockMatrix operator-(const BlockMatrix& matrix);
// `scale` must not vary along the matrix's dimension.
BlockMatrix operator*(const Field& scale, const BlockMatrix& matrix);
BlockMatrix operator*(const BlockMatrix& matrix, const Field& scale);

// A number stands for that multiple of the identity, as in `tau * jacobian - 1`.
BlockMatrix operator+(const BlockMatrix& matrix, const Field& diagonal);
BlockMatrix operator-(const BlockMatrix& matrix, const Field& diagonal);
BlockMatrix operator+(const Field& diagonal, const BlockMatrix& matrix);
BlockMatrix operator-(const Field& diagonal, const BlockMatrix& matrix);

}  // namespace squall::column
