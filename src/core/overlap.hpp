#pragma once

#include <cstdint>

#include "squall/core/array.hpp"

namespace squall::core {

enum class Overlap : std::uint8_t {
  none,
  /// Every index that both arrays cover is the same element, and no other element is shared.
  same_view,
  other,
};

/// The addresses of an array's first and last byte.
struct Bytes {
  std::int64_t lowest, highest;
};
Bytes bytes_of(const Array& array);

/// How two arrays share memory. Interleaved views that share no element, such as two halos of one array, give `none`.
/// For strides so irregular that a bounded search cannot decide, the answer is `other`. Allocates nothing.
Overlap overlap_of(const Array& a, const Array& b);

/// Whether two indices of the array may name one element.
bool overlaps_itself(const Array& array);

}  // namespace squall::core
