#include <nlohmann/json.hpp>

#include "io/mesh_samples.hpp"
#include "mesh/surface.hpp"

namespace squall::test {
namespace {

namespace fs = std::filesystem;

class Gradient : public testing::Test {
 protected:
  void run(const fs::path& mesh, const fs::path& file, const std::string& variable) {
    const auto [succeeded, text] = run_tool("gradient", {mesh, file, variable, "--device", "cpu", "--output", output});
    ASSERT_TRUE(succeeded) << text;
    EXPECT_TRUE(fs::exists(output + ".png"));
  }
  io::Variable result(const std::string& name) const { return io::read_netcdf(output + ".nc", name); }

  const runtime::TemporaryFolder folder;
  const std::string input = folder.path() / "in.nc", output = folder.path() / "out";
};

TEST_F(Gradient, FollowsAnAnalyticFieldOnTheSphereInKelvinPerKilometre) {
  constexpr double radius = 6e6;
  const mesh::Mesh sphere = mesh::icosahedral(8, radius);
  for (const Array& positions : {sphere.vertex_position, sphere.cell_position}) {
    // One kelvin per kilometre along x, and two along z.
    const Range elements = positions.ranges()[1];
    const Reals xyz = values_of(positions);
    const Int count = elements.size();
    Reals values(count);
    for (Int n = 0; n < count; ++n) values[n] = (xyz[n] + 2 * xyz[2 * count + n]) / 1000;
    io::write_ugrid(input, sphere, {{"t", asarray(values, {elements}), {{"units", "degC"}}}});
    run(input, input, "t");
    const Reals east = values_of(result("t_gradient_east").values),
                north = values_of(result("t_gradient_north").values);
    for (Int n = 0; n < count; ++n) {
      const double longitude = std::atan2(xyz[count + n], xyz[n]), latitude = std::asin(xyz[2 * count + n] / radius);
      if (std::abs(latitude) > 1.5) continue;
      ASSERT_NEAR(east[n], -std::sin(longitude), 0.05);
      ASSERT_NEAR(north[n], 2 * std::cos(latitude) - std::sin(latitude) * std::cos(longitude), 0.05);
    }
  }
  EXPECT_EQ(result("t_gradient_magnitude").text("units"), "K km-1");
  EXPECT_THAT(run_tool("gradient", {input, input, "--output", folder.path() / "in"}).output,
              HasSubstr("would replace the input"));
}

TEST_F(Gradient, AgreesWithLinearElementsOnFesomAndStopsAtItsSeaFloor) {
  using mesh::Point, mesh::operator+, mesh::operator-, mesh::operator*;
  const fs::path grid = real_meshes / "ugrid_fesom_pi_ocean.nc", file = "../shared/data/fields/fesom_pi_temperature.nc";
  if (!fs::exists(file)) GTEST_SKIP() << "needs " << file;
  run(grid, file, "temp");
  const auto own = [&](const char* name) { return values_of(io::read_netcdf(grid, name).values); };
  const Reals nodes = own("face_nodes"), interfaces = own("nlevels_nod2D"), lon = own("lon"), lat = own("lat");
  const Reals temperature = values_of(io::read_netcdf(file, "temp").values);
  const Reals magnitude = values_of(result("temp_gradient_magnitude").values);
  const auto in_km = [&](Int vertex) {
    const double east = lon[vertex] * pi / 180, north = lat[vertex] * pi / 180;
    return 6371.229 * Point{std::cos(north) * std::cos(east), std::cos(north) * std::sin(east), std::sin(north)};
  };
  constexpr Int vertices = 3140, cells = 5839;
  for (const Int level : {0, 30}) {
    // The gradients of flat triangles, averaged by area around each vertex.
    std::vector<Point> sums(vertices);
    Reals weights(vertices);
    for (Int cell = 0; cell < cells; ++cell) {
      const auto node = [&](int slot) { return static_cast<Int>(nodes[slot % 3 * cells + cell]) - 1; };
      const Point normal = mesh::cross(in_km(node(1)) - in_km(node(0)), in_km(node(2)) - in_km(node(0)));
      Point integral{};
      for (int slot = 0; slot < 3; ++slot) {
        const bool is_wet = static_cast<double>(level) < interfaces[node(slot)] - 1;
        const double value = is_wet ? temperature[level * vertices + node(slot)] : NAN;
        integral = integral + value * mesh::cross(mesh::unit(normal), in_km(node(slot + 2)) - in_km(node(slot + 1)));
      }
      for (int slot = 0; slot < 3; ++slot) {
        sums[node(slot)] = sums[node(slot)] + integral;
        weights[node(slot)] += mesh::norm(normal);
      }
    }
    double errors = 0, squares = 0;
    for (Int vertex = 0; vertex < vertices; ++vertex) {
      const double wanted = mesh::norm(sums[vertex]) / weights[vertex], got = magnitude[level * vertices + vertex];
      ASSERT_EQ(std::isnan(got), std::isnan(wanted)) << vertex;
      if (std::isnan(wanted)) continue;
      errors += std::pow(got - wanted, 2);
      squares += wanted * wanted;
    }
    EXPECT_LT(std::sqrt(errors / squares), 0.005);
  }
}

TEST(Inspect, ReportsCountsAndProblemsAsTextAndJson) {
  const runtime::TemporaryFolder folder;
  const std::string path = folder.path() / "a.nc";
  Sample sample = ugrid_strip();
  sample["face_links"].values.at<std::int32_t>({0, 0}) = 1;
  io::write_netcdf(path, sample.variables);
  EXPECT_THAT(run_tool("squall", {"inspect", path}).output,
              testing::AllOf(HasSubstr("edges       8 (6 on the boundary)"), HasSubstr("problem     face_links ")));
  const auto report = nlohmann::json::parse(run_tool("squall", {"inspect", path, "--json"}).output);
  EXPECT_EQ(report["format_version"], 1);
  EXPECT_EQ(report["cells_by_sides"]["3"], 2);
  EXPECT_EQ(report["cell_area"]["sum"], 8);
  EXPECT_EQ(report["problems"].size(), 1);
  EXPECT_FALSE(run_tool("squall", {"inspect", path + "x"}).succeeded);
}

}  // namespace
}  // namespace squall::test
