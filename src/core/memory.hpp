#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "squall/core/array.hpp"

namespace squall::core {

/// Keeps the elements of arrays alive. The runtime implements it for each kind of device.
class Memory {
 public:
  Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  virtual ~Memory() = default;

  /// Makes work queued from now on the current stream wait for earlier work on this memory.
  virtual void use_on_current_stream() {}
};

struct Allocation {
  std::shared_ptr<Memory> memory;
  std::byte* data = nullptr;
};

/// The untyped inside of an `Array`, for the library's own layers.
struct ArrayAccess {
  /// The ranges and strides must have passed `check_ranges` and `check_strides`.
  static Array make(Allocation allocation, Device device, DType dtype, bool read_only, std::span<const Range> ranges,
                    std::span<const std::int64_t> strides);

  /// A view of the real (0) or imaginary (1) parts of a complex array. Any other array is its own part 0.
  static Array part(const Array& array, int number);

  static std::byte* data(const Array& array) { return array.data_; }
  /// Null for a default-constructed array.
  static Memory* memory(const Array& array) { return array.memory_.get(); }
};

}  // namespace squall::core
