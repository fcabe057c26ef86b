// The rules that comparisons of running programs and of saved results share.
#pragma once

#include "bench/record.hpp"
#include "bench/statistics.hpp"
#include "squall/bench/measure.hpp"

namespace squall::bench {

/// Both get the lower of their peaks, so that a run with a wrong one is no baseline. Throws ArgumentError if the
/// devices differ.
Outcome start_outcome(Run base, Run head, const Options& options);

/// The cases of either run that have `filter` in their names, each with its numbers there, or -1.
struct Match {
  std::string name;
  int base = -1, head = -1;
};
std::vector<Match> match_cases(const Run& base, const Run& head, const std::string& filter);
/// What stands for a case that one side lacks.
Record absent(const std::string& name);

/// The chance of a wrong interval that each case is allowed, so that all hold together (Bonferroni).
double risk_of_each(const std::vector<Match>& matches, double confidence);

/// Empty if there is none, or if either did not get far enough to tell.
std::string workload_difference(const Record& base, const Record& head);

/// The outputs that have one shape and different checksums.
std::vector<std::size_t> changed_outputs(const Record& base, const Record& head);

/// Whether both sides may be compared. If not, it puts the reason in the comparison.
bool screen(Comparison& comparison);

void conclude(Comparison& comparison, const Interval& ratio, double threshold);

/// Throws ArgumentError if a device or a workload differs.
Outcome compare_saved(const Run& base, const Run& head, const std::string& filter, const Options& options);

/// 1 if a case fails, or if bits changed and must not. Else 2 if a workload differs or nothing could be compared.
int exit_status(const Outcome& outcome, bool needs_same_bits);

inline constexpr std::string_view workloads_differ = "the workloads differ: ";

}  // namespace squall::bench
