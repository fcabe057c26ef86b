// NVRTC is a hundred megabytes, so it is loaded only when a kernel is missing from the cache.
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nvrtc.h>

#include "core/fork.hpp"
#include "runtime/environment.hpp"
#include "runtime/gpu.hpp"
#include "squall/core/error.hpp"

namespace squall::runtime::gpu {
namespace {

void* open_nvrtc() {
  const std::string name = fmt::format("libnvrtc.so.{}", CUDART_VERSION / 1000);
  std::vector<std::string> candidates{name};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto root = environment(variable)) candidates.push_back(fmt::format("{}/lib64/{}", *root, name));
  }
  candidates.push_back(fmt::format("{}/{}", SQUALL_CUDA_LIBRARY_DIR, name));
  const core::ForkDelay delay;  // a child must not inherit a half-loaded library
  for (const std::string& candidate : candidates) {
    if (void* library = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
  }
  throw CompileError(
      fmt::format("GPU kernels are compiled by NVRTC, but it was not found as {}. Install the CUDA "
                  "toolkit, or set CUDA_HOME to it.",
                  fmt::join(candidates, " or ")));
}

/// A failure is not remembered, so that setting CUDA_HOME can still help.
void* nvrtc() {
  return core::made_once([] { return open_nvrtc(); });
}

template <class Function>
Function* find(const char* name) {
  void* symbol = dlsym(nvrtc(), name);
  if (symbol == nullptr) throw CompileError(fmt::format("the NVRTC that was found lacks {}", name));
  return reinterpret_cast<Function*>(symbol);
}

#define SQUALL_NVRTC(function) find<decltype(function)>(#function)

void check(nvrtcResult status) {
  if (status != NVRTC_SUCCESS) {
    throw CompileError(fmt::format("NVRTC failed: {}", SQUALL_NVRTC(nvrtcGetErrorString)(status)));
  }
}

}  // namespace

bool has_compiler() {
  try {
    return nvrtc() != nullptr;
  } catch (const CompileError&) {
    return false;
  }
}

std::string compiler_version() {
  int major = 0;
  int minor = 0;
  check(SQUALL_NVRTC(nvrtcVersion)(&major, &minor));
  return fmt::format("NVRTC {}.{}", major, minor);
}

std::string compile(const std::string& source, const std::vector<std::string>& options) {
  nvrtcProgram program = nullptr;
  check(SQUALL_NVRTC(nvrtcCreateProgram)(&program, source.c_str(), "squall.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            SQUALL_NVRTC(nvrtcDestroyProgram));
  std::vector<const char*> words;
  words.reserve(options.size());
  for (const std::string& option : options) words.push_back(option.c_str());

  std::size_t size = 0;
  if (SQUALL_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(words.size()), words.data()) != NVRTC_SUCCESS) {
    check(SQUALL_NVRTC(nvrtcGetProgramLogSize)(program, &size));
    std::string log(size, '\0');
    check(SQUALL_NVRTC(nvrtcGetProgramLog)(program, log.data()));
    throw CompileError(fmt::format("{} could not compile a kernel:\n{:.4000}", compiler_version(), log.c_str()));
  }
  check(SQUALL_NVRTC(nvrtcGetCUBINSize)(program, &size));
  std::string binary(size, '\0');
  check(SQUALL_NVRTC(nvrtcGetCUBIN)(program, binary.data()));
  return binary;
}

}  // namespace squall::runtime::gpu
