#include <nlohmann/json.hpp>

#include "runtime/files.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

using Arguments = std::vector<std::string>;

Outcome run_case(Arguments arguments) {
  arguments.insert(arguments.begin(), {"run", "--no-output"});
  return run_tool("squall", arguments);
}

/// The device and the precision.
class Atmosphere : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  void SetUp() override {
    if (device == "gpu") SQUALL_NEEDS_GPU();
  }

  /// Runs a case, and checks what holds for all.
  void run(Arguments arguments) {
    arguments.insert(arguments.end(), {"--json", "--device", device, "--precision", precision});
    const auto [succeeded, text] = run_case(arguments);
    ASSERT_TRUE(succeeded) << text;
    report = nlohmann::json::parse(text);
    EXPECT_EQ(report.at("format_version"), 1);
    EXPECT_EQ(report.at("precision"), precision);
    EXPECT_NEAR(number("mass_drift"), 0, 4 * epsilon);
  }

  double number(const std::string& path) const { return report.at(nlohmann::json::json_pointer("/" + path)); }

  const std::string device = std::get<0>(GetParam()), precision = std::get<1>(GetParam());
  const double epsilon = precision == "f32" ? 0x1p-23 : 0x1p-52;
  nlohmann::json report;
};

INSTANTIATE_TEST_SUITE_P(On, Atmosphere, testing::Combine(testing::Values("cpu", "gpu"), testing::Values("f32", "f64")),
                         [](const auto& run) { return std::get<0>(run.param) + "_" + std::get<1>(run.param); });

TEST_P(Atmosphere, StaysAtRest) {
  ASSERT_NO_FATAL_FAILURE(run({"rest"}));
  EXPECT_EQ(number("steps"), 100);
  EXPECT_EQ(number("dt_s"), 90);
  // Some roundings of the speed of sound.
  for (const char* wind : {"min_w_m_s", "max_w_m_s"}) EXPECT_NEAR(number(wind), 0, 30 * 317 * epsilon);
  for (const char* wind : {"min_u_m_s", "max_u_m_s"}) EXPECT_EQ(number(wind), 0);
  // Long steps damp the sound that an imbalance starts, but not the displacement that it leaves.
  for (const char* theta : {"min_theta_k", "max_theta_k"}) EXPECT_NEAR(number(theta), 0, 1e-10);
}

// The extrema are those of the linear equations, solved exactly in x and time.
TEST_P(Atmosphere, CarriesAGravityWave) {
  ASSERT_NO_FATAL_FAILURE(run({"gravity-wave"}));
  EXPECT_NEAR(number("min_theta_k") / -1.519e-3, 1, 0.03);
  EXPECT_NEAR(number("max_theta_k") / 2.788e-3, 1, 0.03);
  EXPECT_NEAR(number("axis_m"), 160e3, 1e-6);
  // The wave is so faint that the rounding of the whole pressure in f32 would make this 0.14.
  EXPECT_LT(number("asymmetry"), 0.03);
}

// w needs more levels and steps than theta'.
TEST_P(Atmosphere, ResolvesTheGravityWaveInFlatCells) {
  ASSERT_NO_FATAL_FAILURE(run({"gravity-wave", "--dz", "250", "--dt", "1"}));
  EXPECT_NEAR(number("min_theta_k") / -1.519e-3, 1, 0.005);
  EXPECT_NEAR(number("max_theta_k") / 2.788e-3, 1, 0.005);
  EXPECT_NEAR(number("min_w_m_s") / -2.73e-3, 1, 0.02);
  EXPECT_NEAR(number("max_w_m_s") / 2.72e-3, 1, 0.02);
  EXPECT_LT(number("asymmetry"), 0.03);
}

// The values are those of Straka and others at 25 m.
TEST_P(Atmosphere, SpreadsADensityCurrent) {
  ASSERT_NO_FATAL_FAILURE(run({"density-current", "--dx", "100"}));
  EXPECT_NEAR(number("front_m"), 15537, 750);
  EXPECT_NEAR(number("min_theta_k"), -9.77, 1.5);
}

