// FFTW is loaded at its first use, so that programs without a NUFFT on the CPU neither need it nor link it.
#include "runtime/fftw.hpp"

#include <fftw3.h>
#include <fmt/format.h>

#include "core/fork.hpp"
#include "runtime/allocate.hpp"
#include "runtime/cufft.hpp"
#include "runtime/library.hpp"
#include "squall/core/error.hpp"

namespace squall::runtime::cpu {
namespace {

/// The functions of one precision. Those of both take the same arguments, but for the types pointed to.
struct Library {
  explicit Library(const char* suffix) {
    const core::ForkDelay delay;  // until the planner is safe
    const std::string file = fmt::format("libfftw3{}.so.3", suffix);
    void* handle = open_library(file.c_str());
    const auto find = [&]<class Function>(Function*& function, void* library, const char* name) {
      function = find_symbol<Function>(library, fmt::format("fftw{}_{}", suffix, name).c_str());
      return function != nullptr;
    };
    if (!find(plan, handle, "plan_guru64_dft") || !find(execute, handle, "execute_dft") ||
        !find(destroy, handle, "destroy_plan")) {
      throw DeviceError(
          fmt::format("a NUFFT on the CPU needs FFTW, but {} was not found. Install libfftw3-dev on Debian "
                      "or Ubuntu, or fftw from conda-forge.",
                      file));
    }
    // The application may plan transforms of its own, which no lock of ours would hold back.
    void (*make_safe)() = nullptr;
    void* threads = open_library(fmt::format("libfftw3{}_threads.so.3", suffix).c_str());
    if (find(make_safe, threads, "make_planner_thread_safe")) make_safe();
  }

  void* (*plan)(int, const fftw_iodim64*, int, const fftw_iodim64*, void*, void*, int, unsigned) = nullptr;
  void (*execute)(void*, void*, void*) = nullptr;
  void (*destroy)(void*) = nullptr;
};

constinit core::Mutex planner;

}  // namespace

Fft::Fft(DType dtype, std::int64_t length, std::int64_t lines, std::int64_t pitch) {
  const Library& library =
      dtype == DType::c64 ? core::made_once([] { return Library("f"); }) : core::made_once([] { return Library(""); });
  execute_ = library.execute;
  // Without timing, the planner looks only at the alignment of these, and at whether they are equal.
  alignas(allocation_alignment) std::byte samples[2 * allocation_alignment];
  const fftw_iodim64 along{length, 1, 1}, across{lines, pitch, pitch};
  void* plan = nullptr;
  {
    const std::lock_guard lock(planner);
    plan = library.plan(1, &along, 1, &across, samples, samples + allocation_alignment, FFTW_BACKWARD,
                        FFTW_ESTIMATE | FFTW_DESTROY_INPUT);
  }
  if (plan == nullptr) throw DeviceError(fmt::format("FFTW cannot plan a transform of length {}", length));
  plan_ = {plan, [destroy = library.destroy](void* own) {
             const std::lock_guard lock(planner);
             destroy(own);
           }};
}

}  // namespace squall::runtime::cpu
