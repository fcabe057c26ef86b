// Spheres made by cutting up the faces of a solid.
#include <fmt/format.h>

#include <map>
#include <numbers>

#include "mesh/cells.hpp"
#include "mesh/curve.hpp"
#include "mesh/parallel.hpp"
#include "mesh/surface.hpp"
#include "squall/core/error.hpp"
#include "squall/mesh/generate.hpp"

namespace squall::mesh {
namespace {

/// Collects the faces' vertices and cells. A vertex on the rim of a face has a name that is the same from each face.
class Sphere {
 public:
  using Name = std::array<std::int64_t, 3>;

  Sphere(const char* function, std::int64_t n, double radius, int solid_cells, int width) {
    if (n < 1) throw ArgumentError(fmt::format("{}: n is {}, but must be at least 1", function, n));
    if (!std::isfinite(radius) || radius <= 0)
      throw ArgumentError(fmt::format("{}: the radius must be finite and positive, but is {}", function, radius));
    const double cells = solid_cells * static_cast<double>(n) * static_cast<double>(n);
    check_count(cells * width / 2, "edges");
    description_.surface.radius = radius;
    description_.c2v = {static_cast<std::int64_t>(cells), width};
    description_.c2v.entries.reserve(description_.c2v.rows * width);
  }

  std::int32_t add_vertex(const Point& direction, bool is_on_rim, const Name& name) {
    const auto number = static_cast<std::int32_t>(description_.vertices.size());
    if (is_on_rim)
      if (const auto [found, is_new] = rim_.try_emplace(name, number); !is_new) return found->second;
    description_.vertices.push_back(onto(description_.surface, direction));
    return number;
  }

  void add_cell(std::initializer_list<std::int32_t> vertices) {
    description_.c2v.entries.insert(description_.c2v.entries.end(), vertices);
  }

  /// Derived edges follow their vertices, so sorting vertices and cells is enough.
  Description along_curve() && {
    const Curve curve(description_.surface);
    const std::vector<Point>& vertices = description_.vertices;
    const Table& c2v = description_.c2v;
    std::vector<std::uint64_t> keys(vertices.size());
    for_each_index(std::ssize(keys), [&](std::int64_t vertex) { keys[vertex] = curve.key(vertices[vertex]); });
    Description sorted{.surface = description_.surface, .c2v = absent_table(c2v.rows, c2v.width)};
    std::vector<std::int32_t> new_of(vertices.size());
    sorted.vertices.reserve(vertices.size());
    for (const std::int32_t old : sorted_order(keys)) {
      new_of[old] = static_cast<std::int32_t>(sorted.vertices.size());
      sorted.vertices.push_back(vertices[old]);
    }
    keys.resize(c2v.rows);
    for_each_index(c2v.rows, [&](std::int64_t cell) {
      Point centre{};
      for (int slot = 0; slot < c2v.width; ++slot) centre = centre + vertices[c2v.at(cell, slot)];
      keys[cell] = curve.key(centre);
    });
    const std::vector<std::int32_t> order = sorted_order(keys);
    for_each_index(c2v.rows, [&](std::int64_t cell) {
      for (int slot = 0; slot < c2v.width; ++slot) sorted.c2v.at(cell, slot) = new_of[c2v.at(order[cell], slot)];
    });
    description_ = {};
    return sorted;
  }

