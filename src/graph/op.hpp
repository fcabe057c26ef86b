// The point-wise operations, and their exact meaning on one value.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/dtypes.hpp"

namespace squall::graph {

using core::is_complex;
using core::is_integer;
using core::is_real;

// clang-format off
/// The maths library's functions of one operand.
#define SQUALL_LIBRARY_FUNCTIONS(X) \
  X(cbrt) X(exp) X(exp2) X(expm1) X(log) X(log2) X(log10) X(log1p) X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) \
  X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh) X(erf) X(erfc)

/// Operands have one dtype, except for the condition of `select`. Integer `divide` and `remainder` truncate.
enum class Op : std::uint8_t {
  cast, select, negate, add, subtract, multiply, divide, remainder, fma, minimum, maximum,
  equal, not_equal, less, less_equal, bit_and, bit_or, bit_xor, bit_not, shift_left, shift_right,
  abs, copysign, floor, ceil, trunc, round, sqrt,
  // From here on, results on floats come from the device's maths library.
  pow, atan2, hypot,
#define SQUALL_ENUMERATOR(name) name,
  SQUALL_LIBRARY_FUNCTIONS(SQUALL_ENUMERATOR)
#undef SQUALL_ENUMERATOR
};
// clang-format on

std::string_view name_of(Op op);

/// Whether devices may differ in the result, so that it must not be computed on the host for a GPU.
constexpr bool is_library_function(Op op, DType dtype) { return op >= Op::pow && is_real(dtype); }
constexpr bool is_comparison(Op op) { return op >= Op::equal && op <= Op::less_equal; }

/// One element of any dtype but the complex ones. Its first bytes are the element as memory holds it, and an integer
/// keeps its value.
using Value = std::int64_t;
static_assert(std::endian::native == std::endian::little);

template <class T>
Value to_value(T element) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>>(element);
  } else if constexpr (std::is_same_v<T, Half>) {
    return element.bits;
  } else {
    return static_cast<Value>(element);
  }
}

template <class T>
T from_value(Value value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<T>(static_cast<std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>>(value));
  } else if constexpr (std::is_same_v<T, Half>) {
    return std::bit_cast<Half>(static_cast<std::uint16_t>(value));
  } else {
    return static_cast<T>(value);
  }
}

/// Calls `function` with a value of the C++ type of `dtype`, which is not complex.
template <class Function>
auto with_type(DType dtype, Function&& function) {
  switch (dtype) {
    case DType::boolean: return function(bool{});
    case DType::i8: return function(std::int8_t{});
    case DType::i16: return function(std::int16_t{});
    case DType::i32: return function(std::int32_t{});
    case DType::i64: return function(std::int64_t{});
    case DType::u8: return function(std::uint8_t{});
    case DType::u16: return function(std::uint16_t{});
    case DType::u32: return function(std::uint32_t{});
    case DType::u64: return function(std::uint64_t{});
    case DType::f16: return function(Half{});
    case DType::f32: return function(float{});
    default: return function(double{});
  }
}

/// `operand_dtype` is that of the last operand.
Value evaluate(Op op, DType result_dtype, DType operand_dtype, std::span<const Value> operands);

/// Whether an integer of dtype `from` keeps its value as dtype `to`.
bool fits(Value value, DType from, DType to);

/// The value that changes no bit of whatever a reduction by `op` combines it with.
Value identity_of(Op op, DType dtype);

}  // namespace squall::graph
