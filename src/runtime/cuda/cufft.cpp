// cuFFT is hundreds of megabytes, so it is loaded only on request.
#include <cufft.h>
#include <fmt/format.h>

#include "core/fork.hpp"
#include "runtime/cuda/library.hpp"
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

}  // namespace

std::string fft_version() {
  const auto get_version = reinterpret_cast<decltype(&cufftGetVersion)>(cufft().symbol("cufftGetVersion"));
  int version = 0;
  if (get_version == nullptr || get_version(&version) != CUFFT_SUCCESS)
    throw DeviceError("the cuFFT that was found does not tell its version");
  return fmt::format("cuFFT {}.{}", version / 1000, version % 1000 / 100);
}

}  // namespace squall::runtime::gpu
