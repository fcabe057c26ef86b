#include <fmt/format.h>

#include <atomic>

#include "core/fork.hpp"
#include "runtime/cuda/calls.hpp"
#include "squall/core/error.hpp"

namespace squall::runtime::gpu {
namespace {

struct Census {
  std::string problem;
  std::vector<Properties> devices;
};

constexpr const char* forked_too_late =
    "this process was forked after CUDA had started, and CUDA does not survive a fork. Fork before anything uses or "
    "counts GPUs, or start a new process (in Python, with multiprocessing's 'spawn' method).";

constexpr int never = -1;
/// The fork depth of the process that started CUDA.
constinit std::atomic<int> started_at{never};
constinit std::atomic<bool> has_started{false};

Census take_census() {
  int found = 0;
  started_at = core::fork_depth();  // beforehand, since another thread may fork meanwhile
  const cudaError_t status = cudaGetDeviceCount(&found);
  if (status != cudaSuccess || found == 0) started_at = never;
  if (status != cudaSuccess) {
    ignore(status);
    // Another library started CUDA in the parent.
    if (status == cudaErrorInitializationError && core::fork_depth() > 0) return {forked_too_late, {}};
    int driver = 0;
    ignore(cudaDriverGetVersion(&driver));
    return {driver == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status), {}};
  }
  has_started = found > 0;
  Census census{found == 0 ? "CUDA sees no device" : "", {}};
  for (int index = 0; index < found; ++index) {
    cudaDeviceProp device{};
    check(cudaGetDeviceProperties(&device, index), "reading a GPU's properties");
    census.devices.push_back({
        .name = device.name,
        .architecture = 10 * device.major + device.minor,
        .multiprocessors = device.multiProcessorCount,
        .memory_bytes = static_cast<std::int64_t>(device.totalGlobalMem),
        .l2_bytes = device.l2CacheSize,
        .shared_bytes_per_multiprocessor = static_cast<std::int64_t>(device.sharedMemPerMultiprocessor),
        .shared_bytes_per_block = static_cast<std::int64_t>(device.sharedMemPerBlockOptin),
    });
  }
  return census;
}

const Census& census() {
  if (is_inherited()) return core::made_once([] { return Census{forked_too_late, {}}; });
  return core::made_once([] { return take_census(); });
}

}  // namespace

bool is_inherited() {
  const int depth = started_at.load(std::memory_order_relaxed);
  return depth != never && depth != core::fork_depth();
}

void fail(cudaError_t status, std::string_view action) {
  ignore(status);
  const std::string message = fmt::format("CUDA failed while {}: {}", action, cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation) throw MemoryError(message);
  throw DeviceError(message);
}

int count() { return static_cast<int>(census().devices.size()); }

std::string why_unavailable() { return census().problem; }

const Properties& properties(Device device) {
  if (count() == 0) throw DeviceError(fmt::format("cannot use {}: {}", device.name(), why_unavailable()));
  if (device.index() >= count()) {
    throw DeviceError(fmt::format("cannot use {}: the last GPU here is gpu:{}", device.name(), count() - 1));
  }
  return census().devices[device.index()];
}

std::optional<Device> owner_of(const void* data) {
  cudaPointerAttributes found{};
  if (has_started && !is_inherited()) ignore(cudaPointerGetAttributes(&found, data));
  return found.type == cudaMemoryTypeDevice ? std::optional(Device::gpu(found.device)) : std::nullopt;
}

}  // namespace squall::runtime::gpu
