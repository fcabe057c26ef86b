// Tables and geometry, against searches and formulas that share nothing with their derivation.
#include <map>
#include <numbers>
#include <numeric>
#include <set>

#include "mesh/samples.hpp"
#include "mesh/surface.hpp"
#include "runtime/cpu.hpp"

namespace squall::test {
namespace {

using mesh::cross;
using mesh::dot;
using mesh::offset;
using testing::Each;
using testing::IsEmpty;

double total(const Array& array) {
  const std::vector<double> values = values_of(array);
  return std::accumulate(values.begin(), values.end(), 0.0);
}

int count_present(const std::vector<int>& row) {
  return static_cast<int>(std::count_if(row.begin(), row.end(), [](int entry) { return entry >= 0; }));
}

void expect_consistent_tables(const Mesh& m) {
  const Rows c2v = rows_of(m.c2v), c2e = rows_of(m.c2e), c2c = rows_of(m.c2c), e2v = rows_of(m.e2v);
  const Rows e2c = rows_of(m.e2c), v2e = rows_of(m.v2e), v2c = rows_of(m.v2c), v2v = rows_of(m.v2v);
  std::map<std::pair<int, int>, int> left_of;
  std::map<std::set<int>, int> edge_of;
  for (int edge = 0; edge < m.num_edges; ++edge) edge_of[{e2v[edge][0], e2v[edge][1]}] = edge;
  ASSERT_EQ(std::ssize(edge_of), m.num_edges);
  for (int cell = 0; cell < m.num_cells; ++cell)
    for (int n = count_present(c2v[cell]), k = 0; k < n; ++k)
      ASSERT_TRUE(left_of.emplace(std::pair{c2v[cell][k], c2v[cell][(k + 1) % n]}, cell).second);
  const auto left = [&](int from, int to) { return left_of.contains({from, to}) ? left_of.at({from, to}) : -1; };

  for (int cell = 0; cell < m.num_cells; ++cell) {
    for (int n = count_present(c2v[cell]), k = 0; k < std::ssize(c2v[cell]); ++k) {
      const int from = c2v[cell][k], to = c2v[cell][(k + 1) % n];
      ASSERT_EQ(c2e[cell][k], k < n ? edge_of.at({from, to}) : -1);
      ASSERT_EQ(c2c[cell][k], k < n ? left(to, from) : -1);
    }
  }
  std::vector<int> degrees(m.num_vertices);
  for (int edge = 0; edge < m.num_edges; ++edge) {
    const int from = e2v[edge][0], to = e2v[edge][1];
    ASSERT_THAT(e2c[edge], testing::UnorderedElementsAre(left(from, to), left(to, from)));
    ASSERT_GT(count_present(e2c[edge]), 0);
    ++degrees[from];
    ++degrees[to];
  }
  for (int vertex = 0; vertex < m.num_vertices; ++vertex) {
    for (int k = 0; k < std::ssize(v2v[vertex]); ++k) {
      ASSERT_EQ(v2e[vertex][k], k < degrees[vertex] ? edge_of.at({vertex, v2v[vertex][k]}) : -1);
      ASSERT_EQ(v2c[vertex][k], left(vertex, v2v[vertex][k]));
    }
  }
}

void expect_directions(const Mesh& m) {
  const std::vector<Point> vertices = points_of(m.vertex_position), edges = points_of(m.edge_position);
  const std::vector<Point> cells = points_of(m.cell_position), normals = points_of(m.edge_normal);
  const Rows c2e = rows_of(m.c2e), v2e = rows_of(m.v2e), e2c = rows_of(m.e2c);
  for (int cell = 0; cell < m.num_cells; ++cell) {
    ASSERT_GT(m.cell_area.at<double>({cell}), 0);
    for (int k = 0; k < std::ssize(c2e[cell]); ++k) {
      const int edge = c2e[cell][k], sign = +m.c2e_sign.at<std::int8_t>({k, cell});
      ASSERT_EQ(sign, edge < 0 ? 0 : e2c[edge][0] == cell ? 1 : -1);
      if (edge < 0) continue;
      ASSERT_GT(sign * dot(normals[edge], offset(m.surface, cells[cell], edges[edge])), 0);
      ASSERT_NEAR(mesh::norm(normals[edge]), 1, 1e-13);
    }
  }
  for (int vertex = 0; vertex < m.num_vertices; ++vertex) {
    const Point up = mesh::up_at(m.surface, vertices[vertex]);
    const int count = count_present(v2e[vertex]);
    const auto way = [&](int k) { return offset(m.surface, vertices[vertex], edges[v2e[vertex][k % count]]); };
    double turns = 0;
    for (int k = 0; k < count; ++k) {
      ASSERT_GT(m.v2e_sign.at<std::int8_t>({k, vertex}) * dot(normals[v2e[vertex][k]], cross(up, way(k))), 0);
      const Point a = cross(up, way(k)), b = cross(up, way(k + 1));
      turns += 0.5 - std::atan2(dot(up, cross(a, b)), -dot(a, b)) / (2 * std::numbers::pi);
    }
    ASSERT_NEAR(turns, count > 0 ? 1 : 0, 1e-12) << "around vertex " << vertex;
  }
}

void expect_sound(const Mesh& m, int euler, double area) {
  expect_consistent_tables(m);
  expect_directions(m);
  EXPECT_EQ(m.num_vertices - m.num_edges + m.num_cells, euler);
  EXPECT_NEAR(total(m.cell_area), area, 1e-12 * area);
  EXPECT_NEAR(total(m.vertex_area), area, 1e-12 * area);
  EXPECT_THAT(m.warnings, IsEmpty());
}

TEST(MeshTables, OfSpheres) {
  constexpr double sphere = 4 * std::numbers::pi;
  for (const int n : {1, 2, 7}) {
    const Mesh triangles = mesh::icosahedral(n, 6371e3), squares = mesh::cubed_sphere(n, 0.5);
    EXPECT_EQ(triangles.num_cells, 20 * n * n);
    EXPECT_EQ(squares.num_cells, 6 * n * n);
    expect_sound(triangles, 2, sphere * 6371e3 * 6371e3);
    expect_sound(squares, 2, sphere / 4);
    expect_sound(voronoi_sphere(n), 2, sphere);
    EXPECT_TRUE(triangles.is_orthogonal && voronoi_sphere(n).is_orthogonal);
    EXPECT_EQ(squares.is_orthogonal, n == 1);
  }
  const Mesh icosahedron = mesh::icosahedral(1, 2);
  EXPECT_THAT(values_of(icosahedron.edge_length), Each(testing::DoubleNear(2 * std::atan(2), 1e-14)));
  EXPECT_THAT(values_of(icosahedron.dual_edge_length), Each(testing::DoubleNear(2 * std::asin(2.0 / 3), 1e-14)));
}

TEST(MeshTables, OfPlanes) {
  for (const bool quads : {false, true}) {
    expect_sound(mesh::lattice(2, 2, {.quads = quads}), 1, 1);
    expect_sound(mesh::lattice(7, 5, {.quads = quads, .spacing = 0.5}), 1, 6);
    expect_sound(mesh::lattice(3, 5, {.quads = quads, .periodic_x = true}), 0, 12);
    expect_sound(mesh::lattice(3, 3, {.quads = quads, .periodic_x = true, .periodic_y = true}), 0, 9);
    EXPECT_EQ(mesh::lattice(7, 5, {.quads = quads}).is_orthogonal, quads);
  }
  expect_sound(equilateral_torus(3, 4), 0, 12 * std::sqrt(0.75));
  EXPECT_TRUE(equilateral_torus(3, 4).is_orthogonal);
}

TEST(MeshTables, OfALatticeComeRowByRow) {
  const Mesh m = mesh::lattice(3, 2);
  EXPECT_EQ(rows_of(m.e2v), (Rows{{0, 1}, {1, 2}, {3, 4}, {4, 5}, {0, 3}, {1, 4}, {2, 5}, {1, 3}, {2, 4}}));
  EXPECT_EQ(points_of(m.vertex_position)[5], (Point{2, 1, 0}));
  EXPECT_EQ(rows_of(mesh::lattice(5, 3).v2e)[0].size(), 6);
}

TEST(MeshTables, OfARaggedPlane) {
  const Mesh m = mesh::assemble(ragged_plane());
  // One piece and a lone vertex, less two holes.
  expect_sound(m, 0, total(m.cell_area));
  EXPECT_EQ(rows_of(m.c2v)[0], (std::vector{0, 1, 11, -1, -1, -1}));
  EXPECT_THAT(rows_of(m.v2e).back(), Each(-1));
  expect_sound(shuffled(m, 1).mesh, 0, total(m.cell_area));
}

TEST(MeshTables, OfFansThatMeetInAPoint) {
  mesh::Description description{.vertices = {{0, 0, 0}}};
  for (int n = 0; n < 8; ++n)
    description.vertices.push_back({std::cos(n * std::numbers::pi / 4), std::sin(n * std::numbers::pi / 4), 0});
  description.c2v = table_of({{0, 5, 6}, {0, 1, 2}, {0, 8, 7}, {0, 3, 4}});
  expect_sound(mesh::assemble(description), 1, std::sqrt(2));
}

TEST(MeshTables, OfCellsOverThePoles) {
  // Two caps of 9 sides, and a belt between them.
  mesh::Description description{.surface = {.radius = 1}};
  Rows cells(2);
  for (int n = 0; n < 9; ++n) {
    for (const int side : {0, 1}) {
      description.vertices.push_back({std::cos(n * std::numbers::pi / 4.5), std::sin(n * std::numbers::pi / 4.5), side - 0.5});
      cells[side].push_back(2 * n + side);
    }
    cells.push_back({2 * n, 2 * n + 1, (2 * n + 3) % 18, (2 * n + 2) % 18});
  }
  description.c2v = table_of(cells);
  const Mesh m = mesh::assemble(description);
  expect_sound(m, 2, 4 * std::numbers::pi);
  EXPECT_NEAR(points_of(m.cell_position)[1][2], 1, 1e-14);
}

TEST(MeshTables, KeepGivenEdgesAndNormals) {
  const Mesh model = shuffled(mesh::assemble(ragged_plane()), 2).mesh;
  Rows e2v = rows_of(model.e2v), e2c = rows_of(model.e2c);
  for (int edge = 0; edge < model.num_edges; ++edge) {
    if (noise(edge, 0, 0) < 0.5) std::swap(e2v[edge][0], e2v[edge][1]);
    if (noise(edge, 1, 0) < 0.5) std::swap(e2c[edge][0], e2c[edge][1]);
  }
  mesh::Description description = description_of(model);
  description.e2v = table_of(e2v);
  description.e2c = table_of(e2c);
  const Mesh m = mesh::assemble(description);
  EXPECT_EQ(rows_of(m.e2v), e2v);
  EXPECT_EQ(rows_of(m.e2c), e2c);
  expect_sound(m, 0, total(model.cell_area));
}

TEST(MeshTables, AreTheSameFromManyThreads) {
  const Mesh m = mesh::lattice(131, 67);
  mesh::Description description = description_of(m);
  description.e2v = table_of(rows_of(m.e2v));
  const runtime::cpu::ThreadLimit alone(1);
  const Mesh serial = mesh::assemble(description);
  const auto compare = [](const char* name, const auto& a, const auto& b) {
    if constexpr (requires { a.table(); }) {
      EXPECT_EQ(rows_of(a), rows_of(b)) << name;
    } else {
      EXPECT_TRUE(have_same_bits(a, b)) << name;
    }
  };
  detail::for_each_mesh_part(compare, m, serial);
}

}  // namespace
}  // namespace squall::test
