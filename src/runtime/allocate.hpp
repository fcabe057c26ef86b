#pragma once

#include "core/memory.hpp"

namespace squall::runtime {

/// Every allocation starts at a multiple of this many bytes.
inline constexpr std::int64_t allocation_alignment = 128;

/// Throws MemoryError if the device cannot give that much.
core::Allocation allocate(Device device, std::int64_t bytes);

/// A new array with the given strides, which are those of some dense order.
Array allocate_dense(DType dtype, std::span<const Range> ranges, std::span<const std::int64_t> strides, Device device);

}  // namespace squall::runtime