 private:
  Description description_;
  std::map<Name, std::int32_t> rim_;
};

/// The poles are 0 and 11. Between them two rings of five take turns, 36 degrees apart.
Point icosahedron_corner(int corner) {
  if (corner == 0 || corner == 11) return {0, 0, corner == 0 ? 1.0 : -1.0};
  const double longitude = (corner - 1) * std::numbers::pi / 5;
  return unit({std::cos(longitude), std::sin(longitude), corner % 2 == 1 ? 0.5 : -0.5});
}

/// `sines` holds the weight of a corner by the steps from the opposite side. Sines make the arcs of a side equal.
void add_triangles(Sphere& sphere, std::array<int, 3> corners, const std::vector<double>& sines) {
  const std::int64_t n = std::ssize(sines) - 1;
  std::sort(corners.begin(), corners.end());
  const std::array points{icosahedron_corner(corners[0]), icosahedron_corner(corners[1]),
                          icosahedron_corner(corners[2])};
  std::vector<std::int32_t> below(n + 1), row(n + 1);
  for (std::int64_t j = 0; j <= n; ++j) {
    for (std::int64_t i = 0; i <= n - j; ++i) {
      const std::array steps{n - i - j, i, j};
      Sphere::Name name{};
      Point direction{};
      int parts = 0;
      for (int k = 0; k < 3; ++k) {
        direction = direction + sines[steps[k]] * points[k];
        if (steps[k] > 0) name[parts++] = steps[k] * 12 + corners[k];
      }
      row[i] = sphere.add_vertex(direction, parts < 3, name);
      if (j > 0) sphere.add_cell({below[i], below[i + 1], row[i]});
      if (j > 0 && i > 0) sphere.add_cell({below[i], row[i], row[i - 1]});
    }
    std::swap(below, row);
  }
}

void add_squares(Sphere& sphere, int axis, std::int64_t level, const std::vector<double>& tangents) {
  const std::int64_t n = std::ssize(tangents) - 1;
  std::vector<std::int32_t> below(n + 1), row(n + 1);
  for (std::int64_t j = 0; j <= n; ++j) {
    for (std::int64_t i = 0; i <= n; ++i) {
      Sphere::Name name{};
      name[axis] = level;
      name[(axis + 1) % 3] = i;
      name[(axis + 2) % 3] = j;
      const Point direction{tangents[name[0]], tangents[name[1]], tangents[name[2]]};
      row[i] = sphere.add_vertex(direction, i == 0 || i == n || j == 0 || j == n, name);
      if (i > 0 && j > 0) sphere.add_cell({below[i - 1], below[i], row[i], row[i - 1]});
    }
    std::swap(below, row);
  }
}

}  // namespace

Mesh icosahedral(std::int64_t n, double radius) {
  Sphere sphere("icosahedral", n, radius, 20, 3);
  std::vector<double> sines(n + 1);
  for (std::int64_t k = 0; k <= n; ++k)
    sines[k] = std::sin(std::atan(2.0) * static_cast<double>(k) / static_cast<double>(n));
  for (int corner = 1; corner <= 10; ++corner) {
    const int next = corner % 10 + 1, next_in_ring = next % 10 + 1;
    add_triangles(sphere, {corner, next, next_in_ring}, sines);
    add_triangles(sphere, {corner, next_in_ring, corner % 2 == 1 ? 0 : 11}, sines);
  }
  Description description = std::move(sphere).along_curve();
  description.cell_centres.resize(description.c2v.rows);
  for_each_index(description.c2v.rows, [&](std::int64_t cell) {
    const auto corner = [&](int slot) { return description.vertices[description.c2v.at(cell, slot)]; };
    const Point pole = unit(cross(corner(1) - corner(0), corner(2) - corner(0)));
    description.cell_centres[cell] = std::copysign(radius, dot(pole, corner(0))) * pole;
  });
  return assemble(std::move(description));
}

Mesh cubed_sphere(std::int64_t n, double radius) {
  Sphere sphere("cubed_sphere", n, radius, 6, 4);
  std::vector<double> tangents(n + 1);
  for (std::int64_t k = 0; k <= n; ++k)
    tangents[k] = std::tan(std::numbers::pi / 4 * static_cast<double>(2 * k - n) / static_cast<double>(n));
  for (int axis = 0; axis < 3; ++axis)
    for (const std::int64_t level : {std::int64_t{0}, n}) add_squares(sphere, axis, level, tangents);
  return assemble(std::move(sphere).along_curve());
}

}  // namespace squall::mesh
