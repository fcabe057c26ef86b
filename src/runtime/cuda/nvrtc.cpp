// NVRTC is a hundred megabytes, so it is loaded only when a kernel is missing from the cache.
#include <fmt/format.h>
#include <nvrtc.h>

#include "core/fork.hpp"
#include "core/interrupt.hpp"
#include "runtime/cuda/library.hpp"
#include "runtime/gpu.hpp"
#include "squall/core/error.hpp"

namespace squall::runtime::gpu {
namespace {

template <class Function>
Function* find(const SharedLibrary& library, const char* name) {
  void* symbol = library.symbol(name);
  if (symbol == nullptr) throw CompileError(fmt::format("the NVRTC that was found lacks {}", name));
  return reinterpret_cast<Function*>(symbol);
}

std::string version_of(const SharedLibrary& library) {
  int major = 0;
  int minor = 0;
  (void)find<decltype(nvrtcVersion)>(library, "nvrtcVersion")(&major, &minor);
  return fmt::format("{}.{}", major, minor);
}

/// A failure is not remembered, so that setting CUDA_HOME can still help.
const SharedLibrary& nvrtc() {
  return core::made_once([] {
    SharedLibrary library("NVRTC", fmt::format("libnvrtc.so.{}", cuda_major_version()));
    if (!library.is_loaded()) throw CompileError("GPU kernels are compiled by NVRTC, but " + library.problem());
    library.load_neighbour("libnvrtc-builtins.so." + version_of(library));
    return library;
  });
}

/// NVRTC's callback, which cancels the compilation once it has put an interrupt in `pending`.
int notice_interrupt(void* pending, void*) {
  auto& interrupt = *static_cast<std::exception_ptr*>(pending);
  try {
    if (!interrupt) core::check_interrupt();
  } catch (...) {
    interrupt = std::current_exception();
  }
  return interrupt ? 1 : 0;
}

#define SQUALL_NVRTC(function) find<decltype(function)>(nvrtc(), #function)

void check(nvrtcResult status) {
  if (status != NVRTC_SUCCESS) {
    throw CompileError(fmt::format("NVRTC failed: {}", SQUALL_NVRTC(nvrtcGetErrorString)(status)));
  }
}

}  // namespace

bool has_compiler() {
  try {
    return nvrtc().is_loaded();
  } catch (const CompileError&) {
    return false;
  }
}

std::string compiler_version() { return "NVRTC " + version_of(nvrtc()); }

std::string compile(const std::string& source, const std::vector<std::string>& options) {
  nvrtcProgram program = nullptr;
  check(SQUALL_NVRTC(nvrtcCreateProgram)(&program, source.c_str(), "squall.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            SQUALL_NVRTC(nvrtcDestroyProgram));
  std::vector<const char*> words;
  words.reserve(options.size());
  for (const std::string& option : options) words.push_back(option.c_str());

  std::exception_ptr interrupt;
  if (core::is_interruptible() && nvrtc().symbol("nvrtcSetFlowCallback") != nullptr)
    check(SQUALL_NVRTC(nvrtcSetFlowCallback)(program, notice_interrupt, &interrupt));
  const nvrtcResult status = SQUALL_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(words.size()), words.data());
  if (interrupt) std::rethrow_exception(interrupt);
  std::size_t size = 0;
  if (status != NVRTC_SUCCESS) {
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
