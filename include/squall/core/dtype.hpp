#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

namespace squall {

enum class DType : std::uint8_t { boolean, i32, i64, f32, f64 };

/// The size of one element in bytes.
constexpr int size_of(DType dtype) {
  switch (dtype) {
    case DType::boolean: return 1;
    case DType::i32:
    case DType::f32: return 4;
    default: return 8;
  }
}

std::string_view name_of(DType dtype);

/// A C++ type that arrays can hold.
template <class T>
concept Element = std::is_same_v<T, bool> || std::is_same_v<T, float> || std::is_same_v<T, double> ||
    (std::is_integral_v<T>&& std::is_signed_v<T> && (sizeof(T) == 4 || sizeof(T) == 8));

template <Element T>
inline constexpr DType dtype_of = std::is_same_v<T, bool>       ? DType::boolean
                                  : std::is_floating_point_v<T> ? (sizeof(T) == 4 ? DType::f32 : DType::f64)
                                                                : (sizeof(T) == 4 ? DType::i32 : DType::i64);

}  // namespace squall
