#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "mesh/conventions.hpp"
#include "mesh/dataset_geometry.hpp"

namespace squall::mesh {
namespace {

enum class Axis { unknown, longitude, latitude, x, y, z };

Axis axis_of(const Header& variable) {
  const std::string standard = variable.attributes.keyword("standard_name"), name = lower_case(variable.name);
  const std::string units = variable.attributes.keyword("units");
  const bool in_degrees = units.starts_with("deg"), is_angle = in_degrees || units.starts_with("rad");
  if (standard.ends_with("longitude") || (in_degrees && (units.ends_with("east") || units.ends_with("_e"))))
    return Axis::longitude;
  if (standard.ends_with("latitude") || (in_degrees && (units.ends_with("north") || units.ends_with("_n"))))
    return Axis::latitude;
  if (standard == "projection_x_coordinate") return Axis::x;
  if (standard == "projection_y_coordinate") return Axis::y;
  if (is_angle || units.empty()) {
    if (name.starts_with("lon") || name.ends_with("lon") || name.ends_with("longitude")) return Axis::longitude;
    if (name.starts_with("lat") || name.ends_with("lat") || name.ends_with("latitude")) return Axis::latitude;
  }
  if (name.ends_with('x')) return is_angle ? Axis::longitude : Axis::x;
  if (name.ends_with('y')) return is_angle ? Axis::latitude : Axis::y;
  return name.ends_with('z') ? Axis::z : Axis::unknown;
}

/// The systems of coordinates that an attribute lists, in its order. A file may have both angles and a projection.
std::vector<Coordinates> list_coordinates(const Dataset& dataset, const std::string& list) {
  std::vector<std::string> names;
  std::map<Axis, std::size_t> positions;
  std::istringstream words(list);
  for (std::string name; words >> name; names.push_back(name)) {
    if (const Header* variable = dataset.find(name)) positions.emplace(axis_of(*variable), names.size());
  }
  std::vector<Coordinates> systems;
  if (positions.contains(Axis::x) && positions.contains(Axis::y)) {
    systems.push_back({{names[positions[Axis::x]], names[positions[Axis::y]]}});
    if (positions.contains(Axis::z)) systems[0].names.push_back(names[positions[Axis::z]]);
  }
  if (positions.contains(Axis::longitude) && positions.contains(Axis::latitude)) {
    const bool is_second = !systems.empty() && positions[Axis::x] < positions[Axis::longitude];
    systems.insert(is_second ? systems.end() : systems.begin(),
                   {{names[positions[Axis::longitude]], names[positions[Axis::latitude]]}, true});
  }
  if (systems.empty() && names.size() >= 2) {
    const Header* first = dataset.find(names[0]);
    const std::string units = first != nullptr ? first->attributes.keyword("units") : "";
    const bool are_angles = units.starts_with("deg") || units.starts_with("rad");
    names.resize(std::min<std::size_t>(names.size(), are_angles ? 2 : 3));
    systems.push_back({names, are_angles});
  }
  return systems;
}

double declared_radius(const Dataset& dataset) {
  for (const Header& variable : dataset.variables) {
    if (const double radius = variable.attributes.number("earth_radius").value_or(0); radius > 0) return radius;
  }
  // A mesh that was converted from MPAS or ICON keeps this.
  const double radius = dataset.attributes.number("sphere_radius").value_or(0);
  return radius > 0 ? radius : earth_radius;
}

void find_points(const Dataset& dataset, const Header& topology, Layout& layout) {
  const std::vector<Coordinates> systems = list_coordinates(dataset, topology.attributes.text("node_coordinates"));
  if (systems.empty()) throw FileError(fmt::format("{} does not name two node_coordinates", topology.name));
  layout.vertices = systems[0];
  layout.surface.radius = layout.vertices.are_angles ? declared_radius(dataset) : radius_of(dataset, layout.vertices);
  const bool is_plane = layout.surface.radius == 0;
  if (is_plane) {
    layout.vertices.names.resize(2);  // a third is the height of the ground
    layout.surface.period_x = topology.attributes.number("x_period").value_or(0);
    layout.surface.period_y = topology.attributes.number("y_period").value_or(0);
  }
  std::vector<Coordinates> centres = list_coordinates(dataset, topology.attributes.text("face_coordinates"));
  std::erase_if(centres, [&](const Coordinates& system) {
    return is_plane ? system.are_angles : !system.are_angles && system.names.size() < 3;
  });
  layout.centres = first_present(dataset, centres);
  if (is_plane && !layout.centres.names.empty()) layout.centres.names.resize(2);
}

/// The first topology of two dimensions, or null if the file has no topology at all.
const Header* find_topology(const Dataset& dataset, std::vector<std::string>& warnings) {
  const Header *found = nullptr, *other = nullptr;
  for (const Header& variable : dataset.variables) {
    const Attributes& attributes = variable.attributes;
    if (attributes.keyword("cf_role") != "mesh_topology") continue;
    if (attributes.text("face_node_connectivity").empty() || attributes.number("topology_dimension") == 3) {
      other = &variable;
    } else if (found == nullptr) {
      found = &variable;
    } else {
      warnings.push_back(fmt::format("only the first mesh, {}, was read, and not {}", found->name, variable.name));
    }
  }
  if (found != nullptr || other == nullptr) return found;
  const std::optional<double> dimension = other->attributes.number("topology_dimension");
  throw FileError(fmt::format("its UGRID topology {} {}, but a mesh of polygons is needed", other->name,
                              dimension == 1   ? "is a 1-D network"
                              : dimension == 3 ? "is made of 3-D volumes"
                                               : "has no face_node_connectivity"));
}

}  // namespace

std::optional<Layout> find_ugrid(const Dataset& dataset) {
  Layout layout{.convention = "UGRID"};
  const Header* topology = find_topology(dataset, layout.warnings);
  if (topology == nullptr) return std::nullopt;
  find_points(dataset, *topology, layout);
  const Attributes& attributes = topology->attributes;
  layout.c2v = attributes.text("face_node_connectivity");
  // UGRID has no tables on nodes, but uxarray writes them.
  for (const auto& [table, role] : {std::pair{&layout.c2e, "face_edge"},
                                    {&layout.c2c, "face_face"},
                                    {&layout.e2v, "edge_node"},
                                    {&layout.e2c, "edge_face"},
                                    {&layout.v2e, "node_edge"},
                                    {&layout.v2c, "node_face"},
                                    {&layout.v2v, "node_node"}}) {
    *table = attributes.text(role + std::string("_connectivity"));
  }
  layout.edge_dim = attributes.text("edge_dimension");
  layout.cell_dim = attributes.text("face_dimension");
  // Nor has it names for these, or for periods. They are those that io::write_ugrid gives.
  layout.vertex_area = attributes.text("node_area");
  layout.cell_area = attributes.text("face_area");
  layout.edge_length = attributes.text("edge_length");
  layout.dual_edge_length = attributes.text("dual_edge_length");
  return layout;
}

}  // namespace squall::mesh
