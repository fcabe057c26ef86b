#include "nufft/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "bench/json.hpp"
#include "nufft/contenders.hpp"
#include "nufft/hooks.hpp"
#include "runtime/gpu.hpp"
#include "runtime/profiling.hpp"
#include "timing.hpp"

namespace squall::bench {
namespace {

using Maker = std::function<std::unique_ptr<Contender>()>;

/// Takes fewer samples the longer they are.
double median_of(const std::function<double()>& sample) {
  constexpr double enough_ms = 100;
  std::vector<double> samples;
  for (double total = 0; samples.size() < 3 || (total < enough_ms && samples.size() < 101);)
    total += samples.emplace_back(sample());
  return median(samples);
}

std::shared_ptr<Contender> warmed(const Maker& make) {
  std::shared_ptr<Contender> plan = make();
  plan->set_points();
  plan->execute();
  return plan;
}

/// It is warm, as the peers' figures in the docs are.
Job job_of(const std::shared_ptr<Contender>& plan, const NufftData& data, double tolerance, double allowed_error) {
  fill(data.output, std::nan(""));
  Job job{{.run = [=] { plan->execute(); },
           .inputs = {data.input},
           .outputs = {data.output},
           .check = [=] { return data.error() <= allowed_error; },
           .parameters = fmt::format("tolerance {}", tolerance),
           .is_warm = true}};
  for (const auto* arrays : {&data.points, &data.frequencies})
    std::ranges::copy_if(*arrays, std::back_inserter(job.inputs), [](const Array& array) { return array.rank() > 0; });
  return job;
}

/// Leaves the result in `data.output`.
Record measure_plan(const Meter& meter, const Maker& make, const NufftData& data, double tolerance,
                    double allowed_error) {
  const Device device = meter.device;
  std::shared_ptr<Contender> plan = warmed(make);
  Record record = meter.measure(job_of(plan, data, tolerance, allowed_error));
  const double error = data.error();
  const double with_points_ms =
      median_of([&] { return finished_ms(device, [&] { plan->set_points(), plan->execute(); }); });
  const std::string choice = plan->describe();
  Json details{{"with_setpts_ms", with_points_ms}, {"tolerance", tolerance}, {"error", error}, {"choice", choice}};
  std::string memory;
  if (device.is_gpu()) {
    plan.reset();
    const std::int64_t bytes = runtime::gpu::peak_growth(device, [&] { plan = warmed(make); });
    details["peak_bytes"] = bytes;
    memory = fmt::format("{:.1f} MiB, ", static_cast<double>(bytes) / (1 << 20));
  }
  record.details = text_of(details);
  record.remarks = {fmt::format("{:.3f} ms with setpts, error {:.1e}, {}{}", with_points_ms, error, memory, choice)};
  return record;
}

/// A peer may miss its tolerance, and is then matched at its own error.
constexpr double allowed_peer_error = 0.01;

PeerSetting fastest_setting(const std::string& peer, const NufftCase& test, const NufftData& data) {
  const Device device = data.input.device();
  const std::vector<PeerSetting> settings = finufft_settings(test, device);
  PeerSetting best = settings[0];
  if (settings.size() == 1) return best;
  double best_ms = HUGE_VAL;
  for (const PeerSetting& setting : settings) {
    try {
      fill(data.output, 0);
      const auto plan = warmed([&] { return plan_with_finufft(peer, test, data, setting); });
      if (!(data.error() < allowed_peer_error)) continue;
      const double ms = median_of([&] { return finished_ms(device, [&] { plan->execute(); }); });
      if (ms < best_ms) best = setting, best_ms = ms;
    } catch (const ArgumentError&) {
      continue;  // a method may not suit the type, or need more shared memory than the device has
    }
  }
  return best;
}

std::unique_ptr<Contender> own_plan(const NufftCase& test, const NufftData& data, double tolerance,
                                    const NufftSettings& settings) {
  nufft::hooks().is_plain_gpu = settings.is_plain_gpu;
  return plan_with_squall(test, data, tolerance, settings.upsampling);
}

Record measure_nufft(const NufftCase& test, const NufftSettings& settings, const Meter& meter) {
  const NufftData data(test, meter.device);
  const auto measure_squall = [&](double tolerance) {
    return measure_plan(
        meter, [&] { return own_plan(test, data, tolerance, settings); }, data, tolerance, 2 * test.tolerance());
  };
  Record record = measure_squall(test.tolerance());
  // All of a GPU peer's atomic additions would meet in a few cells.
  if (settings.peer.empty() || test.spread == NufftCase::Spread::one_cell) return record;
  double error = data.error();
  record.peers.push_back(guarded(meter.device.is_gpu() ? "cuFINUFFT" : "FINUFFT", [&] {
    const PeerSetting setting = fastest_setting(settings.peer, test, data);
    return measure_plan(
        meter, [&] { return plan_with_finufft(settings.peer, test, data, setting); }, data, test.tolerance(),
        allowed_peer_error);
  }));
  if (!is_usable(record.peers[0].status)) return record;
  const double peers_error = data.error();
  std::optional<Record> matched;
  for (int halvings = 1; halvings <= 6 && error > peers_error; ++halvings) {
    matched = guarded("Squall at no worse error", [&] { return measure_squall(test.tolerance() / (1 << halvings)); });
    error = data.error();
  }
  if (matched) record.peers.push_back(*matched);
  return record;
}

}  // namespace

std::vector<Benchmark> nufft_benchmarks(const NufftSettings& settings) {
  std::vector<Benchmark> all;
  for (const NufftCase& test : nufft_cases()) {
    const auto prepare = [=](Device device) {
      const NufftData data(test, device);
      return job_of(warmed([&] { return own_plan(test, data, test.tolerance(), settings); }), data, test.tolerance(),
                    2 * test.tolerance());
    };
    all.push_back({test.name, prepare, [=](const Meter& meter) { return measure_nufft(test, settings, meter); }});
  }
  return all;
}

}  // namespace squall::bench
