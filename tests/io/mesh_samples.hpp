// Small mesh files in each convention, as lists of variables that a test may change before it reads them.
#pragma once

#include <numbers>

#include "io/mesh_read.hpp"
#include "io/netcdf_write.hpp"
#include "runtime/files.hpp"
#include "support/support.hpp"

namespace squall::test {

using Entries = std::vector<std::int32_t>;
using Reals = std::vector<double>;
inline constexpr double pi = std::numbers::pi;
inline const std::filesystem::path real_meshes = "../shared/data/meshes";

inline Entries entries_of(const Connectivity& connectivity) { return connectivity.table().to_vector<std::int32_t>(); }

struct Sample {
  void add(const std::string& name, const char* dim, Reals values, const std::string& units = "") {
    const Range range = Dim(dim).range(0, std::ssize(values));
    variables.push_back({name, asarray(std::move(values), {range}), {{"units", units}}});
  }
  /// `entries` count from 0, with -1 for an absent neighbour.
  void add_table(const std::string& name, const char* dim, int width, Entries entries) {
    for (std::int32_t& entry : entries) entry += base;
    const Range rows = Dim(dim).range(0, std::ssize(entries) / width);
    const Range slots = Dim("n" + std::to_string(width)).range(0, width);
    const Array table = asarray(std::move(entries), {rows, slots});
    variables.push_back({name, is_transposed ? table.transposed({slots.dim, rows.dim}) : table});
  }
  io::Variable& operator[](const std::string& name) { return *std::ranges::find(variables, name, &io::Variable::name); }
  void remove(const std::string& name) { variables.erase(std::ranges::find(variables, name, &io::Variable::name)); }

  mesh::Mesh read() const {
    const runtime::TemporaryFolder folder;
    io::write_file(folder.path() / "sample.nc", variables, attributes);
    return io::read_mesh_quietly(folder.path() / "sample.nc");
  }
  std::string error() const {
    return message_of<FileError>([&] { read(); });
  }

  int base = 0;
  bool is_transposed = false;
  std::map<std::string, io::Attribute> attributes{};
  std::vector<io::Variable> variables{};
};

inline const Entries strip_e2v{1, 4, 0, 1, 5, 1, 3, 4, 2, 5, 3, 0, 1, 2, 5, 4};
inline const Entries strip_e2c{0, 2, 0, -1, 2, 1, -1, 0, 1, -1, 0, -1, 1, -1, 2, -1};

/// A rectangle of 1 by 2 beside two triangles with the legs 3 and 2.
inline Sample ugrid_strip(int base = 0, bool is_transposed = false) {
  Sample sample{base, is_transposed};
  sample.variables.push_back({"topology",
                              asarray(Entries{0}, {}),
                              {{"cf_role", "mesh_topology"},
                               {"node_coordinates", "x y"},
                               {"face_dimension", "faces"},
                               {"face_node_connectivity", "face_nodes"},
                               {"face_edge_connectivity", "face_edges"},
                               {"face_face_connectivity", "face_links"},
                               {"edge_node_connectivity", "edge_nodes"},
                               {"edge_face_connectivity", "edge_faces"}}});
  sample.add("x", "nodes", {0, 1, 4, 0, 1, 4}, "m");
  sample.add("y", "nodes", {0, 0, 0, 2, 2, 2}, "m");
  sample.add_table("face_nodes", "faces", 4, {0, 1, 4, 3, 1, 2, 5, -1, 1, 5, 4, -1});
  sample.add_table("face_edges", "faces", 4, {1, 0, 3, 5, 6, 4, 2, -1, 2, 7, 0, -1});
  sample.add_table("face_links", "faces", 4, {2, -1, -1, -1, -1, -1, 2, -1, 1, -1, 0, -1});
  sample.add_table("edge_nodes", "edges", 2, strip_e2v);
  sample.add_table("edge_faces", "edges", 2, strip_e2c);
  return sample;
}

/// On a sphere of radius 2. The first four cells are the northern ones, eastward from Greenwich.
inline Sample icon_octahedron() {
  Sample sample{1, true, {{"sphere_radius", Reals{2}}}};
  sample.add("vlon", "vertex", {0, pi / 2, pi, -pi / 2, 0, 0});
  sample.add("vlat", "vertex", {0, 0, 0, 0, pi / 2, -pi / 2});
  sample.add("cell_area", "cell", Reals(8, 6.28));
  sample.add_table("vertex_of_cell", "cell", 3,
                   {0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4, 1, 0, 5, 2, 1, 5, 3, 2, 5, 0, 3, 5});
  return sample;
}

/// 4 by 3 squares of side 2 that repeat both ways, with junk in two spare slots.
inline Sample mpas_torus() {
  Sample sample{
      1, false, {{"on_a_sphere", "NO   "}, {"is_periodic", "YES  "}, {"x_period", Reals{8}}, {"y_period", Reals{6}}}};
  Reals x, y;
  Entries corners, neighbours;
  const auto at = [](int i, int j) { return (j + 3) % 3 * 4 + (i + 4) % 4; };
  for (int j = 0; j < 3; ++j) {
    for (int i = 0; i < 4; ++i) {
      x.push_back(2 * i);
      y.push_back(2 * j);
      corners.insert(corners.end(), {at(i, j), at(i + 1, j), at(i + 1, j + 1), at(i, j + 1), 7, 9999});
      neighbours.insert(neighbours.end(), {at(i - 1, j), at(i, j - 1), at(i + 1, j), at(i, j + 1), 7, 9999});
    }
  }
  sample.add("xVertex", "nVertices", x);
  sample.add("yVertex", "nVertices", y);
  sample.add("nEdgesOnCell", "nCells", Reals(12, 4));
  sample.add_table("verticesOnCell", "nCells", 6, corners);
  sample.add_table("cellsOnCell", "nCells", 6, neighbours);
  return sample;
}

}  // namespace squall::test
