#include "runtime/cpu.hpp"

#include <omp.h>
#include <unistd.h>

#include <fstream>

#include "core/fork.hpp"

namespace squall::runtime::cpu {
namespace {

std::string model_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

std::int64_t cache_bytes(int name, std::int64_t typical) {
  const std::int64_t bytes = sysconf(name);
  return bytes > 0 ? bytes : typical;
}

Properties detect() {
  Properties found{.name = model_name(),
                   .architecture = "",
                   .l2_bytes = cache_bytes(_SC_LEVEL2_CACHE_SIZE, 1 << 20),
                   .l3_bytes = cache_bytes(_SC_LEVEL3_CACHE_SIZE, 32 << 20)};
#ifdef __x86_64__
  // Named levels, unlike -march=native, let a cache that was filled on one node serve another.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")) {
    const bool has_avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                            __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512cd");
    found.architecture = has_avx512 ? "x86-64-v4" : "x86-64-v3";
    found.vector_bytes = has_avx512 ? 64 : 32;
  }
#endif
  return found;
}

}  // namespace

const Properties& properties() {
  return core::made_once([] { return detect(); });
}

// GNU OpenMP would wait for ever for the threads that it had before a fork.
int thread_count() { return core::has_lost_threads() ? 1 : omp_get_max_threads(); }

void run_tasks(Kernel kernel, const std::int64_t* parameters, std::int64_t tasks, int threads, std::byte* local,
               std::int64_t local_bytes) {
  if (threads == 1 || core::has_lost_threads()) {
    kernel(parameters, 0, tasks, local);
    return;
  }
  // One run of neighbouring tasks for each thread keeps halos in its cache, and pages on the node that touched them.
#pragma omp parallel num_threads(threads)
  {
    const std::int64_t thread = omp_get_thread_num();
    const std::int64_t team = omp_get_num_threads();
    kernel(parameters, tasks * thread / team, tasks * (thread + 1) / team, local + thread * local_bytes);
  }
}

}  // namespace squall::runtime::cpu
