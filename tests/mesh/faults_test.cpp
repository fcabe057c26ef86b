// Wrong input: what is refused, and what is mended with a warning.
#include "mesh/samples.hpp"

namespace squall::test {
namespace {

using mesh::Description;
using testing::AllOf;

Description square_with(const Rows& cells) {
  return {.vertices = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {2, 0, 0}}, .c2v = table_of(cells, "faces")};
}

std::string refusal(const std::function<void()>& action) { return message_of<ArgumentError>(action); }
std::string refusal(const Description& description) {
  return refusal([&] { mesh::assemble(description); });
}

TEST(MeshFaults, BrokenCellsAreNamed) {
  EXPECT_THAT(refusal(square_with({{0, 1, 2}, {0, 2, 5}})), HasSubstr("faces: row 1, slot 2 is 5, but the vertices are 0 to 4"));
  EXPECT_THAT(refusal(square_with({{0, -2, 1, 2}})), HasSubstr("faces: row 0, slot 1 is -2"));
  EXPECT_THAT(refusal(square_with({{0, 1, 2}, {3, 2, 2, 3}})), HasSubstr("faces: row 1 has only the vertices [3, 2]"));
  EXPECT_THAT(refusal(square_with({{0, 1, 2, 1, 3}})), HasSubstr("faces: row 0, slot 3 is 1, a vertex that this cell"));
  EXPECT_THAT(refusal(square_with({{0, 1, 2}, {0, 2, 3}, {0, 4, 2}})),
              HasSubstr("faces: the edge between the vertices 0 and 2 is in the rows 0, 1, 2"));
  EXPECT_THAT(refusal(square_with({})), HasSubstr("faces is empty"));
  EXPECT_THAT(refusal(square_with({{0, 1, 2}, {1, 2, 3}, {2, 3, 4}, {3, 4, 0}, {4, 0, 1}})), HasSubstr("twisted band"));
}

TEST(MeshFaults, BrokenCoordinatesAreNamed) {
  Description description = square_with({{0, 1, 2}});
  description.surface = {.radius = 1};
  EXPECT_THAT(refusal(description), HasSubstr("vertex 0 is at (0, 0, 0), the centre of the sphere"));
  description.surface = {.radius = 1, .period_x = 1};
  EXPECT_THAT(refusal(description), HasSubstr("a radius or periods, not both"));
  description.surface = {.period_y = -1};
  EXPECT_THAT(refusal(description), HasSubstr("period_y must be finite and not negative, but is -1"));
  description.surface = {};
  description.vertices[3][2] = 1;
  EXPECT_THAT(refusal(description), HasSubstr("vertex 3 is at (0, 1, 1), off the plane"));
  description.vertices[2][1] = NAN;
  EXPECT_THAT(refusal(description), HasSubstr("vertex 2 is at (1, nan, 0), but coordinates must be finite"));
  description = square_with({{0, 2, 4}});
  description.surface = {.period_x = 3};
  EXPECT_THAT(refusal(description), HasSubstr("faces: row 0 has a side of half a period or more"));
}

/// A polygon of `sides`, whole or cut into triangles at its centre.
Description wheel(int sides, bool has_spokes) {
  Description description;
  Rows cells(has_spokes ? sides : 1);
  for (int n = 0; n < sides; ++n) {
    description.vertices.push_back({std::cos(6.28 * n / sides), std::sin(6.28 * n / sides), 0});
    if (has_spokes) cells[n] = {sides, (n + 1) % sides};
    cells[has_spokes ? n : 0].push_back(n);
  }
  description.vertices.push_back({0, 0, 0});
  description.c2v = table_of(cells);
  return description;
}

TEST(MeshFaults, LimitsAreStated) {
  EXPECT_EQ(mesh::assemble(wheel(128, false)).num_edges, 128);
  EXPECT_EQ(mesh::assemble(wheel(128, true)).num_edges, 256);
  EXPECT_THAT(refusal(wheel(129, false)), HasSubstr("row 0 has more than 128 vertices"));
  EXPECT_THAT(refusal(wheel(129, true)), HasSubstr("vertex 129 has more than 128 edges"));
  const auto too_many = HasSubstr("a mesh has at most 2147483647 ");
  EXPECT_THAT(refusal([] { mesh::icosahedral(9000); }), too_many);
  EXPECT_THAT(refusal([] { mesh::cubed_sphere(INT64_MAX); }), too_many);
  EXPECT_THAT(refusal([] { mesh::lattice(INT64_MAX, INT64_MAX); }), too_many);
  const int zero = 0;
  const Array endless = asarray(&zero, {Cell.range(0, Int{1} << 31), K.range(0, 3)}, {.strides = {0, 0}});
  EXPECT_THAT(refusal([&] { mesh::from_cells(endless, mesh::lattice(2, 2).vertex_position); }), too_many);
  EXPECT_THAT(refusal([] { mesh::icosahedral(0); }), HasSubstr("n is 0, but must be at least 1"));
  EXPECT_THAT(refusal([] { mesh::cubed_sphere(2, 0); }), HasSubstr("radius must be finite and positive"));
  EXPECT_THAT(refusal([] { mesh::lattice(4, 2, {.periodic_y = true}); }), HasSubstr("ny is 2"));
}

TEST(MeshFaults, WrongEdgesAreRebuilt) {
  const Mesh model = mesh::lattice(4, 3);
  const auto mended = [&](const std::function<void(Description&)>& spoil) {
    Description description = description_of(model);
    description.e2v = table_of(rows_of(model.e2v), "ends");
    description.e2c = table_of(rows_of(model.e2c), "sides");
    spoil(description);
    const Mesh m = mesh::assemble(description);
    EXPECT_EQ(rows_of(m.c2c), rows_of(model.c2c));
    EXPECT_EQ(m.num_edges, model.num_edges);
    return m.warnings;
  };
  const auto both = [](const char* reason) {
    return ElementsAre(AllOf(HasSubstr("ends does not agree with c2v"), HasSubstr(reason)), HasSubstr("sides"));
  };
  EXPECT_THAT(mended([](Description& d) { d.e2v.at(5, 1) = 99; }), both("row 5 joins the vertices 6 and 99"));
  EXPECT_THAT(mended([](Description& d) { d.e2v.at(1, 1) = 0; }), both("row 1 repeats row 0"));
  EXPECT_THAT(mended([](Description& d) { d.e2v = table_of({{0, 1}}, "ends"); }), both("there are 23 edges"));
  EXPECT_THAT(mended([](Description& d) { d.e2c.at(0, 1) = 7; }),
              ElementsAre(AllOf(HasSubstr("sides does not agree"), HasSubstr("row 0 has the cells 0 and 7"))));
}

TEST(MeshFaults, GeometryIsKeptOnlyIfItFits) {
  const Mesh model = mesh::lattice(3, 3, {.quads = true});
  Description description = description_of(model);
  description.cell_area = {1.001, 1, 1, 1};
  description.vertex_area.assign(9, 1.002);
  Mesh m = mesh::assemble(description);
  EXPECT_THAT(m.warnings, testing::IsEmpty());
  EXPECT_EQ(values_of(m.cell_area), description.cell_area);
  EXPECT_THAT(values_of(m.vertex_area), ElementsAre(0.25, 0.5, 0.25, 0.5, 1.002, 0.5, 0.25, 0.5, 0.25));

  description.cell_area[2] = 1e6;
  description.cell_centres.assign(4, {1, 1, 0});
  m = mesh::assemble(description);
  EXPECT_THAT(m.warnings, ElementsAre(HasSubstr("replaced by centroids"), HasSubstr("entry 2 is 1e+06, not 1")));
  EXPECT_TRUE(have_same_bits(m.cell_area, model.cell_area));
  EXPECT_TRUE(have_same_bits(m.cell_position, model.cell_position));
}

TEST(MeshFaults, AFlatCellRunsAsItsNeighboursDo) {
  for (const std::vector<int>& flat : Rows{{0, 1, 4}, {0, 4, 1}}) {
    const Mesh m = mesh::assemble(square_with({flat, {0, 1, 2}, {1, 4, 2}}));
    EXPECT_EQ(rows_of(m.c2v)[0], (std::vector{0, 4, 1}));
    EXPECT_EQ(m.warnings.size(), flat[1] == 1 ? 1 : 0);
    EXPECT_THAT(values_of(m.cell_area), ElementsAre(0, 0.5, 0.5));
  }
}

TEST(MeshFaults, FromCellsTakesEitherLayoutAndNamesWhatIsWrong) {
  const Array cells = asarray(std::vector<Int>{0, 0, 1, 3, 2, 2}, {K.range(0, 3), Cell.range(0, 2)});
  const Array points = asarray(std::vector<float>{0, 0, 2, 0, 2, 1, 0, 1}, {Vertex.range(0, 4), Xyz.range(0, 2)});
  EXPECT_EQ(rows_of(mesh::from_cells(cells, points).c2v), (Rows{{0, 1, 2}, {0, 2, 3}}));
  EXPECT_THAT(values_of(mesh::from_cells(cells, points).cell_area), ElementsAre(1, 1));
  EXPECT_THAT(refusal([&] { mesh::from_cells(points, cells); }), HasSubstr("cell_vertices needs the dimensions cell"));
  EXPECT_THAT(refusal([&] { mesh::from_cells(cells, points, {.radius = 1}); }), HasSubstr("has 2 components"));
  EXPECT_THAT(refusal([&] { mesh::from_cells(mesh::lattice(2, 2).cell_position, points); }), HasSubstr("integers"));
  cells.at<Int>({2, 1}) = (Int{1} << 32) + 2;
  EXPECT_THAT(refusal([&] { mesh::from_cells(cells, points); }), HasSubstr("row 1, slot 2 is 4294967298"));
}

}  // namespace
}  // namespace squall::test
