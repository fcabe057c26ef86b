#include "info.hpp"

#include <fmt/format.h>

#include "commit.hpp"
#include "core/shape.hpp"
#include "report.hpp"
#include "runtime/cufft.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/gpu.hpp"
#include "runtime/host_compiler.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/system.hpp"

namespace squall::apps {
namespace {

using core::describe_bytes;

void add_cpu(Report& report) {
  const runtime::cpu::Properties& cpu = runtime::cpu::properties();
  const auto compiler = runtime::cpu::find_compiler();
  const int threads = runtime::cpu::thread_count();
  report.json["cpu"] = {{"name", cpu.name},
                        {"threads", threads},
                        {"vector_bytes", cpu.vector_bytes},
                        {"compiler", compiler ? Json(compiler->string()) : Json()}};
  report.text +=
      fmt::format("cpu       {}, {} threads, {}-byte vectors\nC++       {}\n", cpu.name, threads, cpu.vector_bytes,
                  compiler ? compiler->string() : "no compiler found, so CPU programs are interpreted");
}

void add_gpus(Report& report) {
  report.json["gpus"] = Json::array();
  for (int index = 0; index < gpu_count(); ++index) {
    const runtime::gpu::Properties& gpu = runtime::gpu::properties(Device::gpu(index));
    report.json["gpus"].push_back({{"name", gpu.name},
                                   {"architecture", gpu.architecture},
                                   {"multiprocessors", gpu.multiprocessors},
                                   {"memory_bytes", gpu.memory_bytes}});
    report.text += fmt::format("gpu:{:<6}{}, sm_{}, {} multiprocessors, {}\n", index, gpu.name, gpu.architecture,
                               gpu.multiprocessors, describe_bytes(gpu.memory_bytes));
  }
  if (gpu_count() == 0) {
    report.json["why_no_gpu"] = runtime::gpu::why_unavailable();
    report.text += fmt::format("gpu       none: {}\n", runtime::gpu::why_unavailable());
  }
  const auto add_library = [&](const char* key, std::string (*version_of)()) {
    try {
      report.json[key] = version_of();
      report.text += fmt::format("CUDA      {}\n", version_of());
    } catch (const Error& error) {
      report.json[key] = nullptr;
      report.text += fmt::format("CUDA      {}\n", error.what());
    }
  };
  add_library("gpu_compiler", runtime::gpu::compiler_version);
  if (runtime::gpu::cuda_major_version() > 0) add_library("gpu_fft", runtime::gpu::fft_version);
}

Report cache_report() {
  const auto cache = runtime::DiskCache::from_environment();
  const auto [entries, bytes] = cache.usage();
  return {
      {{"folder", cache.folder().string()}, {"entries", entries}, {"bytes", bytes}, {"max_bytes", cache.max_bytes()}},
      fmt::format("cache     {}: {} entries, {} of at most {}\n", cache.folder().string(), entries,
                  describe_bytes(bytes), describe_bytes(cache.max_bytes()))};
}

}  // namespace

void print_info(bool as_json) {
  Report report{{{"version", version()}, {"commit", bench::built_commit}},
                fmt::format("Squall    {} ({})\n", version(), bench::built_commit)};
  add_cpu(report);
  add_gpus(report);
  const Report cache = cache_report();
  report.json["cache"] = cache.json;
  report.text += cache.text;
  fmt::print("{}", report.written(as_json));
}

void print_cache(bool as_json) { fmt::print("{}", cache_report().written(as_json)); }

void clear_cache() { runtime::DiskCache::from_environment().clear(); }

}  // namespace squall::apps
