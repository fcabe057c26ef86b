#include "bench/machine.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>

#include "bench/sampler.hpp"
#include "runtime/files.hpp"
#include "runtime/gpu.hpp"
#include "runtime/host_compiler.hpp"
#include "runtime/process.hpp"
#include "runtime/profiling.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"
#include "squall/program/copy.hpp"
#include "squall/program/jit.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::bench {
namespace {

/// Linux does not tell a user the memory's speed. Reads alone reach about twice what a copy does, and a neighbour may
/// have halved the copy.
constexpr double cpu_peak_over_copy = 4;

std::int64_t cpu_cache_bytes() {
  const runtime::cpu::Properties& cpu = runtime::cpu::properties();
  cpu_set_t allowed{};
  (void)sched_getaffinity(0, sizeof allowed, &allowed);
  std::map<std::string, std::int64_t> kibibytes;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (!CPU_ISSET(core, &allowed)) continue;
    const std::string folder = fmt::format("/sys/devices/system/cpu/cpu{}/cache/index3/", core);
    std::string sharers;
    std::ifstream(folder + "shared_cpu_list") >> sharers;
    std::ifstream(folder + "size") >> kibibytes[sharers];
  }
  std::int64_t bytes = 0;
  for (const auto& [sharers, own] : kibibytes) bytes += own * 1024;
  return std::max({bytes > 0 ? bytes : cpu.l3_bytes, cpu.l2_bytes * CPU_COUNT(&allowed), std::int64_t{1} << 20});
}

/// Bytes read and written: by CUDA's copy, or on a CPU by the faster of a kernel and memcpy on every thread.
double measure_copy_gb_per_s(Device device) {
  constexpr std::int64_t count = 1 << 28;  // a quarter of it copied a quarter slower on an EPYC
  const Dim dim("i");
  const Array from = empty(DType::i32, {dim.range(0, count)}, device), to = empty_like(from);
  const auto time = [&](const std::function<void()>& work) {
    constexpr double enough_ms = 100;
    const Job job{{.run = work, .is_warm = true}};
    return std::ranges::min(Sampler(job, device).take(enough_ms));  // a neighbour must not lower the yardstick
  };
  const auto on_every_thread = [&](const auto& work) {
    const int threads = runtime::cpu::thread_count();
    runtime::cpu::share_out(threads, threads, [&](std::int64_t part, int) {
      work(count * part / threads, count * (part + 1) / threads - count * part / threads);
    });
  };
  double ms = 0;
  if (device.is_gpu()) {
    jit("pattern", [=] { return cast(index(dim) * 2654435761, DType::i32); }).into(from);
    ms = time([&] { copy(to, from); });
  } else {
    int *source = from.data<int>(), *destination = to.data<int>();
    on_every_thread([&](std::int64_t first, std::int64_t own) { std::fill_n(source + first, own, 0x12345678); });
    ms = time([&] {
      on_every_thread(
          [&](std::int64_t first, std::int64_t own) { std::memcpy(destination + first, source + first, 4 * own); });
    });
    // memcpy may read each line before it overwrites it, which a kernel that bypasses the cache does not.
    const auto identity = jit("identity", [](Field x) { return x; });
    if (runtime::cpu::find_compiler()) ms = std::min(ms, time([&] { identity.into(to, from); }));
  }
  return 8 * static_cast<double>(count) / ms / 1e6;
}

std::string host_compiler_version() {
  const auto compiler = runtime::cpu::find_compiler();
  if (!compiler) return "none";
  const runtime::TemporaryFolder folder;
  runtime::run_process({*compiler, "--version"}, folder.path() / "version");
  const std::string text = runtime::read_file(folder.path() / "version").value_or("");
  return text.substr(0, text.find('\n'));
}

std::string name_of_device(Device device) {
  if (device.is_gpu()) return runtime::gpu::properties(device).name;
  return fmt::format("{}, {} threads", runtime::cpu::properties().name, runtime::cpu::thread_count());
}

Machine examine_machine(Device device) {
  Machine machine{.device = name_of_device(device), .is_gpu = device.is_gpu(), .cache_bytes = cache_bytes(device)};
#ifdef __clang__
  machine.library_compiler = __VERSION__;
#else
  machine.library_compiler = "GCC " __VERSION__;
#endif
  try {
    machine.copy_gb_per_s = measure_copy_gb_per_s(device);
  } catch (const MemoryError&) {
    machine.copy_gb_per_s = 0;  // the user's arrays may leave no room
  }
  if (device.is_gpu()) {
    machine.driver = runtime::gpu::driver_version();
    machine.compiler = runtime::gpu::has_compiler() ? runtime::gpu::compiler_version() : "none";
    machine.peak_gb_per_s = runtime::gpu::peak_bandwidth(device) / 1e9;
    return machine;
  }
  utsname system{};
  (void)uname(&system);
  machine.driver = fmt::format("{} {}", system.sysname, system.release);
  machine.compiler = host_compiler_version();
  machine.peak_gb_per_s = cpu_peak_over_copy * machine.copy_gb_per_s;
  return machine;
}

}  // namespace

std::int64_t cache_bytes(Device device) {
  static const std::int64_t on_cpu = cpu_cache_bytes();
  return device.is_gpu() ? runtime::gpu::properties(device).l2_bytes : on_cpu;
}

Machine describe_machine(Device device, double peak_gb_per_s) {
  static std::mutex mutex;
  static std::map<std::string, Machine> known;
  const std::string key = device.name() + name_of_device(device);
  std::unique_lock lock(mutex);
  if (!known.contains(key)) {
    lock.unlock();
    const Machine examined = examine_machine(device);
    lock.lock();
    known.emplace(key, examined);
  }
  Machine machine = known.at(key);
  if (peak_gb_per_s > 0) machine.peak_gb_per_s = peak_gb_per_s;
  return machine;
}

}  // namespace squall::bench
