#include "bench/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace squall::bench {
namespace {

/// P(|T| < sqrt(freedom) tan(angle)), by the finite series that whole degrees of freedom have.
double student_within(double angle, int freedom) {
  const double cosine = std::cos(angle);
  const bool is_odd = freedom % 2 == 1;
  double sum = 0, term = is_odd ? cosine : 1;
  for (int power = is_odd ? 1 : 0; power <= freedom - 2; power += 2) {
    sum += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  return is_odd ? (angle + std::sin(angle) * sum) * 2 / std::numbers::pi : std::sin(angle) * sum;
}

double lower_quartile(std::vector<double>& samples) {
  const auto place = samples.begin() + (std::ssize(samples) - 1) / 4;
  std::ranges::nth_element(samples, place);
  return *place;
}

}  // namespace

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return std::midpoint(samples[(samples.size() - 1) / 2], samples[samples.size() / 2]);
}

double student_limit(double risk, int freedom) {
  double low = 0, high = std::numbers::pi / 2;
  for (int step = 0; step < 60; ++step) {
    const double angle = (low + high) / 2;
    (student_within(angle, freedom) < 1 - risk ? low : high) = angle;
  }
  return std::sqrt(freedom) * std::tan(high);
}

Interval median_interval(std::vector<double> samples, double risk) {
  std::ranges::sort(samples);
  const auto count = std::ssize(samples);
  // The number of samples below the true median is binomial.
  std::int64_t rank = 0;
  for (double log_term = -std::numbers::ln2 * static_cast<double>(count), tail = 0;; ++rank) {
    tail += std::exp(log_term);
    if (tail > risk / 2) break;
    log_term += std::log(static_cast<double>(count - rank) / static_cast<double>(rank + 1));
  }
  if (rank == 0) return {median(samples), 0, HUGE_VAL};
  return {median(samples), samples[rank - 1], samples[count - rank]};
}

double ratio_in_round(std::vector<double> base, std::vector<double> head) {
  return lower_quartile(head) / lower_quartile(base);
}

/// Tukey and McLaughlin's interval of a trimmed mean, here of logarithms, so that a disturbed round does not spoil the
/// rest.
Interval ratio_over_rounds(std::vector<double> ratios, double risk) {
  std::vector<double>& logs = ratios;
  for (double& ratio : ratios) ratio = std::log(ratio);
  std::ranges::sort(logs);
  const int count = static_cast<int>(logs.size()), trimmed = std::max(count - 2, 0) / 5, kept = count - 2 * trimmed;
  const double value = mean({logs.begin() + trimmed, logs.end() - trimmed});
  if (kept < 2) return {std::exp(value), 0, HUGE_VAL};
  const double lowest = logs[trimmed], highest = logs[count - 1 - trimmed];
  for (double& own : logs) own = std::clamp(own, lowest, highest);
  double squares = 0;
  for (const double middle = mean(logs); const double own : logs) squares += std::pow(own - middle, 2);
  const double reach = student_limit(risk, kept - 1) * std::sqrt(squares / kept / (kept - 1));
  return {std::exp(value), std::exp(value - reach), std::exp(value + reach)};
}

Interval ratio_of_medians(const std::vector<double>& base, const std::vector<double>& head, double risk, double drift) {
  const Interval before = median_interval(base, risk / 2), after = median_interval(head, risk / 2);
  return {after.value / before.value, after.low / before.high / (1 + drift),
          before.low > 0 ? after.high / before.low * (1 + drift) : HUGE_VAL};
}

bool is_tight(const Interval& interval, double threshold) { return interval.high <= interval.low * (1 + threshold); }

Verdict verdict_of(const Interval& ratio, double threshold) {
  if (ratio.low * (1 + threshold) >= 1 && ratio.high <= 1 + threshold) return Verdict::same;
  return ratio.low > 1 ? Verdict::slower : ratio.high < 1 ? Verdict::faster : Verdict::too_noisy;
}

}  // namespace squall::bench
