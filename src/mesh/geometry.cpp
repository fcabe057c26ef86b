#include "mesh/geometry.hpp"

#include <fmt/format.h>

#include <atomic>
#include <numeric>

#include "mesh/cells.hpp"
#include "mesh/parallel.hpp"
#include "mesh/planes.hpp"
#include "mesh/surface.hpp"
#include "runtime/huge_pages.hpp"

namespace squall::mesh {
namespace {

/// The sine of the angle by which a dual edge may be off the normal. It is also the error of a two-point flux.
constexpr double skew_tolerance = 1e-4;
/// Given measures that are further than this from the coordinates' have other units or another meaning.
constexpr double measure_tolerance = 0.01;

class Geometer {
 public:
  Geometer(Description& description, const Topology& tables, Mesh& mesh)
      : description_(description),
        surface_(description.surface),
        tables_(tables),
        mesh_(mesh),
        vertices_(Vertex.range(0, mesh.num_vertices)),
        edges_(Edge.range(0, mesh.num_edges)),
        cells_(Cell.range(0, mesh.num_cells)),
        least_(description.vertices[0]) {
    for (const Point& point : description.vertices)
      for (int axis = 0; axis < 2; ++axis) least_[axis] = std::min(least_[axis], point[axis]);
  }

  void run() {
    const bool has_centres = !description_.cell_centres.empty();
    if (!(has_centres && check_centres() && measure_cells(true) && measure_edges())) {
      if (has_centres)
        mesh_.warnings.emplace_back("the cells' centres do not fit their vertices, and were replaced by centroids");
      measure_cells(false);
      measure_edges();
    }
    measure_vertices();
    keep_given_measures();
  }

 private:
  /// The image of a point in the period that starts at the least coordinates of the vertices.
  Point wrapped(Point point) const {
    const std::array periods{surface_.period_x, surface_.period_y};
    for (int axis = 0; axis < 2; ++axis)
      if (periods[axis] > 0) point[axis] -= periods[axis] * std::floor((point[axis] - least_[axis]) / periods[axis]);
    return point;
  }

  bool check_centres() const {
    const std::vector<Point>& centres = description_.cell_centres;
    return std::ssize(centres) == cells_.end && std::all_of(centres.begin(), centres.end(), [](const Point& point) {
             return std::isfinite(dot(point, point));
           });
  }

  /// Returns whether each given centre is near its cell.
  bool measure_cells(bool keeps_centres) {
    const Planes position(mesh_.cell_position, xyz_, cells_), area(mesh_.cell_area, cells_);
    const Planes<std::int8_t> sign(mesh_.c2e_sign, C2e.range(0, tables_.c2e.width), cells_);
    if (!keeps_centres) description_.cell_centres = runtime::huge_vector<Point>(cells_.end);
    std::atomic<bool> are_near = true;
    const auto look_ahead = [&](std::int64_t cell) {
      fetch_neighbours(description_.c2v, cell, description_.vertices.data());
      fetch_neighbours(tables_.c2e, cell, tables_.e2c);
    };
    for_each_index(cells_.end, look_ahead, [&](std::int64_t cell) {
      const Polygon polygon = measure_cell(description_, cell);
      Point& centre = description_.cell_centres[cell];
      centre = keeps_centres ? onto(surface_, {centre[0], centre[1], surface_.radius > 0 ? centre[2] : 0})
                             : wrapped(polygon.centroid);
      if (keeps_centres && norm(offset(surface_, centre, polygon.centroid)) > 2 * polygon.reach) are_near = false;
      position.set(cell, centre);
      area[cell] = polygon.area;
      for (int slot = 0; slot < tables_.c2e.width; ++slot) {
        const std::int32_t edge = tables_.c2e.at(cell, slot);
        sign.at(cell, slot) = edge < 0 ? 0 : 2 * (tables_.e2c.at(edge, 0) == cell) - 1;
      }
    });
    return are_near;
  }

