#include "mesh/dataset_checks.hpp"

#include <algorithm>
#include <span>

#include "mesh/cells.hpp"

namespace squall::mesh {
namespace {

using Pair = std::pair<std::int32_t, std::int32_t>;

Pair ends_of(const Table& e2v, std::int64_t edge) { return std::minmax({e2v.at(edge, 0), e2v.at(edge, 1)}); }

/// With each cell's edge n starting at its vertex n + `shift`.
Table edges_with_shift(const Table& c2v, const Table& c2e, int shift) {
  Table e2v = absent_table(std::ranges::max(c2e.entries) + 1, 2);
  for (std::int64_t cell = 0; cell < c2v.rows; ++cell) {
    const int sides = count_present(c2v, cell);
    if (count_present(c2e, cell) < sides) return {};
    for (int side = 0; side < sides; ++side) {
      const std::int32_t edge = c2e.at(cell, side);
      const std::int32_t from = c2v.at(cell, (side + sides + shift) % sides);
      const std::int32_t to = c2v.at(cell, (side + sides + shift + 1) % sides);
      if (e2v.at(edge, 0) < 0) std::tie(e2v.at(edge, 0), e2v.at(edge, 1)) = Pair(from, to);
      if (ends_of(e2v, edge) != Pair(std::minmax(from, to))) return {};
    }
  }
  return std::ranges::count(e2v.entries, -1) == 0 ? e2v : Table{};
}

}  // namespace

Table table_of(const Connectivity& connectivity) {
  const Array table = connectivity.table();
  return {table.ranges()[0].size(), static_cast<int>(table.ranges()[1].size()), table.to_vector<std::int32_t>()};
}

std::vector<std::int64_t> differing_rows(const Table& given, const Table& derived, const Excuse& excuse) {
  std::vector<std::int64_t> rows;
  for (std::int64_t row = 0; row < given.rows; ++row) {
    const auto in_file = row_of(given, row), in_mesh = row_of(derived, row);
    const auto is_derived = [&](std::int32_t entry) {
      return entry < 0 || std::ranges::count(in_mesh, entry) > 0 || (excuse && excuse(row, entry));
    };
    const auto is_given = [&](std::int32_t entry) { return entry < 0 || std::ranges::count(in_file, entry) > 0; };
    if (!std::ranges::all_of(in_file, is_derived) || !std::ranges::all_of(in_mesh, is_given)) rows.push_back(row);
  }
  return rows;
}

bool have_same_edges(const Table& first, const Table& second) {
  const auto sorted = [](const Table& e2v) {
    std::vector<Pair> pairs(e2v.rows);
    for (std::int64_t edge = 0; edge < e2v.rows; ++edge) pairs[edge] = ends_of(e2v, edge);
    std::ranges::sort(pairs);
    return pairs;
  };
  return sorted(first) == sorted(second);
}

Table edges_of_cells(const Table& c2v, const Table& c2e) {
  // Most writers start at the vertex of the same slot, MPAS ends there, and some take the side opposite to it.
  for (const int shift : {0, -1, 1}) {
    if (Table e2v = edges_with_shift(c2v, c2e, shift); e2v.is_given()) return e2v;
  }
  return {};
}

}  // namespace squall::mesh
