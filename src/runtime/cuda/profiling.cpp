#include "runtime/profiling.hpp"

#include <fmt/format.h>

#include <array>

#include "runtime/cuda/calls.hpp"
#include "runtime/library.hpp"

// Toolkits that are installed in parts may lack it.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
squall::runtime::gpu::NamedRange::NamedRange(const char* name) { nvtxRangePushA(name); }
squall::runtime::gpu::NamedRange::~NamedRange() { nvtxRangePop(); }
#else
squall::runtime::gpu::NamedRange::NamedRange(const char*) {}
squall::runtime::gpu::NamedRange::~NamedRange() = default;
#endif

namespace squall::runtime::gpu {
namespace {

/// CUDA tells only which version of its own the driver supports.
std::string release_from_nvml() {
  void* library = open_library("libnvidia-ml.so.1");
  const auto start = find_symbol<int()>(library, "nvmlInit_v2");
  const auto ask = find_symbol<int(char*, unsigned)>(library, "nvmlSystemGetDriverVersion");
  const auto stop = find_symbol<int()>(library, "nvmlShutdown");
  if (start == nullptr || ask == nullptr || stop == nullptr || start() != 0) return "";
  std::array<char, 80> text{};
  const bool is_known = ask(text.data(), text.size()) == 0;
  stop();
  return is_known ? text.data() : "";
}

}  // namespace

double peak_bandwidth(Device device) {
  (void)properties(device);
  int kilohertz = 0, bits = 0;
  ignore(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, device.index()));
  ignore(cudaDeviceGetAttribute(&bits, cudaDevAttrGlobalMemoryBusWidth, device.index()));
  return 2e3 * kilohertz * bits / 8;  // a transfer on both edges of the clock
}

std::string driver_version() {
  int version = 0;
  ignore(cudaDriverGetVersion(&version));
  const std::string release = release_from_nvml();
  return fmt::format("{}{}CUDA {}.{}", release, release.empty() ? "" : ", ", version / 1000, version % 1000 / 10);
}

}  // namespace squall::runtime::gpu
