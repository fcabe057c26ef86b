#include "column/systems.hpp"

namespace squall::test {
namespace {

using namespace column;
using Method = std::function<Vector(const Dense&, const Vector&)>;
using Approximation = std::function<Dense(const Dense&)>;

SQUALL_TEST_ON_EACH_BACKEND(IterativeSolvers);

class Iterating : public testing::Test {
 protected:
  void SetUp() override { use_backend(Backend::interpreter); }
};

Vector add(Vector a, const Vector& b, double scale = 1) {
  for (std::size_t n = 0; n < a.size(); ++n) a[n] += scale * b[n];
  return a;
}

/// Multiplies each entry by a function of its row and column.
Approximation masked(const std::function<double(std::size_t, std::size_t)>& weight) {
  return [weight](Dense matrix) {
    for (std::size_t row = 0; row < matrix.size(); ++row) {
      for (std::size_t column = 0; column < matrix.size(); ++column) matrix[row][column] *= weight(row, column);
    }
    return matrix;
  };
}

Vector iterate_densely(const Dense& matrix, const Dense& near, const Vector& right, int iterations,
                       const Method& inner = solve_with_lapack) {
  Vector x(right.size());
  for (int n = 0; n < iterations; ++n) x = add(x, inner(near, add(right, multiply(matrix, x), -1)));
  return x;
}

Method dense_stationary(const Approximation& approximate, int iterations, const Method& inner = solve_with_lapack) {
  return [=](const Dense& matrix, const Vector& right) {
    return iterate_densely(matrix, approximate(matrix), right, iterations, inner);
  };
}

/// Schur reduction as it is defined, with the complements formed as dense matrices.
Method dense_reduction(const RandomSystem& system, const Names& first, const Approximation& approximate, int iterations,
                       const Method& of_first = solve_with_lapack, const Method& of_rest = solve_with_lapack) {
  using Rows = std::vector<std::size_t>;
  Rows one, two;
  for (const std::string& name : system.owners())
    (std::ranges::count(first, name) > 0 ? one : two).push_back(one.size() + two.size());
  return [=](const Dense& matrix, const Vector& right) {
    const auto pick = [](const Vector& all, const Rows& rows) {
      Vector picked;
      for (const std::size_t row : rows) picked.push_back(all[row]);
      return picked;
    };
    const auto part = [&](const Rows& rows, const Rows& columns) {
      Dense picked;
      for (const std::size_t row : rows) picked.push_back(pick(matrix[row], columns));
      return picked;
    };
    const Dense w11 = part(one, one), w12 = part(one, two), w21 = part(two, one);
    const auto complement = [&](const Dense& corner, const Method& method) {
      Dense left = part(two, two);
      for (std::size_t column = 0; column < two.size(); ++column) {
        Vector unit(two.size());
        unit[column] = 1;
        const Vector lost = multiply(w21, method(corner, multiply(w12, unit)));
        for (std::size_t row = 0; row < two.size(); ++row) left[row][column] -= lost[row];
      }
      return left;
    };
    const Vector x2 = iterate_densely(
        complement(w11, of_first), approximate(complement(masked(std::equal_to())(w11), solve_with_lapack)),
        add(pick(right, two), multiply(w21, of_first(w11, pick(right, one))), -1), iterations, of_rest);
    const Vector x1 = of_first(w11, add(pick(right, one), multiply(w12, x2), -1));
    Vector x(right.size());
    for (std::size_t n = 0; n < one.size(); ++n) x[one[n]] = x1[n];
    for (std::size_t n = 0; n < two.size(); ++n) x[two[n]] = x2[n];
    return x;
  };
}

Dense itself(const Dense& matrix) { return matrix; }

testing::AssertionResult agree(const RandomSystem& system, const Solver& solver, const Method& method) {
  return system.matches(system.solve(solver), system.right(), method);
}

TEST_P(IterativeSolvers, ApproximateArrowheadIsTheDenseIteration) {
  RandomSystem system = moist_system(7);
  system.device = device;
  system.dtype = DType::f32;
  system.columns = I.range(0, 35);
  EXPECT_TRUE(
      agree(system, approximate_arrowhead(moist_scalars, 2), dense_reduction(system, moist_scalars, itself, 2)));
}

TEST_F(Iterating, EachPreconditionerGivesTheDenseIteration) {
  for (const Int levels : {1, 2, 3, 6}) {
    RandomSystem system = moist_system(levels);
    system.is_level_major = levels % 2 == 0;
    system.dtype = levels == 3 ? DType::f32 : DType::f64;
    const std::vector<std::string> owners = system.owners();
    const auto is_scalar = [&](std::size_t n) { return std::ranges::count(moist_scalars, owners[n]) > 0; };
    const std::vector<std::pair<Preconditioner, Approximation>> choices{
        {main_diagonal(), masked(std::equal_to())},
        {diagonal_blocks(), masked([&](auto row, auto column) { return owners[row] == owners[column]; })},
        {arrowhead_part(moist_scalars),
         masked([&](auto row, auto column) { return row == column || !is_scalar(row) || !is_scalar(column); })},
        {weighted(diagonal_blocks(), {{"w", 1.5}, {"rho", 2}}), masked([&](auto row, auto column) {
           return owners[row] != owners[column] ? 0 : owners[row] == "w" ? 1.5 : owners[row] == "rho" ? 2 : 1;
         })}};
    for (const int iterations : {1, 3}) {
      for (const auto& [preconditioner, approximate] : choices)
        EXPECT_TRUE(agree(system, stationary(preconditioner, iterations), dense_stationary(approximate, iterations)));
      EXPECT_TRUE(agree(system, approximate_arrowhead(moist_scalars, iterations),
                        dense_reduction(system, moist_scalars, itself, iterations)));
      EXPECT_TRUE(agree(system, schur_reduction(moist_scalars, main_diagonal(), iterations),
                        dense_reduction(system, moist_scalars, masked(std::equal_to()), iterations)));
    }
  }
}

TEST_F(Iterating, AGivenMatrixPreconditions) {
  const RandomSystem system = moist_system(4);
  const Solver solver([](const BlockMatrix& matrix) {
    return stationary(given_matrix(1.25 * matrix, block_banded_lu()), 3).factor(matrix);
  });
  EXPECT_TRUE(agree(system, solver, dense_stationary(masked([](auto, auto) { return 1.25; }), 3)));
  // Inside a reduction, only its part in the remaining variables counts.
  const Solver inside([](const BlockMatrix& matrix) {
    return schur_reduction(moist_scalars, given_matrix(matrix), 40).factor(matrix);
  });
  EXPECT_TRUE(system.is_solved_by(inside));
}

TEST_F(Iterating, InnerSolversMayBeIterativeToo) {
  const RandomSystem system = moist_system(4);
  const std::vector<std::string> owners = system.owners();
  const Solver jacobi = stationary(main_diagonal(), 2);
  const Method dense_jacobi = dense_stationary(masked(std::equal_to()), 2);
  EXPECT_TRUE(agree(
      system, stationary(diagonal_blocks(jacobi), 3),
      dense_stationary(masked([&](auto row, auto column) { return owners[row] == owners[column]; }), 3, dense_jacobi)));
  EXPECT_TRUE(agree(system, approximate_arrowhead(moist_scalars, 3, jacobi, jacobi),
                    dense_reduction(system, moist_scalars, itself, 3, dense_jacobi, dense_jacobi)));
}

TEST_F(Iterating, ConvergesToLapacksSolution) {
  RandomSystem system = moist_system(5);
  system.variables.push_back(RandomSystem::surface("skin"));
  system.blocks.insert(system.blocks.end(), {{"skin", "skin", {0}}, {"skin", "energy", {0}}, {"energy", "skin", {0}}});
  EXPECT_TRUE(system.is_solved_by(stationary(diagonal_blocks(), 40)));
  EXPECT_TRUE(system.is_solved_by(approximate_arrowhead(moist_scalars, 12)));
  EXPECT_TRUE(dry_system(5).is_solved_by(approximate_arrowhead({"rho", "energy"})));
}

TEST_F(Iterating, LaterIterationsSolveOnlyWhatTheyChange) {
  // Once: rain, snow and u. Three times: water and energy. Twice: w.
  const std::vector<int> scans = moist_system(5).scans(approximate_arrowhead(moist_scalars, 2));
  EXPECT_EQ(scans.size(), 1 + 1 + 2 + 3 * 4 + 2 * 2);
  EXPECT_EQ(std::ranges::count(scans, 4), 4);
  EXPECT_EQ(std::ranges::count(scans, 2), 16);
  EXPECT_THAT(dry_system(5).scans(approximate_arrowhead({"rho", "energy"}, 3)), ElementsAre(4, 2));
}

TEST_F(Iterating, MistakesAreExplained) {
  EXPECT_THAT(message_of<ArgumentError>([] { stationary(main_diagonal(), 0); }), HasSubstr("at least 1 iteration"));
  EXPECT_THAT(message_of<ArgumentError>([] { approximate_arrowhead({"a"}, -1); }), HasSubstr("but got -1"));
  EXPECT_THAT(message_of<ArgumentError>([] { schur_reduction({"a"}, {}, 1); }), HasSubstr("without a function"));
  RandomSystem system = dry_system(3);
  for (const Solver& solver : {approximate_arrowhead({"sky"}), stationary(arrowhead_part({"sky"}), 1),
                               stationary(weighted(main_diagonal(), {{"sky", 2}}), 1)})
    EXPECT_THAT(message_of<ArgumentError>([&] { system.solve(solver); }), HasSubstr("'sky'"));
  const Solver partial([](const BlockMatrix& matrix) {
    return stationary(given_matrix(BlockMatrix({*matrix.variables().begin()}, K)), 1).factor(matrix);
  });
  EXPECT_THAT(message_of<ArgumentError>([&] { system.solve(partial); }),
              HasSubstr("lacks the matrix's variable 'rho'"));
  system.blocks.erase(system.blocks.begin());
  for (const Solver& solver : {approximate_arrowhead({"rho"}), stationary(main_diagonal(), 2)})
    EXPECT_THAT(message_of<TraceError>([&] { system.solve(solver); }), HasSubstr("no main diagonal in (rho, rho)"));
}

}  // namespace
}  // namespace squall::test
