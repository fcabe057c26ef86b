#include "column/measure.hpp"

#include <fmt/format.h>

#include "column/stand_ins.hpp"
#include "fresh_process.hpp"
#include "runtime/files.hpp"
#include "timing.hpp"

namespace squall::bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* first_call_part = ":first-call";
constexpr const char* library_part = ":library";

double largest(const ColumnErrors& errors) {
  return std::ranges::max_element(errors, {}, &ColumnErrors::value_type::second)->second;
}

/// What is checked is the solution that the timed runs leave.
Json time_and_check(const ColumnWork& work, const ColumnCheck& check, Device device, const std::function<void()>& run) {
  work.clear_solution();
  const double ms = median_ms(
      device, [] {}, run);
  Json outcome{{"errors", check.errors()}};
  if (check.passes()) outcome["median_ms"] = ms;
  return outcome;
}

Json time_stand_in(const ColumnWork& work, const ColumnCheck& check, Device device, const StandIn& stand_in) {
  Json outcome = time_and_check(work, check, device, stand_in.run);
  outcome.update({{"kernels", stand_in.kernels}, {"stored_bytes", stand_in.stored_bytes}});
  if (stand_in.run_library) {
    outcome["library_calls"] = stand_in.library_calls;
    outcome["library_ms"] = median_ms(device, stand_in.run, stand_in.run_library);
  }
  return outcome;
}

Json time_library(const ColumnCase& test, Device device) {
  BandSolver solver;
  try {
    solver = device.is_gpu() ? load_cusparse(device) : load_lapack();
  } catch (const Error& error) {
    return {{"skipped", error.what()}};
  }
  const ColumnWork work(test, device);
  return time_stand_in(work, ColumnCheck(work), device, with_library(work, solver));
}

Json time_first_call(const ColumnCase& test, Device device) {
  const ColumnWork work(test, device);
  const Runner runner = work.make_runner();
  current_stream(device).synchronize();
  const double ms = elapsed_ms([&] {
    runner.run({}, {});
    current_stream(device).synchronize();
  });
  return {{"first_call_s", ms / 1e3}};
}

Json or_failure(const std::function<Json()>& measure) {
  try {
    return measure();
  } catch (const std::exception& error) {
    return {{"failed", error.what()}};
  }
}

Json in_new_process(const std::string& name, Device device) {
  const runtime::TemporaryFolder cache;
  const std::string output = run_in_new_process(name, device, cache.path());
  // Warnings may come before it.
  const std::size_t start = ("\n" + output).rfind("\n{");
  if (start == std::string::npos) return {{"failed", "its process ended without a result"}};
  return or_failure([&] { return Json::parse(output.substr(start, output.find('\n', start) - start)); });
}

ColumnResult result_of(const std::string& name, const Json& outcome) {
  ColumnResult result{.name = name, .is_skipped = outcome.contains("skipped")};
  result.details = {{"name", name}, {"median_ms", Json()}, {"verified", outcome.contains("median_ms")}};
  result.details.update(outcome);
  if (outcome.contains("median_ms")) {
    result.ms = outcome["median_ms"].get<double>();
  } else {
    result.remark = (outcome.contains("errors") ? "WRONG RESULT " : "") + outcome.dump() + " ";
  }
  return result;
}

void add_stand_in(ColumnReport& report, const std::string& name, const Json& outcome) {
  ColumnResult& result = report.stand_ins.emplace_back(result_of(name, outcome));
  result.details["stands_in_for"] = "ClimaAtmos";
  if (!result.ms || !report.squall.ms) return;
  const double ratio = *result.ms / *report.squall.ms;
  result.details["ratio"] = ratio;
  result.remark = fmt::format("{:.2f} times Squall's, {} kernels", ratio, outcome["kernels"].get<int>());
  if (outcome.contains("library_ms"))
    result.remark += fmt::format(", {:.4f} ms in {} calls of the library", outcome["library_ms"].get<double>(),
                                 outcome["library_calls"].get<int>());
}

/// The arrays are freed on return, before other processes make their own.
ColumnReport measure_here(const ColumnCase& test, Device device) {
  const ColumnWork work(test, device);
  const ColumnCheck check(work);
  const Runner runner = work.make_runner();
  ColumnReport report{result_of(test.name, time_and_check(work, check, device, [&] { runner.run({}, {}); })),
                      work.least_bytes(), runner.explain({}, {})};
  int registers = 0, spilled_bytes = 0;
  for (const Explanation::Kernel& kernel : report.explanation.kernels) {
    registers = std::max(registers, kernel.registers);
    spilled_bytes = std::max(spilled_bytes, kernel.spilled_bytes);
  }
  const ColumnErrors distances = check.distances_from_exact();
  report.squall.details.update(
      {{"distances_from_exact", distances}, {"registers", registers}, {"spilled_bytes", spilled_bytes}});
  report.squall.remark +=
      fmt::format("{} kernels, {} registers, {} bytes of scratch; error {:.1e}, and {:.1e} from the exact solve",
                  report.explanation.kernels.size(), registers, report.explanation.scratch_bytes,
                  largest(check.errors()), largest(distances));
  add_stand_in(report, "ClimaAtmos stand-in: blocks stored",
               or_failure([&] { return time_stand_in(work, check, device, with_stored_blocks(work)); }));
  return report;
}

}  // namespace

ColumnReport measure_column(const ColumnCase& test, Device device) {
  ColumnReport report = measure_here(test, device);
  const Json first_call = in_new_process(test.name + first_call_part, device);
  report.squall.details["first_call_s"] = first_call.value("first_call_s", Json());
  report.squall.remark += first_call.contains("first_call_s")
                              ? fmt::format("; first call {:.1f} s", first_call["first_call_s"].get<double>())
                              : "; first call " + first_call.dump();
  if (!test.has_levels_fastest) {
    add_stand_in(report,
                 device.is_gpu() ? "ClimaAtmos stand-in: stored, cuSPARSE" : "ClimaAtmos stand-in: stored, LAPACK",
                 in_new_process(test.name + library_part, device));
  }
  return report;
}

bool run_column_part(const std::string& name, Device device) {
  for (const ColumnCase& test : column_cases()) {
    const bool is_first_call = name == test.name + first_call_part;
    if (!is_first_call && name != test.name + library_part) continue;
    const Json outcome =
        or_failure([&] { return is_first_call ? time_first_call(test, device) : time_library(test, device); });
    fmt::print("\n{}\n", outcome.dump());
    return true;
  }
  return false;
}

}  // namespace squall::bench
