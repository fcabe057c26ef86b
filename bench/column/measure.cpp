#include "column/measure.hpp"

#include <fmt/format.h>

#include "column/stand_ins.hpp"
#include "fresh_process.hpp"
#include "runtime/files.hpp"
#include "squall/bench/suite.hpp"
#include "timing.hpp"

namespace squall::bench {
namespace {

constexpr const char* first_call_part = ":first-call";
constexpr const char* library_part = ":library";

double largest(const ColumnErrors& errors) {
  return std::ranges::max_element(errors, {}, &ColumnErrors::value_type::second)->second;
}

/// What is checked is the solution that a repeated call leaves.
Job job_of(const ColumnWork& work, const std::function<void()>& run, const std::function<bool()>& check) {
  run();
  work.clear_solution();
  Job job{{.run = run, .check = check, .least_bytes = work.least_bytes()}};
  for (const NamedArrays* arrays : {&work.state, &work.residual, &work.given}) {
    for (const auto& [name, array] : *arrays) job.inputs.push_back(array);
  }
  for (const auto& [name, array] : work.solution) job.outputs.push_back(array);
  return job;
}

Record measure_stand_in(const Meter& meter, const ColumnWork& work, const ColumnCheck& check, const StandIn& stand_in) {
  Record record = meter.measure(job_of(work, stand_in.run, [&] { return check.passes(); }));
  Json details{{"errors", check.errors()}, {"kernel_count", stand_in.kernels}, {"stored_bytes", stand_in.stored_bytes}};
  if (stand_in.run_library) {
    const double ms = median_ms(meter.device, stand_in.run_library, stand_in.run);
    details.update({{"library_calls", stand_in.library_calls}, {"library_ms", ms}});
    record.remarks = {fmt::format("{} calls of the library take {:.4f} ms", stand_in.library_calls, ms)};
  }
  record.details = text_of(details);
  return record;
}

Record measure_library(const ColumnCase& test, Device device) {
  BandSolver solver;
  try {
    solver = device.is_gpu() ? load_cusparse(device) : load_lapack();
  } catch (const Error& error) {
    throw Skip(error.what());
  }
  const Meter meter(device, {});
  const ColumnWork work(test, device);
  return measure_stand_in(meter, work, ColumnCheck(work), with_library(work, solver));
}

Json in_new_process(const std::string& name, Device device) {
  return run_in_new_process(name, device, runtime::TemporaryFolder().path());
}

/// The arrays are freed on return, before the library's process makes its own.
Record measure_here(const ColumnCase& test, const Meter& meter) {
  const double first_call_s = in_new_process(test.name + first_call_part, meter.device).at("ms").get<double>() / 1e3;
  const ColumnWork work(test, meter.device);
  const ColumnCheck check(work);
  const Runner runner = work.make_runner();
  Record record = meter.measure(job_of(
      work, [&] { runner.run({}, {}); }, [&] { return check.passes(); }));
  const ColumnErrors errors = check.errors(), distances = check.distances_from_exact();
  const std::int64_t scratch_bytes = runner.explain({}, {}).scratch_bytes;
  record.details = text_of({{"errors", errors},
                            {"distances_from_exact", distances},
                            {"scratch_bytes", scratch_bytes},
                            {"first_call_s", first_call_s}});
  record.remarks = {fmt::format("scratch {} B, first call {:.1f} s; error {:.1e}, and {:.1e} from the exact solve",
                                scratch_bytes, first_call_s, largest(errors), largest(distances))};
  record.peers.push_back(guarded("ClimaAtmos stand-in: blocks stored",
                                 [&] { return measure_stand_in(meter, work, check, with_stored_blocks(work)); }));
  return record;
}

Record measure_column(const ColumnCase& test, const Meter& meter) {
  Record record = measure_here(test, meter);
  if (meter.device.is_gpu() && test.has_levels_fastest) return record;
  record.peers.push_back(
      guarded(fmt::format("ClimaAtmos stand-in: stored, {}", meter.device.is_gpu() ? "cuSPARSE" : "LAPACK"),
              [&] { return record_from(in_new_process(test.name + library_part, meter.device)); }));
  return record;
}

}  // namespace

std::vector<Benchmark> column_benchmarks() {
  std::vector<Benchmark> all;
  for (const ColumnCase& test : column_cases()) {
    const auto prepare = [=](Device device) {
      const auto work = std::make_shared<const ColumnWork>(test, device);
      return job_of(
          *work, [work, runner = work->make_runner()] { runner.run({}, {}); },
          [=] { return ColumnCheck(*work).passes(); });
    };
    all.push_back({test.name, prepare, [=](const Meter& meter) { return measure_column(test, meter); }});
  }
  return all;
}

bool run_column_part(const std::string& name, Device device) {
  for (const ColumnCase& test : column_cases()) {
    if (name == test.name + library_part) {
      print_answer(json_of(guarded(name, [&] { return measure_library(test, device); })));
      return true;
    }
    if (name != test.name + first_call_part) continue;
    const ColumnWork work(test, device);
    const Runner runner = work.make_runner();
    print_answer({{"ms", finished_ms(device, [&] { runner.run({}, {}); })}});
    return true;
  }
  return false;
}

}  // namespace squall::bench
