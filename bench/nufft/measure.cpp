#include "nufft/measure.hpp"

#include <algorithm>
#include <cmath>

#include "nufft/contenders.hpp"
#include "runtime/gpu.hpp"
#include "timing.hpp"

namespace squall::bench {
namespace {

using Maker = std::function<std::unique_ptr<Contender>()>;

double finished_ms(Device device, const std::function<void()>& work) {
  current_stream(device).synchronize();
  return elapsed_ms([&] { work(), current_stream(device).synchronize(); });
}

/// Takes fewer samples the longer they are.
double median_of(const std::function<double()>& sample) {
  constexpr double enough_ms = 100;
  std::vector<double> samples;
  for (double total = 0; samples.size() < 3 || (total < enough_ms && samples.size() < 101);)
    total += samples.emplace_back(sample());
  return median(samples);
}

std::unique_ptr<Contender> warmed(const Maker& make) {
  std::unique_ptr<Contender> plan = make();
  plan->set_points();
  plan->execute();
  return plan;
}

NufftTimes measure(const Maker& make, const NufftData& data, double tolerance) {
  const Device device = data.input.device();
  fill(data.output, std::nan(""));
  std::unique_ptr<Contender> plan = warmed(make);
  NufftTimes times{plan->describe(), tolerance, data.error()};
  const auto execute = [&] { plan->execute(); };
  times.execute_ms = device.is_gpu() ? median_ms(
                                           device, [] {}, execute)
                                     : median_of([&] { return elapsed_ms(execute); });
  times.with_points_ms = median_of([&] { return finished_ms(device, [&] { plan->set_points(), plan->execute(); }); });
  plan.reset();
  if (device.is_gpu()) times.peak_bytes = runtime::gpu::peak_growth(device, [&] { plan = warmed(make); });
  return times;
}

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
      if (!(data.error() < 0.01)) continue;
      const double ms = median_of([&] { return finished_ms(device, [&] { plan->execute(); }); });
      if (ms < best_ms) best = setting, best_ms = ms;
    } catch (const ArgumentError&) {
      continue;  // a method may not suit the type, or need more shared memory than the device has
    }
  }
  return best;
}

}  // namespace

NufftReport measure_nufft(const NufftCase& test, Device device, const std::string& peer, double upsampling) {
  const NufftData data(test, device);
  const auto measure_squall = [&](double tolerance) {
    return measure([&] { return plan_with_squall(test, data, tolerance, upsampling); }, data, tolerance);
  };
  NufftReport report{.squall = measure_squall(test.tolerance())};
  report.verified = report.squall.error <= 2 * test.tolerance();
  // All of a GPU peer's atomic additions would meet in a few cells.
  if (peer.empty() || test.spread == NufftCase::Spread::one_cell) return report;
  const PeerSetting setting = fastest_setting(peer, test, data);
  report.peer = measure([&] { return plan_with_finufft(peer, test, data, setting); }, data, test.tolerance());
  for (int halvings = 1; halvings <= 6 && report.matched.value_or(report.squall).error > report.peer->error; ++halvings)
    report.matched = measure_squall(test.tolerance() / (1 << halvings));
  return report;
}

}  // namespace squall::bench
