#pragma once

#include <vector>

#include "squall/bench/result.hpp"

namespace squall::bench {

struct Interval {
  double value = 0, low = 0, high = 0;
};

/// There must be a sample.
double median(std::vector<double> samples);

/// The t that Student's distribution passes, on either side, with probability `risk`.
double student_limit(double risk, int freedom);

/// Two order statistics, between which the true median lies except with probability `risk`, whatever the distribution.
/// With too few samples they are 0 and infinity.
Interval median_interval(std::vector<double> samples, double risk);

/// The head's time over the base's, from samples that were taken in turns. A neighbour only ever adds time, so it is of
/// lower quartiles: beside one, these scattered a half to a tenth as much from round to round as medians.
double ratio_in_round(std::vector<double> base, std::vector<double> head);

double mean(const std::vector<double>& values);

/// Whatever stays fixed in a round, such as where a process has its memory, is an error that more samples do not
/// shrink. So each round's ratio counts as one observation.
Interval ratio_over_rounds(std::vector<double> ratios, double risk);

/// For samples that were not taken in turns. It is widened by `drift`, a share, for what may differ between two runs.
Interval ratio_of_medians(const std::vector<double>& base, const std::vector<double>& head, double risk, double drift);

/// Whether it is so narrow that its verdict cannot be "too noisy".
bool is_tight(const Interval& interval, double threshold);

Verdict verdict_of(const Interval& ratio, double threshold);

}  // namespace squall::bench
