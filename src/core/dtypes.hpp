// The families of dtypes.
#pragma once

#include "squall/core/dtype.hpp"

namespace squall::core {

constexpr bool is_signed(DType dtype) { return dtype >= DType::i8 && dtype <= DType::i64; }
constexpr bool is_unsigned(DType dtype) { return dtype >= DType::u8 && dtype <= DType::u64; }
constexpr bool is_integer(DType dtype) { return is_signed(dtype) || is_unsigned(dtype); }
constexpr bool is_real(DType dtype) { return dtype >= DType::f16 && dtype <= DType::f64; }
constexpr bool is_complex(DType dtype) { return dtype >= DType::c64; }

/// The dtype of a complex number's two parts, and any other dtype itself.
constexpr DType part_of(DType dtype) {
  return dtype == DType::c64 ? DType::f32 : dtype == DType::c128 ? DType::f64 : dtype;
}
constexpr int part_count(DType dtype) { return is_complex(dtype) ? 2 : 1; }
constexpr DType complex_of(DType real) { return real == DType::f64 ? DType::c128 : DType::c64; }

}  // namespace squall::core
