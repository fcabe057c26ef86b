#include "runtime/build.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>

#include "runtime/disk_cache.hpp"
#include "runtime/gpu.hpp"
#include "runtime/host_compiler.hpp"

namespace squall::runtime {
namespace {

/// The compiler is left out of the key, so that a cache serves on nodes that have none.
std::string key_of(std::string_view target, const std::vector<std::string>& options, const std::string& source) {
  return fmt::format("{}\n{}\n{}", target, fmt::join(options, " "), source);
}

std::string host_machine() {
  utsname system{};
  return uname(&system) == 0 ? system.machine : "host";
}

}  // namespace

std::optional<std::string> build_for_gpu(const std::string& source, int architecture, bool fuses) {
  const std::vector<std::string> options{fmt::format("--gpu-architecture=sm_{}", architecture),
                                         "--std=c++17",
                                         fuses ? "--fmad=true" : "--fmad=false",
                                         "--ftz=false",
                                         "--prec-div=true",
                                         "--prec-sqrt=true",
                                         "--device-as-default-execution-space"};
  const DiskCache cache = DiskCache::from_environment();
  const std::string key = key_of("cuda", options, source);
  if (std::optional<std::string> cached = cache.load(key)) return cached;
  if (!gpu::has_compiler()) return std::nullopt;
  std::string binary = gpu::compile(source, options);
  cache.save(key, binary);
  return binary;
}

std::string build_for_gpu(const std::string& source, Device device, bool fuses) {
  std::optional<std::string> binary = build_for_gpu(source, gpu::properties(device).architecture, fuses);
  // Without NVRTC, compiling only throws.
  return binary ? std::move(*binary) : gpu::compile(source, {});
}

std::optional<std::string> build_for_cpu(const std::string& source) {
  // Buffers of one slot or one overlap are read as different types, and integers wrap. Clang would evaluate library
  // functions of constants in its own way, if it knew them.
  std::vector<std::string> options{
      "-std=c++17",           "-O2",     "-shared",        "-fPIC", "-w", "-ffp-contract=off", "-fno-builtin",
      "-fno-strict-aliasing", "-fwrapv", "-fno-exceptions"};
  if (!cpu::properties().architecture.empty()) {
    options.push_back("-march=" + cpu::properties().architecture);
    // glibc 2.35 added this one together with the last of the others.
    if (cpu::has_vector_function("_ZGVdN4v_erfc")) options.emplace_back("-DVECTOR_MATHS");
  }
  const DiskCache cache = DiskCache::from_environment();
  const std::string key = key_of(host_machine(), options, source);
  if (std::optional<std::string> cached = cache.load(key)) return cached;
  const auto compiler = cpu::find_compiler();
  if (!compiler) return std::nullopt;
  std::string binary = cpu::compile(*compiler, source, options);
  cache.save(key, binary);
  return binary;
}

}  // namespace squall::runtime
