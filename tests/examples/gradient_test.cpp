#include <nlohmann/json.hpp>

#include "io/mesh_samples.hpp"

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

TEST_F(Gradient, AgreesWithFesomsOwnWeightsAndStopsAtItsSeaFloor) {
  const fs::path grid = real_meshes / "ugrid_fesom_pi_ocean.nc", file = "../shared/data/fields/fesom_pi_temperature.nc";
  if (!fs::exists(file)) GTEST_SKIP() << "needs " << file;
  run(grid, file, "temp");
  const auto own = [&](const char* name) { return values_of(io::read_netcdf(grid, name).values); };
  const Reals nodes = own("face_nodes"), along_x = own("gradient_sca_x"), along_y = own("gradient_sca_y");
  const Reals areas = own("elem_area"), interfaces = own("nlevels_nod2D");
  const Reals temperature = values_of(io::read_netcdf(file, "temp").values);
  const Reals magnitude = values_of(result("temp_gradient_magnitude").values);
  constexpr Int vertices = 3140, cells = 5839;
  for (const Int level : {0, 30}) {
    Reals x(vertices), y(vertices), area(vertices);
    for (Int cell = 0; cell < cells; ++cell) {
      const auto node = [&](int slot) { return static_cast<Int>(nodes[slot * cells + cell]) - 1; };
      for (int from = 0; from < 3; ++from) {
        const bool is_wet = static_cast<double>(level) < interfaces[node(from)] - 1;
        const double value = is_wet ? temperature[level * vertices + node(from)] : NAN;
        area[node(from)] += areas[cell];
        for (int to = 0; to < 3; ++to) {
          x[node(to)] += areas[cell] * along_x[from * cells + cell] * value;
          y[node(to)] += areas[cell] * along_y[from * cells + cell] * value;
        }
      }
    }
    // FESOM's axes are rotated, so only magnitudes compare.
    double errors = 0, squares = 0;
    for (Int vertex = 0; vertex < vertices; ++vertex) {
      const double wanted = 1000 * std::hypot(x[vertex], y[vertex]) / area[vertex];
      ASSERT_EQ(std::isnan(magnitude[level * vertices + vertex]), std::isnan(wanted)) << vertex;
      if (std::isnan(wanted)) continue;
      errors += std::pow(magnitude[level * vertices + vertex] - wanted, 2);
      squares += wanted * wanted;
    }
    EXPECT_LT(std::sqrt(errors / squares), 0.01);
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
