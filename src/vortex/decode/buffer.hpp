#pragma once

#include <atomic>
#include <limits>

#include "core/memory.hpp"
#include "vortex/format/bytes.hpp"

namespace squall::vortex {

/// Values of one width that follow each other in a device's memory. Copies share them.
struct Buffer {
  /// Null if something else keeps them.
  std::shared_ptr<core::Memory> memory{};
  std::byte* data = nullptr;
  std::int64_t count = 0;
  int width = 1;
  Device device{};

  static Buffer allocate(std::int64_t count, int width, Device device);
  /// Shares the elements of an array that is dense with its last dimension fastest, and else copies them.
  static Buffer of(const Array& array);

  explicit operator bool() const { return memory != nullptr || data != nullptr; }
  std::int64_t bytes() const { return count * width; }
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data);
  }
  Buffer part(std::int64_t first, std::int64_t length) const {
    return {memory, data + first * width, length, width, device};
  }
  Array array(DType dtype, const std::vector<Range>& ranges) const;
  /// Itself if it is there already.
  Buffer to(Device other) const;
  /// Orders the current stream after earlier work on it.
  void use() const {
    if (memory) memory->use_on_current_stream();
  }
};

/// Both are on one device.
void copy(const Buffer& destination, const Buffer& source);

/// What a read may still allocate. Threads share it.
class Budget {
 public:
  explicit Budget(std::int64_t limit = std::numeric_limits<std::int64_t>::max()) : limit_(limit), left_(limit) {}

  /// Throws a FileError that names the limit if this passes it.
  void spend(std::int64_t count, std::int64_t width);
  Buffer allocate(std::int64_t count, int width, Device device = {}) {
    spend(count, width);
    return Buffer::allocate(count, width, device);
  }

 private:
  std::int64_t limit_;
  std::atomic<std::int64_t> left_;
};

}  // namespace squall::vortex
