#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "squall/runtime/stream.hpp"

namespace squall {

/// Gives `bytes` of memory on `stream.device()`, of any alignment, that work queued on `stream` from now on may use.
/// Null makes the call throw MemoryError. The pointer is dropped only once the kernels that use it have finished.
/// Several threads may call it at once. During a graph capture it gets a stream that is not capturing.
using ScratchAllocator = std::function<std::shared_ptr<void>(std::int64_t bytes, const Stream& stream)>;

/// Makes the whole process take new scratch memory from `allocator`. An empty function restores Squall's own.
void set_scratch_allocator(ScratchAllocator allocator);

}  // namespace squall
