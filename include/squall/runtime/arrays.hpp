#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

#include "squall/core/array.hpp"

namespace squall {

enum class Padding {
  none,
  /// Index 0 of the last dimension lies on a 128-byte boundary in every row, which allows the widest accesses.
  aligned_rows,
};

/// A new array with unset elements. The last dimension is the fastest in memory.
Array empty(DType dtype, const std::vector<Range>& ranges, Device device = {}, Padding padding = Padding::none);

/// A new dense array with the dtype, ranges and memory order of `model`, on its device or on another.
Array empty_like(const Array& model);
Array empty_like(const Array& model, Device device);

/// Describes memory that the caller owns.
struct Borrow {
  /// In elements, one for each dimension, of any sign. If empty, the memory is dense with the last dimension fastest.
  std::vector<std::int64_t> strides{};
  Device device{};
  /// Kept alive as long as the array is used.
  std::shared_ptr<const void> owner{};
  /// On a GPU, the array's last handle waits for its kernels and then drops `owner`. If this is set it does not wait,
  /// and `owner` is dropped once they are done, on any thread.
  bool drops_owner_later = false;
};

namespace detail {
Array borrow(const void* data, DType dtype, bool read_only, const std::vector<Range>& ranges, const Borrow& how);
void check_element_count(std::size_t count, const std::vector<Range>& ranges);
}  // namespace detail

/// An array over the caller's memory, without a copy. `data` points at the element at the start of every range.
/// A pointer to const gives a read-only array.
template <class T>
Array asarray(T* data, const std::vector<Range>& ranges, const Borrow& how = {}) {
  return detail::borrow(data, dtype_of<std::remove_const_t<T>>, std::is_const_v<T>, ranges, how);
}

/// An array over a vector's elements, which must be as many as the ranges hold. A temporary vector is taken over.
template <class Vector>
requires std::is_same_v<std::remove_cvref_t<Vector>, std::vector<typename std::remove_cvref_t<Vector>::value_type>>
    Array asarray(Vector&& values, const std::vector<Range>& ranges) {
  detail::check_element_count(values.size(), ranges);
  if constexpr (std::is_lvalue_reference_v<Vector>) {
    return asarray(values.data(), ranges);
  } else {
    const auto owner = std::make_shared<std::remove_cvref_t<Vector>>(std::forward<Vector>(values));
    return asarray(owner->data(), ranges, {.owner = owner});
  }
}

}  // namespace squall
