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
#include "core/feed.hpp"
#include "core/interrupt.hpp"
#include "core/memory.hpp"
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
constexpr double cpu_lead_in_ms = 3;
constexpr double gpu_lead_in_ms = 0.5;
/// Twice an H100's L2, written.
constexpr double gpu_flush_ms = 0.04;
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
    module_.emplace(device, runtime::build_for_gpu(std::string(text::timing), device),
                    std::vector<gpu::KernelName>{{"squall_bench_hold"}, {"squall_bench_flush"}});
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
      if (const core::Feed* feed = core::ArrayAccess::feed(array)) {
        bytes += feed->bytes();
        continue;
      }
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
  pace.is_flushed = !job.is_warm && fits_in_cache(least_bytes_of(job), cache_bytes(device));
  // The fastest, so that a neighbour does not change the pace.
  if (device.is_gpu()) {
    host_ms = median(queuing);
    call_ms_ = std::ranges::min(take_samples(queuing.size() > 1 ? 5 : 2));
  } else {
    call_ms_ = std::ranges::min(pace.is_flushed ? take_samples(3) : queuing);
  }
  pace.batch = batch_for(call_ms_, pace.is_flushed);
}

Sampler::~Sampler() = default;

std::vector<double> Sampler::take(double ms) const {
  core::check_interrupt();
  const bool is_long = call_ms_ >= long_call_ms;
  const int least = is_long || job_.timer ? 1 : 2;
  if (device_.is_gpu() && !job_.timer) {
    // All are queued at once, so that the device does not idle between them.
    const int calls = calls_at_once();
    const double sample_ms = pace.batch * (call_ms_ + (hold_ms(calls) + (pace.is_flushed ? gpu_flush_ms : 0)) / calls);
    const int lead_in = is_long ? 0 : static_cast<int>(std::ceil(gpu_lead_in_ms / sample_ms));
    std::vector<double> samples = take_samples(lead_in + std::max(least, static_cast<int>(ms / sample_ms)));
    samples.erase(samples.begin(), samples.begin() + lead_in);
    return samples;
  }
  const auto take_for = [&](double own_ms, int own_least) {
    std::vector<double> samples;
    for (const double end = seconds_now() + own_ms / 1e3; std::ssize(samples) < own_least || seconds_now() < end;)
      samples.push_back(job_.timer ? job_.timer() : take_samples(1)[0]);
    return samples;
  };
  if (!is_long && !job_.timer) (void)take_for(cpu_lead_in_ms, 1);
  return take_for(ms, least);
}

int Sampler::calls_at_once() const { return pace.is_flushed || job_.reset ? 1 : pace.batch; }

double Sampler::hold_ms(int calls) const {
  // Without a hold, each call is queued while the one before runs, as in a model's loop.
  constexpr double events_ms = 0.02;
  const double queuing_ms = 2 * host_ms * calls + events_ms;
  return job_.reset || queuing_ms > call_ms_ * calls / 2 ? std::min(queuing_ms, longest_hold_ms) : 0;
}

std::vector<double> Sampler::take_samples(int count) const {
  const int calls = calls_at_once(), parts = pace.batch / calls;
  const std::vector<double> times =
      device_.is_gpu() ? time_on_gpu(count * parts, calls) : time_on_cpu(count * parts, calls);
  constexpr double least_ms = 1e-9;  // ratios need times above 0
  std::vector<double> samples;
  for (auto first = times.begin(); first != times.end(); first += parts)
    samples.push_back(std::max(std::accumulate(first, first + parts, 0.0) / pace.batch, least_ms));
  return samples;
}

std::vector<double> Sampler::time_on_gpu(int count, int calls) const {
  const auto prepare = [&] {
    if (job_.reset) job_.reset();
    if (const double ms = hold_ms(calls); ms > 0) aids_->hold(ms);
    if (pace.is_flushed) aids_->flush();
  };
  return gpu::time_on_device(device_, count, prepare, [&] {
    for (int call = 0; call < calls; ++call) job_.run();
  });
}

std::vector<double> Sampler::time_on_cpu(int count, int calls) const {
  std::vector<double> times(count);
  for (double& time : times) {
    if (job_.reset) job_.reset();
    if (pace.is_flushed) aids_->flush();
    time = elapsed_ms([&] {
      for (int call = 0; call < calls; ++call) job_.run();
    });
  }
  return times;
}

}  // namespace squall::bench
