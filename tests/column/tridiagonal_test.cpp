#include "support/support.hpp"

namespace squall::test {
namespace {

SQUALL_TEST_ON_EACH_BACKEND(Tridiagonal);

Field solve(Field a, Field b, Field c, Field d) { return column::solve_tridiagonal(a, b, c, d, K); }

/// Gauss-Jordan elimination with pivoting, on a matrix whose last column is the right-hand side.
std::vector<double> solve_dense(std::vector<std::vector<double>> rows) {
  const Int n = std::ssize(rows);
  for (Int k = 0; k < n; ++k) {
    std::swap(rows[k], *std::ranges::max_element(rows.begin() + k, rows.end(), {},
                                                 [&](const auto& row) { return std::abs(row[k]); }));
    for (Int r = 0; r < n; ++r) {
      const double factor = r == k ? 0 : rows[r][k] / rows[k][k];
      for (Int c = 0; c <= n; ++c) rows[r][c] -= factor * rows[k][c];
    }
  }
  std::vector<double> x(n);
  for (Int k = 0; k < n; ++k) x[k] = rows[k][n] / rows[k][k];
  return x;
}

TEST_P(Tridiagonal, AgreesWithADenseSolveAndIgnoresTheUnusedCorners) {
  for (const Int n : {1, 2, 23}) {
    const Formula lower = [](Int i, Int, Int k) { return k == 0 ? std::nan("") : noise(i, 0, k, 1) - 0.5; };
    const Formula diagonal = [](Int i, Int, Int k) { return 2 + noise(i, 0, k, 2); };
    const Formula upper = [&](Int i, Int, Int k) { return k == n - 1 ? std::nan("") : noise(i, 0, k, 3); };
    const auto band = [&](const Formula& formula) {
      return tabulate(DType::f64, {K.range(0, n), I.range(0, 43)}, formula, device);
    };
    const Array x = jit(solve)(band(lower), band(diagonal), band(upper),
                               random_array(DType::f64, {K.range(0, n), I.range(0, 43)}, 4, device));
    for (Int i = 0; i < 43; ++i) {
      std::vector<std::vector<double>> rows(n, std::vector<double>(n + 1));
      for (Int k = 0; k < n; ++k) {
        if (k > 0) rows[k][k - 1] = lower(i, 0, k);
        if (k + 1 < n) rows[k][k + 1] = upper(i, 0, k);
        rows[k][k] = diagonal(i, 0, k);
        rows[k][n] = noise(i, 0, k, 4);
      }
      const std::vector<double> wanted = solve_dense(rows);
      ASSERT_TRUE(follows(
          x[I.range(i, i + 1)], [&](Int, Int, Int k) { return wanted[k]; }, 1e-14));
    }
  }
}

TEST_P(Tridiagonal, TakesNumbersAndShortBands) {
  const Array right = tabulate(
      DType::f32, {K.range(0, 3)}, [](Int, Int, Int k) { return k == 2 ? 4 : 0; }, device);
  const Array lower = tabulate(
      DType::f32, {K.range(1, 3)}, [](Int, Int, Int) { return -1; }, device);
  const Array x = jit(solve)(lower, 2, -1.0, right);
  EXPECT_EQ(x.dtype(), DType::f32);
  EXPECT_TRUE(follows(
      x, [](Int, Int, Int k) { return k + 1; }, 1e-6));
  EXPECT_TRUE(follows(
      jit(solve)(lower, 2, lower, 1), [](Int, Int, Int) { return 1; }, 1e-6));
}

}  // namespace
}  // namespace squall::test
