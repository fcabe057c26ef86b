#include "nufft/layout.hpp"
#include "nufft/sums.hpp"

namespace squall::test {
namespace {

using enum DType;

SQUALL_TEST_ON_PATHS(NufftSweep, Path::cpu, Path::cpu_avx2, Path::cpu_baseline, Path::gpu, Path::plain_gpu);
SQUALL_TEST_ON_PATHS(NufftAccuracy, Path::cpu, Path::gpu, Path::plain_gpu);

const std::vector<Shape> awkward_modes{{1201}, {37, 50}, {11, 14, 9}};

Problem problem_of(int type, const Shape& modes, Int points, const nufft::Options& options) {
  if (type != 3) return {type, modes, uniform_points(modes.size(), points, options.dtype), options};
  const double band = std::array{400, 20, 5}[modes.size() - 1];
  return {3,
          {},
          uniform_points(modes.size(), points, options.dtype, -1, 4),
          options,
          uniform_points(modes.size(), points / 2, options.dtype, 0.5 * band, 2.5 * band, 5)};
}

void sweep(Device device, DType dtype, int most_digits) {
  for (const Shape& modes : awkward_modes) {
    for (int digits = 1; digits <= most_digits; ++digits) {
      const double eps = std::pow(10, -digits);
      for (const int type : {1, 2, 3}) {
        const nufft::Options options{
            .eps = eps, .isign = digits % 2 == 0 ? 1 : -1, .dtype = dtype, .modeord = digits / 2 % 2};
        EXPECT_LE(problem_of(type, modes, 150, options).error(device), 2 * eps) << modes.size() << "-D type " << type;
      }
    }
  }
}

TEST_P(NufftSweep, SinglePrecisionMeetsEveryTolerance) { sweep(device, c64, 6); }
TEST_P(NufftSweep, DoublePrecisionMeetsEveryTolerance) { sweep(device, c128, 12); }

TEST_P(NufftAccuracy, TheLeastToleranceIsNearRounding) {
  for (const Shape& modes : awkward_modes) {
    for (const int type : {1, 2, 3}) {
      EXPECT_LE(problem_of(type, modes, 100, {.eps = 1e-7, .dtype = c64}).error(device), 1e-6);
      EXPECT_LE(problem_of(type, modes, 100, {.eps = 1e-15}).error(device), 5e-14);
    }
  }
}

TEST_P(NufftAccuracy, BatchesAndAdjointsOfEveryType) {
  for (const Shape& modes : awkward_modes) {
    for (const auto& [dtype, eps] : {std::pair{c64, 1e-5}, {c128, 1e-9}}) {
      for (const int type : {1, 2, 3}) {
        const Problem problem = problem_of(type, modes, 90, {.n_trans = 7, .eps = eps, .dtype = dtype});
        EXPECT_LE(problem.error(device), 2 * eps) << modes.size() << "-D type " << type;
        EXPECT_LE(problem.error(device, true), 2 * eps) << modes.size() << "-D type " << type;
      }
    }
  }
}

TEST_P(NufftAccuracy, TheAdjointIsExactWhateverTheTolerance) {
  const auto inner = [](const Array& a, const Array& b) {
    const Values left = complex_values(a), right = complex_values(b);
    std::complex<double> sum;
    for (std::size_t n = 0; n < left.size(); ++n) sum += std::conj(left[n]) * right[n];
    return sum;
  };
  for (const Shape& modes : awkward_modes) {
    for (const int type : {1, 2, 3}) {
      const Problem problem = problem_of(type, modes, 3000, {.eps = 1e-2});
      const nufft::Plan plan = problem.plan(device);
      const Array u = problem.random_data(device), v = problem.random_data(device, true);
      const std::complex<double> forward = inner(v, plan.execute(u));
      EXPECT_LE(std::abs(inner(plan.execute_adjoint(v), u) - forward), 1e-12 * std::abs(forward));
    }
  }
}

TEST_P(NufftAccuracy, EveryUpsamplingMeetsTheToleranceOrIsRefused) {
  int refusals = 0;
  for (const Shape& modes : {Shape{640}, Shape{64, 48}, Shape{32, 32, 32}}) {
    for (const double upsampfac : {1.25, 1.37, 1.5, 2.0}) {
      for (const auto& [dtype, eps] : {std::pair{c64, 1e-3}, {c64, 1e-6}, {c128, 1e-8}, {c128, 1e-12}}) {
        try {
          const Problem problem =
              problem_of(upsampfac < 1.5 ? 1 : 2, modes, 30, {.eps = eps, .dtype = dtype, .upsampfac = upsampfac});
          EXPECT_LE(problem.error(device), 2 * eps) << modes.size() << "-D at " << upsampfac;
          EXPECT_GE(problem.plan(device).details().grid[0], upsampfac * modes[0]);
        } catch (const ArgumentError& error) {
          EXPECT_THAT(error.what(), HasSubstr("cannot meet eps"));
          EXPECT_TRUE(upsampfac < 2 && (eps == 1e-6 || eps == 1e-12)) << error.what();
          ++refusals;
        }
      }
    }
  }
  EXPECT_GE(refusals, 6);
}

TEST_P(NufftAccuracy, EveryLengthOfSmallGrid) {
  for (Int size = 1; size < 700; size += 1 + size / 6) {
    for (const Shape& modes : {Shape{size}, Shape{size, 3}}) {
      const Problem problem =
          problem_of(1, modes, 40, {.isign = size % 2 == 0 ? 1 : -1, .modeord = size % 3 == 0 ? 1 : 0});
      EXPECT_LE(problem.error(device), 2e-6) << size;
      EXPECT_LE(problem.error(device, true), 2e-6) << size;
    }
  }
}

TEST_P(NufftAccuracy, LongAxes) {
  for (const Shape& modes : {Shape{40001}, Shape{5, 2003}, Shape{1500, 2, 3}}) {
    for (const auto& [dtype, eps] : {std::pair{c64, 1e-6}, {c128, 1e-11}}) {
      const Problem problem =
          problem_of(1, modes, 12, {.n_trans = 5, .eps = eps, .dtype = dtype, .modeord = dtype == c64 ? 1 : 0});
      EXPECT_LE(problem.error(device), 2 * eps);
      EXPECT_LE(problem.error(device, true), 2 * eps);
    }
  }
}

TEST_P(NufftAccuracy, TenMillionModesInSinglePrecision) {
  constexpr Int modes = 10'000'000;
  const Problem problem{1, {modes}, uniform_points(1, 500, c64), {.eps = 1e-5, .dtype = c64}};
  const Array strengths = problem.random_data(device), result = problem.plan(device).execute(strengths).to("cpu");
  Positions some(1);
  Values got;
  for (Int slot = 0; slot < modes; slot += 49'999) {
    some[0].push_back(static_cast<double>(slot) - modes / 2.0);
    got.emplace_back(result.at<std::complex<float>>({slot}));
  }
  EXPECT_LE(relative_error(got, direct_sum(problem.points, complex_values(strengths), some, 1)), 1e-5);
}

TEST_P(NufftAccuracy, PointsOnNodesHalfNodesAndEdges) {
  for (const Shape& modes : {Shape{4}, Shape{100}, Shape{4, 4}, Shape{80, 70}, Shape{4, 5, 4}, Shape{20, 16, 18}}) {
    for (const auto& [dtype, eps] : {std::pair{c64, 1e-5}, {c128, 1e-10}, {c128, 1e-12}}) {
      for (const double offset : {0.0, 0.5}) {
        Problem problem = problem_of(2, modes, 60, {.eps = eps, .dtype = dtype});
        const Shape grid = problem.plan(device).details().grid;
        for (std::size_t axis = 0; axis < modes.size(); ++axis) {
          std::vector<double>& own = problem.points[axis];
          const double cell = 2 * pi / static_cast<double>(grid[axis]);
          for (double& x : own) x = (std::round(x / cell) + offset) * cell;
          own[0] = -pi, own[1] = pi, own[2] = 0, own[3] = std::nextafter(pi, 0), own[4] = -1e-300;
          for (double& x : own) x = dtype == c64 ? static_cast<float>(x) : x;
        }
        EXPECT_LE(problem.error(device), 2 * eps) << modes.size() << "-D, " << modes[0];
        EXPECT_LE(problem.error(device, true), 2 * eps) << modes.size() << "-D, " << modes[0];
      }
    }
  }
}

TEST_P(NufftAccuracy, FarPointsFoldIn) {
  for (const auto& [dtype, eps] : {std::pair{c64, 1e-6}, {c128, 1e-12}}) {
    for (const double distance : {20.0, 1e6, 1e14}) {
      const Problem problem{
          1, {21, 16}, uniform_points(2, 50, dtype, -distance, distance), {.eps = eps, .dtype = dtype}};
      EXPECT_LE(problem.error(device), 2 * eps) << distance;
    }
  }
  const Problem absurd{1, {1}, {{1e308, -1.7e308, 1e200}}};
  EXPECT_LE(absurd.error(device), 2e-6);
}

TEST_P(NufftAccuracy, OnePointOrOneMode) {
  for (const Shape& modes : {Shape{1}, Shape{1, 1}, Shape{1, 1, 1}, Shape{1, 30, 1}, Shape{9, 8}}) {
    for (const Int points : {1, 20}) {
      for (const int type : {1, 2}) EXPECT_LE(problem_of(type, modes, points, {.eps = 1e-9}).error(device), 2e-9);
    }
  }
}

TEST_P(NufftAccuracy, CrowdsOfPoints) {
  for (const Shape& modes : {Shape{30}, Shape{6, 5}, Shape{3, 4, 3}}) {
    for (const auto& [dtype, eps] : {std::pair{c64, 1e-5}, {c64, 1e-6}, {c128, 1e-10}}) {
      for (const double spread : {1e-9, 0.3, pi}) {
        const Problem problem{1,
                              modes,
                              uniform_points(modes.size(), 20'000, dtype, -0.1 - spread, -0.1 + spread),
                              {.eps = eps, .dtype = dtype}};
        EXPECT_LE(problem.error(device), 2 * eps) << modes.size() << "-D within " << spread;
        if (eps != 1e-6) {
          EXPECT_LE(problem.error(device, true), 2 * eps) << modes.size() << "-D within " << spread;
        }
      }
    }
  }
}

TEST_P(NufftAccuracy, MorePointsThanTheCacheHolds) {
  constexpr Int period = 1009;
  const Int cache_bytes = std::max<Int>(nufft::machine_of(device).l2_bytes, 1 << 18);
  for (const DType dtype : {c64, c128}) {
    for (const Shape& modes : {Shape{150}, Shape{13, 22}, Shape{5, 9, 6}}) {
      // The points repeat, which keeps the direct sums short.
      const Int repeats = cache_bytes / size_of(dtype) / period + 2, count = repeats * period;
      const Positions few = uniform_points(modes.size(), period, dtype);
      const double eps = modes.size() == 3 && dtype == c128 ? 1e-2 : 1e-5;
      Problem problem{2, modes, Positions(modes.size()), {.n_trans = 2, .eps = eps, .dtype = dtype}};
      for (Int repeat = 0; repeat < repeats; ++repeat) {
        for (std::size_t axis = 0; axis < few.size(); ++axis)
          problem.points[axis].insert(problem.points[axis].end(), few[axis].begin(), few[axis].end());
      }
      const nufft::Plan plan = problem.plan(device);
      const Array coefficients = problem.random_data(device), strengths = problem.random_data(device, true);
      const Values at_few = direct_sum(modes_of(modes), complex_values(coefficients), few, -1);
      const Values each = complex_values(strengths);
      Values wanted(each.size()), totals(at_few.size());
      for (Int index = 0; index < 2 * count; ++index) {
        wanted[index] = at_few[index / count * period + index % period];
        totals[index / count * period + index % period] += each[index];
      }
      EXPECT_LE(relative_error(complex_values(plan.execute(coefficients)), wanted), 2 * eps);
      EXPECT_LE(
          relative_error(complex_values(plan.execute_adjoint(strengths)), direct_sum(few, totals, modes_of(modes), 1)),
          2 * eps);
    }
  }
}

TEST_P(NufftAccuracy, TheCornerModeAloneIsWithinTenTolerances) {
  for (const Shape& modes : {Shape{5000}, Shape{100, 80}, Shape{24, 20, 18}}) {
    for (const double eps : {1e-3, 1e-4, 1e-6, 1e-9, 1e-12}) {
      const Problem problem{2, modes, uniform_points(modes.size(), 2000, c128), {.eps = eps}};
      Values corner(count_of(modes));
      corner[0] = 1;
      Positions frequency;
      for (const Int size : modes) frequency.push_back({-0.5 * static_cast<double>(size)});
      const Values got = complex_values(problem.plan(device).execute(array_of(corner, modes, c128, device)));
      EXPECT_LE(relative_error(got, direct_sum(frequency, {1}, problem.points, -1)), 10 * eps);
    }
  }
}

TEST_P(NufftAccuracy, EqualStrengthsAtOnePlaceAddUpWithoutDrift) {
  constexpr Int count = 300'000;
  for (const Shape& modes : {Shape{30}, Shape{6, 5}, Shape{3, 4, 3}}) {
    for (const double eps : {1e-5, 1e-6}) {
      const Problem problem{1, modes, Positions(modes.size(), std::vector(count, 1.25)), {.eps = eps, .dtype = c64}};
      const Array result = problem.plan(device).execute(array_of(Values(count, {0.375, 1}), {count}, c64, device));
      const Values wanted = direct_sum(Positions(modes.size(), {1.25}), {{0.375 * count, count}}, modes_of(modes), 1);
      EXPECT_LE(relative_error(complex_values(result), wanted), 2 * eps) << modes.size() << "-D";
    }
  }
}

TEST_P(NufftAccuracy, Type3WithAnyRanges) {
  using Ends = std::array<double, 4>;
  for (const auto& [x0, x1, s0, s1] :
       {Ends{1e9, 1e9 + 3, -1e7 - 9, -1e7}, Ends{-1e-8, 1e-8, -1e9, 1e9}, Ends{5, 5, -1e12, 1e12},
        Ends{-1e5, 1e5, 0.25, 0.25}, Ends{0, 0, 0, 0}, Ends{-1e-3, 1e-3, -1e-3, 1e-3}, Ends{0, 1e-310, 0, 1},
        Ends{-1e150, 1e150, 0, 1e-149}}) {
    const Problem problem{
        3, {}, uniform_points(2, 40, c128, x0, x1), {.eps = 1e-11}, uniform_points(2, 30, c128, s0, s1, 7)};
    EXPECT_LE(problem.error(device), 2e-11) << x1 << " and " << s1;
  }
  const Problem wide{3,
                     {},
                     uniform_points(1, 200, c64, 0, 1000),
                     {.eps = 1e-6, .dtype = c64},
                     uniform_points(1, 200, c64, -100, 300, 7)};
  EXPECT_LE(wide.error(device), 2e-6);
}

TEST_P(NufftAccuracy, SpreadingAloneKeepsTheTotalAndTheCentre) {
  for (const Int nodes : {1, 5, 37, 64}) {
    const Problem problem{
        1, {nodes, 23}, uniform_points(2, 200, c128), {.n_trans = 2, .eps = 1e-9, .spreadinterponly = true}};
    const nufft::Plan plan = problem.plan(device);
    const Values strengths = complex_values(problem.random_data(device)),
                 grid = complex_values(plan.execute(problem.random_data(device)));
    const auto second_total = [](const Values& values) {
      return std::accumulate(values.begin() + std::ssize(values) / 2, values.end(), Values::value_type());
    };
    EXPECT_LE(std::abs(second_total(grid) - second_total(strengths)), 1e-7);
    const Values ones =
        complex_values(plan.execute_adjoint(array_of(Values(2 * nodes * 23, 1), {2, nodes, 23}, c128, device)));
    EXPECT_LE(relative_error(ones, Values(400, 1)), 2e-9);
  }
  const Problem one{1, {41}, {{0.7}}, {.eps = 1e-9, .upsampfac = 1.5, .spreadinterponly = true}};
  const Values weights = complex_values(one.plan(device).execute(array_of({1}, {1}, c128, device)));
  double centre = 0;
  for (int node = 0; node < 41; ++node) centre += weights[node].real() * (-pi + 2 * pi * node / 41);
  EXPECT_NEAR(centre, 0.7, 1e-8);
  EXPECT_EQ(41 - std::ranges::count(weights, 0.0), one.plan(device).details().width);
}

}  // namespace
}  // namespace squall::test
