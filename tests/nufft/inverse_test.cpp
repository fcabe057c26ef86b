#include "nufft/sums.hpp"

namespace squall::test {
namespace {

using enum DType;

SQUALL_TEST_ON_PATHS(NufftInverse, Path::cpu, Path::gpu);

std::vector<Array> coordinates_of(const Positions& points, DType dtype, Device device) {
  std::vector<Array> arrays = arrays_of(points, dtype, device);
  arrays.resize(points.size());
  return arrays;
}

TEST_P(NufftInverse, TheNormalOperatorIsTwoDirectSums) {
  for (const Shape& modes : {Shape{1}, Shape{33}, Shape{900}, Shape{12, 7}, Shape{4, 9, 8}}) {
    for (const auto& [dtype, eps, sign] : {std::tuple{c64, 1e-5, -1}, {c128, 1e-11, 1}}) {
      const Positions points = uniform_points(modes.size(), 80, dtype),
                      weights = uniform_points(1, 80, dtype, -0.5, 2, 4);
      const nufft::Options options{
          .n_trans = 5, .eps = eps, .isign = sign, .dtype = dtype, .modeord = sign > 0 ? 1 : 0};
      const Array image = Problem{2, modes, points, options}.random_data(device);
      Values samples = direct_sum(modes_of(modes, options.modeord), complex_values(image), points, sign);
      for (std::size_t n = 0; n < samples.size(); ++n) samples[n] *= weights[0][n % 80];
      const nufft::Normal normal(modes, coordinates_of(points, dtype, device), arrays_of(weights, dtype, device)[0],
                                 options);
      const Array result = normal(image);
      EXPECT_EQ(ranges_of(result), ranges_of(image));
      EXPECT_LE(
          relative_error(complex_values(result), direct_sum(points, samples, modes_of(modes, options.modeord), -sign)),
          2 * eps)
          << modes[0];
    }
  }
}

TEST_P(NufftInverse, ConjugateGradientsRecoverTheModes) {
  const Problem problem{2, {9, 8}, uniform_points(2, 400, c128), {.eps = 1e-12}};
  const Values truth = random_values(72);
  const Array samples = array_of(direct_sum(modes_of(problem.modes), truth, problem.points, -1), {400}, c128, device);
  const Array rhs = problem.plan(device).execute_adjoint(samples);
  const nufft::Normal normal(problem.modes, coordinates_of(problem.points, c128, device), {}, problem.options);
  const nufft::Solution solution = nufft::solve(normal, rhs, {.tolerance = 1e-11});
  EXPECT_TRUE(solution.converged);
  EXPECT_LE(relative_error(complex_values(solution.x), truth), 1e-9);
  EXPECT_EQ(nufft::solve(normal, rhs, {.tolerance = 1e-9, .start = solution.x}).iterations, 0);
  const nufft::Solution cut_short = nufft::solve(normal, rhs, {.max_iterations = 2});
  EXPECT_FALSE(cut_short.converged);
  EXPECT_EQ(cut_short.iterations, 2);
}

TEST_P(NufftInverse, ATolerancePastTheOperatorsOwnCostsNoAccuracyAndIsNotClaimed) {
  for (const DType dtype : {c64, c128}) {
    for (const Int count : {100, 300}) {
      const Problem problem{2, {16, 16}, uniform_points(2, count, dtype), {.dtype = dtype}};
      const Array rhs = problem.plan(device).execute_adjoint(problem.random_data(device, true));
      const nufft::Normal normal(problem.modes, coordinates_of(problem.points, dtype, device), {}, problem.options);
      const nufft::Solution found = nufft::solve(normal, rhs, {.tolerance = 1e-9, .max_iterations = 1500});
      const double residual = relative_error(complex_values(normal(found.x)), complex_values(rhs));
      EXPECT_NEAR(found.residual, residual, 0.01 * residual);
      EXPECT_EQ(found.converged, residual <= 1e-9);
      EXPECT_LE(residual, count == 100 ? 2e-5 : 3e-3);
    }
  }
}

TEST_P(NufftInverse, AnyOperatorAndRegulariser) {
  const auto scale = jit([](Field x, Field by) { return x * by; });
  const Array gains = line<double>({1, 2, 0, 5}, device), penalties = line<double>({4, 0, 2, 1}, device),
              rhs = line<double>({3, 2, 1, 11}, device);
  const nufft::Operator op = [&](const Array& x, const Array& out) { scale.into(out, x, gains); };
  const nufft::Operator penalty = [&](const Array& x, const Array& out) { scale.into(out, x, penalties); };
  const auto solved = [&](const nufft::SolveOptions& options) { return values_of(nufft::solve(op, rhs, options).x); };
  using testing::DoubleNear, testing::Pointwise;
  EXPECT_THAT(solved({.regularisation = 0.5, .regulariser = penalty}),
              Pointwise(DoubleNear(1e-9), {1.0, 1.0, 1.0, 2.0}));
  EXPECT_THAT(solved({.regularisation = 1}), Pointwise(DoubleNear(1e-9), {1.5, 2.0 / 3, 1.0, 11.0 / 6}));
  EXPECT_THAT(values_of(nufft::solve(op, line<double>({0, 0, 0, 0}, device)).x), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(message_of<ArgumentError>([&] { solved({.regularisation = -1}); }), HasSubstr("not negative"));
}

}  // namespace
}  // namespace squall::test
