#include "squall/mesh/mesh.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/shape.hpp"
#include "mesh/assemble.hpp"
#include "mesh/cells.hpp"
#include "mesh/indices.hpp"
#include "squall/core/error.hpp"

namespace squall::mesh {
namespace {

/// A view of a table with `element` first.
Array by_rows(const Array& array, std::string_view name, Dim element, std::string_view other) {
  if (array.rank() != 2 || !array.has(element) || array.range(element).begin != 0) {
    throw ArgumentError(fmt::format("{} needs the dimensions {}, from 0, and {}, but has {}", name, element.name(),
                                    other, core::describe(array.ranges())));
  }
  return array.transposed({element, array.ranges()[array.ranges()[0].dim == element ? 1 : 0].dim});
}

template <class T>
std::vector<Point> points_of(const Array& positions) {
  const std::vector<T> values = positions.to_vector<T>();
  const std::int64_t axes = positions.ranges()[1].size();
  std::vector<Point> points(positions.ranges()[0].size());
  for (std::size_t n = 0; n < points.size(); ++n) std::copy_n(&values[n * axes], axes, points[n].begin());
  return points;
}

}  // namespace

Mesh Mesh::to(Device device) const {
  Mesh moved = *this;
  const auto move = [&]<class Part>(const char*, Part& part) {
    if constexpr (std::is_same_v<Part, Array>) part = part.to(device);
  };
  detail::for_each_mesh_part(move, moved);
  return moved;
}

Mesh from_cells(const Array& cell_vertices, const Array& positions, const Surface& surface) {
  check_surface(surface);
  const Array cells = by_rows(cell_vertices, "cell_vertices", Cell, "a slot");
  const Array points = by_rows(positions, "positions", Vertex, "xyz");
  const std::int64_t rows = cells.ranges()[0].size(), slots = cells.ranges()[1].size(),
                     axes = points.ranges()[1].size();
  check_count(static_cast<double>(rows), "cells");
  check_count(static_cast<double>(points.ranges()[0].size()), "vertices");
  if (slots > max_slots) {
    throw ArgumentError(
        fmt::format("cell_vertices has {} slots, but the limit is {}. Are its dimensions named the wrong "
                    "way round?",
                    slots, max_slots));
  }
  if (axes != 3 && (axes != 2 || surface.radius > 0))
    throw ArgumentError(fmt::format("positions has {} components, but needs 3, or 2 on a plane", axes));
  if (points.dtype() != DType::f64 && points.dtype() != DType::f32)
    throw ArgumentError(fmt::format("positions holds {}, but must hold f32 or f64", name_of(points.dtype())));
  return assemble({.surface = surface,
                   .vertices = points.dtype() == DType::f64 ? points_of<double>(points) : points_of<float>(points),
                   .c2v = {rows, static_cast<int>(slots), read_indices(cells, "cell_vertices"), "cell_vertices"}});
}

}  // namespace squall::mesh
