#include "core/shape.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "squall/core/error.hpp"

namespace squall::core {

std::int64_t check_ranges(std::span<const Range> ranges) {
  if (ranges.size() > max_rank) {
    throw ArgumentError(fmt::format("an array has at most {} dimensions, but {} were given", max_rank, ranges.size()));
  }
  std::int64_t count = 1;
  bool is_empty = false;
  for (const Range& range : ranges) {
    (void)range.dim.range(range.begin, range.end);  // checks ranges that were written as aggregates
    if (std::ranges::count(ranges, range.dim, &Range::dim) > 1) {
      throw ArgumentError(fmt::format("dimension {} appears twice in {}", range.dim.name(), describe(ranges)));
    }
    is_empty = is_empty || range.size() == 0;
    if (__builtin_mul_overflow(count, std::max<std::int64_t>(range.size(), 1), &count) || count > max_index) {
      throw MemoryError(fmt::format("an array on {} would have more than 2^56 elements", describe(ranges)));
    }
  }
  return is_empty ? 0 : count;
}

void check_strides(std::span<const Range> ranges, std::span<const std::int64_t> strides) {
  if (strides.size() != ranges.size()) {
    throw ArgumentError(
        fmt::format("{} strides were given for the {} dimensions {}", strides.size(), ranges.size(), describe(ranges)));
  }
  for (std::size_t axis = 0; axis < ranges.size(); ++axis) {
    std::int64_t span = 0;
    if (__builtin_mul_overflow(strides[axis], ranges[axis].size(), &span) || span > max_index || span < -max_index) {
      throw ArgumentError(
          fmt::format("the stride {} along {} spans more than 2^56 elements", strides[axis], ranges[axis].dim.name()));
    }
  }
}

std::vector<std::int64_t> dense_strides(std::span<const Range> ranges) {
  std::vector<std::int64_t> strides(ranges.size());
  std::int64_t stride = 1;
  for (std::size_t axis = ranges.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(ranges[axis].size(), 1);
  }
  return strides;
}

bool is_dense(const Array& array) {
  std::int64_t stride = 1;
  for (int axis = array.rank() - 1; axis >= 0 && array.size() > 0; --axis) {
    if (array.ranges()[axis].size() > 1 && array.strides()[axis] != stride) return false;
    stride *= array.ranges()[axis].size();
  }
  return true;
}

std::vector<std::size_t> memory_order(const Array& array) {
  std::vector<std::size_t> order(array.ranges().size());
  std::iota(order.begin(), order.end(), 0);
  // A broadcast dimension says nothing about locality, so it counts as the slowest.
  const auto slowness = [&](std::size_t axis) {
    return array.strides()[axis] == 0 ? max_index : std::abs(array.strides()[axis]);
  };
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return slowness(a) > slowness(b); });
  return order;
}

std::vector<Range> ranges_in_memory(const Array& array) {
  std::vector<Range> ranges;
  for (const std::size_t axis : memory_order(array)) ranges.push_back(array.ranges()[axis]);
  return ranges;
}

std::vector<Dim> dims_of(std::span<const Range> ranges) {
  std::vector<Dim> dims;
  for (const Range& range : ranges) dims.push_back(range.dim);
  return dims;
}

std::string describe(std::int64_t begin, std::int64_t end) { return fmt::format("[{}, {})", begin, end); }

std::string describe(std::span<const Range> ranges) {
  std::string text;
  for (const Range& range : ranges) {
    text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", range.dim.name(), describe(range.begin, range.end));
  }
  return "(" + text + ")";
}

std::string describe(std::span<const Dim> dims) {
  std::vector<std::string_view> names;
  for (const Dim dim : dims) names.push_back(dim.name());
  return fmt::format("({})", fmt::join(names, ", "));
}

std::string describe_bytes(std::int64_t bytes) {
  auto amount = static_cast<double>(bytes);
  if (bytes < 1024) return fmt::format("{} B", bytes);
  for (const char* unit : {"KiB", "MiB", "GiB"}) {
    amount /= 1024;
    if (amount < 1024) return fmt::format("{:.1f} {}", amount, unit);
  }
  return fmt::format("{:.1f} TiB", amount / 1024);
}

}  // namespace squall::core
