#include "bench/interleave.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <utility>

#include "bench/judge.hpp"

namespace squall::bench {
namespace {

/// With fewer, Student's t is so large that only luck makes an interval tight.
constexpr std::size_t least_rounds = 5;
/// Time is not up before these while every round shows one change, or a slow case's could stay "too noisy".
constexpr std::size_t deciding_rounds = 12;
/// Stopping when an interval is tight favours those that are too narrow: in simulations they missed up to 2.7 times as
/// often as they should.
constexpr double cost_of_stopping = 3;
/// A round samples a case for half as long as its data took to make, within these. A GPU's samples scatter far less.
constexpr double least_gpu_round_seconds = 0.1, least_cpu_round_seconds = 0.25, most_round_seconds = 2;

bool is_past(const Interval& ratio, double threshold) {
  return ratio.low > 1 + threshold || ratio.high * (1 + threshold) < 1;
}

class Contest {
 public:
  Contest(const Match& match, std::array<Side*, 2> sides, const Interleaving& how)
      : numbers_{match.base, match.head}, sides_(sides), how_(how), comparison_{.name = match.name} {
    for (int side = 0; side < 2; ++side) records_[side] = numbers_[side] < 0 ? absent(match.name) : Record();
  }

  bool is_over(const Rules& rules, double risk) const {
    if (!can_go_on()) return has_started_;
    if (rounds_.size() < least_rounds) return false;
    const Interval ratio = ratio_over_rounds(rounds_, risk);
    if (is_tight(ratio, rules.threshold)) return true;
    const auto [low, high] = std::ranges::minmax(rounds_);
    const bool is_undecided =
        is_past({0, low, high}, rules.threshold) && verdict_of(ratio, rules.threshold) == Verdict::too_noisy;
    return seconds_ >= rules.seconds && (!is_undecided || rounds_.size() >= deciding_rounds);
  }

  /// `first` is the side that makes its data first, and so may get other memory.
  void play_round(int first, double least_seconds, std::mt19937& random) {
    const double start = how_.now();
    const bool examines = !std::exchange(has_started_, true);
    for (const int side : {first, 1 - first}) {
      attempt(side, [&](Side& own) {
        Record record = own.prepare(numbers_[side], examines);
        if (examines) records_[side] = std::move(record);
      });
    }
    if (examines) compare_first_results();
    for (const int side : {first, 1 - first}) {
      if (can_go_on()) attempt(side, [&](Side& own) { note_pace(side, own.warm_up()); });
    }
    const double ready = how_.now();
    const double end = ready + std::clamp((ready - start) / 2, least_seconds, most_round_seconds);
    std::array<std::vector<double>, 2> samples;
    while (can_go_on() && (samples[0].empty() || how_.now() < end)) {
      // In ABBA a steady drift cancels, and by a random A no rhythm of the machine favours one side.
      const int leader = static_cast<int>(random() % 2);
      for (const int side : {leader, 1 - leader, 1 - leader, leader}) {
        if (!can_go_on()) break;
        attempt(side, [&](Side& own) { std::ranges::copy(own.take_turn(pace_), std::back_inserter(samples[side])); });
      }
    }
    if (can_go_on()) {
      rounds_.push_back(ratio_in_round(samples[0], samples[1]));
      ratios_of_means_.push_back(mean(samples[1]) / mean(samples[0]));
      for (int side = 0; side < 2; ++side)
        std::ranges::copy(samples[side], std::back_inserter(records_[side].samples_ms));
    }
    for (int side = 0; side < 2; ++side) {
      if (numbers_[side] >= 0) (void)guarded("", [&] { return sides_[side]->release(), Record(); });
    }
    seconds_ += how_.now() - start;
  }

  void charge(double seconds) { seconds_ += seconds; }

  Pairing result(const Outcome& outcome, double risk) const {
    Pairing pairing{comparison_, records_[0], records_[1]};
    for (int side = 0; side < 2; ++side) {
      Result& result = (side == 0 ? pairing.base : pairing.head) = records_[side];
      result.name = pairing.name;
      summarise(result, outcome.confidence);
      flag_if_impossible(result, (side == 0 ? outcome.base : outcome.head).machine);
    }
    if (!screen(pairing) || rounds_.empty()) return pairing;
    conclude(pairing, ratio_over_rounds(rounds_, risk), outcome.threshold);
    // Quartiles miss a change in only some calls. Means are noisier, so they count only where they leave no doubt.
    const Interval means = ratio_over_rounds(ratios_of_means_, risk);
    if (is_past(means, outcome.threshold) && verdict_of(means, outcome.threshold) != pairing.verdict) {
      pairing.notes.push_back(fmt::format(
          "the ratio is of means: only some calls changed, and the faster ones have {:.3f}", pairing.ratio));
      conclude(pairing, means, outcome.threshold);
    }
    return pairing;
  }

