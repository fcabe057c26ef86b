#include "latency.hpp"

#include <cstdlib>

#include "fresh_process.hpp"
#include "runtime/build.hpp"
#include "runtime/files.hpp"
#include "runtime/gpu.hpp"
#include "timing.hpp"
#include "workload.hpp"

namespace squall::bench {
namespace {

Case hdiff_on(Grid grid) { return {"hdiff", &workloads().front(), grid, DType::f32}; }

std::optional<double> first_call_in_new_process(Device device, const std::filesystem::path& cache) {
  const double ms = std::strtod(run_in_new_process("latency", device, cache).c_str(), nullptr);
  return ms > 0 ? std::optional(ms) : std::nullopt;
}

/// Batches are short, so that the device's queue never fills and makes the host wait.
double host_ms_per_call(Device device, const std::function<void()>& call) {
  constexpr int batch = 200;
  std::vector<double> samples(101);
  for (double& sample : samples) {
    current_stream(device).synchronize();
    sample = elapsed_ms([&] {
               for (int n = 0; n < batch; ++n) call();
             }) /
             batch;
  }
  return median(samples);
}

}  // namespace

std::optional<double> time_first_call(Device device) {
  // Dense arrays reach the device without a kernel, so nothing is compiled before the timed call.
  const Case test = hdiff_on({1024, 1024, device.is_gpu() ? 80 : 2, Storage::dense});
  const Arrays host = make_inputs(test);
  const Arrays inputs{host[0].to(device), host[1].to(device)};
  const Arrays outputs{empty(test.dtype, {host[1].ranges().begin(), host[1].ranges().end()}, device)};
  current_stream(device).synchronize();
  const Runner runner = test.workload->make_runner();
  const double ms = elapsed_ms([&] {
    runner.run(outputs, inputs);
    current_stream(device).synchronize();
  });
  return agrees(outputs, compute_reference(test, host)) ? std::optional(ms) : std::nullopt;
}

FirstCalls time_first_calls(Device device) {
  std::vector<double> compiling, cached;
  for (int sample = 0; sample < 3; ++sample) {
    const runtime::TemporaryFolder cache;
    for (std::vector<double>* samples : {&compiling, &cached}) {
      const std::optional<double> ms = first_call_in_new_process(device, cache.path());
      if (!ms) return {};
      samples->push_back(*ms);
    }
  }
  return {median(compiling), median(cached)};
}

RepeatedCall time_repeated_call(Device device) {
  const Case test = hdiff_on({16, 4, 1, Storage::aligned});
  const Arrays host = make_inputs(test);
  const Placed placed(test, host, device);
  const Runner runner = test.workload->make_runner();
  runner.run(placed.outputs, placed.inputs);
  RepeatedCall result{agrees(placed.outputs, compute_reference(test, host)), 0, 0};
  result.call_ms = host_ms_per_call(device, [&] { runner.run(placed.outputs, placed.inputs); });
  if (!device.is_gpu()) return result;
  result.bare_launch_ms = host_ms_per_call(device, empty_launch(device));
  return result;
}

std::function<void()> empty_launch(Device device) {
  namespace gpu = runtime::gpu;
  const std::string source = "extern \"C\" __global__ void nothing(void*, void*, void*) {}";
  const gpu::Module module(device, runtime::build_for_gpu(source, gpu::properties(device).architecture).value_or(""),
                           {{"nothing"}});
  return [module, queue = gpu::current_queue(device)] {
    void* null = nullptr;
    std::array<void*, 3> parameters{&null, &null, &null};
    module.launch(0, {}, parameters.data(), *queue);
  };
}

}  // namespace squall::bench
