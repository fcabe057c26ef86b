#include "foreign/streams.hpp"

#include <fmt/format.h>

#include <map>

#include "core/fork.hpp"
#include "runtime/gpu.hpp"
#include "squall/core/error.hpp"
#include "squall/foreign/squall.h"

namespace squall::foreign {

Stream stream_of(int device, void* handle) {
  if (device == SQUALL_CPU) {
    // Most likely the device was left out, and a CPU kernel would read the GPU's memory.
    if (handle != nullptr) throw ArgumentError("a stream was given, but the device is the CPU");
    return Stream(Device::cpu());
  }
  if (device < 0)
    throw ArgumentError(fmt::format("the device is {}, but must be SQUALL_CPU or a GPU's number from 0 on", device));
  (void)runtime::gpu::properties(Device::gpu(device));  // a forked child inherits streams that it cannot use

  static constinit core::Mutex mutex;
  auto& known = core::made_once([] { return std::map<std::pair<int, void*>, Stream>(); });
  {
    const std::lock_guard lock(mutex);
    if (const auto found = known.find({device, handle}); found != known.end()) return found->second;
  }
  const Stream borrowed = Stream::borrow(handle, Device::gpu(device));
  const std::lock_guard lock(mutex);
  return known.try_emplace({device, handle}, borrowed).first->second;
}

}  // namespace squall::foreign
