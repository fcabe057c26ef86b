#include "bench/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bench/meter.hpp"
#include "squall/core/error.hpp"

namespace squall::bench {
namespace {

/// What two runs of one build are allowed to differ by, beyond the scatter of their samples.
constexpr double gpu_drift = 0.01, cpu_drift = 0.04;
/// What a pair of events adds to a sample.
constexpr double events_ms = 0.003;

std::string shape_difference(std::string_view kind, const std::vector<Fingerprint>& base,
                             const std::vector<Fingerprint>& head) {
  if (base.size() != head.size())
    return fmt::format("the base has {} {}s, and the head {}", base.size(), kind, head.size());
  for (std::size_t n = 0; n < base.size(); ++n) {
    if (base[n].shape() != head[n].shape())
      return fmt::format("{} {} is {} in the base, and {} in the head", kind, n, base[n].shape(), head[n].shape());
  }
  return "";
}

void judge_saved(Comparison& comparison, const Outcome& outcome, double risk) {
  const Result &base = comparison.base, &head = comparison.head;
  if (base.samples_ms.empty() || head.samples_ms.empty()) {
    comparison.reason = fmt::format("the {} was saved without samples", base.samples_ms.empty() ? "base" : "head");
  } else if (base.is_flushed != head.is_flushed) {
    comparison.reason = "only one was timed with flushed caches";
  } else {
    double drift = outcome.base.machine.is_gpu ? gpu_drift : cpu_drift;
    if (outcome.base.machine.is_gpu && !base.is_flushed)
      drift += events_ms * std::abs(1.0 / base.batch - 1.0 / head.batch) / base.median_ms;
    const Interval ratio = ratio_of_medians(base.samples_ms, head.samples_ms, risk, drift);
    if (std::isfinite(ratio.high)) return conclude(comparison, ratio, outcome.threshold);
    comparison.reason = fmt::format("{} and {} samples are too few for an interval; run both with more --seconds",
                                    base.samples_ms.size(), head.samples_ms.size());
  }
}

}  // namespace

Outcome start_outcome(Run base, Run head, const Options& options) {
  if (base.machine.device != head.machine.device) {
    throw ArgumentError(fmt::format("the devices differ: the base ran on {}, and the head on {}", base.machine.device,
                                    head.machine.device));
  }
  const Rules resolved = resolve(options, base.machine.is_gpu, true);
  const auto [lower, higher] = std::minmax({base.machine.peak_gb_per_s, head.machine.peak_gb_per_s});
  for (Run* run : {&base, &head}) {
    run->cases.clear();
    run->machine.peak_gb_per_s = options.peak_gb_per_s.value_or(lower > 0 ? lower : higher);
  }
  return {.base = base, .head = head, .threshold = resolved.threshold, .confidence = resolved.confidence};
}

std::vector<Match> match_cases(const Run& base, const Run& head, const std::string& filter) {
  std::vector<Match> matches;
  for (const auto& [run, place] : {std::pair(&head, &Match::head), std::pair(&base, &Match::base)}) {
    for (int number = 0; number < std::ssize(run->cases); ++number) {
      const std::string& name = run->cases[number].name;
      if (name.find(filter) == std::string::npos) continue;
      const auto known = std::ranges::find(matches, name, &Match::name);
      (known != matches.end() ? *known : matches.emplace_back(Match{name})).*place = number;
    }
  }
  if (matches.empty()) throw ArgumentError(fmt::format("no case has '{}' in its name", filter));
  return matches;
}

Record absent(const std::string& name) {
  return {{.name = name, .status = Status::skipped, .reason = "it has no such case"}};
}

double risk_of_each(const std::vector<Match>& matches, double confidence) {
  const auto count = std::ranges::count_if(matches, [](const Match& own) { return own.base >= 0 && own.head >= 0; });
  return (1 - confidence) / std::max(static_cast<double>(count), 1.0);
}

std::string workload_difference(const Record& base, const Record& head) {
  if (base.outputs.empty() || head.outputs.empty()) return "";
  if (base.parameters != head.parameters)
    return fmt::format("the parameters are '{}' in the base, and '{}' in the head", base.parameters, head.parameters);
  for (const std::string& difference :
       {shape_difference("input", base.inputs, head.inputs), shape_difference("output", base.outputs, head.outputs)}) {
    if (!difference.empty()) return difference;
  }
  for (std::size_t n = 0; n < base.inputs.size(); ++n) {
    if (base.inputs[n].checksum != head.inputs[n].checksum)
      return fmt::format("input {} has other values (random data needs a seed, and work in place a reset)", n);
  }
  return "";
}

std::vector<std::size_t> changed_outputs(const Record& base, const Record& head) {
  std::vector<std::size_t> changed;
  for (std::size_t n = 0; n < std::min(base.outputs.size(), head.outputs.size()); ++n) {
    const Fingerprint &before = base.outputs[n], &after = head.outputs[n];
    if (before.shape() == after.shape() && before.checksum != after.checksum) changed.push_back(n);
  }
  return changed;
}

bool screen(Comparison& comparison) {
  comparison.fails = is_fault(comparison.head.status);
  for (const auto& [side, result] : {std::pair("base", &comparison.base), std::pair("head", &comparison.head)}) {
    if (is_usable(result->status)) continue;
    comparison.reason += fmt::format("{}{} {}: {}", comparison.reason.empty() ? "" : "\n", side,
                                     name_of(result->status), result->reason);
  }
  return comparison.reason.empty();
}

void conclude(Comparison& comparison, const Interval& ratio, double threshold) {
  comparison.ratio = ratio.value, comparison.low = ratio.low, comparison.high = ratio.high;
  comparison.verdict = verdict_of(ratio, threshold);
  comparison.fails = comparison.verdict == Verdict::slower && ratio.value > 1 + threshold;
}

Outcome compare_saved(const Run& base, const Run& head, const std::string& filter, const Options& options) {
  Outcome outcome = start_outcome(base, head, options);
  const std::vector<Match> matches = match_cases(base, head, filter);
  for (const Match& match : matches) {
    const Record before = match.base < 0 ? absent(match.name) : base.cases[match.base],
                 after = match.head < 0 ? absent(match.name) : head.cases[match.head];
    if (const std::string difference = workload_difference(before, after); !difference.empty()) {
      throw ArgumentError(
          fmt::format("{}: {}{}. --filter can choose other cases.", match.name, workloads_differ, difference));
    }
    Comparison& comparison =
        outcome.cases.emplace_back(Pairing{{.name = match.name, .base = before, .head = after}, before, after});
    for (const std::size_t n : changed_outputs(before, after))
      comparison.changes.emplace_back(change_between(before.outputs[n], after.outputs[n])).output = static_cast<int>(n);
    flag_if_impossible(comparison.base, outcome.base.machine);
    flag_if_impossible(comparison.head, outcome.head.machine);
    if (screen(comparison)) judge_saved(comparison, outcome, risk_of_each(matches, outcome.confidence));
  }
  return outcome;
}

int exit_status(const Outcome& outcome, bool needs_same_bits) {
  const auto any = [&](const auto& holds) { return std::ranges::any_of(outcome.cases, holds); };
  if (any([&](const Comparison& own) { return own.fails || (needs_same_bits && !own.changes.empty()); })) return 1;
  if (any([](const Comparison& own) { return own.reason.starts_with(workloads_differ); })) return 2;
  return any([](const Comparison& own) { return own.verdict != Verdict::not_compared; }) ? 0 : 2;
}

}  // namespace squall::bench
