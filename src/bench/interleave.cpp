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
/// A round samples a case for half as long as its data took to make, within these. A GPU's samples scatter far less.
constexpr double least_gpu_round_seconds = 0.1, least_cpu_round_seconds = 0.25, most_round_seconds = 2;

class Contest {
 public:
  Contest(const Match& match, std::array<Side*, 2> sides, const Interleaving& how)
      : numbers_{match.base, match.head}, sides_(sides), how_(how), comparison_{.name = match.name} {
    for (int side = 0; side < 2; ++side) records_[side] = numbers_[side] < 0 ? absent(match.name) : Record();
  }

  bool is_over(const Options& options, double risk) const {
    if (!can_go_on()) return has_started_;
    return rounds_.size() >= least_rounds &&
           (seconds_ >= options.seconds || is_tight(ratio_over_rounds(rounds_, risk), options.threshold));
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
      for (int side = 0; side < 2; ++side)
        std::ranges::copy(samples[side], std::back_inserter(records_[side].samples_ms));
    }
    for (int side = 0; side < 2; ++side) {
      if (numbers_[side] >= 0) (void)guarded("", [&] { return sides_[side]->release(), Record(); });
    }
    seconds_ += how_.now() - start;
  }

  void charge(double seconds) { seconds_ += seconds; }

  Comparison finish(const Outcome& outcome, double risk) {
    for (int side = 0; side < 2; ++side) {
      Result& result = side == 0 ? comparison_.base : comparison_.head;
      result = records_[side];
      result.name = comparison_.name;
      summarise(result, outcome.confidence);
      flag_if_impossible(result, (side == 0 ? outcome.base : outcome.head).machine);
    }
    if (screen(comparison_)) conclude(comparison_, ratio_over_rounds(rounds_, risk), outcome.threshold);
    return comparison_;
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
    const std::string difference = how_.needs_same_workload ? workload_difference(records_[0], records_[1]) : "";
    if (!difference.empty()) {
      comparison_.reason = std::string(workloads_differ) + difference;
      return;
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
  std::vector<double> rounds_;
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
  (void)resolve(how.options, false, true);  // before anything slow
  base.restart(), head.restart();
  const Run base_run = base.describe(how.options.peak_gb_per_s), head_run = head.describe(how.options.peak_gb_per_s);
  Outcome outcome = start_outcome(base_run, head_run, how.options);
  outcome.is_interleaved = true;
  const Options options = resolve(how.options, base_run.machine.is_gpu, true);
  const std::vector<Match> matches = match_cases(base_run, head_run, how.filter);
  const double risk = risk_of_each(matches, options.confidence);
  std::vector<Contest> contests;
  contests.reserve(matches.size());
  for (const Match& match : matches) contests.emplace_back(match, std::array{&base, &head}, how);

  std::mt19937 random;  // the order need only be irregular
  for (int round = 0;; ++round) {
    std::vector<Contest*> open;
    for (Contest& contest : contests) {
      if (!contest.is_over(options, risk)) open.push_back(&contest);
    }
    if (open.empty()) break;
    if (how.show_progress)
      how.show_progress(fmt::format("round {}: {} of {} cases", round + 1, open.size(), contests.size()));
    const double start = how.now();
    if (round > 0) restart(round % 2 == 0 ? base : head, round % 2 == 0 ? head : base);
    const double share = (how.now() - start) / static_cast<double>(open.size());
    for (Contest* contest : open) {
      contest->charge(share);
      contest->play_round(round % 2, base_run.machine.is_gpu ? least_gpu_round_seconds : least_cpu_round_seconds,
                          random);
    }
  }
  for (Contest& contest : contests) outcome.cases.push_back(contest.finish(outcome, risk));
  return outcome;
}

}  // namespace squall::bench
