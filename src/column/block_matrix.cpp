#include "squall/column/block_matrix.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "column/levels.hpp"
#include "graph/algebra.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"

namespace squall::column {
namespace {

void require_same_variables(std::string_view action, const BlockMatrix& a, const BlockMatrix& b) {
  const std::string of_a = list_names(a.variables()), of_b = list_names(b.variables());
  if (a.dim() == b.dim() && of_a == of_b) return;
  throw TraceError(fmt::format("cannot {} a matrix of {} along {} and one of {} along {}", action, of_a, a.dim().name(),
                               of_b, b.dim().name()));
}

/// Puts the block's name on an error.
template <class Action>
void for_block(const BlockName& name, Action action) {
  try {
    action();
  } catch (Error& error) {
    error.add_context(fmt::format("block ({}, {})", name.row, name.column));
    throw;
  }
}

void add_to(BlockMatrix& matrix, const BlockName& name, const Band& band) {
  const auto known = matrix.blocks().find(name);
  Band total = band;
  if (known != matrix.blocks().end()) for_block(name, [&] { total = known->second + band; });
  matrix.set(name.row, name.column, total);
}

}  // namespace

BlockMatrix::BlockMatrix(State variables, Dim dim) : variables_(std::move(variables)), dim_(dim) {}

Band BlockMatrix::block(const std::string& row, const std::string& column) const {
  const auto found = blocks_.find({row, column});
  if (found != blocks_.end()) return found->second;
  return {dim_, variable_of(variables_, row), variable_of(variables_, column)};
}

void BlockMatrix::set(const std::string& row, const std::string& column, const Band& block) {
  const Field &rows = variable_of(variables_, row), &columns = variable_of(variables_, column);
  if (block.dim() != dim_) {
    throw TraceError(fmt::format("block ({}, {}) must be a band along {}, but it is along {}", row, column, dim_.name(),
                                 block.dim().name()));
  }
  if (!have_same_levels(block.rows(), rows, dim_) || !have_same_levels(block.columns(), columns, dim_)) {
    throw TraceError(
        fmt::format("block ({}, {}) needs rows on {} and columns on {}, but the band has them on {} and {}", row,
                    column, describe_levels(rows, dim_), describe_levels(columns, dim_),
                    describe_levels(block.rows(), dim_), describe_levels(block.columns(), dim_)));
  }
  const Band own(dim_, rows, columns, block.diagonals());
  blocks_.erase({row, column});
  if (own.width() > 0) blocks_.emplace(BlockName(row, column), own);
}

void BlockMatrix::set(const std::string& row, const std::string& column, const Field& diagonal) {
  const Field &rows = variable_of(variables_, row), &columns = variable_of(variables_, column);
  if (graph::literal_of(diagonal) == 0) return erase(row, column);
  if (columns.has(dim_) && !have_same_levels(rows, columns, dim_)) {
    throw TraceError(fmt::format("block ({}, {}) has rows on {} and columns on {}, so it needs a Band", row, column,
                                 describe_levels(rows, dim_), describe_levels(columns, dim_)));
  }
  for_block({row, column}, [&] { set(row, column, Band(dim_, rows, columns, {{0, diagonal}})); });
}

void BlockMatrix::erase(const std::string& row, const std::string& column) {
  for (const std::string* name : {&row, &column}) (void)variable_of(variables_, *name);
  blocks_.erase({row, column});
}

State BlockMatrix::operator()(const State& x) const {
  for (const auto& [name, field] : x) (void)variable_of(variables_, name);
  State product;
  for (const auto& block : blocks_) {
    const auto operand = x.find(block.first.column);
    if (operand == x.end()) continue;
    for_block(block.first, [&] {
      const Field term = block.second(operand->second);
      const auto [entry, is_new] = product.try_emplace(block.first.row, term);
      if (!is_new) entry->second += term;
    });
  }
  for (const auto& [name, variable] : variables_) {
    if (!product.contains(name)) product[name] = zeros_like(variable);
  }
  return product;
}

BlockMatrix operator+(const BlockMatrix& a, const BlockMatrix& b) {
  require_same_variables("add", a, b);
  BlockMatrix total = a;
  for (const auto& [name, band] : b.blocks()) add_to(total, name, band);
  return total;
}

BlockMatrix operator*(const BlockMatrix& a, const BlockMatrix& b) {
  require_same_variables("multiply", a, b);
  BlockMatrix product(a.variables(), a.dim());
  for (const auto& left : a.blocks()) {
    for (const auto& right : b.blocks()) {
      if (left.first.column != right.first.row) continue;
      const BlockName name(left.first.row, right.first.column);
      Band term = left.second;
      for_block(name, [&] { term = term * right.second; });
      add_to(product, name, term);
    }
  }
  return product;
}

BlockMatrix operator*(const Field& scale, const BlockMatrix& matrix) {
  if (scale.has(matrix.dim())) {
    throw ArgumentError(
        fmt::format("the scale of a block matrix cannot vary along {}. Scale its blocks.", matrix.dim().name()));
  }
  BlockMatrix scaled(matrix.variables(), matrix.dim());
  for (const auto& [name, band] : matrix.blocks()) scaled.set(name.row, name.column, scale * band);
  return scaled;
}

BlockMatrix operator+(const BlockMatrix& matrix, const Field& diagonal) {
  if (diagonal.has(matrix.dim())) {
    throw ArgumentError(
        fmt::format("what is added to a block matrix cannot vary along {}. Add it to a block.", matrix.dim().name()));
  }
  BlockMatrix total = matrix;
  for (const auto& [name, variable] : matrix.variables())
    add_to(total, {name, name}, Band(matrix.dim(), variable, variable, {{0, diagonal}}));
  return total;
}

BlockMatrix operator-(const BlockMatrix& matrix) { return -1 * matrix; }
BlockMatrix operator-(const BlockMatrix& a, const BlockMatrix& b) { return a + -b; }
BlockMatrix operator*(const BlockMatrix& matrix, const Field& scale) { return scale * matrix; }
BlockMatrix operator-(const BlockMatrix& matrix, const Field& diagonal) { return matrix + graph::negated(diagonal); }
BlockMatrix operator+(const Field& diagonal, const BlockMatrix& matrix) { return matrix + diagonal; }
BlockMatrix operator-(const Field& diagonal, const BlockMatrix& matrix) { return -matrix + diagonal; }

}  // namespace squall::column
