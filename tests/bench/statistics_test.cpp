#include "bench/statistics.hpp"

#include <numeric>
#include <random>

#include "support/support.hpp"

namespace squall::test {
namespace {

using bench::Interval;
using bench::Verdict;

std::vector<double> one_to(int count) {
  std::vector<double> values(count);
  std::iota(values.rbegin(), values.rend(), 1.0);
  return values;
}

TEST(BenchStatistics, StudentsLimitsAreThoseOfTheTables) {
  for (const auto& [risk, freedom, limit] : {std::tuple(0.05, 1, 12.706),
                                             {0.05, 2, 4.303},
                                             {0.05, 3, 3.182},
                                             {0.01, 4, 4.604},
                                             {0.001, 5, 6.869},
                                             {0.01, 10, 3.169},
                                             {0.05, 29, 2.045},
                                             {0.001, 120, 3.373},
                                             {0.001, 1, 636.619}})
    EXPECT_NEAR(bench::student_limit(risk, freedom), limit, 6e-4) << risk << " " << freedom;
}

TEST(BenchStatistics, TheMediansIntervalHasTheRanksOfTheSignTest) {
  for (const auto& [count, risk, rank] :
       {std::tuple(6, 0.05, 1), {10, 0.05, 2}, {20, 0.05, 6}, {20, 0.01, 4}, {100, 0.05, 40}, {8, 0.01, 1}}) {
    const Interval interval = bench::median_interval(one_to(count), risk);
    EXPECT_EQ(interval.value, (count + 1) / 2.0);
    EXPECT_EQ(interval.low, rank) << count;
    EXPECT_EQ(interval.high, count + 1 - rank) << count;
  }
  EXPECT_EQ(bench::median_interval(one_to(7), 0.01).high, HUGE_VAL);
  EXPECT_EQ(bench::median_interval({3}, 0.01).low, 0);
  // By the normal approximation, 1.96 sqrt(n) / 2 ranks from the middle. A term of the sum underflows here.
  EXPECT_NEAR(bench::median_interval(one_to(40000), 0.05).low, 20000 - 196, 1);
}

TEST(BenchStatistics, AFewRoundsGiveStudentsInterval) {
  // The logarithms have the mean 0.1, and the standard error sqrt(0.001 / 4 / 5).
  std::vector<double> ratios{0.08, 0.11, 0.12, 0.1, 0.09};
  for (double& ratio : ratios) ratio = std::exp(ratio);
  const Interval interval = bench::ratio_over_rounds(ratios, 0.01);
  EXPECT_NEAR(std::log(interval.value), 0.1, 1e-12);
  EXPECT_NEAR(std::log(interval.high), 0.1 + 4.604 * 0.0070711, 1e-5);
  EXPECT_NEAR(std::log(interval.low), 0.1 - 4.604 * 0.0070711, 1e-5);
  EXPECT_EQ(bench::ratio_over_rounds({1.5}, 0.01).high, HUGE_VAL);
}

TEST(BenchStatistics, TheIntervalHoldsTheRatioAsOftenAsItSaysDespiteDisturbedRounds) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  for (const int count : {5, 7, 12, 30}) {
    constexpr int trials = 1500;
    int misses = 0;
    for (int trial = 0; trial < trials; ++trial) {
      std::vector<double> ratios(count);
      for (double& ratio : ratios) ratio = 1.1 * std::exp(normal(random) * (random() % 10 == 0 ? 0.5 : 0.02));
      const Interval interval = bench::ratio_over_rounds(ratios, 0.05);
      misses += interval.low > 1.1 || interval.high < 1.1 ? 1 : 0;
    }
    EXPECT_LT(misses, 0.065 * trials) << count;
    EXPECT_GT(misses, 0.015 * trials) << count;
  }
}

TEST(BenchStatistics, ARoundsRatioIgnoresStallsOnOneSide) {
  EXPECT_DOUBLE_EQ(bench::ratio_in_round({9, 2, 40, 2, 30, 2, 2, 50, 70}, {2.2, 2.2, 2.2, 2.2, 1, 2.2}), 1.1);
}

TEST(BenchStatistics, SamplesOfSeparateRunsAllowForDrift) {
  const std::vector<double> base(20, 2.0), head(30, 2.2);
  const Interval interval = bench::ratio_of_medians(base, head, 0.01, 0.04);
  EXPECT_DOUBLE_EQ(interval.low, 1.1 / 1.04);
  EXPECT_DOUBLE_EQ(interval.high, 1.1 * 1.04);
  EXPECT_EQ(bench::verdict_of(bench::ratio_of_medians({2, 2, 2}, head, 0.01, 0.04), 0.05), Verdict::too_noisy);
}

TEST(BenchStatistics, Verdicts) {
  const auto of = [](double low, double high) { return bench::verdict_of({std::sqrt(low * high), low, high}, 0.05); };
  EXPECT_EQ(of(0.96, 1.04), Verdict::same);
  EXPECT_EQ(of(1.01, 1.02), Verdict::same);
  EXPECT_EQ(of(1.01, 1.06), Verdict::slower);
  EXPECT_EQ(of(0.94, 0.99), Verdict::faster);
  EXPECT_EQ(of(0.99, 1.06), Verdict::too_noisy);
  EXPECT_EQ(of(0.94, 1.0), Verdict::too_noisy);
  EXPECT_EQ(of(0.9, 1.5), Verdict::too_noisy);
}

}  // namespace
}  // namespace squall::test