TEST_P(Atmosphere, ResolvesTheDensityCurrent) {
  if (device != "gpu") GTEST_SKIP() << "takes minutes without a GPU";
  ASSERT_NO_FATAL_FAILURE(run({"density-current", "--dx", "25"}));
  EXPECT_NEAR(number("front_m"), 15537, 250);
  EXPECT_NEAR(number("min_theta_k"), -9.77, 0.3);
}

// The values are those of Bryan and Fritsch.
TEST_P(Atmosphere, LiftsABubble) {
  ASSERT_NO_FATAL_FAILURE(run({"bubble"}));
  EXPECT_NEAR(number("max_theta_k"), 2.07178, 0.15);
  EXPECT_NEAR(number("min_w_m_s"), -8.58069, 0.75);
  EXPECT_NEAR(number("max_w_m_s"), 14.5396, 0.75);
}

TEST_P(Atmosphere, RainsOutAndLosesNoWater) {
  ASSERT_NO_FATAL_FAILURE(run({"rain-column"}));
  EXPECT_NEAR(number("water_drift"), 0, 16 * epsilon);
  // In 1,800 s the rain falls 9 km, which is all the way, and the snow falls 1.8 km from about 6 km.
  EXPECT_NEAR(number("fallen_kg_m2") / number("rain/start_kg_m2"), 1, 1e-3);
  EXPECT_NEAR(number("snow/end_kg_m2") / number("snow/start_kg_m2"), 1, 1e-4);
  EXPECT_NEAR(number("snow/mean_height_m"), 6000 - 1800, 50);
}

TEST(RunCommand, NamesTheFirstStepThatBlowsUp) {
  // This grid and precision share their kernels with the test of the gravity wave.
  Arguments unstable{"gravity-wave", "--dt", "10"};
  const auto [succeeded, text] = run_case(unstable);
  ASSERT_FALSE(succeeded);
  const std::string phrase = "gravity-wave blew up at step ";
  ASSERT_THAT(text, HasSubstr(phrase));
  const int step = std::stoi(text.substr(text.find(phrase) + phrase.size()));
  unstable.insert(unstable.end(), {"--steps", std::to_string(step)});
  EXPECT_FALSE(run_case(unstable).succeeded);
  unstable.back() = std::to_string(step - 1);
  EXPECT_TRUE(run_case(unstable).succeeded);
}

TEST(RunCommand, RefusesBadOptions) {
  const std::vector<std::pair<Arguments, std::string>> refusals{
      {{"storm"}, "The cases are rest, gravity-wave, density-current, bubble, rain-column"},
      {{"bubble", "--dx", "0"}, "--dx must be a positive number"},
      {{"bubble", "--dx", "nan"}, "--dx must be a positive number"},
      {{"bubble", "--dx", "5000"}, "fewer than 4 cells"},
      {{"bubble", "--dx", "0.001"}, "but this machine has"},
      {{"bubble", "--dx", "1e-300"}, "but this machine has"},
      {{"bubble", "--dt", "-1"}, "--dt must be a positive number"},
      {{"bubble", "--dt", "1e-9"}, "would take days"},
      {{"bubble", "--time", "inf"}, "--time must be a positive number"},
      {{"bubble", "--steps", "-1"}, "--steps must be 0 or more"},
      {{"bubble", "--precision", "f16"}, "f32 or f64"},
      {{"bubble", "--device", "abacus"}, "abacus"},
      {{"rest", "--dz", "100"}, "takes no --dz"}};
  for (const auto& [arguments, message] : refusals) {
    const auto [succeeded, text] = run_case(arguments);
    EXPECT_FALSE(succeeded) << message;
    EXPECT_THAT(text, HasSubstr(message));
  }
}

}  // namespace
}  // namespace squall::test
