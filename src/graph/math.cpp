#include "squall/graph/math.hpp"

#include <fmt/format.h>

#include <limits>

#include "graph/tracer.hpp"
#include "squall/core/error.hpp"

namespace squall {
namespace {

using graph::is_real;
using graph::Kind;
using graph::Op;
using graph::Tracer;
using graph::Type;
using Operands = std::initializer_list<Field>;

Type common_type(Operands operands) { return Tracer::current().common_type(operands); }

Field apply_as(Type type, Op op, Operands operands) {
  Tracer& tracer = Tracer::current();
  std::vector<Field> converted;
  for (const Field& operand : operands) converted.push_back(tracer.convert(operand, type.dtype));
  const DType dtype = graph::is_comparison(op) ? DType::boolean : type.dtype;
  return tracer.add({.kind = Kind::apply, .dtype = dtype, .weak = type.weak, .op = op}, converted);
}

Field on_numbers(Op op, Operands operands) {
  const Type type = common_type(operands);
  if (type.dtype == DType::boolean) {
    throw TraceError(fmt::format("{} is not defined on bools. Cast them to a number, or use ^ and !.", name_of(op)));
  }
  return apply_as(type, op, operands);
}

/// As in NumPy, some arithmetic on bools is logic.
Field on_numbers_or_bools(Op op, Op logic, Operands operands) {
  const Type type = common_type(operands);
  return apply_as(type, type.dtype == DType::boolean ? logic : op, operands);
}

Field on_reals(Op op, Operands operands) {
  const Type type = common_type(operands);
  return apply_as({is_real(type.dtype) ? type.dtype : DType::f64, type.weak}, op, operands);
}

Field on_bits(Op op, Operands operands) {
  const Type type = common_type(operands);
  if (is_real(type.dtype)) {
    throw TraceError(
        fmt::format("& | ^ ~ need bools or integers, but got {}. Put comparisons in parentheses: "
                    "(a > 0) & (b > 0).",
                    name_of(type.dtype)));
  }
  return apply_as(type, op, operands);
}

Field compare(Op op, const Field& a, const Field& b) {
  Type type = common_type({a, b});
  if (type.dtype == DType::boolean) type.dtype = DType::i32;
  // A number that may not fit i32 is compared exactly, not wrapped.
  for (const Field& operand : {a, b}) {
    const graph::Node node = Tracer::current().node_of(operand);
    const bool fits = node.kind == Kind::constant && node.value == static_cast<std::int32_t>(node.value);
    if (type.dtype == DType::i32 && node.dtype == DType::i64 && !fits) type.dtype = DType::i64;
  }
  return apply_as(type, op, {a, b});
}

Field rounded(Op op, const Field& x) { return is_real(x.dtype()) ? on_reals(op, {x}) : x; }

/// Whether truncating division, which left `remainder`, rounded up and not down.
Field rounded_up(const Field& remainder, const Field& divisor) {
  return (remainder != 0) & ((remainder < 0) ^ (divisor < 0));
}

/// `x` as it enters an operation of the given type, so that a number is rounded once for all its uses.
Field entering(Type type, const Field& x) { return type.weak ? x : Tracer::current().convert(x, type.dtype); }

}  // namespace

Field operator+(const Field& x) { return x; }
Field operator-(const Field& x) { return on_numbers(Op::negate, {x}); }
Field operator+(const Field& a, const Field& b) { return on_numbers_or_bools(Op::add, Op::bit_or, {a, b}); }
Field operator-(const Field& a, const Field& b) { return on_numbers(Op::subtract, {a, b}); }
Field operator*(const Field& a, const Field& b) { return on_numbers_or_bools(Op::multiply, Op::bit_and, {a, b}); }
Field operator/(const Field& a, const Field& b) { return on_reals(Op::divide, {a, b}); }

Field operator%(const Field& a, const Field& b) {
  const Field divisor = entering(common_type({a, b}), b);
  const Field remainder = on_numbers(Op::remainder, {a, divisor});
  const Field floored = where(rounded_up(remainder, divisor), remainder + divisor, remainder);
  return is_real(floored.dtype()) ? copysign(floored, divisor) : floored;
}

Field floor_divide(const Field& a, const Field& b) {
  const Field divisor = entering(common_type({a, b}), b);
  const Field remainder = on_numbers(Op::remainder, {a, divisor});
  if (!is_real(remainder.dtype())) return on_numbers(Op::divide, {a, divisor}) - rounded_up(remainder, divisor);
  // Not floor(a / b): that quotient may round up to a whole number, and then disagrees with a % b.
  const Field whole = (a - remainder) / divisor - rounded_up(remainder, divisor);
  const Field nearest = floor(whole) + (whole - floor(whole) > 0.5);
  const Field quotient = a / divisor;
  return where(divisor == 0, quotient, where(whole == 0, copysign(0, quotient), nearest));
}

Field operator==(const Field& a, const Field& b) { return compare(Op::equal, a, b); }
Field operator!=(const Field& a, const Field& b) { return compare(Op::not_equal, a, b); }
Field operator<(const Field& a, const Field& b) { return compare(Op::less, a, b); }
Field operator<=(const Field& a, const Field& b) { return compare(Op::less_equal, a, b); }
Field operator>(const Field& a, const Field& b) { return b < a; }
Field operator>=(const Field& a, const Field& b) { return b <= a; }

Field operator&(const Field& a, const Field& b) { return on_bits(Op::bit_and, {a, b}); }
Field operator|(const Field& a, const Field& b) { return on_bits(Op::bit_or, {a, b}); }
Field operator^(const Field& a, const Field& b) { return on_bits(Op::bit_xor, {a, b}); }
Field operator~(const Field& x) { return on_bits(Op::bit_not, {x}); }
Field operator!(const Field& x) { return x.dtype() == DType::boolean ? ~x : x == 0; }

Field where(const Field& condition, const Field& a, const Field& b) {
  Tracer& tracer = Tracer::current();
  const auto [dtype, weak] = tracer.chosen_type(condition, a, b);
  return tracer.add({.kind = Kind::apply, .dtype = dtype, .weak = weak, .op = Op::select},
                    {tracer.convert(condition, DType::boolean), tracer.convert(a, dtype), tracer.convert(b, dtype)});
}

Field cast(const Field& x, DType dtype) {
  Tracer& tracer = Tracer::current();
  if (tracer.type_of(x) == Type{dtype, false}) return x;
  return tracer.add({.kind = Kind::apply, .dtype = dtype, .op = Op::cast}, {x});
}

Field min(const Field& a, const Field& b) { return on_numbers_or_bools(Op::minimum, Op::bit_and, {a, b}); }
Field max(const Field& a, const Field& b) { return on_numbers_or_bools(Op::maximum, Op::bit_or, {a, b}); }

Field abs(const Field& x) { return x.dtype() == DType::boolean ? x : on_numbers(Op::abs, {x}); }
Field sign(const Field& x) { return where(x > 0, 1, where(x < 0, -1, abs(x))); }
Field floor(const Field& x) { return rounded(Op::floor, x); }
Field ceil(const Field& x) { return rounded(Op::ceil, x); }
Field trunc(const Field& x) { return rounded(Op::trunc, x); }
Field round(const Field& x) { return rounded(Op::round, x); }
Field sqrt(const Field& x) { return on_reals(Op::sqrt, {x}); }
Field copysign(const Field& a, const Field& b) { return on_reals(Op::copysign, {a, b}); }

Field fma(const Field& a, const Field& b, const Field& c) {
  const Type type = common_type({a, b, c});
  return is_real(type.dtype) ? apply_as(type, Op::fma, {a, b, c}) : entering(type, a) * b + c;
}

Field isnan(const Field& x) { return x != x; }  // NOLINT(misc-redundant-expression)
Field isinf(const Field& x) { return abs(x) == std::numeric_limits<double>::infinity(); }
Field isfinite(const Field& x) { return abs(x) < std::numeric_limits<double>::infinity(); }

Field pow(const Field& a, const Field& b) {
  // A literal square is a product, as in NumPy: exact on every device, and far cheaper.
  const graph::Node exponent = Tracer::current().node_of(b);
  if (exponent.kind == Kind::constant && exponent.value == (is_real(exponent.dtype) ? graph::to_value(2.0) : 2)) {
    return apply_as(common_type({a, b}), Op::multiply, {a, a});
  }
  return on_numbers(Op::pow, {a, b});
}

Field atan2(const Field& a, const Field& b) { return on_reals(Op::atan2, {a, b}); }
Field hypot(const Field& a, const Field& b) { return on_reals(Op::hypot, {a, b}); }

#define SQUALL_DEFINE(name) \
  Field name(const Field& x) { return on_reals(Op::name, {x}); }
SQUALL_LIBRARY_FUNCTIONS(SQUALL_DEFINE)
#undef SQUALL_DEFINE

}  // namespace squall
