#include "bench/meter.hpp"

#include <fmt/format.h>

#include <cmath>
#include <optional>
#include <stdexcept>

#include "bench/machine.hpp"
#include "bench/statistics.hpp"
#include "core/interrupt.hpp"
#include "core/memory.hpp"
#include "runtime/profiling.hpp"
#include "squall/bench/suite.hpp"
#include "squall/runtime/stream.hpp"

namespace squall::bench {

Rules resolve(const Options& options, bool is_gpu, bool compares) {
  const Rules rules{options.seconds.value_or(compares ? 30 : 2), options.seconds.value_or(10),
                    options.threshold.value_or(is_gpu ? 0.02 : 0.05), options.confidence,
                    options.peak_gb_per_s.value_or(0)};
  const auto require = [](bool holds, std::string_view what, double value) {
    if (!holds || !std::isfinite(value)) throw ArgumentError(fmt::format("{}, not {}", what, value));
  };
  require(rules.seconds >= 0, "seconds must be 0 or more", rules.seconds);
  require(rules.threshold >= 0 && rules.threshold < 1, "the threshold is a share below 1, such as 0.05 for 5%",
          rules.threshold);
  require(rules.confidence >= 0.5 && rules.confidence < 1, "the confidence is a share from 0.5 to below 1",
          rules.confidence);
  require(!options.peak_gb_per_s || rules.peak_gb_per_s > 0, "the peak must be a positive number of GB/s",
          rules.peak_gb_per_s);
  return rules;
}

Device device_of(const Work& work) {
  if (!work.run) throw ArgumentError("the work has no function to run");
  if (work.outputs.empty()) throw ArgumentError("the work has no outputs, which tell its device and its checksum");
  if (work.least_bytes < 0) throw ArgumentError(fmt::format("least_bytes cannot be {}", work.least_bytes));
  Device device;
  for (const auto* arrays : {&work.inputs, &work.outputs}) {
    for (const Array& array : *arrays) {
      if (!core::is_assigned(array)) throw ArgumentError("one of the work's arrays is unassigned");
      if (!array.device().is_gpu()) continue;
      if (device.is_gpu() && device != array.device())
        throw ArgumentError(fmt::format("the work's arrays are on {} and {}", device.name(), array.device().name()));
      device = array.device();
    }
  }
  return device;
}

Record examine(const Job& job, Device device, std::vector<Array>* copies) {
  Record record;
  record.parameters = job.parameters;
  record.least_bytes = job.timer ? 0 : least_bytes_of(job);
  if (job.reset) job.reset();
  for (const Array& input : job.inputs)
    record.inputs.emplace_back(fingerprint_of(in_canonical_order(input))).probes.clear();
  job.run();
  current_stream(device).synchronize();
  for (const Array& output : job.results ? job.results() : job.outputs) {
    const Array canonical = in_canonical_order(output);
    record.outputs.push_back(fingerprint_of(canonical));
    if (copies != nullptr) copies->push_back(canonical);
  }
  record.checksum = checksum_of(record.outputs);
  if (job.check) record.status = job.check() ? Status::verified : Status::wrong;
  if (record.status == Status::wrong) record.reason = "its result failed its check";
  return record;
}

Record guarded(const std::string& name, const std::function<Record()>& work) {
  std::optional<runtime::gpu::NamedRange> range;
  if (!name.empty()) range.emplace(name.c_str());
  Record record;
  const auto note = [&](Status status, const std::exception& error) {
    record.status = status, record.reason = error.what();
  };
  try {
    record = work();
  } catch (const Skip& skip) {
    note(Status::skipped, skip);
  } catch (const Error& error) {
    note(Status::failed, error);
  } catch (const std::runtime_error& error) {
    note(Status::failed, error);
  } catch (const std::logic_error& error) {
    note(Status::failed, error);
  } catch (const std::bad_alloc&) {
    note(Status::failed, MemoryError("the host ran out of memory"));
  } catch (const std::exception& error) {
    if (core::is_interruptible()) throw;
    note(Status::failed, error);
  }
  record.name = name;
  return record;
}

std::vector<double> sample_until_tight(const std::function<std::vector<double>()>& take, const Rules& options,
                                       const std::function<double()>& now) {
  // Samples close together share the machine's mood, so they must also span some time.
  constexpr std::size_t least_samples = 3, enough_samples = 20, most_samples = 5000;
  constexpr double enough_seconds = 0.2;
  std::vector<double> samples;
  for (const double start = now();;) {
    for (const double sample : take()) samples.push_back(sample);
    const double seconds = now() - start;
    if (samples.size() < least_samples) continue;
    if (seconds >= (samples.size() < enough_samples ? options.slow_seconds : options.seconds) ||
        samples.size() >= most_samples)
      return samples;
    if (samples.size() >= enough_samples && seconds >= enough_seconds &&
        is_tight(median_interval(samples, 1 - options.confidence), options.threshold / 4))
      return samples;
  }
}

Meter::Meter(Device own_device, const Options& given)
    : device(own_device),
      options(resolve(given, device.is_gpu(), false)),
      machine(describe_machine(device, options.peak_gb_per_s)) {}

Record Meter::measure(const Job& job) const {
  constexpr double stretch_ms = 25;
  Record record = examine(job, device);
  if (!is_usable(record.status)) return record;
  const Sampler sampler(job, device);
  record.samples_ms = sample_until_tight([&] { return sampler.take(stretch_ms); }, options);
  record.batch = sampler.pace.batch, record.is_flushed = sampler.pace.is_flushed;
  record.host_ms = sampler.host_ms, record.kernels = sampler.kernels;
  summarise(record, options.confidence);
  flag_if_impossible(record, machine);
  return record;
}

void Meter::add_peer(Record& record, const std::string& name, const std::function<Job()>& prepare) const {
  record.peers.push_back(guarded(name, [&] { return measure(prepare()); }));
}

Record measure(const Benchmark& benchmark, const Meter& meter) {
  return guarded(benchmark.name, [&] {
    return benchmark.measure ? benchmark.measure(meter) : meter.measure(benchmark.prepare(meter.device));
  });
}

}  // namespace squall::bench
