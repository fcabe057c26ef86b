#include <numeric>

#include "mesh/curve.hpp"
#include "mesh/samples.hpp"
#include "mesh/surface.hpp"

namespace squall::test {
namespace {

/// The share of a table's entries that are at most 64 from the entry above them.
double locality(const Connectivity& connectivity) {
  const Rows rows = rows_of(connectivity);
  double near = 0;
  for (std::size_t row = 1; row < rows.size(); ++row) near += std::abs(rows[row][0] - rows[row - 1][0]) <= 64;
  return near / static_cast<double>(rows.size());
}

double longest_step(const Array& positions) {
  const std::vector<Point> points = points_of(positions);
  double longest = 0;
  for (std::size_t n = 1; n < points.size(); ++n)
    longest = std::max(longest, mesh::norm(mesh::offset({}, points[n - 1], points[n])));
  return longest;
}

TEST(Renumber, SortsLikeAStableSort) {
  std::vector<std::uint64_t> keys;
  for (int n = 0; n < 5003; ++n) keys.push_back(static_cast<std::uint64_t>(noise(n, 0, 0) * 300) << (n % 3 * 27));
  std::vector<std::int32_t> wanted(keys.size());
  std::iota(wanted.begin(), wanted.end(), 0);
  std::stable_sort(wanted.begin(), wanted.end(), [&](int a, int b) { return keys[a] < keys[b]; });
  EXPECT_EQ(mesh::sorted_order(keys), wanted);
}

TEST(Renumber, FollowsAnUnbrokenCurve) {
  const Mesh plane = mesh::renumber(shuffled(mesh::lattice(17, 17, {.quads = true}), 1).mesh).mesh;
  EXPECT_NEAR(longest_step(plane.cell_position), 1, 1e-12);
  const Mesh sphere = mesh::renumber(shuffled(mesh::cubed_sphere(2), 1).mesh).mesh;
  const Rows c2c = rows_of(sphere.c2c);
  for (int cell = 0; cell < 24; ++cell) EXPECT_THAT(c2c[cell], testing::Contains((cell + 1) % 24));
}

TEST(Renumber, MakesEveryTableLocal) {
  const Mesh generated = mesh::icosahedral(13), mixed = shuffled(generated, 3).mesh;
  const Mesh sorted = mesh::renumber(mixed).mesh;
  for (const auto table : {&Mesh::c2v, &Mesh::c2e, &Mesh::c2c, &Mesh::e2v, &Mesh::e2c, &Mesh::v2e, &Mesh::v2c}) {
    EXPECT_LT(locality(mixed.*table), 0.15);
    EXPECT_GT(locality(sorted.*table), 0.75);
    EXPECT_GT(locality(generated.*table), 0.75);
  }
}

TEST(Renumber, KeepsElementsInTheirZones) {
  const Mesh mixed = shuffled(mesh::lattice(23, 11), 4).mesh;
  const mesh::Zones zones{.vertices = {0, 7, 7, 100}, .edges = {300}, .cells = {1, mixed.num_cells}};
  const mesh::Renumbering free = mesh::renumber(mixed), zoned = mesh::renumber(mixed, zones);
  const auto expect_zoned = [](const mesh::Permutation& got, const mesh::Permutation& whole, const auto& bounds) {
    const auto zone = [&](int n) { return std::upper_bound(bounds.begin(), bounds.end(), n) - bounds.begin(); };
    std::vector<std::int32_t> wanted = whole.order.to_vector<std::int32_t>();
    std::stable_sort(wanted.begin(), wanted.end(), [&](int a, int b) { return zone(a) < zone(b); });
    EXPECT_EQ(got.order.to_vector<std::int32_t>(), wanted);
  };
  expect_zoned(zoned.vertices, free.vertices, zones.vertices);
  expect_zoned(zoned.edges, free.edges, zones.edges);
  expect_zoned(zoned.cells, free.cells, zones.cells);
}

TEST(Renumber, RefusesWrongZonesAndOrders) {
  const Mesh m = mesh::lattice(2, 2);
  const auto with_zones = [&](const mesh::Zones& zones) {
    return message_of<ArgumentError>([&] { mesh::renumber(m, zones); });
  };
  EXPECT_THAT(with_zones({.edges = {3, 2}}), HasSubstr("edge zones must rise from 0 to 5, but bound 1 is 2"));
  EXPECT_THAT(with_zones({.cells = {3}}), HasSubstr("bound 0 is 3"));
  const mesh::Renumbering right = mesh::renumber(m);
  const auto with_order = [&](std::vector<int> order) {
    const Array given = asarray(order, {Vertex.range(0, std::ssize(order))});
    return message_of<ArgumentError>([&] { mesh::permute(m, given, right.edges.order, right.cells.order); });
  };
  EXPECT_THAT(with_order({0, 1, 2}), HasSubstr("vertex_order must cover"));
  EXPECT_THAT(with_order({0, 1, 2, 4}), HasSubstr("entry 3 is 4"));
  EXPECT_THAT(with_order({0, 2, 1, 2}), HasSubstr("the entries 1 and 3 are both 2"));
}

SQUALL_TEST_ON_EACH_BACKEND(Renumbered);

TEST_P(Renumbered, MeshesGiveTheSameBits) {
  const auto compute = [](const Field& f, const mesh::Fields& m) {
    return mesh::laplacian(mesh::curl(mesh::normal_gradient(f, m), m), m);
  };
  const auto by_detour = jit([&](Field f, const mesh::Fields& m, Field order, Field inverse) {
    return take(compute(take(f, Cell, order), m), Vertex, inverse);
  });
  const Mesh m = mesh::assemble(ragged_plane()).to(device);
  const Array f = jit([](Field k, Field area) { return k * area; })(random_array(DType::f64, {K.range(0, 3)}, 1, device),
                                                                    m.cell_area);
  const Array wanted = jit(compute)(f, m);
  for (const mesh::Renumbering& other : {mesh::renumber(m), shuffled(m, 5)})
    EXPECT_TRUE(have_same_bits(by_detour(f, other.mesh, other.cells.order, other.vertices.inverse), wanted));
}

}  // namespace
}  // namespace squall::test
