#include "runtime/files.hpp"
#include "squall/io/netcdf.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

namespace fs = std::filesystem;

const fs::path era_interim = "../shared/data/fields/eraint_uvz.nc";

TEST(Mri, ReconstructsThePhantomOnTheBestDevice) {
  const runtime::TemporaryFolder folder;
  const auto [succeeded, text] =
      run_tool("mri", {"--size", "48", "--coils", "4", "--spokes", "40", "--output", folder.path() / "head.png"});
  ASSERT_TRUE(succeeded) << text;
  EXPECT_LT(std::stod(text.substr(text.find("error") + 6)), 0.25);
  EXPECT_TRUE(fs::exists(folder.path() / "head.png"));
}

/// Samples of the geopotential at 500 hPa, interpolated linearly. A tenth are null.
void write_samples(const std::string& path, const Array& z) {
  constexpr Int count = 150'000;
  std::vector<double> latitudes, longitudes, values;
  for (Int n = 0; n < count; ++n) {
    latitudes.push_back(std::round(180'000 * noise(n, 0, 0)) / 1000 - 90);
    longitudes.push_back(std::round(360'000 * noise(n, 1, 0)) / 1000 - 180);
    const double row = (90 - latitudes[n]) / 0.75, column = (longitudes[n] + 180) / 0.75;
    const auto j = static_cast<Int>(row), i = static_cast<Int>(column);
    const auto in_row = [&](Int own) {
      return std::lerp(z.at<double>({0, 1, own, i % 480}), z.at<double>({0, 1, own, (i + 1) % 480}),
                       column - std::floor(column));
    };
    values.push_back(n % 10 == 0 ? 1e9
                                 : std::lerp(in_row(j), in_row(std::min<Int>(j + 1, 240)), row - std::floor(row)));
  }
  const Array valid = tabulate(DType::boolean, {I.range(0, count)}, [](Int n, Int, Int) { return n % 10 != 0; });
  vortex::write(path, {{"latitude", line(latitudes)}, {"longitude", line(longitudes)}, {"z", {line(values), valid}}});
}

TEST(Fit, RecoversEraInterimFromScatteredSamplesOnTheBestDevice) {
  if (!fs::exists(era_interim)) GTEST_SKIP() << "needs " << era_interim;
  const runtime::TemporaryFolder folder;
  const Array z = io::read_netcdf(era_interim, "z").values;
  write_samples(folder.path() / "samples.vortex", z);
  const auto [succeeded, text] =
      run_tool("fit", {folder.path() / "samples.vortex", "z", "--output", folder.path() / "map"});
  ASSERT_TRUE(succeeded) << text;
  EXPECT_THAT(text, HasSubstr("135000 samples on " + best_device().name()));
  EXPECT_TRUE(fs::exists(folder.path() / "map.png"));
  const io::Variable map = io::read_netcdf(folder.path() / "map.nc", "z");
  ASSERT_EQ(map.values.size(), 241 * 480);
  EXPECT_EQ(map.coordinate(Dim("latitude"))->values.at<double>({1}), 89.25);
  double squares = 0, worst = 0;
  for (Int n = 0; n < map.values.size(); ++n) {
    const double error = map.values.at<double>({n / 480, n % 480}) - z.at<double>({0, 1, n / 480, n % 480});
    squares += error * error;
    worst = std::max(worst, std::abs(error));
  }
  // The field's own standard deviation is about 3,000.
  EXPECT_LT(std::sqrt(squares / static_cast<double>(map.values.size())), 9);
  EXPECT_LT(worst, 300);
}

TEST(Fit, RefusesWhatWouldGiveAWrongMap) {
  const runtime::TemporaryFolder folder;
  const auto refusal = [&](const std::vector<double>& latitudes, double value) {
    const Array two = line<double>({value, value});
    vortex::write(folder.path() / "samples.vortex",
                  {{"latitude", line(latitudes)}, {"longitude", line<int>({3, 4})}, {"value", two}});
    const auto [succeeded, text] =
        run_tool("fit", {folder.path() / "samples.vortex", "--output", folder.path() / "map"});
    EXPECT_FALSE(succeeded || fs::exists(folder.path() / "map.nc"));
    return text;
  };
  EXPECT_THAT(refusal({10, 120}, 1), HasSubstr("1 rows have a latitude outside -90 to 90"));
  EXPECT_THAT(refusal({10, 20}, std::nan("")), HasSubstr("column 'value' has no values"));
}

class Smooth : public testing::Test {
 protected:
  Array smoothed(const fs::path& file, const std::string& variable, const std::string& device = "cpu") {
    const fs::path output = folder.path() / device;
    const auto [succeeded, text] = run_tool("smooth", {file, variable, "--device", device, "--output", output});
    EXPECT_TRUE(succeeded) << text;
    EXPECT_TRUE(fs::exists(output.string() + ".png"));
    return io::read_netcdf(output.string() + ".nc", variable).values;
  }

  const runtime::TemporaryFolder folder;
};

TEST_F(Smooth, GivesTheReferenceValuesOnEraInterim) {
  if (!fs::exists(era_interim)) GTEST_SKIP() << "needs " << era_interim;
  const Array before = io::read_netcdf(era_interim, "z").values, after = smoothed(era_interim, "z");
  EXPECT_NEAR(before.at<double>({0, 1, 60, 100}), 53946.4449, 5e-5);
  EXPECT_NEAR(after.at<double>({0, 1, 60, 100}), 53979.8904, 5e-5);
  double squares = 0;
  for (Int n = 0; n < before.size(); ++n) squares += std::pow(after.data<double>()[n] - before.data<double>()[n], 2);
  EXPECT_NEAR(std::sqrt(squares / static_cast<double>(before.size())), 11.9, 0.1);
}

TEST_F(Smooth, GivesTheCpusBitsOnGpu) {
  SQUALL_NEEDS_GPU();
  if (!fs::exists(era_interim)) GTEST_SKIP() << "needs " << era_interim;
  EXPECT_TRUE(have_same_bits(smoothed(era_interim, "z", "gpu"), smoothed(era_interim, "z")));
}

TEST_F(Smooth, KeepsLandMissingAndConservesTheRest) {
  const auto is_land = [](Int i, Int j) { return i > 8 && i < 14 && j > 3; };
  const Array sea = tabulate(DType::f64, {J.range(0, 11), I.range(0, 23)},
                             [&](Int i, Int j, Int) { return is_land(i, j) ? std::nan("") : noise(i, j, 0); });
  io::write_netcdf(folder.path() / "sea.nc", {{"t", sea}});
  const std::vector<double> before = values_of(sea), after = values_of(smoothed(folder.path() / "sea.nc", "t"));
  double gain = 0, change = 0;
  for (std::size_t n = 0; n < before.size(); ++n) {
    ASSERT_EQ(std::isnan(after[n]), std::isnan(before[n]));
    if (!std::isnan(before[n])) gain += after[n] - before[n], change += std::abs(after[n] - before[n]);
  }
  EXPECT_NEAR(gain, 0, 1e-12);
  EXPECT_GT(change, 1);
}

TEST_F(Smooth, StaysBoundedAtEdgesAndKeepsAuxiliaryCoordinates) {
  const Array field = random_array(DType::f64, {K.range(0, 1), J.range(0, 11), I.range(0, 23)}, 0);
  const Array longitude = random_array(DType::f32, {J.range(0, 11), I.range(0, 23)}, 1);
  const std::string input = folder.path() / "in.nc", output = folder.path() / "out";
  io::write_netcdf(input,
                   {{"nav_lon", longitude}, {"t", field, {{"coordinates", "nav_lon"}, {"grid_mapping", "absent"}}}});
  ASSERT_TRUE(run_tool("smooth", {input, "--steps", "500", "--output", output}).succeeded);
  const io::Variable result = io::read_netcdf(output + ".nc", "t");
  EXPECT_TRUE(follows(
      result.values, [](Int, Int, Int) { return 0.5; }, 0.5));
  EXPECT_EQ(result.text("grid_mapping"), "");
  EXPECT_TRUE(have_same_bits(io::read_netcdf(output + ".nc", result.text("coordinates")).values, longitude));
}

TEST_F(Smooth, RunsWithoutAFileAndNeverReplacesItsInput) {
  const std::string output = folder.path() / "generated";
  EXPECT_THAT(run_tool("smooth", {"--output", output}).output, HasSubstr("along longitude (periodic) and latitude"));
  const Outcome again = run_tool("smooth", {output + ".nc", "--output", output});
  EXPECT_FALSE(again.succeeded);
  EXPECT_THAT(again.output, HasSubstr("would replace the input"));
  EXPECT_THAT(run_tool("smooth", {output + ".nc", "--output", output + "2"}).output,
              HasSubstr("temperature: 10 steps"));
}

TEST(RunCommand, WritesTheLastStateAndAPicture) {
  const runtime::TemporaryFolder folder;
  const fs::path output = folder.path() / "new" / "folder";
  const auto [succeeded, text] = run_tool("squall", {"run", "rest", "--steps", "0", "--output", output});
  ASSERT_TRUE(succeeded) << text;
  EXPECT_TRUE(fs::exists(output / "rest.png"));
  const io::Variable pressure = io::read_netcdf(output / "rest.nc", "pressure");
  // The balance of these levels, as computed apart from Squall.
  EXPECT_NEAR(pressure.values.at<double>({0, 0}), 99795.123, 5e-4);
  EXPECT_NEAR(pressure.values.at<double>({62, 7}), 33.3198, 5e-5);
  EXPECT_NEAR(pressure.coordinate(Dim("z"))->values.at<double>({0}), 15, 1e-5);
  EXPECT_EQ(io::read_netcdf(output / "rest.nc", "w").values.range(Dim("z_face")).size(), 64);

  const Outcome in_a_file = run_tool("squall", {"run", "rest", "--output", output / "rest.nc"});
  EXPECT_FALSE(in_a_file.succeeded);
  EXPECT_THAT(in_a_file.output, HasSubstr("cannot write to the folder"));
}

TEST(RunCommand, WritesTheHistoryOfTheRain) {
  const runtime::TemporaryFolder folder;
  const auto [succeeded, text] = run_tool("squall", {"run", "rain-column", "--time", "50", "--output", folder.path()});
  ASSERT_TRUE(succeeded) << text;
  EXPECT_TRUE(fs::exists(folder.path() / "rain-column.png"));
  const io::Variable history = io::read_netcdf(folder.path() / "rain-column.nc", "precipitation");
  EXPECT_THAT(values_of(history.coordinate(Dim("time"))->values), ElementsAre(0, 10, 20, 30, 40, 50));
}

TEST(Readme, ShowsTheExampleThatIsBuilt) {
  EXPECT_THAT(runtime::read_file("README.md").value_or(""),
              HasSubstr(runtime::read_file("examples/diffuse.cpp").value_or("?")));
  // Two steps take the unit spike across the periodic edge: 1/8 * (1 - 4/8 + 1/8) + 1/8 * (1 - 3/8).
  EXPECT_THAT(run_tool("diffuse", {}).output, testing::StartsWith("0.15625\n"));
}

}  // namespace
}  // namespace squall::test
