#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "squall/core/array.hpp"

namespace squall::core {

class Feed;

/// What stands behind a distributed array. Such an array has the global ranges, and no address.
class Spread {
 public:
  virtual ~Spread() = default;

  /// This rank's part of `view`, which is a view of the array.
  virtual Array local(const Array& view) const = 0;
  /// This rank's part of `source`, which has the ranges of a view and need not be distributed.
  virtual Array local_part_of(const Array& source) const = 0;
  /// A new array that is distributed in the same way. Its last dimension is the fastest in memory.
  virtual Array make(DType dtype, const std::vector<Range>& ranges, Device device) const = 0;
};

/// Keeps the elements of arrays alive. The runtime implements it for each kind of device.
class Memory {
 public:
  Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  virtual ~Memory() = default;

  /// Makes work queued from now on the current stream wait for earlier work on this memory.
  virtual void use_on_current_stream() {}
  virtual const Spread* spread() const { return nullptr; }
  virtual const Feed* feed() const { return nullptr; }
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

  /// Throws ArgumentError for a distributed array or a feed.
  static std::byte* data(const Array& array) {
    if (array.data_ == nullptr) require_address(array);
    return array.data_;
  }
  static Allocation allocation(const Array& array) { return {array.memory_, data(array)}; }
  static void require_address(const Array& array);
  /// Null unless the array is distributed.
  static const Spread* spread(const Array& array) {
    return array.data_ == nullptr && array.memory_ ? array.memory_->spread() : nullptr;
  }
  /// Null unless the array stands for one.
  static const Feed* feed(const Array& array) {
    return array.data_ == nullptr && array.memory_ ? array.memory_->feed() : nullptr;
  }
  /// This rank's part of a distributed array, or else the array.
  static Array local(const Array& array) { return spread(array) != nullptr ? spread(array)->local(array) : array; }
  /// Null for a default-constructed array.
  static Memory* memory(const Array& array) { return array.memory_.get(); }
};

inline bool is_assigned(const Array& array) { return ArrayAccess::memory(array) != nullptr; }
/// Throws ArgumentError, which starts with the name of the caller.
void require_assigned(std::string_view function, const Array& array);

}  // namespace squall::core
