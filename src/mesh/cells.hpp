// The checks on what a mesh cannot do without: its surface, vertices and cells.
#pragma once

#include <cstdint>
#include <string_view>

#include "mesh/assemble.hpp"

namespace squall::mesh {

/// Throws if a mesh cannot have `count` elements of a kind, such as "cells".
void check_count(double count, std::string_view kind);

void check_surface(const Surface& surface);

/// Checks the vertices and the cells. Afterwards each vertex lies on the surface, and each row of `c2v` runs
/// anticlockwise with its absent slots last.
void tidy_cells(Description& description);

/// A table with all neighbours absent.
Table absent_table(std::int64_t rows, int width);
/// Makes several such tables side by side.
void make_absent(std::initializer_list<Table*> tables, std::int64_t rows, int width);

/// How many slots of a row come before the first absent one.
inline int count_present(const Table& table, std::int64_t row) {
  int count = 0;
  while (count < table.width && table.at(row, count) >= 0) ++count;
  return count;
}

/// Makes a cell run the other way round, from the same first vertex.
void reverse_cell(Table& c2v, std::int64_t cell);

struct Polygon {
  /// Negative if it runs clockwise.
  double area = 0;
  Point centroid{};
  /// No vertex is further than this from the first.
  double reach = 0;
};

Polygon measure_cell(const Description& description, std::int64_t cell);

}  // namespace squall::mesh
