#include "bench/sampler.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <numeric>
#include <utility>

#include "bench/embedded.hpp"
#include "bench/machine.hpp"
#include "bench/statistics.hpp"
#include "core/interrupt.hpp"
#include "core/shape.hpp"
#include "runtime/build.hpp"
#include "runtime/cpu.hpp"
#include "runtime/gpu.hpp"
#include "runtime/profiling.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/arrays.hpp"
#include "squall/runtime/stream.hpp"

namespace squall::bench {
namespace {

namespace gpu = runtime::gpu;

/// A pair of events adds about 3 us.
constexpr double least_sample_ms = 0.1;
/// More launches might fill CUDA's queue, and more flushes leave few samples.
constexpr int largest_batch = 256, largest_flushed_batch = 8;
constexpr double warm_up_ms = 20;
/// The other side's idle OpenMP threads spin for about as long.
constexpr double lead_in_ms = 3;
/// A call that waits for the device seems to need any hold.
constexpr double longest_hold_ms = 10;
/// Beside calls as long as this, a cold start does not show.
constexpr double long_call_ms = 100;

std::vector<Result::Kernel> count_launches(const std::vector<gpu::Launched>& launches) {
  std::vector<Result::Kernel> kernels;
  for (const gpu::Launched& launch : launches) {
    const auto known = std::ranges::find_if(kernels, [&](const Result::Kernel& kernel) {
      return kernel.name == launch.name && kernel.registers == launch.registers && kernel.occupancy == launch.occupancy;
    });
    if (known != kernels.end()) {
      ++known->launches;
    } else {
      kernels.push_back({launch.name, 1, launch.registers, launch.spilled_bytes, launch.occupancy});
    }
  }
  return kernels;
}

}  // namespace

/// Flushes the caches, and holds a GPU back.
class Sampler::Aids {
 public:
  explicit Aids(Device device) : device_(device) {
    if (!device.is_gpu()) return;
    const auto binary = runtime::build_for_gpu(std::string(text::timing), gpu::properties(device).architecture);
    if (!binary) throw CompileError("timing on a GPU needs NVRTC, or a kernel cache that a benchmark has filled");
    module_.emplace(device, *binary, std::vector<gpu::KernelName>{{"squall_bench_hold"}, {"squall_bench_flush"}});
  }

  void hold(double ms) const {
    auto nanoseconds = static_cast<std::uint64_t>(ms * 1e6);
    void* parameter = &nanoseconds;
    if (module_) module_->launch(0, {}, &parameter, *gpu::current_queue(device_));
  }

  void flush() {
    constexpr std::int64_t part_bytes = 1 << 20, line_bytes = 64;
    constexpr int threads = 256;
    if (!buffer_)
      buffer_ = empty(DType::u8, {Dim("byte").range(0, core::round_up(2 * cache_bytes(device_), part_bytes))}, device_);
    auto* bytes = buffer_->data<std::uint8_t>();
    const std::int64_t size = buffer_->size();
    if (module_) {
      void* parameter = static_cast<void*>(&bytes);
      return module_->launch(1, {size / 16 / threads, threads}, &parameter, *gpu::current_queue(device_));
    }
    runtime::cpu::share_out(size / part_bytes, runtime::cpu::thread_count(), [&](std::int64_t part, int) {
      for (std::int64_t n = 0; n < part_bytes; n += line_bytes) bytes[part * part_bytes + n] = 1;
    });
  }

