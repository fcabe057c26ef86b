#include "graph/promotion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "squall/core/error.hpp"

namespace squall::graph {
namespace {

int category_of(DType dtype) { return is_complex(dtype) ? 3 : is_real(dtype) ? 2 : is_integer(dtype) ? 1 : 0; }

/// The narrowest real dtype that holds the values of `dtype`, or of its parts.
DType real_for(DType dtype) {
  if (category_of(dtype) >= 2) return core::part_of(dtype);
  return size_of(dtype) == 1 ? DType::f16 : size_of(dtype) == 2 ? DType::f32 : DType::f64;
}

/// `high` is of no lower a category than `low`.
DType promote_strong(DType high, DType low) {
  if (low == DType::boolean) return high;
  if (!is_integer(high)) {
    const DType real = std::max(real_for(high), real_for(low));
    return is_complex(high) ? core::complex_of(real) : real;
  }
  if (core::is_signed(high) == core::is_signed(low)) return std::max(high, low);
  const auto [with_sign, without] = std::minmax(high, low);
  if (without == DType::u64) return DType::f64;
  return std::max(with_sign, without == DType::u8 ? DType::i16 : without == DType::u16 ? DType::i32 : DType::i64);
}

}  // namespace

Type promote(Type a, Type b) {
  if (std::pair(category_of(a.dtype), b.weak) < std::pair(category_of(b.dtype), a.weak)) std::swap(a, b);
  if (b.weak) return {a.weak ? std::max(a.dtype, b.dtype) : a.dtype, a.weak};
  if (!a.weak) return {promote_strong(a.dtype, b.dtype), false};
  return {is_complex(a.dtype) && is_real(b.dtype) ? core::complex_of(b.dtype) : a.dtype, false};
}

std::string describe_misfit(std::string_view noun, Value value, DType from, DType to) {
  const std::string digits =
      from == DType::u64 ? std::to_string(static_cast<std::uint64_t>(value)) : std::to_string(value);
  return fmt::format(
      "the {} {} does not fit {}. Cast the field that it meets to a wider dtype, or cast the {} to wrap it.", noun,
      digits, name_of(to), noun);
}

void require_fit(Value value, DType from, DType to) {
  if (!fits(value, from, to)) throw ArgumentError(describe_misfit("number", value, from, to));
}

}  // namespace squall::graph