 private:
  bool can_go_on() const {
    return is_usable(records_[0].status) && is_usable(records_[1].status) && comparison_.reason.empty();
  }

  void attempt(int side, const std::function<void(Side&)>& action) {
    if (numbers_[side] < 0) return;
    const Record failure = guarded(comparison_.name, [&] { return action(*sides_[side]), Record(); });
    if (!is_usable(failure.status)) records_[side].status = failure.status, records_[side].reason = failure.reason;
  }

  void compare_first_results() {
    if (const std::string difference = workload_difference(records_[0], records_[1]); !difference.empty()) {
      (how_.needs_same_workload ? comparison_.reason : comparison_.notes.emplace_back()) =
          std::string(workloads_differ) + difference;
      if (how_.needs_same_workload) return;
    }
    for (const std::size_t n : changed_outputs(records_[0], records_[1])) {
      const Fingerprint &before = records_[0].outputs[n], &after = records_[1].outputs[n];
      std::array<std::string, 2> bytes;
      (void)guarded("", [&] { return bytes = {sides_[0]->output(n), sides_[1]->output(n)}, Record(); });
      const std::int64_t size = before.size() * size_of(before.dtype);
      const bool has_all = std::ssize(bytes[0]) == size && std::ssize(bytes[1]) == size;
      comparison_.changes.push_back(has_all ? change_between(before, bytes[0], bytes[1])
                                            : change_between(before, after));
      comparison_.changes.back().output = static_cast<int>(n);
    }
  }

  /// The first round sets the pace of all.
  void note_pace(int side, const Result& own) {
    if (!rounds_.empty()) return;
    pace_ = {std::max(pace_.batch, own.batch), pace_.is_flushed || own.is_flushed};
    records_[side].kernels = own.kernels, records_[side].host_ms = own.host_ms;
    for (Record& record : records_) record.batch = pace_.batch, record.is_flushed = pace_.is_flushed;
  }

  std::array<int, 2> numbers_;
  std::array<Side*, 2> sides_;
  const Interleaving& how_;
  Comparison comparison_;
  std::array<Record, 2> records_;
  Pace pace_;
  /// The ratio of each.
  std::vector<double> rounds_, ratios_of_means_;
  double seconds_ = 0;
  bool has_started_ = false;
};

/// Both start at once. One that cannot fails its next case.
void restart(Side& first, Side& second) {
  first.restart(), second.restart();
  for (Side* side : {&first, &second}) (void)guarded("", [&] { return side->release(), Record(); });
}

}  // namespace

Outcome interleave(Side& base, Side& head, const Interleaving& how) {
  const double peak = resolve(how.options, false, true).peak_gb_per_s;
  base.restart(), head.restart();
  const Run base_run = base.describe(peak), head_run = head.describe(peak);
  Outcome outcome = start_outcome(base_run, head_run, how.options);
  outcome.is_interleaved = true;
  const Rules options = resolve(how.options, base_run.machine.is_gpu, true);
  const std::vector<Match> matches = match_cases(base_run, head_run, how.filter);
  const double risk = risk_of_each(matches, options.confidence) / cost_of_stopping;
  std::vector<Contest> contests;
  contests.reserve(matches.size());
  for (const Match& match : matches) contests.emplace_back(match, std::array{&base, &head}, how);

  std::mt19937 random;  // the order need only be irregular
  for (int round = 0;; ++round) {
    std::vector<Contest*> open;
    for (Contest& contest : contests) {
      if (!contest.is_over(options, risk)) open.push_back(&contest);
    }
    outcome.cases.clear();
    for (const Contest& contest : contests) outcome.cases.push_back(contest.result(outcome, risk));
    if (open.empty()) return outcome;
    if (how.before_round) how.before_round(outcome, round, open.size());
    const double start = how.now();
    if (round > 0) restart(round % 2 == 0 ? base : head, round % 2 == 0 ? head : base);
    const double share = (how.now() - start) / static_cast<double>(open.size());
    for (Contest* contest : open) {
      contest->charge(share);
      contest->play_round(round % 2, base_run.machine.is_gpu ? least_gpu_round_seconds : least_cpu_round_seconds,
                          random);
    }
  }
}

}  // namespace squall::bench
