#include <fmt/format.h>

#include <cmath>

#include "mesh/cells.hpp"
#include "squall/core/error.hpp"
#include "squall/mesh/generate.hpp"

namespace squall::mesh {
namespace {

/// With 2 vertices in a period, two edges would join the same pair.
std::int64_t count_squares(const char* name, std::int64_t vertices, bool is_periodic) {
  if (vertices < (is_periodic ? 3 : 2))
    throw ArgumentError(fmt::format("lattice: {} is {}, but must be at least 2, or 3 if periodic", name, vertices));
  return is_periodic ? vertices : vertices - 1;
}

void add_row(Table& table, std::initializer_list<std::int32_t> row) {
  table.entries.insert(table.entries.end(), row);
  ++table.rows;
}

}  // namespace

Mesh lattice(std::int64_t nx, std::int64_t ny, const LatticeOptions& options) {
  const std::int64_t columns = count_squares("nx", nx, options.periodic_x);
  const std::int64_t rows = count_squares("ny", ny, options.periodic_y);
  const double spacing = options.spacing;
  if (!std::isfinite(spacing) || spacing <= 0)
    throw ArgumentError(fmt::format("lattice: the spacing must be finite and positive, but is {}", spacing));
  const auto product = [](std::int64_t a, std::int64_t b) { return static_cast<double>(a) * static_cast<double>(b); };
  const double edges = product(columns, ny) + product(nx, rows) + (options.quads ? 0 : product(columns, rows));
  check_count(edges, "edges");

  Description description{.surface = {.period_x = options.periodic_x ? spacing * static_cast<double>(nx) : 0,
                                      .period_y = options.periodic_y ? spacing * static_cast<double>(ny) : 0},
                          .c2v = {.width = options.quads ? 4 : 3},
                          .e2v = {.width = 2}};
  Table &c2v = description.c2v, &e2v = description.e2v;
  description.vertices.reserve(nx * ny);
  c2v.entries.reserve(columns * rows * (options.quads ? 4 : 6));
  e2v.entries.reserve(2 * static_cast<std::size_t>(edges));
  const auto at = [&](std::int64_t i, std::int64_t j) {
    return static_cast<std::int32_t>((j == ny ? 0 : j) * nx + (i == nx ? 0 : i));
  };
  const auto row_by_row = [](std::int64_t width, std::int64_t height, const auto& add) {
    for (std::int64_t j = 0; j < height; ++j)
      for (std::int64_t i = 0; i < width; ++i) add(i, j);
  };
  row_by_row(nx, ny, [&](std::int64_t i, std::int64_t j) {
    description.vertices.push_back({spacing * static_cast<double>(i), spacing * static_cast<double>(j), 0});
  });
  row_by_row(columns, ny, [&](std::int64_t i, std::int64_t j) { add_row(e2v, {at(i, j), at(i + 1, j)}); });
  row_by_row(nx, rows, [&](std::int64_t i, std::int64_t j) { add_row(e2v, {at(i, j), at(i, j + 1)}); });
  row_by_row(columns, rows, [&](std::int64_t i, std::int64_t j) {
    if (options.quads) return add_row(c2v, {at(i, j), at(i + 1, j), at(i + 1, j + 1), at(i, j + 1)});
    add_row(e2v, {at(i + 1, j), at(i, j + 1)});
    add_row(c2v, {at(i, j), at(i + 1, j), at(i, j + 1)});
    add_row(c2v, {at(i + 1, j), at(i + 1, j + 1), at(i, j + 1)});
  });
  return assemble(std::move(description));
}

}  // namespace squall::mesh
