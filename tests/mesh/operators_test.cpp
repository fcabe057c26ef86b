// What the operators must give to rounding, on any mesh.
#include "mesh/samples.hpp"

namespace squall::test {
namespace {

using mesh::Fields;
using testing::DoubleNear;
using testing::Each;

SQUALL_TEST_ON_EACH_BACKEND(Operators);

Field position_on(Dim place, const Fields& m) {
  return place == Vertex ? m.vertex_position : place == Edge ? m.edge_position : m.cell_position;
}
Field area_on(Dim place, const Fields& m) { return place == Vertex ? m.vertex_area : m.cell_area; }
Field vector_of(const Field& x, const Field& y) { return where(index(Xyz) == 0, x, where(index(Xyz) == 1, y, 0))[Xyz.range(0, 3)]; }
Field is_inner(const Fields& m) { return m.e2c[0].present() & m.e2c[1].present(); }

/// Noise on one kind of element, and 3 levels or components.
Array noise_on(Dim place, Int count, Dim other, Device device, DType dtype = DType::f64) {
  return jit([=](Field f) { return rename(rename(f, I, place), K, other); })(
      random_array(dtype, {K.range(0, 3), I.range(0, count)}, 7, device));
}

void expect_zero(const std::vector<Array>& errors, double tolerance) {
  for (std::size_t n = 0; n < errors.size(); ++n)
    EXPECT_THAT(values_of(errors[n]), Each(DoubleNear(0, tolerance))) << "result " << n;
}

TEST_P(Operators, AreExactForLinearFieldsUpToTheBoundary) {
  const auto errors = jit([](const Fields& m, Dim place) {
    const Field x = take(position_on(place, m), Xyz, 0), y = take(position_on(place, m), Xyz, 1);
    const Field f = 5 + 2 * x - 3 * y, u = vector_of(x + 2 * y, 7 * x - 4 * y), slope = vector_of(2, -3);
    const Field is_used = area_on(place, m) > 0;
    std::vector<Field> found{mesh::gradient(f, m) - is_used * slope, mesh::divergence(u, m) + is_used * 3,
                             mesh::curl(u, m) - is_used * 5};
    if (place == Cell) {
      found.push_back(mesh::normal_gradient(f, m) - is_inner(m) * sum(slope * m.edge_normal, Xyz));
      found.push_back(mesh::laplacian(f, m) * all(is_inner(m)(m.c2e), m.c2e.slot));
    } else {
      found.push_back(mesh::laplacian(f, m) * all(is_inner(m)(m.v2e), m.v2e.slot));
      found.push_back(mesh::curl(sum(slope * m.edge_normal, Xyz), m));
    }
    return found;
  });
  // Half the normals are turned round, and the lone cell of an edge may come second.
  mesh::Description ragged = ragged_plane();
  const Mesh plain = mesh::assemble(ragged);
  Rows e2c = rows_of(plain.e2c);
  for (std::size_t edge = 0; edge < e2c.size(); edge += 2) std::swap(e2c[edge][0], e2c[edge][1]);
  ragged.e2v = table_of(rows_of(plain.e2v));
  ragged.e2c = table_of(e2c);
  const Mesh m = mesh::assemble(ragged).to(device);
  for (const Dim place : {Vertex, Cell}) expect_zero(errors(m, place), 1e-12);
  if (GetParam() != Backend::interpreter) return;
  for (const bool quads : {false, true})
    for (const Dim place : {Vertex, Cell}) expect_zero(errors(mesh::lattice(5, 4, {.quads = quads}), place), 1e-12);
}

TEST_P(Operators, KeepSinglePrecisionAndGiveExactlyZeroForAConstant) {
  const auto results = jit([](Field levels, const Fields& m) {
    const Field on_cells = levels + 0 * cast<float>(m.cell_area), on_vertices = levels + 0 * cast<float>(m.vertex_area);
    const Field flow = mesh::normal_gradient(on_cells, m), slope = mesh::gradient(on_vertices, m);
    return std::vector{mesh::gradient(on_cells, m), mesh::curl(slope, m), mesh::divergence(flow, m),
                       mesh::curl(flow, m), mesh::laplacian(on_vertices, m)};
  })(random_array(DType::f32, {K.range(0, 3)}, 1, device), mesh::cubed_sphere(3).to(device));
  expect_zero(results, 0);
  for (const Array& result : results) EXPECT_TRUE(result.dtype() == DType::f32 && result.has(K));
}

TEST_P(Operators, TheCurlOfANormalGradientVanishesOnOrthogonalMeshes) {
  const auto curl_of_gradient = jit([](Field f, const Fields& m) { return mesh::curl(mesh::normal_gradient(f, m), m); });
  for (const Mesh& m : {mesh::icosahedral(5), voronoi_sphere(3), equilateral_torus(3, 4), mesh::lattice(5, 3, {.quads = true})})
    expect_zero({curl_of_gradient(noise_on(Cell, m.num_cells, K, device), m.to(device))}, 1e-12);
}

TEST_P(Operators, ConserveOverClosedMeshes) {
  const auto totals = jit([](Field normal, Field on_vertices, Field on_cells, const Fields& m) {
    std::vector found{sum(mesh::divergence(normal, m) * m.cell_area, Cell), sum(mesh::curl(normal, m) * m.vertex_area, Vertex)};
    for (const auto& [place, u] : {std::pair{Vertex, on_vertices}, {Cell, on_cells}})
      for (const auto apply : {mesh::divergence, mesh::curl, mesh::laplacian})
        found.push_back(sum(apply(u, m) * area_on(place, m), place));
    return found;
  });
  std::vector meshes{mesh::cubed_sphere(5)};
  if (GetParam() == Backend::interpreter)
    meshes.insert(meshes.end(), {mesh::icosahedral(3), voronoi_sphere(3), mesh::lattice(3, 5, {.periodic_x = true, .periodic_y = true})});
  for (const Mesh& m : meshes) {
    expect_zero(totals(noise_on(Edge, m.num_edges, K, device), noise_on(Vertex, m.num_vertices, Xyz, device),
                       noise_on(Cell, m.num_cells, Xyz, device), m.to(device)),
                1e-12);
  }
}

TEST_P(Operators, TheLaplacianOnSquaresIsTheFivePointOneWithAClosedBoundary) {
  const auto errors = jit([](Field grid, const Fields& m) {
    const auto flat = [&](const Field& f) {
      const Field number = index(Cell)[Cell.range(0, size(m.cell_area, Cell))];
      return take(f, {I, J}, {number % size(grid, I), floor_divide(number, size(grid, I))});
    };
    const Field u = clamp(periodic(grid, I), J);
    return std::vector{mesh::laplacian(flat(grid), m) - 4 * flat(u(I + 1) + u(I - 1) + u(J + 1) + u(J - 1) - 4 * u)};
  });
  const Mesh m = mesh::lattice(7, 6, {.quads = true, .periodic_x = true, .spacing = 0.5}).to(device);
  expect_zero(errors(random_array(DType::f64, {K.range(0, 2), J.range(0, 5), I.range(0, 7)}, 1, device), m), 1e-13);
}

TEST(OperatorsAlone, SpreadANanToNeighboursOnly) {
  use_backend(Backend::interpreter);
  const Mesh m = mesh::assemble(ragged_plane());
  const Rows c2v = rows_of(m.c2v), v2c = rows_of(m.v2c);
  for (const Dim place : {Vertex, Cell}) {
    const Rows& touched = place == Vertex ? v2c : c2v;
    const auto are_nan = jit([=](Field spoilt, const Fields& fields) {
      const Field f = where(index(place) == spoilt, NAN, area_on(place, fields)), u = f * position_on(place, fields);
      return isnan(sum(mesh::gradient(f, fields), Xyz) + mesh::laplacian(f, fields) + mesh::curl(u, fields));
    });
    for (int spoilt = 0; spoilt + 1 < std::ssize(touched); spoilt += 5) {
      const std::vector<bool> found = are_nan(spoilt, m).to_vector<bool>();
      for (std::size_t other = 0; other < found.size(); ++other) {
        const bool is_neighbour = std::any_of(touched[other].begin(), touched[other].end(), [&](int shared) {
          return shared >= 0 && std::count(touched[spoilt].begin(), touched[spoilt].end(), shared) > 0;
        });
        ASSERT_EQ(found[other], is_neighbour) << place.name() << " " << spoilt << " and " << other;
      }
    }
  }
}

TEST(OperatorsAlone, ShareOneTraceBetweenMeshesOfAKind) {
  use_backend(Backend::interpreter);
  int traces = 0;
  const auto inner = jit([](Field f, const Fields& m) { return mesh::laplacian(f, m); });
  const auto outer = jit([&](const Fields& m) {
    ++traces;
    return inner(m.cell_area, m);
  });
  for (const int n : {4, 5, 7}) EXPECT_EQ(outer(mesh::lattice(n, 4)).size(), 6 * (n - 1));
  EXPECT_EQ(traces, 1);
}

TEST(OperatorsAlone, NameWhatIsWrong) {
  use_backend(Backend::interpreter);
  const Mesh m = mesh::lattice(3, 3);
  const auto refusal = [&](Field (*apply)(const Field&, const Fields&), const Array& f) {
    return message_of<ArgumentError>([&] { jit(apply)(f, m); });
  };
  EXPECT_THAT(refusal(mesh::gradient, m.edge_length),
              HasSubstr("gradient needs a field on vertex or cell, but this one has the dimensions (edge)"));
  EXPECT_THAT(refusal(mesh::normal_gradient, m.vertex_area), HasSubstr("normal_gradient needs a field on cell"));
  EXPECT_THAT(refusal(mesh::gradient, m.cell_position), HasSubstr("rename"));
  EXPECT_THAT(refusal(mesh::divergence, m.cell_area), HasSubstr("this is a scalar on cell"));
  EXPECT_THAT(refusal(mesh::curl, m.edge_position), HasSubstr("Take the normal component"));
  EXPECT_THAT(refusal(mesh::laplacian, line<double>({1})), HasSubstr("has the dimensions (i)"));
  Mesh broken = m;
  broken.cell_area = m.cell_area[Cell.range(0, 2)];
  const auto shares = jit("shares", {"grid"}, [](const Fields& grid) { return grid.cell_area(grid.v2c); });
  EXPECT_THAT(message_of<RangeError>([&] { shares(broken); }), HasSubstr(".cell_area"));
}

}  // namespace
}  // namespace squall::test
