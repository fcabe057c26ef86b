#include "latency.hpp"

#include <fmt/format.h>

#include "fresh_process.hpp"
#include "measure.hpp"
#include "runtime/files.hpp"
#include "runtime/gpu.hpp"
#include "timing.hpp"
#include "workload.hpp"

namespace squall::bench {
namespace {

Case hdiff_on(Grid grid) { return {"hdiff", &workloads().front(), grid, DType::f32}; }

/// Dense arrays reach the device without a kernel, so nothing is compiled before the first call.
Case first_called_on(Device device) { return hdiff_on({1024, 1024, device.is_gpu() ? 80 : 2, Storage::dense}); }

Job first_call(Device device, bool is_cached) {
  const auto filled = std::make_shared<runtime::TemporaryFolder>();
  const auto time = [=](const runtime::TemporaryFolder& cache) {
    return run_in_new_process("latency", device, cache.path()).at("ms").get<double>();
  };
  if (is_cached) (void)time(*filled);
  Job job = job_of(first_called_on(device), device);
  job.timer = [=] { return is_cached ? time(*filled) : time(runtime::TemporaryFolder()); };
  return job;
}

/// Batches are short, so that the device's queue never fills and makes the host wait.
double host_ms_per_call(Device device, const std::function<void()>& call) {
  constexpr int batch = 200;
  current_stream(device).synchronize();
  return elapsed_ms([&] {
           for (int n = 0; n < batch; ++n) call();
         }) /
         batch;
}

Job repeated_call(Device device) {
  Job job = job_of(hdiff_on({16, 4, 1, Storage::aligned}), device);
  job.timer = [device, call = job.run] { return host_ms_per_call(device, call); };
  return job;
}

Record beside_bare_launch(const Meter& meter) {
  Record record = meter.measure(repeated_call(meter.device));
  if (!meter.device.is_gpu()) return record;
  const std::function<void()> launch = empty_launch(meter.device);
  std::vector<double> samples(101);
  for (double& sample : samples) sample = host_ms_per_call(meter.device, launch);
  record.details = text_of({{"bare_launch_ms", median(samples)}});
  record.remarks = {fmt::format("{:.2f} us more than a bare launch", (record.median_ms - median(samples)) * 1e3)};
  return record;
}

}  // namespace

std::vector<Benchmark> latency_benchmarks() {
  return {{"latency/first-call", [](Device device) { return first_call(device, false); }},
          {"latency/first-call-cached", [](Device device) { return first_call(device, true); }},
          {"latency/repeated-call", repeated_call, beside_bare_launch}};
}

bool run_latency_part(const std::string& name, Device device) {
  if (name != "latency") return false;
  const Case test = first_called_on(device);
  const Arrays host = make_inputs(test);
  const Arrays inputs{host[0].to(device), host[1].to(device)};
  const Arrays outputs{empty(test.dtype, {host[1].ranges().begin(), host[1].ranges().end()}, device)};
  const Runner runner = test.workload->make_runner();
  const double ms = finished_ms(device, [&] { runner.run(outputs, inputs); });
  if (!agrees(outputs, compute_reference(test, host))) throw Error("the first call's result is wrong");
  print_answer({{"ms", ms}});
  return true;
}

}  // namespace squall::bench
