// cuFFT is hundreds of megabytes, so it is loaded only on request.
#include <cufft.h>
#include <fmt/format.h>

#include "core/fork.hpp"
#include "runtime/cuda/calls.hpp"
#include "runtime/cuda/library.hpp"
#include "runtime/cufft.hpp"
#include "runtime/gpu.hpp"
#include "squall/core/error.hpp"

namespace squall::runtime::gpu {
namespace {

const SharedLibrary& cufft() {
  return core::made_once([] {
    SharedLibrary library("cuFFT", fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR));
    if (!library.is_loaded()) throw DeviceError(library.problem());
    return library;
  });
}

template <class Function>
Function* find(const char* name) {
  void* symbol = cufft().symbol(name);
  if (symbol == nullptr) throw DeviceError(fmt::format("the cuFFT that was found lacks {}", name));
  return reinterpret_cast<Function*>(symbol);
}

#define SQUALL_CUFFT(name) core::made_once([] { return find<decltype(name)>(#name); })

void check_fft(cufftResult status, std::string_view action) {
  if (status == CUFFT_ALLOC_FAILED) throw MemoryError(fmt::format("cuFFT ran out of memory while {}", action));
  if (status != CUFFT_SUCCESS) throw DeviceError(fmt::format("cuFFT gave error {} while {}", int{status}, action));
}

}  // namespace

std::string fft_version() {
  int version = 0;
  check_fft(SQUALL_CUFFT(cufftGetVersion)(&version), "telling its version");
  return fmt::format("cuFFT {}.{}", version / 1000, version % 1000 / 100);
}

struct Fft::Handle {
  std::shared_ptr<Queue> queue;
  bool is_single;
  decltype(cufftDestroy)* destroy = SQUALL_CUFFT(cufftDestroy);
  std::optional<cufftHandle> plan{};
  /// A plan holds the stream and the work area of its next run.
  core::LongMutex mutex{};

  // NOLINTNEXTLINE(bugprone-exception-escape): only a forked child would, and that releases nothing
  ~Handle() {
    if (plan) clean_up(queue, [destroy_plan = destroy, own = *plan] { (void)destroy_plan(own); });
  }
};

Fft::Fft(Device device, DType dtype, std::vector<std::int64_t> sizes, std::int64_t pitch, std::int64_t batch)
    : handle_(new Handle{current_queue(device), dtype == DType::c64}) {
  const RelaxedScope scope(device);
  cufftHandle plan = 0;
  check_fft(SQUALL_CUFFT(cufftCreate)(&plan), "planning");
  handle_->plan = plan;
  check_fft(SQUALL_CUFFT(cufftSetAutoAllocation)(plan, 0), "planning");
  std::vector<long long> lengths(sizes.begin(), sizes.end());
  sizes.back() = pitch;
  std::vector<long long> stored(sizes.begin(), sizes.end());
  long long distance = 1;
  for (const long long size : stored) distance *= size;
  long long* layout = stored == lengths ? nullptr : stored.data();
  std::size_t bytes = 0;
  check_fft(
      SQUALL_CUFFT(cufftMakePlanMany64)(plan, static_cast<int>(sizes.size()), lengths.data(), layout, 1, distance,
                                        layout, 1, distance, handle_->is_single ? CUFFT_C2C : CUFFT_Z2Z, batch, &bytes),
      "planning");
  work_bytes_ = static_cast<std::int64_t>(bytes);
}

void Fft::run(void* data, void* work, const Queue& queue) const {
  const DeviceScope scope(queue.device());
  const std::lock_guard lock(handle_->mutex);
  const cufftHandle plan = handle_->plan.value_or(0);
  check_fft(SQUALL_CUFFT(cufftSetStream)(plan, stream_of(queue)), "choosing a stream");
  if (work_bytes_ > 0) check_fft(SQUALL_CUFFT(cufftSetWorkArea)(plan, work), "taking its work area");
  auto* singles = static_cast<cufftComplex*>(data);
  auto* doubles = static_cast<cufftDoubleComplex*>(data);
  check_fft(handle_->is_single ? SQUALL_CUFFT(cufftExecC2C)(plan, singles, singles, CUFFT_INVERSE)
                               : SQUALL_CUFFT(cufftExecZ2Z)(plan, doubles, doubles, CUFFT_INVERSE),
            "transforming");
}

}  // namespace squall::runtime::gpu
