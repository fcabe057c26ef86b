#include "mesh/samples.hpp"

#include <numeric>
#include <random>

namespace squall::test {

Rows rows_of(const Connectivity& connectivity) {
  const std::vector<std::int32_t> entries = connectivity.table().to_vector<std::int32_t>();
  const Int width = connectivity.table().range(connectivity.slot).size();
  Rows rows;
  for (auto row = entries.begin(); row != entries.end(); row += width) rows.emplace_back(row, row + width);
  return rows;
}

std::vector<Point> points_of(const Array& positions) {
  const std::vector<double> values = positions.to_vector<double>();
  std::vector<Point> points(values.size() / 3);
  for (std::size_t n = 0; n < points.size(); ++n)
    points[n] = {values[n], values[points.size() + n], values[2 * points.size() + n]};
  return points;
}

mesh::Table table_of(const Rows& rows, const std::string& name) {
  mesh::Table table{.rows = std::ssize(rows), .name = name};
  for (const auto& row : rows) table.width = std::max(table.width, static_cast<int>(row.size()));
  for (std::vector<int> row : rows) {
    row.resize(table.width, -1);
    table.entries.insert(table.entries.end(), row.begin(), row.end());
  }
  return table;
}

mesh::Description description_of(const Mesh& mesh) {
  return {.surface = mesh.surface, .vertices = points_of(mesh.vertex_position), .c2v = table_of(rows_of(mesh.c2v))};
}

mesh::Description ragged_plane() {
  constexpr int nx = 11, ny = 8;
  mesh::Description description;
  for (int j = 0; j < ny; ++j)
    for (int i = 0; i < nx; ++i) description.vertices.push_back({i + 0.3 * noise(i, j, 0), j + 0.3 * noise(i, j, 1), 0});
  description.vertices.push_back({-5, -5, 0});
  Rows cells;
  for (int j = 0; j + 1 < ny; ++j) {
    for (int i = 0; i + 1 < nx; ++i) {
      const int a = j * nx + i, b = a + 1, c = b + nx, d = a + nx;
      if ((i == 2 && j == 2) || (i == 3 && j == 3) || (i == 8 && j == 4)) continue;
      if (i == 7 && j == 4) {
        cells.push_back({a, b, b + 1, c + 1, c, d});
      } else if (i + j == 0 || noise(i, j, 2) < 0.5) {
        cells.insert(cells.end(), {{-1, a, b, -1, d}, {d, c, b, b, b}});
      } else {
        cells.push_back(noise(i, j, 3) < 0.5 ? std::vector{a, b, c, d, a} : std::vector{d, c, b, a});
      }
    }
  }
  description.c2v = table_of(cells);
  return description;
}

Mesh voronoi_sphere(int n) {
  const Mesh triangles = mesh::icosahedral(n);
  return mesh::assemble({.surface = triangles.surface,
                         .vertices = points_of(triangles.cell_position),
                         .c2v = table_of(rows_of(triangles.v2c)),
                         .cell_centres = points_of(triangles.vertex_position)});
}

Mesh equilateral_torus(int nx, int ny) {
  const double height = std::sqrt(0.75);
  mesh::Description description{.surface = {.period_x = 1.0 * nx, .period_y = height * ny}};
  const auto at = [&](int i, int j) { return j % ny * nx + i % nx; };
  Rows cells;
  for (int j = 0; j < ny; ++j) {
    for (int i = 0; i < nx; ++i) {
      const int odd = j % 2;
      description.vertices.push_back({i + 0.5 * odd, height * j, 0});
      cells.push_back({at(i, j), at(i + 1, j), at(i + odd, j + 1)});
      cells.push_back({at(i + 1, j), at(i + 1 + odd, j + 1), at(i + odd, j + 1)});
    }
  }
  description.c2v = table_of(cells);
  return mesh::assemble(description);
}

mesh::Renumbering shuffled(const Mesh& mesh, unsigned seed) {
  std::mt19937 random(seed);
  const auto order = [&](Dim element, Int count) {
    std::vector<Int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::shuffle(numbers.begin(), numbers.end(), random);
    return asarray(std::move(numbers), {element.range(0, count)});
  };
  const Array vertices = order(Vertex, mesh.num_vertices), edges = order(Edge, mesh.num_edges);
  return mesh::permute(mesh, vertices, edges, order(Cell, mesh.num_cells));
}

}  // namespace squall::test