  /// Returns whether the centres of each edge's cells come in the order of its normal.
  bool measure_edges() {
    auto& internal = mesh_.internal;
    const Planes position(mesh_.edge_position, xyz_, edges_), normals(mesh_.edge_normal, xyz_, edges_);
    const Planes tangents(internal.tangent, xyz_, edges_), length(mesh_.edge_length, edges_);
    const Planes dual_length(mesh_.dual_edge_length, edges_), across(internal.across, edges_);
    const Planes along(internal.along, edges_), inverse_across(internal.inverse_across, edges_);
    const Planes<std::int8_t> turn(internal.turn, edges_);
    std::atomic<bool> is_orthogonal = true, are_in_order = true;
    const auto look_ahead = [&](std::int64_t edge) {
      fetch_neighbours(tables_.e2v, edge, description_.vertices.data());
      fetch_neighbours(tables_.e2c, edge, description_.cell_centres.data());
    };
    for_each_index(edges_.end, look_ahead, [&](std::int64_t edge) {
      const Point& start = description_.vertices[tables_.e2v.at(edge, 0)];
      const Point chord = offset(surface_, start, description_.vertices[tables_.e2v.at(edge, 1)]);
      const Point middle = onto(surface_, start + 0.5 * chord), up = up_at(surface_, middle);
      const double span = norm(chord);
      const Point tangent = (tables_.turn[edge] * inverse(span)) * chord, normal = cross(tangent, up);
      position.set(edge, wrapped(middle));
      normals.set(edge, normal);
      tangents.set(edge, tangent);
      length[edge] = arc_length(surface_, span);
      turn[edge] = tables_.turn[edge];

      // On the boundary, the dual edge ends at the middle of the edge.
      const auto towards = [&](int side) {
        const std::int32_t cell = tables_.e2c.at(edge, side);
        return cell < 0 ? Point{} : offset(surface_, middle, description_.cell_centres[cell]);
      };
      const Point behind = towards(0), dual = towards(1) - behind;
      // Two great circles cross at the angle between their poles.
      const Point pole = unit(cross(up_at(surface_, middle + behind), dual));
      const double sine = -dot(pole, normal), cosine = dot(pole, tangent);
      dual_length[edge] = arc_length(surface_, norm(dual));
      along[edge] = dual_length[edge] * sine;
      across[edge] = dual_length[edge] * cosine;
      const bool is_inner = !is_boundary(tables_.e2c, edge) && span > 0;
      inverse_across[edge] = is_inner ? inverse(across[edge]) : 0;
      if (is_inner && std::abs(sine) > skew_tolerance && is_orthogonal) is_orthogonal = false;
      if (is_inner && dual_length[edge] * cosine <= 1e-9 * span) are_in_order = false;
    });
    mesh_.is_orthogonal = is_orthogonal;
    return are_in_order;
  }

  /// From a vertex to the point of an edge, which leads along `side`, that is nearest to a centre.
  Point foot(const Point& here, const Point& side, const Point& to_centre) const {
    const Point normal = cross(side, up_at(surface_, here));
    return to_centre - dot(to_centre, normal) * inverse(dot(normal, normal)) * normal;
  }

