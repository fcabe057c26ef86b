#include "squall/runtime/system.hpp"

#include "runtime/gpu.hpp"

namespace squall {

std::string_view version() { return SQUALL_VERSION; }

int gpu_count() { return runtime::gpu::count(); }

Device best_device() { return gpu_count() > 0 ? Device::gpu() : Device::cpu(); }

}  // namespace squall
