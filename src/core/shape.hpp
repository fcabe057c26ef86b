#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "squall/core/array.hpp"

namespace squall::core {

/// The bound on indices, shifts and byte counts. It leaves room to add many of them in 64 bits.
inline constexpr std::int64_t max_index = std::int64_t{1} << 56;

/// Throws unless the ranges can be an array's; returns the number of elements.
std::int64_t check_ranges(std::span<const Range> ranges);
void check_strides(std::span<const Range> ranges, std::span<const std::int64_t> strides);

/// The strides of dense memory with the last dimension fastest.
std::vector<std::int64_t> dense_strides(std::span<const Range> ranges);
/// Whether an array has those, wherever they matter.
bool is_dense(const Array& array);

/// Positions in `array.ranges()`, from the slowest dimension in memory to the fastest.
std::vector<std::size_t> memory_order(const Array& array);
std::vector<Range> ranges_in_memory(const Array& array);

std::vector<Dim> dims_of(std::span<const Range> ranges);

/// "[0, 128)"
std::string describe(std::int64_t begin, std::int64_t end);
/// "(j: [0, 64), i: [-2, 130))"
std::string describe(std::span<const Range> ranges);
/// "(j, i)"
std::string describe(std::span<const Dim> dims);
/// "1.5 GiB"
std::string describe_bytes(std::int64_t bytes);

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t divisor) { return (value + divisor - 1) / divisor; }
constexpr std::int64_t round_up(std::int64_t value, std::int64_t step) { return divide_up(value, step) * step; }
/// The remainder in [0, divisor).
constexpr std::int64_t modulo(std::int64_t value, std::int64_t divisor) {
  return (value % divisor + divisor) % divisor;
}

constexpr std::int64_t round_down(std::int64_t value, std::int64_t step) { return value - modulo(value, step); }

}  // namespace squall::core