  /// A vertex owns a kite of each cell: from itself along one edge, through the centre, and back along the next.
  void measure_vertices() {
    const Table &v2v = tables_.v2v, &v2c = tables_.v2c;
    const Planes position(mesh_.vertex_position, xyz_, vertices_), area(mesh_.vertex_area, vertices_);
    const Planes share(mesh_.internal.share, V2c.range(0, v2c.width), vertices_);
    const Planes<std::int8_t> sign(mesh_.v2e_sign, V2e.range(0, v2c.width), vertices_);
    const double* cell_area = mesh_.cell_area.data<double>();
    const auto look_ahead = [&](std::int64_t vertex) {
      fetch_neighbours(v2v, vertex, description_.vertices.data());
      fetch_neighbours(v2c, vertex, description_.cell_centres.data());
      fetch_neighbours(v2c, vertex, cell_area);
      fetch_neighbours(tables_.v2e, vertex, tables_.e2c);
    };
    for_each_index(vertices_.end, look_ahead, [&](std::int64_t vertex) {
      const Point& here = description_.vertices[vertex];
      const int count = count_present(v2v, vertex);
      position.set(vertex, here);
      std::array<Point, max_slots> sides, centres;
      for (int slot = 0; slot < v2c.width; ++slot) {
        const std::int32_t cell = v2c.at(vertex, slot);
        if (slot < count) sides[slot] = offset(surface_, here, description_.vertices[v2v.at(vertex, slot)]);
        if (cell >= 0) centres[slot] = offset(surface_, here, description_.cell_centres[cell]);
        share.at(vertex, slot) = cell < 0 ? 0 : inverse(cell_area[cell]);
        sign.at(vertex, slot) = slot < count ? 2 * (tables_.e2c.at(tables_.v2e.at(vertex, slot), 1) == cell) - 1 : 0;
      }
      // The kites leave an edge where its dual crosses it if that is at a right angle, and else in its middle.
      for (int slot = 0; slot < count; ++slot) {
        const bool is_inner = v2c.at(vertex, slot) >= 0 && v2c.at(vertex, slot > 0 ? slot - 1 : count - 1) >= 0;
        sides[slot] = mesh_.is_orthogonal && is_inner ? foot(here, sides[slot], centres[slot]) : 0.5 * sides[slot];
        sides[slot] = onto(surface_, here + sides[slot]) - here;
      }
      double total = 0;
      for (int slot = 0; slot < count; ++slot) {
        if (v2c.at(vertex, slot) < 0) continue;
        const Point &first = sides[slot], &centre = centres[slot], &second = sides[slot + 1 < count ? slot + 1 : 0];
        const double kite =
            triangle_area(surface_, here, first, centre) + triangle_area(surface_, here, centre, second);
        share.at(vertex, slot) *= kite;
        total += kite;
      }
      area[vertex] = total;
    });
  }

  /// Takes the given values where `applies` holds, if they are all plausible.
  void keep(const char* name, const std::vector<double>& given, const Array& derived, const auto& applies) {
    if (given.empty()) return;
    double* values = derived.data<double>();
    const std::int64_t count = derived.size();
    // A tiny element's measure is lost in the rounding of coordinates.
    const double smallest =
        measure_tolerance * std::accumulate(values, values + count, 0.0) / static_cast<double>(count);
    std::string problem;
    if (std::ssize(given) != count) problem = fmt::format("it has {} entries, not {}", given.size(), count);
    for (std::int64_t n = 0; n < count && problem.empty(); ++n)
      if (applies(n) && !(std::abs(given[n] - values[n]) <= measure_tolerance * std::max(values[n], smallest)))
        problem = fmt::format("entry {} is {:g}, not {:g}", n, given[n], values[n]);
    if (!problem.empty()) {
      mesh_.warnings.push_back(
          fmt::format("{} does not agree with the coordinates, and was rebuilt: {}", name, problem));
      return;
    }
    for (std::int64_t n = 0; n < count; ++n)
      if (applies(n)) values[n] = given[n];
  }

  /// A mesh that was cut out of another has duals that reach beyond its boundary. There the derived ones stay.
  void keep_given_measures() {
    const auto all = [](std::int64_t) { return true; };
    keep("cell_area", description_.cell_area, mesh_.cell_area, all);
    keep("vertex_area", description_.vertex_area, mesh_.vertex_area, [&](std::int64_t vertex) {
      const int count = count_present(tables_.v2c, vertex);
      return count > 0 && count == count_present(tables_.v2v, vertex);
    });
    if (!tables_.keeps_edges) return;
    keep("edge_length", description_.edge_length, mesh_.edge_length, all);
    keep("dual_edge_length", description_.dual_edge_length, mesh_.dual_edge_length,
         [&](std::int64_t edge) { return !is_boundary(tables_.e2c, edge); });
  }

  Description& description_;
  const Surface surface_;
  const Topology& tables_;
  Mesh& mesh_;
  const Range vertices_, edges_, cells_, xyz_ = Xyz.range(0, 3);
  Point least_;
};

}  // namespace

void derive_geometry(Description& description, const Topology& tables, Mesh& mesh) {
  Geometer(description, tables, mesh).run();
  const Surface& surface = description.surface;
  mesh.internal.period = asarray(std::vector{surface.period_x, surface.period_y, 0.0}, {Xyz.range(0, 3)});
  mesh.internal.curvature = asarray(std::vector{inverse(surface.radius)}, {});
}

}  // namespace squall::mesh
