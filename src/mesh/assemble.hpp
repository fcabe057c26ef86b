// From what a file or generator gives to a whole mesh.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "squall/mesh/mesh.hpp"

namespace squall::mesh {

using Point = std::array<double, 3>;

/// Indices from 0, row by row, with -1 for an absent neighbour.
struct Table {
  std::int64_t rows = 0;
  int width = 0;
  std::vector<std::int32_t> entries{};
  /// What messages call it: the file's variable.
  std::string name{};

  bool is_given() const { return width > 0; }
  std::int32_t& at(std::int64_t row, int slot) { return entries[row * width + slot]; }
  std::int32_t at(std::int64_t row, int slot) const { return entries[row * width + slot]; }
};

inline std::span<const std::int32_t> row_of(const Table& table, std::int64_t row) {
  return std::span(table.entries).subspan(row * table.width, table.width);
}

inline bool is_boundary(const Table& e2c, std::int64_t edge) { return e2c.at(edge, 0) < 0 || e2c.at(edge, 1) < 0; }

/// Only `vertices` and `c2v` are needed. What else is left empty is derived.
struct Description {
  Surface surface{};
  std::vector<Point> vertices{};
  /// Cells may run either way round.
  Table c2v{};
  /// These fix the numbers of the edges and the way their normals point, on which a file's fields on edges depend.
  Table e2v{}, e2c{};
  std::vector<Point> cell_centres{};
  std::vector<double> vertex_area{}, cell_area{}, edge_length{}, dual_edge_length{};
};

/// Derives all tables and the missing geometry, in linear time. An `e2v` or `e2c` that does not agree with `c2v` is
/// rebuilt, and named in the mesh's warnings. So are centres, areas and lengths that do not fit the vertices.
/// Throws ArgumentError, naming the table and the entry, if `c2v` is broken.
Mesh assemble(Description description);

}  // namespace squall::mesh
