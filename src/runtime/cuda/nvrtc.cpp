// NVRTC is a hundred megabytes, so it is loaded only when a kernel is missing from the cache.
#include <fmt/format.h>
#include <nvrtc.h>

#include <cstdlib>
#include <future>
#include <thread>

#include "core/fork.hpp"
#include "core/interrupt.hpp"
#include "runtime/cuda/library.hpp"
#include "runtime/cuda/signals.hpp"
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

#define SQUALL_NVRTC(function) find<decltype(function)>(nvrtc(), #function)

void check(nvrtcResult status) {
  if (status != NVRTC_SUCCESS) {
    throw CompileError(fmt::format("NVRTC failed: {}", SQUALL_NVRTC(nvrtcGetErrorString)(status)));
  }
}

/// Ends early, at one of the few points where NVRTC asks, once `is_abandoned` is set.
std::string compile_here(const std::string& source, const std::vector<std::string>& options,
                         std::atomic<bool>* is_abandoned) {
  nvrtcProgram program = nullptr;
  check(SQUALL_NVRTC(nvrtcCreateProgram)(&program, source.c_str(), "squall.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            SQUALL_NVRTC(nvrtcDestroyProgram));
  std::vector<const char*> words;
  words.reserve(options.size());
  for (const std::string& option : options) words.push_back(option.c_str());
  if (is_abandoned != nullptr && nvrtc().symbol("nvrtcSetFlowCallback") != nullptr) {
    const auto cancels = [](void* flag, void*) { return *static_cast<std::atomic<bool>*>(flag) ? 1 : 0; };
    check(SQUALL_NVRTC(nvrtcSetFlowCallback)(program, cancels, is_abandoned));
  }

  const nvrtcResult status = SQUALL_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(words.size()), words.data());
  defend_signal_handlers(nvrtc());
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

/// The compilations on threads of their own, and the fork depth of the process that has those threads.
constinit std::atomic<int> running{0}, running_at{0};

/// NVRTC's globals must not be destroyed under a compilation.
void wait_for_running() {
  while (running > 0 && running_at == core::fork_depth()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

/// NVRTC may not ask for a minute whether to go on, so an interrupt leaves it behind on another thread.
std::string compile_interruptibly(const std::string& source, const std::vector<std::string>& options) {
  const auto is_abandoned = std::make_shared<std::atomic<bool>>(false);
  std::packaged_task<std::string()> task([=] { return compile_here(source, options, is_abandoned.get()); });
  std::future<std::string> binary = task.get_future();
  if (running_at.exchange(core::fork_depth()) != core::fork_depth()) running = 0;
  ++running;
  std::thread([run = std::move(task), counted = std::shared_ptr<void>(nullptr, [](void*) { --running; })]() mutable {
    run();
  }).detach();
  try {
    // A signal that comes before the next look, once NVRTC has taken it over, still ends the process.
    while (binary.wait_for(std::chrono::microseconds(100)) != std::future_status::ready) {
      defend_signal_handlers(nvrtc());
      core::check_interrupt();
    }
  } catch (...) {
    *is_abandoned = true;
    (void)std::atexit(wait_for_running);  // only now, so that it comes before the destructors that NVRTC has added
    throw;
  }
  return binary.get();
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
  defend_signal_handlers(nvrtc(), running == 0);
  return core::is_interruptible() ? compile_interruptibly(source, options) : compile_here(source, options, nullptr);
}

}  // namespace squall::runtime::gpu
