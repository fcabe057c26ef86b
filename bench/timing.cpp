#include "timing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "runtime/cpu.hpp"
#include "runtime/gpu.hpp"
#include "workload.hpp"

namespace squall::bench {

double median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

double elapsed_ms(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double median_ms(Device device, const std::function<void()>& prepare, const std::function<void()>& work) {
  for (int warm_up = 0; warm_up < 2; ++warm_up) {
    prepare();
    work();
  }
  if (device.is_gpu()) return median(runtime::gpu::time_on_device(device, 21, prepare, work));
  std::vector<double> samples(11);
  for (double& sample : samples) {
    prepare();
    sample = elapsed_ms(work);
  }
  return median(samples);
}

double measure_copy_bandwidth(Device device) {
  constexpr std::int64_t count = 1 << 28;
  const Array from = empty(DType::i32, {I.range(0, count)}, device),
              to = empty(DType::i32, {I.range(0, count)}, device);
  jit("pattern", [](Field like) { return cast(index(I) * 2654435761, like.dtype()); }).into(from, to);
  const auto on_every_thread = [&] {
    const int threads = runtime::cpu::thread_count();
#pragma omp parallel for
    for (int thread = 0; thread < threads; ++thread) {
      const std::int64_t begin = count * thread / threads, end = count * (thread + 1) / threads;
      std::memcpy(to.data<int>() + begin, from.data<int>() + begin, (end - begin) * sizeof(int));
    }
  };
  const auto time = [&](const std::function<void()>& work) {
    return median_ms(
        device, [] {}, work);
  };
  // memcpy may read each line before it overwrites it, which a kernel that bypasses the cache does not.
  const auto identity = jit("identity", [](Field x) { return x; });
  const double ms = device.is_gpu() ? time([&] { copy(to, from); })
                                    : std::min(time(on_every_thread), time([&] { identity.into(to, from); }));
  return 2 * count * sizeof(int) / ms * 1e3;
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
  return 2.0 * chains * (steps + 1) * static_cast<double>(count) /
         median_ms(
             device, [] {}, [&] { program.into(to, from); }) *
         1e3;
}

std::string describe(Device device) {
  if (device.is_gpu()) return runtime::gpu::properties(device).name;
  return fmt::format("{}, {} threads", runtime::cpu::properties().name, runtime::cpu::thread_count());
}

}  // namespace squall::bench
