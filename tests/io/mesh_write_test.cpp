#include "io/mesh_samples.hpp"
#include "io/picture.hpp"

namespace squall::test {
namespace {

using mesh::Cell;
using mesh::Edge;
using mesh::Vertex;
using testing::DoubleNear;
using testing::Pointwise;

Array on(Dim dim, Reals values) {
  const Range range = dim.range(0, std::ssize(values));
  return asarray(std::move(values), {range});
}

TEST(Ugrid, ReadsBackWhatItWrote) {
  const runtime::TemporaryFolder folder;
  const auto path = folder.path() / "a.nc";
  for (const Sample& sample : {ugrid_strip(), icon_octahedron(), mpas_torus()}) {
    const mesh::Mesh before = sample.read();
    const Array flux = random_array(DType::f32, {K.range(0, 2), Edge.range(0, before.num_edges)}, 1);
    io::write_ugrid(path, before, {{"flux", flux, {{"units", "m s-1"}}}, {"depth", on(K, {5, 10})}});
    const mesh::Mesh after = mesh::read(path);
    EXPECT_THAT(after.warnings, testing::IsEmpty());
    EXPECT_THAT((std::array{after.surface.radius, after.surface.period_x, after.surface.period_y}),
                ElementsAre(before.surface.radius, before.surface.period_x, before.surface.period_y));
    for (const auto table : {&mesh::Mesh::c2v, &mesh::Mesh::c2e, &mesh::Mesh::e2v, &mesh::Mesh::e2c, &mesh::Mesh::v2e})
      EXPECT_EQ(entries_of(after.*table), entries_of(before.*table));
    for (const auto part : {&mesh::Mesh::vertex_position, &mesh::Mesh::cell_position, &mesh::Mesh::edge_normal,
                            &mesh::Mesh::cell_area, &mesh::Mesh::vertex_area, &mesh::Mesh::dual_edge_length})
      EXPECT_THAT(values_of(after.*part), Pointwise(DoubleNear(1e-14), values_of(before.*part)));
    const io::Variable read = io::read_netcdf(path, "flux", after);
    EXPECT_TRUE(have_same_bits(read.values, flux));
    EXPECT_EQ(read.text("location"), "edge");
  }
}

TEST(Ugrid, RefusesVariablesThatDoNotFit) {
  const runtime::TemporaryFolder folder;
  const mesh::Mesh mesh = ugrid_strip().read();
  const auto error = [&](const io::Variable& variable) {
    return message_of<ArgumentError>([&] { io::write_ugrid(folder.path() / "a.nc", mesh, {variable}); });
  };
  EXPECT_THAT(error({"t", on(Cell, {1, 2})}), HasSubstr("'t': a field on (cell: [0, 2)) does not lie on"));
  EXPECT_THAT(error({"node_x", on(Cell, {1, 2, 3})}), HasSubstr("needs that name"));
  EXPECT_THAT(error({"t", on(I, {1, 2, 3}), {{"mesh", "m"}}}), HasSubstr("no dimension vertex, edge or cell"));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(MeshField, IsPlacedBySizeAndThenByName) {
  const runtime::TemporaryFolder folder;
  const auto path = folder.path() / "a.nc";
  const mesh::Mesh torus = mpas_torus().read();
  const Reals twelve(12, 1);
  io::write_netcdf(path,
                   {{"by_size", on(I, Reals(24, 1))},
                    {"by_name", random_array(DType::f64, {Dim("month").range(0, 12), Dim("nCells").range(0, 12)}, 0)},
                    {"marked", on(J, twelve), {{"location", "node"}}},
                    {"unclear", on(J, twelve)},
                    {"short", on(K, {1})}});
  EXPECT_THAT(ranges_of(io::read_netcdf(path, "by_size", torus).values), ElementsAre(Edge.range(0, 24)));
  EXPECT_EQ(io::read_netcdf(path, "by_name", torus).values.ranges()[1], Cell.range(0, 12));
  EXPECT_TRUE(io::read_netcdf(path, "marked", torus).values.has(Vertex));
  EXPECT_THAT(message_of<ArgumentError>([&] { io::read_netcdf(path, "unclear", torus); }), HasSubstr("several ways"));
  EXPECT_THAT(message_of<ArgumentError>([&] { io::read_netcdf(path, "short", torus); }), HasSubstr("does not fit"));
}

constexpr Pixel grey{200, 200, 200}, white{255, 255, 255};

Picture map_of(const Array& field, const mesh::Mesh& mesh) {
  return Picture([&](const std::filesystem::path& path) { io::write_png(path, field, mesh); });
}

Int count(const Picture& picture, Pixel colour) { return std::ranges::count(picture.pixels, colour); }

TEST(MeshMap, FillsCellsAcrossTheDateLineAndUpToThePoles) {
  Sample sample = icon_octahedron();
  for (Int vertex = 0; vertex < 4; ++vertex) sample["vlon"].values.at<double>({vertex}) += pi / 4;
  // Cell 1 now reaches from 135 east to 135 west: an eighth of the map, in its two upper corners.
  const Picture picture = map_of(on(Cell, {0, NAN, 1, 2, 3, 4, 5, 6}), sample.read());
  EXPECT_EQ(count(picture, grey), 960 * 480 / 8);
  EXPECT_EQ(picture.at(10, 25), grey);
  EXPECT_EQ(picture.at(88, 25), grey);
  EXPECT_LT(lightness(picture.at(50, 25)), lightness(picture.at(50, 75)));
}

TEST(MeshMap, FramesARegionOnTheDateLine) {
  Sample sample = ugrid_strip();
  sample["x"] = {"x", on(Dim("nodes"), {179, 180, -177, 179, -180, -177}), {{"units", "degrees_east"}}};
  sample["y"].attributes["units"] = "degrees_north";
  const Picture picture = map_of(on(Cell, {NAN, 0, 1}), sample.read());
  EXPECT_EQ(picture.at(15, 50), grey);
  EXPECT_LT(lightness(picture.at(75, 70)), lightness(picture.at(40, 25)));
  EXPECT_NE(picture.at(40, 25), white);
}

TEST(MeshMap, ShowsTheNearestVertexAndWrapsPeriodicPlanes) {
  Reals values(12, 1);
  values[0] = NAN;
  const mesh::Mesh torus = mpas_torus().read();
  EXPECT_EQ(count(map_of(on(Vertex, values), torus), grey), 960 * 720 / 12);
  EXPECT_THAT(message_of<ArgumentError>([&] { map_of(torus.cell_position, torus); }), HasSubstr("one value for each"));
}

}  // namespace
}  // namespace squall::test
