#include <numeric>

#include "io/mesh_samples.hpp"

namespace squall::test {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::Each;
using testing::IsEmpty;
using testing::Pointwise;
using testing::StartsWith;

TEST(MeshRead, KeepsTheEdgesAndNormalsOfUgridInEveryLayout) {
  for (const int base : {0, 1}) {
    for (const bool is_transposed : {false, true}) {
      const mesh::Mesh mesh = ugrid_strip(base, is_transposed).read();
      EXPECT_EQ(mesh.convention, "UGRID");
      EXPECT_THAT(mesh.warnings, IsEmpty());
      EXPECT_EQ(entries_of(mesh.e2v), strip_e2v);
      EXPECT_EQ(entries_of(mesh.e2c), strip_e2c);
      EXPECT_THAT(values_of(mesh.cell_area), ElementsAre(2, 3, 3));
    }
  }
}

TEST(MeshRead, TellsAnglesByTheirUnitsInAnyOrder) {
  Sample sample = ugrid_strip();
  sample["topology"].attributes["node_coordinates"] = "y x";
  sample["x"].attributes["units"] = "degrees_east";
  sample["y"].attributes["units"] = "degrees_north";
  const mesh::Mesh mesh = sample.read();
  EXPECT_EQ(mesh.surface.radius, 6371229);
  EXPECT_NEAR(mesh.vertex_position.at<const double>({2, 3}), 6371229 * std::sin(pi / 90), 1e-6);

  sample["x"].attributes = {{"standard_name", "longitude"}};
  EXPECT_EQ(sample.read().surface.radius, 6371229);
  sample["y"].attributes["units"] = "radians";
  sample["y"].attributes["standard_name"] = "latitude";
  EXPECT_THAT(sample.error(), HasSubstr("y[3] is 2, which in radians lies beyond a pole"));
}

TEST(MeshRead, UsesIconsRadiusAndAreasUnlessTheyAreWrong) {
  Sample sample = icon_octahedron();
  const mesh::Mesh mesh = sample.read();
  EXPECT_EQ(mesh.convention, "ICON");
  EXPECT_THAT(mesh.warnings, IsEmpty());
  EXPECT_THAT(values_of(mesh.cell_area), Each(6.28));
  EXPECT_THAT(values_of(mesh.edge_length), AllOf(testing::SizeIs(12), Each(DoubleNear(pi, 1e-14))));

  sample.add("dual_area", "vertex", Reals(6, 1));
  EXPECT_THAT(sample.read().warnings, ElementsAre(StartsWith("dual_area ")));
}

TEST(MeshRead, ReadsIconsZones) {
  Sample sample = icon_octahedron();
  sample.add_table("start_idx_c", "cell_grf", 1, {8, 5, 0, 2});
  sample.add_table("end_idx_c", "cell_grf", 1, {7, 7, 1, 4});
  const runtime::TemporaryFolder folder;
  io::write_netcdf(folder.path() / "a.nc", sample.variables);
  const mesh::Zones zones = mesh::read_zones(folder.path() / "a.nc");
  EXPECT_THAT(zones.cells, ElementsAre(2, 5, 8));
  const mesh::Renumbering sorted = mesh::renumber(sample.read(), zones);
  EXPECT_THAT(values_of(sorted.cells.order[mesh::Cell.range(2, 5)]), testing::UnorderedElementsAre(2, 3, 4));
  EXPECT_THAT(zones.edges, IsEmpty());
}

TEST(MeshRead, IgnoresMpasPaddingAndWrapsItsPlanes) {
  Sample sample = mpas_torus();
  const mesh::Mesh mesh = sample.read();
  EXPECT_EQ(mesh.convention, "MPAS");
  EXPECT_THAT(mesh.warnings, IsEmpty());
  EXPECT_EQ(mesh.num_edges, 24);
  EXPECT_THAT(values_of(mesh.cell_area), Each(4));

  sample["nEdgesOnCell"].values.at<double>({2}) = 7;
  EXPECT_THAT(sample.error(), HasSubstr("nEdgesOnCell[2] is 7, but a cell has from 3 to 6 sides"));
  sample = mpas_torus();
  sample.attributes.clear();
  EXPECT_THAT(sample.error(),
              HasSubstr("closed, but xVertex and yVertex are neither marked as angles nor given periods"));
}

TEST(MeshRead, TakesTheRadiusOfMpasFromItsPointsAndNamesAStrayOne) {
  Sample sample{1, false, {{"on_a_sphere", "YES"}, {"sphere_radius", Reals{1}}}};
  sample.add("xVertex", "nVertices", {5, 0, 0, -5});
  sample.add("yVertex", "nVertices", {0, 5, 0, 0});
  sample.add("zVertex", "nVertices", {0, 0, 5, 0});
  sample.add_table("verticesOnCell", "nCells", 3, {0, 1, 2, 1, 3, 2});
  // The index after the last cell stands for the outside.
  sample.add_table("cellsOnCell", "nCells", 3, {2, 1, -1, 2, 2, 0});
  const mesh::Mesh mesh = sample.read();
  EXPECT_THAT(mesh.warnings, IsEmpty());
  EXPECT_THAT(values_of(mesh.cell_area), Each(DoubleNear(25 * pi / 2, 1e-12)));

  sample["yVertex"].values.at<double>({2}) = 1;
  EXPECT_THAT(sample.error(), HasSubstr("yVertex[2] is 1 and zVertex[2] is 5, which is off the sphere of radius 5"));
}

TEST(MeshRead, RebuildsEachOptionalTableWithOneWarningAndKeepsTheEdgesNumbers) {
  for (const std::string name : {"face_edges", "face_links", "edge_nodes", "edge_faces"}) {
    for (const int wrong : {2, 77}) {
      Sample sample = ugrid_strip(1);
      sample[name].values.at<std::int32_t>({0, 1}) = wrong;
      const mesh::Mesh mesh = sample.read();
      EXPECT_THAT(mesh.warnings, ElementsAre(StartsWith(name + " ")));
      EXPECT_THAT(values_of(mesh.edge_length), Pointwise(DoubleNear(1e-15), Reals{2, 1, std::sqrt(13), 1, 2, 2, 3, 3}));
    }
  }
}

TEST(MeshRead, SaysWhenTheEdgesNumbersAreLost) {
  Sample sample = ugrid_strip();
  sample.remove("face_edges");
  sample["edge_nodes"].values.at<std::int32_t>({0, 1}) = 3;
  const mesh::Mesh mesh = sample.read();
  EXPECT_EQ(mesh.num_edges, 8);
  EXPECT_THAT(mesh.warnings, testing::Contains(HasSubstr("fields on edges do not fit")));
}

TEST(MeshRead, NamesTheFileTheVariableAndTheEntryOfABrokenCell) {
  const auto error_with = [](std::int32_t value) {
    Sample sample = icon_octahedron();
    sample["vertex_of_cell"].values.at<std::int32_t>({2, 5}) = value;
    return sample.error();
  };
  EXPECT_THAT(error_with(7),
              HasSubstr("sample.nc: vertex_of_cell[2, 5] is 7, but the vertices are numbered from 1 to 6"));
  EXPECT_THAT(error_with(0), HasSubstr("vertex_of_cell[2, 5] is 0, where the cell needs a vertex"));
  EXPECT_THAT(error_with(3), HasSubstr("vertex_of_cell[:, 5] is (3, 2, 3), but a cell needs three different"));

  Sample sample = icon_octahedron();
  sample["vlat"].values.at<double>({3}) = NAN;
  EXPECT_THAT(sample.error(), HasSubstr("vlat[3] is nan"));
  sample.remove("vlat");
  EXPECT_THAT(sample.error(), HasSubstr("the variable vlat is missing"));
}

TEST(MeshRead, RefusesWhatIsNoMesh) {
  Sample sample = ugrid_strip();
  sample["topology"].attributes["topology_dimension"] = Reals{1};
  sample["topology"].attributes.erase("face_node_connectivity");
  EXPECT_THAT(sample.error(), HasSubstr("topology is a 1-D network"));
  sample.remove("topology");
  sample["x"].attributes["mesh"] = "topology";
  EXPECT_THAT(sample.error(),
              AllOf(HasSubstr("no UGRID mesh_topology"), HasSubstr("x lies on a mesh from another file")));
}

struct RealFile {
  const char *name, *convention;
  Int vertices, edges, cells;
  /// Of the sphere that it covers, if it covers all.
  double radius;
  /// The file's own areas of the cells, if it has them.
  const char* areas = nullptr;
};

TEST(MeshRead, OpensRealFiles) {
  if (!std::filesystem::exists(real_meshes)) GTEST_SKIP() << "needs " << real_meshes;
  for (const RealFile& file : {RealFile{"icon_torus.nc", "ICON", 12, 36, 24, 0, "cell_area_p"},
                               {"icon_R19B08_crop.nc", "ICON", 35, 79, 45, 0, "cell_area_p"},
                               {"mpas_QU_1920km.nc", "MPAS", 320, 480, 162, 1, "areaCell"},
                               {"ugrid_cubed_sphere_ne30.nc", "UGRID", 5402, 10800, 5400, 6371229},
                               {"ugrid_mixed_polygons.nc", "UGRID", 683, 1537, 856, 6371229}}) {
    SCOPED_TRACE(file.name);
    const mesh::Mesh mesh = mesh::read(real_meshes / file.name);
    EXPECT_EQ(mesh.convention, file.convention);
    EXPECT_THAT((std::array{mesh.num_vertices, mesh.num_edges, mesh.num_cells}),
                ElementsAre(file.vertices, file.edges, file.cells));
    EXPECT_THAT(mesh.warnings, IsEmpty());
    const Reals areas = values_of(mesh.cell_area);
    if (file.areas != nullptr) {
      EXPECT_EQ(areas, values_of(io::read_netcdf(real_meshes / file.name, file.areas).values));
    }
    if (file.radius > 0) {
      EXPECT_NEAR(std::accumulate(areas.begin(), areas.end(), 0.0) / (file.radius * file.radius), 4 * pi, 1e-7);
    }
  }
}

TEST(MeshRead, RebuildsFesomsTwoWrongTables) {
  if (!std::filesystem::exists(real_meshes)) GTEST_SKIP() << "needs " << real_meshes;
  const auto path = real_meshes / "ugrid_fesom_pi_ocean.nc";
  const mesh::Mesh mesh = io::read_mesh_quietly(path);
  EXPECT_THAT((std::array{mesh.num_vertices, mesh.num_edges, mesh.num_cells}), ElementsAre(3140, 8986, 5839));
  EXPECT_THAT(mesh.warnings, ElementsAre(StartsWith("face_edges "), StartsWith("face_links ")));
  EXPECT_EQ(std::ranges::count(entries_of(mesh.e2c), -1), 455);
  // FESOM's triangles are flat, on a slightly smaller sphere.
  const Reals areas = values_of(mesh.cell_area), own = values_of(io::read_netcdf(path, "elem_area").values);
  for (std::size_t cell = 0; cell < own.size(); ++cell) ASSERT_NEAR(areas[cell] / own[cell], 1, 0.1) << cell;
  EXPECT_NEAR(std::reduce(areas.begin(), areas.end()) / std::reduce(own.begin(), own.end()), 1, 0.002);
}

}  // namespace
}  // namespace squall::test
