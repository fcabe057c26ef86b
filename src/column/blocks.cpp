#include "column/blocks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "column/lu.hpp"
#include "column/states.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"

namespace squall::column {
namespace {

std::string describe(const BlockName& name) { return fmt::format("({}, {})", name.row, name.column); }

}  // namespace

bool is_diagonal(const Band& block) { return block.width() == 1 && block.diagonals().contains(0); }

Split::Split(const BlockMatrix& matrix, const Names& chosen, std::string_view solver) {
  for (const std::string& name : chosen) require_variable(matrix.variables(), name, solver);
  for (const auto& [name, variable] : matrix.variables())
    (std::ranges::count(chosen, name) > 0 ? first : rest).push_back(name);
}

bool Split::is_first(const std::string& name) const { return std::ranges::binary_search(first, name); }

BlockMatrix submatrix(const BlockMatrix& matrix, const Names& variables) {
  BlockMatrix part(part_of(matrix.variables(), variables), matrix.dim());
  for (const auto& [name, block] : matrix.blocks()) {
    if (part.variables().contains(name.row) && part.variables().contains(name.column))
      part.set(name.row, name.column, block);
  }
  return part;
}

State product(const BlockMatrix& matrix, const Names& rows, const State& x) {
  State sum;
  for (const auto& [name, block] : matrix.blocks()) {
    if (x.contains(name.column) && std::ranges::count(rows, name.row) > 0)
      sum = plus(std::move(sum), {{name.row, block(x.at(name.column))}});
  }
  return sum;
}

BlockMatrix cut_to_arrowhead(const BlockMatrix& matrix, const Split& split) {
  BlockMatrix cut = matrix;
  Names lacking;
  for (const std::string& row : split.first) {
    for (const std::string& column : split.first) cut.erase(row, column);
    const Band own = matrix.block(row, row);
    if (const Band::Diagonals diagonals = own.diagonals(); diagonals.contains(0)) {
      cut.set(row, row, is_diagonal(own) ? own : Band(own.dim(), own.rows(), own.columns(), {{0, diagonals.at(0)}}));
    } else {
      lacking.push_back(row);
    }
  }
  if (!lacking.empty()) refuse_missing_diagonals(lacking);
  return cut;
}

BlockMatrix schur_complement(const BlockMatrix& matrix, const Split& split, std::string_view solver) {
  const auto has_levels = [&](const std::string& name) { return matrix.variables().at(name).has(matrix.dim()); };
  BlockMatrix complement = submatrix(matrix, split.rest);
  for (const auto& [left_name, left] : matrix.blocks()) {
    const auto& [row, middle] = left_name;
    if (split.is_first(row) || !split.is_first(middle)) continue;
    const Field inverse = divided(1, pivots_of(matrix.block(middle, middle)));
    for (const std::string& column : split.rest) {
      const auto right = matrix.blocks().find({middle, column});
      if (right == matrix.blocks().end()) continue;
      if (has_levels(row) && has_levels(column) && !has_levels(middle)) {
        throw TraceError(fmt::format(
            "{0} cannot eliminate '{1}', which lacks the dimension {2}: the product of the blocks {3} and {4} is "
            "dense. Leave '{1}' among the rest.",
            solver, middle, matrix.dim().name(), describe(left_name), describe(right->first)));
      }
      complement.set(row, column, complement.block(row, column) - left * (inverse * right->second));
    }
  }
  return complement;
}

void refuse_blocks(const BlockMatrix& matrix, const std::function<bool(const BlockName&, const Band&)>& is_refused,
                   std::string_view need, std::string_view advice) {
  Names refused;
  for (const auto& [name, block] : matrix.blocks()) {
    if (is_refused(name, block)) refused.push_back(describe(name));
  }
  if (refused.empty()) return;
  throw TraceError(fmt::format("{}, but the matrix has {}. {}", need, fmt::join(refused, ", "), advice));
}

void refuse_missing_diagonals(const Names& variables) {
  Names blocks;
  for (const std::string& name : variables) blocks.push_back(describe({name, name}));
  throw TraceError(
      fmt::format("there is no main diagonal in {}, and no solver pivots. Set one, as in tau * jacobian - 1, or solve "
                  "together with variables that fill it when they are eliminated first.",
                  fmt::join(blocks, ", ")));
}

}  // namespace squall::column
