#include <fmt/format.h>

#include <array>
#include <cmath>
#include <set>

#include "mesh/conventions.hpp"

namespace squall::mesh {
namespace {

/// The values of the attribute grid_geometry.
constexpr double sphere_code = 1, torus_code = 2, channel_code = 3, plane_code = 4;

double period(const Attributes& attributes, const char* name) {
  const double length = attributes.number(name).value_or(0);
  if (!(length > 0)) throw FileError(fmt::format("its grid_geometry is periodic, but it has no positive {}", name));
  return length;
}

/// The ends of the ranges that are not empty, one for each level of refinement control and nested domain.
std::vector<std::int64_t> zone_ends(const Dataset& dataset, const std::string& kind) {
  std::array<std::vector<double>, 2> ends;
  for (const int side : {0, 1}) {
    const Header* header = dataset.find((side == 0 ? "start_idx_" : "end_idx_") + kind);
    if (header == nullptr) return {};
    const Rows rows(dataset, *header, header->ranges.size() == 1 ? Rows::Shape::list : Rows::Shape::slots_last);
    rows.for_each([&](std::int64_t row, std::span<const double> values) {
      for (const double value : values) {
        if (!(std::abs(value) < 0x1p31)) throw BadVariable(rows.quote(row) + ", where indices are needed");
        ends[side].push_back(value);
      }
    });
  }
  if (ends[0].size() != ends[1].size())
    throw BadVariable(fmt::format("start_idx_{0} and end_idx_{0} have different sizes", kind));
  std::set<std::int64_t> cuts;
  for (std::size_t zone = 0; zone < ends[0].size(); ++zone) {
    const auto first = static_cast<std::int64_t>(ends[0][zone]), last = static_cast<std::int64_t>(ends[1][zone]);
    if (first > 1 && first <= last) cuts.insert(first - 1);
    if (first >= 1 && first <= last) cuts.insert(last);
  }
  return {cuts.begin(), cuts.end()};
}

}  // namespace

Zones find_zones(const Dataset& dataset) {
  return {zone_ends(dataset, "v"), zone_ends(dataset, "e"), zone_ends(dataset, "c")};
}

std::optional<Layout> find_icon(const Dataset& dataset) {
  if (dataset.find("vertex_of_cell") == nullptr) return std::nullopt;
  Layout layout{.convention = "ICON",
                .prefers_radians = true,
                .c2v = "vertex_of_cell",
                .c2e = "edge_of_cell",
                .c2c = "neighbor_cell_index",
                .e2v = "edge_vertices",
                .e2c = "adjacent_cell_of_edge",
                .v2e = "edges_of_vertex",
                .v2c = "cells_of_vertex",
                .v2v = "vertices_of_vertex",
                .edge_dim = "edge",
                .cell_dim = "cell",
                .slots_come_first = true,
                .base = 1,
                .vertex_area = "dual_area",
                .cell_area = "cell_area",
                .edge_length = "edge_length",
                .dual_edge_length = "dual_edge_length"};
  const Attributes& attributes = dataset.attributes;
  // Planes have a radius and angles too, which mean nothing.
  const double geometry = attributes.number("grid_geometry").value_or(sphere_code);
  Coordinates vertices{{"cartesian_x_vertices", "cartesian_y_vertices"}};
  if (geometry == torus_code || geometry == channel_code || geometry == plane_code) {
    if (geometry != plane_code) layout.surface.period_x = period(attributes, "domain_length");
    if (geometry == torus_code) layout.surface.period_y = period(attributes, "domain_height");
    layout.vertices = vertices;
    layout.centres = first_present(dataset, {{{"cell_circumcenter_cartesian_x", "cell_circumcenter_cartesian_y"}}});
    return layout;
  }
  layout.surface.radius = earth_radius;
  for (const char* name : {"semi_major_axis", "sphere_radius"}) {
    if (const double radius = attributes.number(name).value_or(0); radius > 0) layout.surface.radius = radius;
  }
  vertices.names.emplace_back("cartesian_z_vertices");
  const Coordinates angles{{"vlon", "vlat"}, true};
  layout.vertices = first_present(dataset, {angles, {{"longitude_vertices", "latitude_vertices"}, true}, vertices});
  if (layout.vertices.names.empty()) layout.vertices = angles;
  layout.centres = first_present(dataset, {{{"clon", "clat"}, true}, {{"lon_cell_centre", "lat_cell_centre"}, true}});
  return layout;
}

}  // namespace squall::mesh
