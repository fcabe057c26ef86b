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

void add_stand_in(ColumnReport& report, std::string_view variant, const Json& outcome) {
  const std::string name = fmt::format("ClimaAtmos stand-in: {}", variant);
  const bool is_verified = outcome.contains("median_ms");
  Json& peer =
      report.details["peers"].emplace_back(Json{{"name", name}, {"median_ms", Json()}, {"verified", is_verified}});
  peer.update(outcome);
  if (!is_verified) {
    report.stand_ins_are_right = report.stand_ins_are_right && outcome.contains("skipped");
    report.remarks +=
        fmt::format("\n  {:44}  {}{}", name, outcome.contains("errors") ? "WRONG RESULT " : "", outcome.dump());
    return;
  }
  const auto ms = outcome["median_ms"].get<double>();
  report.remarks += fmt::format("\n  {:44}{:10.4f}  ", name, ms);
  if (report.ms) {
    peer["ratio"] = ms / *report.ms;
    report.remarks += fmt::format("{:.2f} times Squall's; ", ms / *report.ms);
  }
  report.remarks += fmt::format("kernels: {}", outcome["kernels"].get<int>());
  if (outcome.contains("library_ms")) {
    report.remarks += fmt::format(", calls of the library: {}, which take {:.4f} ms",
                                  outcome["library_calls"].get<int>(), outcome["library_ms"].get<double>());
  }
}

/// The arrays are freed on return, before the library's process makes its own.
ColumnReport measure_here(const ColumnCase& test, Device device, const Json& first_call) {
  const ColumnWork work(test, device);
  const ColumnCheck check(work);
  const Runner runner = work.make_runner();
  const Json outcome = time_and_check(work, check, device, [&] { runner.run({}, {}); });
  ColumnReport report{.least_bytes = work.least_bytes(), .explanation = runner.explain({}, {}), .details = outcome};
  if (outcome.contains("median_ms")) report.ms = outcome["median_ms"].get<double>();
  int registers = 0, spilled_bytes = 0;
  for (const Explanation::Kernel& kernel : report.explanation.kernels) {
    registers = std::max(registers, kernel.registers);
    spilled_bytes = std::max(spilled_bytes, kernel.spilled_bytes);
  }
  const ColumnErrors distances = check.distances_from_exact();
  const Json seconds = first_call.value("first_call_s", Json());
  report.details.update({{"distances_from_exact", distances},
                         {"registers", registers},
                         {"spilled_bytes", spilled_bytes},
                         {"first_call_s", seconds}});
  report.remarks = fmt::format(
      "  kernels: {}, registers: {}, scratch: {} B, first call: {}; error {:.1e}, and {:.1e} from the exact solve",
      report.explanation.kernels.size(), registers, report.explanation.scratch_bytes,
      seconds.is_null() ? first_call.dump() : fmt::format("{:.1f} s", seconds.get<double>()), largest(check.errors()),
      largest(distances));
  add_stand_in(report, "blocks stored",
               or_failure([&] { return time_stand_in(work, check, device, with_stored_blocks(work)); }));
  return report;
}

}  // namespace

ColumnReport measure_column(const ColumnCase& test, Device device) {
  ColumnReport report = measure_here(test, device, in_new_process(test.name + first_call_part, device));
  if (!device.is_gpu() || !test.has_levels_fastest) {
    add_stand_in(report, device.is_gpu() ? "stored, cuSPARSE" : "stored, LAPACK",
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
