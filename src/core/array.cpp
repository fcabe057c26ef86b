#include "squall/core/array.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/dtypes.hpp"
#include "core/memory.hpp"
#include "core/shape.hpp"
#include "squall/core/error.hpp"

namespace squall {

Array core::ArrayAccess::make(Allocation allocation, Device device, DType dtype, bool read_only,
                              std::span<const Range> ranges, std::span<const std::int64_t> strides) {
  Array array;
  array.memory_ = std::move(allocation.memory);
  array.data_ = allocation.data;
  array.device_ = device;
  array.dtype_ = dtype;
  array.read_only_ = read_only;
  array.rank_ = ranges.size();
  std::ranges::copy(ranges, array.ranges_.begin());
  std::ranges::copy(strides, array.strides_.begin());
  return array;
}

void core::ArrayAccess::require_address(const Array& array) {
  if (feed(array) != nullptr)
    throw ArgumentError("a compressed column can only be an argument of a program. Decode it for any other use.");
  if (spread(array) == nullptr) return;
  throw ArgumentError(fmt::format(
      "the array on {} is distributed, so no rank has all of its elements. Take this rank's part with local(array), "
      "or collect it with gather(array).",
      core::describe(array.ranges())));
}

Array core::ArrayAccess::part(const Array& array, int number) {
  require_address(array);
  Array view = array;
  view.dtype_ = part_of(array.dtype_);
  if (array.size() > 0) view.data_ += number * size_of(view.dtype_);
  for (std::int64_t& stride : view.strides_) stride *= part_count(array.dtype_);
  return view;
}

std::int64_t Array::size() const {
  std::int64_t count = memory_ ? 1 : 0;
  for (const Range& range : ranges()) count *= range.size();
  return count;
}

bool Array::has(Dim dim) const { return std::ranges::count(ranges(), dim, &Range::dim) > 0; }

std::size_t Array::position_of(Dim dim) const {
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    if (ranges_[axis].dim == dim) return axis;
  }
  throw ArgumentError(fmt::format("the array on {} has no dimension {}", core::describe(ranges()), dim.name()));
}

Array Array::operator[](const Range& range) const {
  const std::size_t axis = position_of(range.dim);
  const Range& own = ranges_[axis];
  if (range.begin < own.begin || range.end > own.end || range.end < range.begin) {
    throw RangeError(fmt::format("cannot view {} along {}: the array covers {}", core::describe(range.begin, range.end),
                                 range.dim.name(), core::describe(own.begin, own.end)));
  }
  Array view = *this;
  view.ranges_[axis] = range;
  if (view.size() > 0 && data_ != nullptr) view.data_ += (range.begin - own.begin) * strides_[axis] * size_of(dtype_);
  return view;
}

Array Array::transposed(const std::vector<Dim>& order) const {
  const auto listed_once = [&](const Range& range) { return std::ranges::count(order, range.dim) == 1; };
  if (order.size() != rank_ || !std::ranges::all_of(ranges(), listed_once)) {
    throw ArgumentError(fmt::format("transposed needs each dimension of {} once", core::describe(ranges())));
  }
  Array view = *this;
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    view.ranges_[axis] = range(order[axis]);
    view.strides_[axis] = stride(order[axis]);
  }
  return view;
}

void Array::require(DType dtype, bool writable) const {
  if (!memory_) throw ArgumentError("the array was never assigned");
  core::ArrayAccess::require_address(*this);
  if (dtype != dtype_) {
    throw ArgumentError(fmt::format("the array holds {}, but was accessed as {}", name_of(dtype_), name_of(dtype)));
  }
  if (writable && read_only_) throw ArgumentError("the array is read-only; access it through a const type");
}

void Array::require_one_element() const {
  if (memory_ && size() != 1)
    throw ArgumentError(
        fmt::format("item needs an array of one element, but this one is on {}", core::describe(ranges())));
}

std::int64_t Array::host_offset(std::span<const std::int64_t> indices) const {
  if (device_.is_gpu()) {
    throw ArgumentError(fmt::format("the array is on {}; copy it with to(\"cpu\") to reach elements", device_.name()));
  }
  if (indices.size() != rank_) {
    throw ArgumentError(
        fmt::format("{} indices were given for the array on {}", indices.size(), core::describe(ranges())));
  }
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    const Range& range = ranges_[axis];
    if (indices[axis] < range.begin || indices[axis] >= range.end) {
      throw RangeError(fmt::format("index {} along {} is outside the array's {}", indices[axis], range.dim.name(),
                                   core::describe(range.begin, range.end)));
    }
    offset += (indices[axis] - range.begin) * strides_[axis];
  }
  return offset;
}

void core::require_assigned(std::string_view function, const Array& array) {
  if (!is_assigned(array)) throw ArgumentError(fmt::format("{}: an Array was never assigned", function));
}

}  // namespace squall
