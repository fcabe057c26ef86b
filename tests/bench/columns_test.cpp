#include "column/stand_ins.hpp"
#include "support/support.hpp"

namespace squall::test {
namespace {

using bench::ColumnCase;
using bench::ColumnCheck;
using bench::ColumnWork;
using bench::NamedArrays;
using column::State;
namespace reference = bench::reference;

SQUALL_TEST_ON_EACH_BACKEND(ColumnCases);

ColumnCase small(bool is_moist, DType dtype = DType::f64, bool has_levels_fastest = false) {
  return {is_moist ? "moist" : "dry", is_moist, dtype, has_levels_fastest, 19, 23};
}

void expect_right(const ColumnWork& work, const std::function<void()>& run) {
  const ColumnCheck check(work);
  work.clear_solution();
  EXPECT_FALSE(check.passes());
  // A second run would show a band that the first had spoilt.
  run(), run();
  EXPECT_TRUE(check.passes()) << work.test.name << ": " << testing::PrintToString(check.errors());
}

void expect_right(const ColumnCase& test, Device device) {
  const ColumnWork work(test, device);
  const bench::Runner runner = work.make_runner();
  expect_right(work, [&] { runner.run({}, {}); });
}

TEST_P(ColumnCases, DrySolveAgreesWithTheDenseOne) {
  expect_right(small(false, DType::f32), device);
  expect_right(small(false, DType::f64, true), device);
}

TEST_P(ColumnCases, MoistSolveAgreesWithTheDenseOneInF32) { expect_right(small(true, DType::f32), device); }

TEST_P(ColumnCases, MoistSolveAgreesWithTheDenseOneInF64WithLevelsFastest) {
  expect_right(small(true, DType::f64, true), device);
}

State tendency_of(const State& state, const State& given, atmosphere::Derivative derivative) {
  return implicit_tendency(state, column::Grid(given.at("heights"), K), bench::coefficients_of(given), derivative);
}

NamedArrays on_cpu(NamedArrays arrays) {
  for (auto& [name, array] : arrays) array = array.to(Device::cpu());
  return arrays;
}

TEST_P(ColumnCases, TendencyAgreesWithPlainLoops) {
  for (const bool is_moist : {false, true}) {
    const ColumnWork work(small(is_moist), device);
    const auto program = jit(tendency_of);
    const NamedArrays exact = on_cpu(program(work.state, work.given, atmosphere::Derivative::exact));
    for (const auto& [name, array] : program(work.state, work.given, atmosphere::Derivative::approximate))
      EXPECT_TRUE(have_same_bits(array, exact.at(name))) << name;
    reference::Profiles got = bench::profiles_at(exact, 7);
    for (const auto& [name, wanted] : reference::tendency(work.column_at(7))) {
      got[name].resize(wanted.size());
      const double largest = std::abs(std::ranges::max(wanted, {}, [](double x) { return std::abs(x); }));
      EXPECT_THAT(got[name], testing::Pointwise(testing::DoubleNear(1e-10 * largest), wanted)) << name;
    }
  }
}

/// Compares every entry of one column's matrix, zeros included, on the scale of its row of its block.
void expect_exact_jacobian(const ColumnCase& test, Device device) {
  const ColumnWork work(test, device);
  const auto name_of_diagonal = [](const std::string& row, const std::string& column, Int offset) {
    return row + "," + column + "," + std::to_string(offset);
  };
  const auto diagonals = jit([&](const State& state, const State& given) {
    const auto tendency = [&](const State& at) { return tendency_of(at, given, atmosphere::Derivative::exact); };
    const column::BlockMatrix matrix = column::jacobian(tendency, state, K);
    State all;
    for (const auto& [block, band] : matrix.blocks()) {
      for (const auto& [offset, entries] : band.diagonals())
        all[name_of_diagonal(block.row, block.column, offset)] = band[offset];
    }
    return all;
  });
  const reference::Profiles got = bench::profiles_at(on_cpu(diagonals(work.state, work.given)), 11);
  const reference::Column inputs = work.column_at(11);
  const reference::Dense wanted = reference::jacobian(inputs, reference::Derivative::exact);
  std::size_t row = 0;
  for (const auto& [row_name, rows] : inputs.state) {
    for (Int k = 0; k < std::ssize(rows); ++k, ++row) {
      std::size_t column = 0;
      for (const auto& [column_name, columns] : inputs.state) {
        double largest = 0, worst = 0;
        for (Int level = 0; level < std::ssize(columns); ++level, ++column) {
          const auto diagonal = got.find(name_of_diagonal(row_name, column_name, level - k));
          const double error = std::abs((diagonal != got.end() ? diagonal->second[k] : 0) - wanted(row, column));
          largest = std::max(largest, std::abs(wanted(row, column)));
          worst = std::max(worst, std::isfinite(error) ? error : HUGE_VAL);
        }
        ASSERT_LE(worst, 1e-10 * largest) << row_name << ", " << column_name << " at level " << k;
      }
    }
  }
}

TEST_P(ColumnCases, ExactDryJacobianAgreesWithDualNumbers) { expect_exact_jacobian(small(false), device); }

TEST(AtmosphereJacobian, ExactMoistOneAgreesWithDualNumbers) {
  expect_exact_jacobian(small(true), use_backend(Backend::interpreter));
}

std::map<std::string, int> approximate_widths(bool is_moist) {
  const ColumnWork work(small(is_moist), use_backend(Backend::interpreter));
  std::map<std::string, int> widths;
  jit([&](const State& state, const State& given) {
    const column::Grid grid(given.at("heights"), K);
    const column::BlockMatrix matrix = approximate_matrix(state, grid, bench::coefficients_of(given), 40);
    for (const auto& [block, band] : matrix.blocks()) widths[block.row + "," + block.column] = band.width();
    return state.at("w");
  })(work.state, work.given);
  return widths;
}

TEST(AtmosphereJacobian, ApproximateOneHasTheBlocksOfClimaAtmos) {
  std::map<std::string, int> widths{{"rho,rho", 1}, {"energy,energy", 1}, {"u,u", 1},   {"v,v", 1},
                                    {"rho,w", 2},   {"energy,w", 2},      {"w,rho", 2}, {"w,energy", 2},
                                    {"w,u", 2},     {"w,v", 2},           {"w,w", 3}};
  EXPECT_EQ(approximate_widths(false), widths);
  for (const char* block : {"energy,energy", "energy,water", "water,water", "u,u", "v,v"}) widths[block] = 3;
  for (const char* block : {"water,w", "w,water"}) widths[block] = 2;
  for (const char* species : {"liquid", "ice", "rain", "snow"}) {
    for (const std::string row : {species, "rho", "water", "energy", "w"}) widths[row + "," + species] = 2;
  }
  EXPECT_EQ(approximate_widths(true), widths);
}

TEST_P(ColumnCases, StoredBlocksGiveTheSolution) {
  for (const bool is_moist : {false, true}) {
    const ColumnWork work(small(is_moist, DType::f32, !is_moist), device);
    expect_right(work, with_stored_blocks(work).run);
  }
}

TEST_P(ColumnCases, AnotherLibrarysBandSolvesGiveTheSolution) {
  bench::BandSolver solver;
  try {
    solver = device.is_gpu() ? bench::load_cusparse(device) : bench::load_lapack();
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  for (const bool is_moist : {false, true}) {
    const ColumnWork work(small(is_moist, is_moist ? DType::f32 : DType::f64, !is_moist && !device.is_gpu()), device);
    const bench::StandIn stand_in = with_library(work, solver);
    EXPECT_EQ(stand_in.library_calls, is_moist ? 10 : 1);
    expect_right(work, stand_in.run);
  }
}

/// On the memory as cuSPARSE sees it. It relies on the zeros outside the matrix, and works in the upper band.
void interleaved_thomas(const bench::Tridiagonals& systems) {
  const float *lower = systems.bands[0].data<float>(), *main = systems.bands[1].data<float>();
  float *upper = systems.bands[2].data<float>(), *x = systems.x.data<float>();
  const Int step = systems.x.range(I).end, count = systems.x.size();
  for (Int n = 0; n < count; ++n) {
    const float pivot = main[n] - lower[n] * (n < step ? 1 : upper[n - step]);
    x[n] = (x[n] - lower[n] * (n < step ? 1 : x[n - step])) / pivot;
    upper[n] /= pivot;
  }
  for (Int n = count - 1; n >= 0; --n) x[n] -= upper[n] * (n + step < count ? x[n + step] : 1);
}

TEST(AtmosphereStandIn, CopiesTheBandsThatALibraryOverwrites) {
  const auto spoiling_all = [](const bench::Tridiagonals& systems) {
    interleaved_thomas(systems);
    for (const Array& band : systems.bands) fill(band, std::nan(""));
  };
  for (const bool is_moist : {false, true}) {
    const ColumnWork work(small(is_moist, DType::f32), use_backend(Backend::interpreter));
    expect_right(work, with_library(work, interleaved_thomas).run);
    expect_right(work, with_library(work, spoiling_all).run);
  }
}

TEST(AtmosphereCheck, NoticesASmallErrorAloft) {
  const ColumnWork work(small(true), use_backend(Backend::interpreter));
  const ColumnCheck check(work);
  work.make_runner().run({}, {});
  for (const auto& [name, array] : work.solution) {
    ASSERT_TRUE(check.passes());
    const bool is_water = name != "rho" && name != "energy" && name.size() > 1;  // there is little aloft
    double& value = array.at<double>({is_water ? 3 : 22, 18});
    const double right = std::exchange(value, value * (1 + 1e-6));
    EXPECT_FALSE(check.passes()) << name;
    value = right;
  }
}

TEST(AtmosphereCheck, SolvesDenseSystemsWithAndWithoutLapack) {
  reference::Dense matrix(17);
  std::vector<double> right(matrix.size);
  for (int row = 0; row < 17; ++row) {
    right[row] = noise(row, 0, 0, 1);
    for (int column = 0; column < 17; ++column) matrix(row, column) = row == column ? 0 : noise(row, column, 0) - 0.5;
  }
  for (const bool may_use_lapack : {false, true}) {
    const std::vector<double> x = reference::Factors(matrix, may_use_lapack).solve(right);
    EXPECT_THAT(defect(matrix, x, right), testing::Each(testing::DoubleNear(0, 1e-13)));
  }
}

}  // namespace
}  // namespace squall::test
