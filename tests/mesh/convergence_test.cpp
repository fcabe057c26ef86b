// The orders at which the operators approach analytic fields. docs/meshes.md lists them.
#include <map>
#include <numbers>

#include "mesh/samples.hpp"

namespace squall::test {
namespace {

using mesh::Fields;

/// A smooth scalar, with its gradient, that gradient turned anticlockwise by a right angle, and its Laplacian.
struct Analytic {
  Field value, slope, turned, laplacian;
  /// It has the Laplacian as its divergence, and twice that as its curl.
  Field flow() const { return slope + 2 * turned; }
};

Field vector_of(const Field& x, const Field& y, const Field& z) {
  return where(index(Xyz) == 0, x, where(index(Xyz) == 1, y, z))[Xyz.range(0, 3)];
}

/// exp(a . x) on the unit sphere.
Analytic on_sphere(const Field& position) {
  const Field x = take(position, Xyz, 0), y = take(position, Xyz, 1), z = take(position, Xyz, 2);
  constexpr double a = 0.5, b = -0.9, c = 1.3;
  const Field phase = a * x + b * y + c * z, f = exp(phase);
  return {f, f * (vector_of(a, b, c) - phase * position), f * vector_of(y * c - z * b, z * a - x * c, x * b - y * a),
          f * (a * a + b * b + c * c - phase * phase - 2 * phase)};
}

/// A wave that fits the periods.
Analytic on_plane(const Field& position, const Field& period_x, const Field& period_y) {
  const Field a = 2 * std::numbers::pi / period_x, b = -2 * std::numbers::pi / period_y;
  const Field phase = a * take(position, Xyz, 0) + b * take(position, Xyz, 1);
  return {sin(phase), cos(phase) * vector_of(a, b, 0), cos(phase) * vector_of(-b, a, 0), -(a * a + b * b) * sin(phase)};
}

using Orders = std::map<std::string, double>;

/// Root-mean-square errors, relative to the size of the exact fields.
Orders errors_on(const Mesh& given) {
  use_backend(Backend::interpreter);
  const auto errors = jit([&](const Fields& m) {
    const auto at = [&](const Field& position) {
      return given.surface.radius > 0 ? on_sphere(position) : on_plane(position, given.surface.period_x, given.surface.period_y);
    };
    const auto rms = [](const Field& error, const Field& exact) { return sqrt(sum(error * error) / sum(exact * exact)); };
    const auto off = [&](const Field& got, const Field& exact) { return rms(got - exact, exact); };
    const Analytic v = at(m.vertex_position), e = at(m.edge_position), c = at(m.cell_position);
    const Field normal = sum(e.flow() * m.edge_normal, Xyz);
    std::map<std::string, Field> found{
        {"normal gradient", off(mesh::normal_gradient(c.value, m), sum(e.slope * m.edge_normal, Xyz))},
        {"edge divergence", off(mesh::divergence(normal, m), c.laplacian)},
        {"edge curl", off(mesh::curl(normal, m), 2 * v.laplacian)}};
    for (const auto& [place, exact] : {std::pair{std::string("vertex "), v}, {"cell ", c}}) {
      found[place + "gradient"] = off(mesh::gradient(exact.value, m), exact.slope);
      found[place + "divergence"] = off(mesh::divergence(exact.flow(), m), exact.laplacian);
      found[place + "curl"] = off(mesh::curl(exact.flow(), m), 2 * exact.laplacian);
      found[place + "laplacian"] = off(mesh::laplacian(exact.value, m), exact.laplacian);
      found[place + "curl of gradient"] = rms(mesh::curl(mesh::gradient(exact.value, m), m), exact.laplacian);
    }
    return found;
  })(given);
  Orders values;
  for (const auto& [name, error] : errors) values[name] = error.item<double>();
  return values;
}

/// `fine` has half the spacing. Each error must fall at the order `usual`, or at the one listed for it.
void expect_orders(const Mesh& coarse, const Mesh& fine, double usual, const Orders& others = {}) {
  const Orders before = errors_on(coarse);
  for (const auto& [name, error] : errors_on(fine)) {
    const double order = std::log2(before.at(name) / error);
    EXPECT_LT(error, 0.06) << name;
    if (error < 1e-12) continue;
    EXPECT_GT(order, others.contains(name) ? others.at(name) : usual) << name << ", with an error of " << error;
  }
}

TEST(Convergence, OnIcosahedralSpheres) { expect_orders(mesh::icosahedral(6), mesh::icosahedral(12), 9); }

TEST(Convergence, OnVoronoiSpheres) { expect_orders(voronoi_sphere(6), voronoi_sphere(12), 9); }

TEST(Convergence, OnCubedSpheres) { expect_orders(mesh::cubed_sphere(9), mesh::cubed_sphere(18), 9); }

TEST(Convergence, OnPeriodicPlanes) {
  for (const bool quads : {false, true}) {
    const mesh::LatticeOptions options{.quads = quads, .periodic_x = true, .periodic_y = true};
    expect_orders(mesh::lattice(13, 17, options), mesh::lattice(26, 34, options), 9);
  }
  expect_orders(equilateral_torus(13, 14), equilateral_torus(26, 28), 9);
}

}  // namespace
}  // namespace squall::test
