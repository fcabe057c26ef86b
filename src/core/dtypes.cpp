#include "core/dtypes.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace squall {
namespace {

constexpr int half_sign = 0x8000, half_infinity = 0x7c00, half_nan = 0x7e00;
constexpr int half_fraction_bits = 10, half_least_exponent = -14;

}  // namespace

std::string_view name_of(DType dtype) {
  static constexpr std::array names{"bool", "i8",  "i16", "i32", "i64", "u8",  "u16",
                                    "u32",  "u64", "f16", "f32", "f64", "c64", "c128"};
  return names.at(static_cast<std::size_t>(dtype));
}

Half::Half(double value) {
  const double size = std::abs(value);
  int magnitude = std::isnan(value) ? half_nan : half_infinity;
  if (size < 0x1p16) {
    const int exponent = std::max(std::ilogb(size), half_least_exponent);
    // The count includes the leading bit, so rounding up carries into the exponent, and from there to infinity.
    const auto count = static_cast<int>(std::nearbyint(std::ldexp(size, half_fraction_bits - exponent)));
    magnitude = ((exponent - half_least_exponent) << half_fraction_bits) + count;
  }
  bits = static_cast<std::uint16_t>(magnitude | (std::signbit(value) ? half_sign : 0));
}

Half::operator float() const {
  const int magnitude = bits & ~half_sign;
  const int steps = std::max((magnitude >> half_fraction_bits) - 1, 0);
  float size = std::ldexp(static_cast<float>(magnitude - (steps << half_fraction_bits)),
                          steps + half_least_exponent - half_fraction_bits);
  if (magnitude >= half_infinity) size = magnitude == half_infinity ? INFINITY : NAN;
  return (bits & half_sign) != 0 ? -size : size;
}

}  // namespace squall
