#include "mesh/cells.hpp"

#include <fmt/format.h>

#include <limits>

#include "mesh/parallel.hpp"
#include "mesh/surface.hpp"
#include "squall/core/error.hpp"

namespace squall::mesh {
namespace {

void place_vertices(const Surface& surface, std::vector<Point>& vertices) {
  const double height = vertices.empty() ? 0 : vertices[0][2];
  for_each_index(std::ssize(vertices), [&](std::int64_t vertex) {
    Point& point = vertices[vertex];
    const auto refuse = [&](std::string_view reason) {
      throw ArgumentError(
          fmt::format("vertex {} is at ({}, {}, {}), {}", vertex, point[0], point[1], point[2], reason));
    };
    const double square = dot(point, point);
    if (!std::isfinite(square)) refuse("but coordinates must be finite");
    if (surface.radius > 0) {
      if (square == 0) refuse("the centre of the sphere");
      // Points that are on the sphere keep their bits.
      if (std::abs(std::sqrt(square) - surface.radius) > 1e-15 * surface.radius) point = onto(surface, point);
    } else {
      if (point[2] != height) refuse("off the plane of vertex 0. For a sphere, give the surface a radius.");
      point[2] = 0;
    }
  });
}

/// Drops absent slots, and vertices that repeat the one before.
void compact_row(Table& c2v, std::int64_t cell, std::int64_t vertices) {
  std::array<std::int32_t, max_slots + 1> kept;
  std::array<int, max_slots + 1> slots;
  int count = 0;
  for (int slot = 0; slot < c2v.width; ++slot) {
    const std::int32_t vertex = c2v.at(cell, slot);
    if (vertex < -1 || vertex >= vertices)
      throw ArgumentError(fmt::format("{}: row {}, slot {} is {}, but the vertices are 0 to {} (all counted from 0)",
                                      c2v.name, cell, slot, vertex, vertices - 1));
    if (vertex == -1 || (count > 0 && vertex == kept[count - 1])) continue;
    if (count >= max_slots && (count > max_slots || vertex != kept[0]))
      throw ArgumentError(fmt::format("{}: row {} has more than {} vertices, the limit", c2v.name, cell, max_slots));
    slots[count] = slot;
    kept[count++] = vertex;
  }
  if (count > 1 && kept[count - 1] == kept[0]) --count;
  if (count < 3)
    throw ArgumentError(fmt::format("{}: row {} has only the vertices [{}], but a cell needs 3 distinct ones", c2v.name,
                                    cell, fmt::join(kept.begin(), kept.begin() + count, ", ")));
  for (int corner = 2; corner < count; ++corner)
    if (std::find(kept.begin(), kept.begin() + corner, kept[corner]) != kept.begin() + corner)
      throw ArgumentError(fmt::format("{}: row {}, slot {} is {}, a vertex that this cell has passed already", c2v.name,
                                      cell, slots[corner], kept[corner]));
  for (int slot = 0; slot < c2v.width; ++slot) c2v.at(cell, slot) = slot < count ? kept[slot] : -1;
}

void drop_empty_slots(Table& table) {
  int width = 0;
  for (std::int64_t row = 0; row < table.rows && width < table.width; ++row)
    width = std::max(width, count_present(table, row));
  if (width == table.width) return;
  for (std::int64_t row = 1; row < table.rows; ++row)
    for (int slot = 0; slot < width; ++slot) table.entries[row * width + slot] = table.at(row, slot);
  table.width = width;
  table.entries.resize(table.rows * width);
}

}  // namespace

void check_count(double count, std::string_view kind) {
  constexpr std::int32_t limit = std::numeric_limits<std::int32_t>::max();
  if (count > limit) throw ArgumentError(fmt::format("a mesh has at most {} {}, not {:.0f}", limit, kind, count));
}

void check_surface(const Surface& surface) {
  for (const auto& [name, value] :
       {std::pair{"radius", surface.radius}, {"period_x", surface.period_x}, {"period_y", surface.period_y}})
    if (!std::isfinite(value) || value < 0)
      throw ArgumentError(fmt::format("a surface's {} must be finite and not negative, but is {}", name, value));
  if (surface.radius > 0 && (surface.period_x > 0 || surface.period_y > 0))
    throw ArgumentError("a surface has a radius or periods, not both");
}

void reverse_cell(Table& c2v, std::int64_t cell) {
  std::int32_t* row = &c2v.at(cell, 0);
  std::reverse(row + 1, row + count_present(c2v, cell));
}

Polygon measure_cell(const Description& description, std::int64_t cell) {
  const Surface& surface = description.surface;
  const Table& c2v = description.c2v;
  const int count = count_present(c2v, cell);
  const auto position = [&](int corner) -> const Point& { return description.vertices[c2v.at(cell, corner)]; };
  // Side by side, since only a side is known to be shorter than half a period.
  std::array<Point, max_slots + 1> corners;
  corners[0] = {};
  Point mean{};
  double extent = 0;
  for (int corner = 1; corner <= count; ++corner) {
    corners[corner] =
        corners[corner - 1] + offset(surface, position(corner - 1), position(corner < count ? corner : 0));
    mean = mean + (1.0 / count) * corners[corner - 1];
    extent = std::max(extent, dot(corners[corner - 1], corners[corner - 1]));
  }
  if (dot(corners[count], corners[count]) > 1e-12 * extent)
    throw ArgumentError(fmt::format("{}: row {} has a side of half a period or more", c2v.name, cell));
  Polygon polygon{0, onto(surface, position(0) + mean), std::sqrt(extent)};
  Point moment{};
  if (count == 3) {
    polygon.area = triangle_area(surface, position(0), corners[1], corners[2]);
  } else {
    // Triangles that meet in the middle give a centroid that does not depend on the first vertex, even on a sphere.
    const Point to_middle = polygon.centroid - position(0);
    for (int corner = 0; corner < count; ++corner) {
      const Point a = corners[corner] - to_middle, b = corners[corner + 1] - to_middle;
      const double part = triangle_area(surface, polygon.centroid, a, b);
      polygon.area += part;
      moment = moment + part * (a + b);
    }
  }
  if (std::abs(polygon.area) <= 1e-14 * extent) polygon.area = 0;
  if (count > 3) polygon.centroid = onto(surface, polygon.centroid + inverse(3 * polygon.area) * moment);
  return polygon;
}

void tidy_cells(Description& description) {
  Table& c2v = description.c2v;
  if (c2v.name.empty()) c2v.name = "c2v";
  check_surface(description.surface);
  check_count(static_cast<double>(c2v.rows), "cells");
  check_count(static_cast<double>(description.vertices.size()), "vertices");
  if (c2v.rows <= 0 || c2v.width <= 0) throw ArgumentError(c2v.name + " is empty, but a mesh needs a cell");
  place_vertices(description.surface, description.vertices);
  for_stretches(c2v.rows, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t cell = begin; cell < end; ++cell) compact_row(c2v, cell, std::ssize(description.vertices));
    const auto look_ahead = [&](std::int64_t cell) { fetch_neighbours(c2v, cell, description.vertices.data()); };
    walk(begin, end, look_ahead, [&](std::int64_t cell) {
      if (measure_cell(description, cell).area < 0) reverse_cell(c2v, cell);
    });
  });
  drop_empty_slots(c2v);
}

}  // namespace squall::mesh
