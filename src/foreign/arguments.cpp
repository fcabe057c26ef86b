#include "foreign/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "core/dtypes.hpp"
#include "core/fork.hpp"
#include "core/memory.hpp"
#include "core/shape.hpp"
#include "graph/op.hpp"
#include "runtime/gpu.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::foreign {
namespace {

static_assert(SQUALL_MAX_RANK == max_rank);

DType dtype_in(const squall_argument& argument) {
  using enum DType;
  constexpr std::array dtypes{boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64, c64, c128};
  if (argument.dtype < SQUALL_BOOL || argument.dtype > SQUALL_C128)
    throw ArgumentError(fmt::format("its dtype is {}, which is none of SQUALL_BOOL to SQUALL_C128", argument.dtype));
  return dtypes[argument.dtype - SQUALL_BOOL];
}

/// Making a Dim takes a lock and allocates, so each thread keeps those that it has met last.
Dim dim_named(std::string_view name) {
  static constinit thread_local std::array<Dim, 32> recent{};
  static constinit thread_local std::size_t next = 0;
  const auto found = std::ranges::find(recent, name, &Dim::name);
  return found != recent.end() ? *found : recent[next++ % recent.size()] = Dim(name);
}

void read_dims(const squall_argument& argument, std::span<Range> ranges) {
  const std::string_view text = argument.dims != nullptr ? argument.dims : "";
  const auto is_separator = [](char letter) { return letter == ' ' || letter == ','; };
  std::size_t count = 0;
  for (auto end = text.begin();; ++count) {
    const auto begin = std::find_if_not(end, text.end(), is_separator);
    if (begin == text.end()) break;
    end = std::find_if(begin, text.end(), is_separator);
    if (count < ranges.size()) ranges[count].dim = dim_named({begin, end});
  }
  if (count != ranges.size()) {
    throw ArgumentError(
        fmt::format("its rank is {}, but the names of its dimensions, '{}', number {}", ranges.size(), text, count));
  }
}

void read_bounds(const squall_argument& argument, std::span<Range> ranges) {
  for (std::size_t axis = 0; axis < ranges.size(); ++axis) {
    Range& range = ranges[axis];
    range.begin = argument.lower[axis];
    if (argument.extent[axis] < 0 || __builtin_add_overflow(range.begin, argument.extent[axis], &range.end)) {
      throw ArgumentError(fmt::format("it cannot have {} indices from {} on along {}", argument.extent[axis],
                                      range.begin, range.dim.name()));
    }
  }
}

void read_strides(const squall_argument& argument, DType dtype, std::span<const Range> ranges,
                  std::span<std::int64_t> strides) {
  const bool is_dense = std::ranges::count(std::span(argument.stride, ranges.size()), 0) == std::ssize(ranges);
  std::int64_t dense = 1;
  for (std::size_t axis = ranges.size(); axis-- > 0;) {
    const std::int64_t bytes = argument.stride[axis];
    if (bytes % size_of(dtype) != 0 && ranges[axis].size() > 1) {
      throw ArgumentError(
          fmt::format("its stride along {} is {} bytes, but must be a multiple of the {} bytes of one {}",
                      ranges[axis].dim.name(), bytes, size_of(dtype), name_of(dtype)));
    }
    strides[axis] = is_dense ? dense : bytes / size_of(dtype);
    dense *= std::max<std::int64_t>(ranges[axis].size(), 1);
  }
}

/// Whether the pointer would certainly pass the checks of `asarray`.
bool is_plainly_valid(const void* data, DType dtype, Device device) {
  return data != nullptr && reinterpret_cast<std::uintptr_t>(data) % size_of(core::part_of(dtype)) == 0 &&
         runtime::gpu::owner_of(data).value_or(Device::cpu()) == device;
}

/// It owns nothing, so threads that copy it do not contend for a count.
std::shared_ptr<core::Memory> callers_memory() {
  return {std::shared_ptr<void>(), &core::made_once([] { return core::Memory(); })};
}

template <class T>
T read(const void* data, int position = 0) {
  T value{};
  std::memcpy(static_cast<void*>(&value), static_cast<const std::byte*>(data) + position * sizeof(T), sizeof(T));
  return value;
}

}  // namespace

Array array_of(const squall_argument& argument, Device device) {
  if (argument.kind != SQUALL_ARRAY)
    throw ArgumentError(fmt::format("it must be an array, but is {}", describe_kind(argument)));
  const DType dtype = dtype_in(argument);
  if (argument.rank < 0 || argument.rank > max_rank)
    throw ArgumentError(fmt::format("its rank is {}, but must be from 0 to {}", argument.rank, max_rank));
  std::array<Range, max_rank> all_ranges;
  std::array<std::int64_t, max_rank> all_strides;
  const std::span ranges = std::span(all_ranges).first(argument.rank);
  const std::span strides = std::span(all_strides).first(argument.rank);
  read_dims(argument, ranges);
  read_bounds(argument, ranges);
  const bool is_empty = core::check_ranges(ranges) == 0;
  read_strides(argument, dtype, ranges, strides);
  core::check_strides(ranges, strides);
  // This says what is wrong, but lets managed and pinned memory pass.
  if (!is_empty && !is_plainly_valid(argument.data, dtype, device))
    (void)detail::borrow(argument.data, dtype, false, {}, {.device = device});
  auto* data = is_empty ? nullptr : static_cast<std::byte*>(const_cast<void*>(argument.data));
  return core::ArrayAccess::make({callers_memory(), data}, device, dtype, false, ranges, strides);
}

detail::Number number_of(const squall_argument& argument) {
  const DType dtype = dtype_in(argument);
  if (argument.data == nullptr) throw ArgumentError("cannot read a number from a null pointer");
  if (argument.rank != 0) throw ArgumentError(fmt::format("a number has rank 0, but this has {}", argument.rank));
  return graph::with_type(core::part_of(dtype), [&]<class T>(T) {
    if constexpr (std::is_same_v<T, bool>) {
      return detail::Number(read<std::uint8_t>(argument.data) != 0);
    } else {
      detail::Number number(+read<T>(argument.data));
      if (core::is_complex(dtype)) {
        number.dtype = DType::c128;
        number.imaginary_bits = detail::Number(+read<T>(argument.data, 1)).bits;
      }
      return number;
    }
  });
}

std::string describe_kind(const squall_argument& argument) {
  switch (argument.kind) {
    case SQUALL_ARRAY: return argument.dtype == 0 && argument.data == nullptr ? "not set" : "an array";
    case SQUALL_NUMBER: return "a number";
    case SQUALL_CONNECTIVITY: return "a connectivity";
    default: return fmt::format("of the unknown kind {}", argument.kind);
  }
}

}  // namespace squall::foreign
