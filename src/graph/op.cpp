#include "graph/op.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <utility>

namespace squall::graph {
namespace {

template <class To, class From>
To convert(From x) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(x)) return 0;
    if (x <= static_cast<From>(Limits::min())) return Limits::min();
    if (x >= std::ldexp(From{1}, Limits::digits)) return Limits::max();
  }
  if constexpr (std::is_same_v<To, Half>) {
    return Half(static_cast<double>(x));
  } else {
    return static_cast<To>(x);
  }
}

template <class T>
T on_reals(Op op, T a, T b, T c) {
  switch (op) {
    case Op::negate: return -a;
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return a / b;
    case Op::remainder: return std::fmod(a, b);
    case Op::fma: return std::fma(a, b, c);
    case Op::minimum: return a < b || std::isnan(a) ? a : b;
    case Op::maximum: return a > b || std::isnan(a) ? a : b;
    case Op::abs: return std::abs(a);
    case Op::copysign: return std::copysign(a, b);
    case Op::floor: return std::floor(a);
    case Op::ceil: return std::ceil(a);
    case Op::trunc: return std::trunc(a);
    case Op::round: return std::nearbyint(a);
    case Op::sqrt: return std::sqrt(a);
    case Op::pow: return std::pow(a, b);
    case Op::atan2: return std::atan2(a, b);
    case Op::hypot: return std::hypot(a, b);
#define SQUALL_CASE(name) \
  case Op::name: return std::name(a);
      SQUALL_LIBRARY_FUNCTIONS(SQUALL_CASE)
#undef SQUALL_CASE
    default: return a;
  }
}

std::uint64_t integer_power(std::uint64_t base, std::uint64_t exponent) {
  std::uint64_t result = 1;
  for (; exponent != 0; exponent /= 2, base *= base) {
    if (exponent % 2 != 0) result *= base;
  }
  return result;
}

/// Unsigned arithmetic wraps, and its low bits are right for every narrower type. `Wide` has 64 bits.
template <class Wide>
std::uint64_t on_integers(Op op, Wide a, Wide b, unsigned bits) {
  const auto x = static_cast<std::uint64_t>(a);
  const auto y = static_cast<std::uint64_t>(b);
  const bool is_negative = std::cmp_less(a, 0);
  switch (op) {
    case Op::negate: return -x;
    case Op::add: return x + y;
    case Op::subtract: return x - y;
    case Op::multiply: return x * y;
    case Op::divide: return b == 0 ? 0 : std::cmp_equal(b, -1) ? -x : a / b;
    case Op::remainder: return b == 0 || std::cmp_equal(b, -1) ? 0 : a % b;
    case Op::minimum: return a < b ? x : y;
    case Op::maximum: return a > b ? x : y;
    case Op::abs: return is_negative ? -x : x;
    case Op::bit_and: return x & y;
    case Op::bit_or: return x | y;
    case Op::bit_xor: return x ^ y;
    case Op::bit_not: return ~x;
    case Op::shift_left: return y < bits ? x << y : 0;
    case Op::shift_right: return y < bits ? a >> y : -std::uint64_t{is_negative};
    case Op::pow: return std::cmp_less(b, 0) && a != 1 && std::cmp_not_equal(a, -1) ? 0 : integer_power(x, y);
    default: return x;
  }
}

template <class T>
Value evaluate_as(Op op, DType result_dtype, std::span<const Value> operands) {
  const auto operand = [&](std::size_t n) { return n < operands.size() ? from_value<T>(operands[n]) : T(); };
  const T a = operand(0);
  const T b = operand(1);
  switch (op) {
    case Op::cast: return with_type(result_dtype, [&](auto to) { return to_value(convert<decltype(to)>(a)); });
    case Op::select: return operands[0] != 0 ? operands[1] : operands[2];
    case Op::equal: return to_value(a == b);
    case Op::not_equal: return to_value(a != b);
    case Op::less: return to_value(a < b);
    case Op::less_equal: return to_value(a <= b);
    default: break;
  }
  if constexpr (std::is_floating_point_v<T>) {
    return to_value(on_reals(op, a, b, operand(2)));
  } else if constexpr (std::is_same_v<T, bool>) {
    return static_cast<Value>(on_integers<std::int64_t>(op, a, b, 1) & 1);
  } else if constexpr (std::is_integral_v<T>) {
    using Wide = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
    return to_value(static_cast<T>(on_integers<Wide>(op, a, b, 8 * sizeof(T))));
  } else {
    return operands[0];  // f16 has no arithmetic
  }
}

}  // namespace

std::string_view name_of(Op op) {
#define SQUALL_NAME(name) #name,
  static constexpr std::array names{"cast",        "select",   "negate",     "add",
                                    "subtract",    "multiply", "divide",     "remainder",
                                    "fma",         "minimum",  "maximum",    "equal",
                                    "not_equal",   "less",     "less_equal", "bit_and",
                                    "bit_or",      "bit_xor",  "bit_not",    "shift_left",
                                    "shift_right", "abs",      "copysign",   "floor",
                                    "ceil",        "trunc",    "round",      "sqrt",
                                    "pow",         "atan2",    "hypot",      SQUALL_LIBRARY_FUNCTIONS(SQUALL_NAME)};
#undef SQUALL_NAME
  return names.at(static_cast<std::size_t>(op));
}

Value evaluate(Op op, DType result_dtype, DType operand_dtype, std::span<const Value> operands) {
  return with_type(operand_dtype, [&](auto type) { return evaluate_as<decltype(type)>(op, result_dtype, operands); });
}

bool fits(Value value, DType from, DType to) {
  const bool changes_sign = value < 0 && core::is_signed(from) != core::is_signed(to);
  return !changes_sign && evaluate(Op::cast, to, from, {&value, 1}) == value;
}

Value identity_of(Op op, DType dtype) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  // Not +0, since +0 + -0 is +0. Integers saturate to their limits.
  const Value value = to_value(op == Op::add || op == Op::bit_or ? -0.0
                               : op == Op::minimum               ? infinity
                               : op == Op::maximum               ? -infinity
                                                                 : 1.0);
  return evaluate(Op::cast, dtype, DType::f64, {&value, 1});
}

}  // namespace squall::graph