 private:
  Device device_;
  std::optional<gpu::Module> module_;
  std::optional<Array> buffer_;
};

std::int64_t least_bytes_of(const Work& work) {
  if (work.least_bytes > 0) return work.least_bytes;
  std::int64_t bytes = 0;
  for (const auto* arrays : {&work.inputs, &work.outputs}) {
    for (const Array& array : *arrays) {
      std::int64_t own = size_of(array.dtype());
      for (const Range& range : array.ranges()) {
        if (array.stride(range.dim) != 0 || range.size() == 0) own *= range.size();  // else it is broadcast
      }
      bytes += own;
    }
  }
  return bytes;
}

int batch_for(double call_ms, bool is_flushed) {
  const double most = is_flushed ? largest_flushed_batch : largest_batch;
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min(std::ceil(least_sample_ms / call_ms), most))));
}

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double elapsed_ms(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

Sampler::Sampler(const Job& job, Device device) : job_(job), device_(device) {
  if (job.timer) return;
  aids_ = std::make_unique<Aids>(device);
  const auto reset = [&] {
    if (job.reset) job.reset();
    current_stream(device).synchronize();
  };
  reset();
  job.run();  // it may compile, or launch kernels that later calls do not
  reset();
  kernels = count_launches(gpu::watch_launches(job.run));
  std::vector<double> queuing;
  for (const double start = seconds_now(); queuing.empty() || (seconds_now() - start) * 1e3 < warm_up_ms;) {
    reset();
    queuing.push_back(elapsed_ms(job.run));
  }
  call_ms_ = median(queuing);
  const std::int64_t least_bytes = least_bytes_of(job);
  pace.is_flushed = !job.is_warm && fits_in_cache(least_bytes, cache_bytes(device));
  if (device.is_gpu()) host_ms = std::exchange(call_ms_, 0);
  if (call_ms_ < long_call_ms) call_ms_ = median(take_samples(5, pace));
  pace.batch = batch_for(call_ms_, pace.is_flushed);
  sample_ms_ = call_ms_ < long_call_ms ? elapsed_ms([&] { (void)take_samples(2, pace); }) / 2 : call_ms_;
}

Sampler::~Sampler() = default;

std::vector<double> Sampler::take(double ms) const {
  core::check_interrupt();
  if (job_.timer) {
    std::vector<double> samples;
    for (const double start = seconds_now(); samples.empty() || (seconds_now() - start) * 1e3 < ms;)
      samples.push_back(job_.timer());
    return samples;
  }
  const auto samples_in = [&](double own_ms) { return static_cast<int>(std::ceil(own_ms / sample_ms_)); };
  const int lead_in = call_ms_ < long_call_ms ? samples_in(lead_in_ms) : 0;
  std::vector<double> samples = take_samples(lead_in + samples_in(ms), pace);
  samples.erase(samples.begin(), samples.begin() + lead_in);
  return samples;
}

std::vector<double> Sampler::take_samples(int count, const Pace& own_pace) const {
  // What must come between the calls of a batch must not be timed.
  const int calls = own_pace.is_flushed || job_.reset ? 1 : own_pace.batch, parts = own_pace.batch / calls;
  const std::vector<double> times = device_.is_gpu() ? time_on_gpu(count * parts, calls, own_pace.is_flushed)
                                                     : time_on_cpu(count * parts, calls, own_pace.is_flushed);
  constexpr double least_ms = 1e-9;  // ratios need times above 0
  std::vector<double> samples;
  for (auto first = times.begin(); first != times.end(); first += parts)
    samples.push_back(std::max(std::accumulate(first, first + parts, 0.0) / own_pace.batch, least_ms));
  return samples;
}

std::vector<double> Sampler::time_on_gpu(int count, int calls, bool flushes) const {
  // Without a hold, each call is queued while the one before runs, and meets the caches as a model's loop leaves them.
  constexpr double events_ms = 0.02;
  const double queuing_ms = 2 * host_ms * calls + events_ms;
  const bool holds = job_.reset || queuing_ms > call_ms_ * calls / 2;
  const auto prepare = [&] {
    if (job_.reset) job_.reset();
    if (holds) aids_->hold(std::min(queuing_ms, longest_hold_ms));
    if (flushes) aids_->flush();
  };
  return gpu::time_on_device(device_, count, prepare, [&] {
    for (int call = 0; call < calls; ++call) job_.run();
  });
}

std::vector<double> Sampler::time_on_cpu(int count, int calls, bool flushes) const {
  std::vector<double> times(count);
  for (double& time : times) {
    if (job_.reset) job_.reset();
    if (flushes) aids_->flush();
    time = elapsed_ms([&] {
      for (int call = 0; call < calls; ++call) job_.run();
    });
  }
  return times;
}

}  // namespace squall::bench
