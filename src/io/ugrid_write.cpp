#include <fmt/format.h>

#include <algorithm>

#include "io/mesh_fields.hpp"
#include "io/mesh_points.hpp"
#include "io/netcdf_write.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::io {
namespace {

using Integers = std::vector<std::int64_t>;

Array scalar() { return asarray(std::vector<std::int32_t>{0}, {}); }

/// The variables that describe a mesh. Their names are those that uxarray gives its own.
class MeshVariables {
 public:
  explicit MeshVariables(const mesh::Mesh& mesh) : mesh_(mesh) {
    const mesh::Surface& surface = mesh.surface;
    add_points("node", mesh.vertex_position, mesh::Vertex);
    add_points("edge", mesh.edge_position, mesh::Edge);
    add_points("face", mesh.cell_position, mesh::Cell);
    add_table("face_node_connectivity", mesh.c2v, Dim{"n_max_face_nodes"});
    add_table("edge_node_connectivity", mesh.e2v, Dim{"two"});
    add_table("edge_face_connectivity", mesh.e2c, Dim{"two"});
    add_measure("node_area", "node", mesh.vertex_area);
    add_measure("face_area", "face", mesh.cell_area);
    add_measure("edge_length", "edge", mesh.edge_length);
    add_measure("dual_edge_length", "edge", mesh.dual_edge_length);
    if (surface.period_x > 0) topology_.attributes["x_period"] = std::vector{surface.period_x};
    if (surface.period_y > 0) topology_.attributes["y_period"] = std::vector{surface.period_y};
    if (surface.radius > 0) {
      variables.push_back(
          {"mesh_crs",
           scalar(),
           {{"grid_mapping_name", "latitude_longitude"}, {"earth_radius", std::vector{surface.radius}}}});
    }
    variables.insert(variables.begin(), topology_);
  }

  /// Ties a variable to the mesh, in place of whatever tied it to the file that it came from.
  Variable placed(Variable variable, const std::string& word) const {
    for (const char* stale : {"grid_mapping", "CDI_grid_type", "number_of_grid_in_reference", "cell_measures"})
      variable.attributes.erase(stale);
    variable.attributes["mesh"] = topology_.name;
    variable.attributes["location"] = word;
    variable.attributes["coordinates"] = topology_.text(word + "_coordinates");
    if (mesh_.surface.radius > 0) variable.attributes["grid_mapping"] = "mesh_crs";
    return variable;
  }

  std::vector<Variable> variables;

 private:
  void add_points(const std::string& word, const Array& positions, Dim element) {
    const bool is_sphere = mesh_.surface.radius > 0;
    const std::array names{word + (is_sphere ? "_lon" : "_x"), word + (is_sphere ? "_lat" : "_y")};
    const std::vector<mesh::Point> points = points_of(positions, element);
    std::array<std::vector<double>, 2> values;
    for (const mesh::Point& point : points) {
      const auto [east, north] = chart(mesh_.surface, point);
      values[0].push_back(east);
      values[1].push_back(north);
    }
    for (const int axis : {0, 1}) {
      Variable variable{names[axis], asarray(std::move(values[axis]), {element.range(0, std::ssize(points))})};
      if (is_sphere) {
        variable.attributes = {{"standard_name", axis == 0 ? "longitude" : "latitude"},
                               {"units", axis == 0 ? "degrees_east" : "degrees_north"}};
      } else {
        variable.attributes = {{"standard_name", axis == 0 ? "projection_x_coordinate" : "projection_y_coordinate"}};
      }
      variables.push_back(variable);
    }
    topology_.attributes[word + "_coordinates"] = names[0] + " " + names[1];
    topology_.attributes[word + "_dimension"] = std::string(element.name());
  }

  void add_table(const std::string& role, const Connectivity& connectivity, Dim slot) {
    const Array table = connectivity.table();
    const Range slots = slot.range(0, table.ranges()[1].size());
    Variable variable{role,
                      asarray(table.to_vector<std::int32_t>(), {table.ranges()[0], slots}),
                      {{"cf_role", role}, {"start_index", Integers{0}}}};
    // xarray turns a table that has a fill value into reals, so the one that never has a gap goes without.
    if (role != "edge_node_connectivity") variable.attributes["_FillValue"] = Integers{-1};
    variables.push_back(variable);
    topology_.attributes[role] = role;
  }

  void add_measure(const std::string& role, const std::string& word, const Array& values) {
    variables.push_back(placed({"mesh_" + role, values}, word));
    topology_.attributes[role] = "mesh_" + role;
  }

  const mesh::Mesh& mesh_;
  Variable topology_{"mesh", scalar(), {{"cf_role", "mesh_topology"}, {"topology_dimension", Integers{2}}}};
};

}  // namespace

void write_ugrid(const std::filesystem::path& path, const mesh::Mesh& mesh, const std::vector<Variable>& variables) {
  if (mesh.num_cells == 0) throw ArgumentError(fmt::format("cannot write {}: the mesh is empty", path.string()));
  const MeshVariables own(mesh);
  std::vector<Variable> all = own.variables;
  for (const Variable& variable : variables) {
    try {
      if (std::ranges::count(own.variables, variable.name, &Variable::name) > 0)
        throw ArgumentError("the mesh needs that name for itself");
      const std::optional<Location> location = location_of(variable.values, mesh);
      if (!location && !variable.text("mesh").empty())
        throw ArgumentError("it is marked as lying on a mesh, but has no dimension vertex, edge or cell");
      all.push_back(location ? own.placed(variable, location->word) : variable);
    } catch (Error& error) {
      error.add_context(fmt::format("cannot write {}: variable '{}'", path.string(), variable.name));
      throw;
    }
  }
  write_file(path, all, {{"Conventions", "CF-1.8 UGRID-1.0"}});
}

}  // namespace squall::io
