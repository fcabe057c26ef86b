#include "timing.hpp"

#include "runtime/build.hpp"
#include "runtime/gpu.hpp"
#include "workload.hpp"

namespace squall::bench {

double median_ms(Device device, const std::function<void()>& work, const std::function<void()>& reset) {
  constexpr std::size_t least_samples = 11;
  constexpr double stretch_ms = 30;
  const Job job{{.run = work, .reset = reset, .is_warm = true}};
  const Sampler sampler(job, device);
  std::vector<double> samples;
  while (samples.size() < least_samples) std::ranges::copy(sampler.take(stretch_ms), std::back_inserter(samples));
  return median(samples);
}

double finished_ms(Device device, const std::function<void()>& work) {
  current_stream(device).synchronize();
  return elapsed_ms([&] { work(), current_stream(device).synchronize(); });
}

std::function<void()> empty_launch(Device device) {
  namespace gpu = runtime::gpu;
  const std::string source = "extern \"C\" __global__ void nothing(void*, void*, void*) {}";
  const gpu::Module module(device, runtime::build_for_gpu(source, device), {{"nothing"}});
  return [module, queue = gpu::current_queue(device)] {
    void* null = nullptr;
    std::array<void*, 3> parameters{&null, &null, &null};
    module.launch(0, {}, parameters.data(), *queue);
  };
}

double measure_arithmetic_rate(Device device, DType dtype) {
  constexpr int chains = 8, steps = 32;
  const auto program = jit("arithmetic", [](Field x) {
    std::array<Field, chains> values;
    for (int chain = 0; chain < chains; ++chain) values[chain] = x + (chain + 1);
    for (int step = 0; step < steps; ++step) {
      for (Field& value : values) value = value * x + 0.5;
    }
    for (const Field& value : values) x += value;
    return x;
  });
  const std::int64_t count = device.is_gpu() ? 1 << 26 : 1 << 22;
  const Array from = empty(dtype, {I.range(0, count)}, device), to = empty(dtype, {I.range(0, count)}, device);
  fill(from, 0.7312);
  return 2.0 * chains * (steps + 1) * static_cast<double>(count) / median_ms(device, [&] { program.into(to, from); }) *
         1e3;
}

}  // namespace squall::bench
