#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace squall {

enum class DType : std::uint8_t { boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64, c64, c128 };

/// The size of one element in bytes.
constexpr int size_of(DType dtype) {
  using enum DType;
  if (dtype == boolean || dtype == i8 || dtype == u8) return 1;
  if (dtype == i16 || dtype == u16 || dtype == f16) return 2;
  if (dtype == i32 || dtype == u32 || dtype == f32) return 4;
  return dtype == c128 ? 16 : 8;
}

std::string_view name_of(DType dtype);

/// An element of an f16 array: IEEE half precision, for storage only.
struct Half {
  Half() = default;
  /// Rounds to the nearest.
  explicit Half(double value);
  operator float() const;

  std::uint16_t bits = 0;
};

namespace detail {

template <class T>
concept Real = std::is_same_v<T, float> || std::is_same_v<T, double>;

/// `std::complex`, known by its members because its header is slow to compile.
template <class T>
concept Complex = Real<typename T::value_type> && sizeof(T) == 2 * sizeof(typename T::value_type) && requires(T z) {
  z.imag();
};

}  // namespace detail

/// A C++ type that arrays can hold.
template <class T>
concept Element =
    (std::is_integral_v<T> && sizeof(T) <= 8) || std::is_same_v<T, Half> || detail::Real<T> || detail::Complex<T>;

template <Element T>
inline constexpr DType dtype_of = [] {
  if (std::is_same_v<T, bool>) return DType::boolean;
  if (detail::Complex<T>) return sizeof(T) == 8 ? DType::c64 : DType::c128;
  const int doublings = std::countr_zero(sizeof(T));
  if (!std::is_integral_v<T>) return static_cast<DType>(static_cast<int>(DType::f16) + doublings - 1);
  return static_cast<DType>(static_cast<int>(std::is_signed_v<T> ? DType::i8 : DType::u8) + doublings);
}();

}  // namespace squall
