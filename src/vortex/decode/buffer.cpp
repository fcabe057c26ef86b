#include "vortex/decode/buffer.hpp"

#include "core/shape.hpp"
#include "runtime/allocate.hpp"
#include "runtime/gpu.hpp"
#include "squall/program/copy.hpp"
#include "squall/runtime/arrays.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

class ArrayMemory final : public core::Memory {
 public:
  explicit ArrayMemory(Array array) : array_(std::move(array)) {}
  void use_on_current_stream() override { core::ArrayAccess::memory(array_)->use_on_current_stream(); }

 private:
  Array array_;
};

}  // namespace

Buffer Buffer::allocate(std::int64_t count, int width, Device device) {
  const core::Allocation allocation = runtime::allocate(device, count * width);
  return {allocation.memory, allocation.data, count, width, device};
}

Buffer Buffer::of(const Array& array) {
  Array dense = array;
  if (!core::is_dense(array)) {
    dense = empty(array.dtype(), {array.ranges().begin(), array.ranges().end()}, array.device());
    squall::copy(dense, array);
  }
  return {std::make_shared<ArrayMemory>(dense), core::ArrayAccess::data(dense), dense.size(), size_of(dense.dtype()),
          dense.device()};
}

Array Buffer::array(DType dtype, const std::vector<Range>& ranges) const {
  (void)core::check_ranges(ranges);
  return core::ArrayAccess::make({memory, data}, device, dtype, false, ranges, core::dense_strides(ranges));
}

Buffer Buffer::to(Device other) const {
  if (other == device || !*this) return *this;
  Buffer moved = allocate(count, width, other);
  const std::vector<Range> ranges{Dim("row").range(0, count)};
  squall::copy(moved.array(unsigned_of(width), ranges), array(unsigned_of(width), ranges));
  return moved;
}

void copy(const Buffer& destination, const Buffer& source) {
  if (source.count == 0) return;
  if (!source.device.is_gpu()) return void(std::memcpy(destination.data, source.data, source.bytes()));
  source.use();
  destination.use();
  runtime::gpu::copy_bytes(source.device, destination.data, source.data, source.bytes(), false);
}

void Budget::spend(std::int64_t count, std::int64_t width) {
  std::int64_t bytes = 0;
  const bool is_absurd = __builtin_mul_overflow(count, width, &bytes) || bytes > core::max_index;
  for (std::int64_t left = left_; !is_absurd && bytes <= left;) {
    if (left_.compare_exchange_weak(left, left - bytes)) return;
  }
  throw FileError(fmt::format(
      "decoding {} values of {} bytes would pass the limit max_decoded_bytes, which is {}. Read fewer rows or columns "
      "at once, or raise it.",
      count, width, core::describe_bytes(limit_)));
}

}  // namespace squall::vortex
