#include "squall/graph/math.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "graph/complex.hpp"
#include "graph/tracer.hpp"
#include "squall/core/error.hpp"

namespace squall {
namespace {

using graph::is_complex;
using graph::is_real;
using graph::Kind;
using graph::Op;
using graph::Tracer;
using graph::Type;
using Operands = std::initializer_list<Field>;

Type common_type(Operands operands) { return Tracer::current().common_type(operands); }

/// A number as a complex one that is still weak.
Field weak_complex(const Field& number) { return is_complex(number.dtype()) ? number : make_complex(number, 0.0); }

void refuse_f16(std::string_view name, DType dtype) {
  if (dtype != DType::f16) return;
  throw TraceError(fmt::format("{} is not defined on f16, which is for storage. Cast to f32 first.", name));
}

void refuse_bools(std::string_view name, DType dtype) {
  if (dtype != DType::boolean) return;
  throw TraceError(fmt::format("{} is not defined on bools. Cast them to a number, or use ^ and ~.", name));
}

Field apply_as(Type type, Op op, Operands operands) {
  refuse_f16(name_of(op), type.dtype);
  Tracer& tracer = Tracer::current();
  std::vector<Field> converted;
  for (const Field& operand : operands)
    converted.push_back(type.weak && is_complex(type.dtype) ? weak_complex(operand)
                                                            : tracer.convert(operand, type.dtype));
  if (is_complex(type.dtype)) return graph::apply_to_complex(op, converted);
  const DType dtype = graph::is_comparison(op) ? DType::boolean : type.dtype;
  return tracer.add({.kind = Kind::apply, .dtype = dtype, .weak = type.weak, .op = op}, converted);
}

Field on_numbers(Op op, Operands operands) {
  const Type type = common_type(operands);
  refuse_bools(name_of(op), type.dtype);
  return apply_as(type, op, operands);
}

/// As in NumPy, some arithmetic on bools is logic.
Field on_numbers_or_bools(Op op, Op logic, Operands operands) {
  const Type type = common_type(operands);
  return apply_as(type, type.dtype == DType::boolean ? logic : op, operands);
}

/// As in NumPy, a function of narrow integers computes in f32, and a quotient of any integers in f64.
Field on_reals(Op op, Operands operands) {
  Type type = common_type(operands);
  if (!is_real(type.dtype) && !is_complex(type.dtype)) {
    // i16 and u16 each fit f32, although their common dtype does not.
    const bool is_narrow = size_of(type.dtype) <= 2 ||
                           std::ranges::all_of(operands, [](const Field& x) { return size_of(x.dtype()) <= 2; });
    type.dtype = op != Op::divide && !type.weak && is_narrow ? DType::f32 : DType::f64;
  }
  return apply_as(type, op, operands);
}

Field on_bits(Op op, Operands operands) {
  const Type type = common_type(operands);
  if (is_real(type.dtype) || is_complex(type.dtype)) {
    const DType a = operands.begin()->dtype(), b = std::rbegin(operands)->dtype();
    if (graph::is_integer(a) && graph::is_integer(b)) {
      throw TraceError(fmt::format(
          "& | ^ << >> need a common dtype, but no integer dtype holds both {} and {}. Cast one to the other.",
          name_of(a), name_of(b)));
    }
    throw TraceError(fmt::format(
        "& | ^ ~ << >> need bools or integers, but got {}. Put comparisons in parentheses: (a > 0) & (b > 0).",
        name_of(std::max(a, b))));
  }
  const bool shifts_bools = type.dtype == DType::boolean && (op == Op::shift_left || op == Op::shift_right);
  return apply_as({shifts_bools ? DType::i8 : type.dtype, type.weak}, op, operands);
}

/// Whether every value that an integer or a bool can have is one of `dtype` too.
bool always_fits(const Field& x, DType dtype) {
  const graph::Node node = Tracer::current().node_of(x);
  if (node.kind == Kind::constant) return graph::fits(node.value, node.dtype, dtype);
  return graph::promote({node.dtype, false}, {dtype, false}).dtype == dtype;
}

/// Integers compare by their exact values, whatever their dtypes.
Field compare(Op op, const Field& a, const Field& b) {
  const Type type = common_type({a, b});
  if (a.dtype() >= DType::f16 || b.dtype() >= DType::f16) return apply_as(type, op, {a, b});
  for (const DType dtype : {type.dtype, DType::i32, DType::i64, DType::u64}) {
    if (graph::is_integer(dtype) && always_fits(a, dtype) && always_fits(b, dtype))
      return apply_as({dtype, type.weak}, op, {a, b});
  }
  const bool is_a_signed = core::is_signed(a.dtype());
  const bool if_negative = op == Op::not_equal || (op != Op::equal && is_a_signed);
  return where((is_a_signed ? a : b) < 0, if_negative, compare(op, cast(a, DType::u64), cast(b, DType::u64)));
}

Field rounded(Op op, const Field& x) { return x.dtype() >= DType::f16 ? on_reals(op, {x}) : x; }

/// Whether truncating division, which left `remainder`, rounded up and not down.
Field rounded_up(const Field& remainder, const Field& divisor) {
  return (remainder != 0) & ((remainder < 0) ^ (divisor < 0));
}

/// `x` as it enters an operation of the given type, so that a number is rounded once for all its uses.
Field entering(Type type, const Field& x) { return type.weak ? x : Tracer::current().convert(x, type.dtype); }

/// Divides by the larger part first, so that the length is neither infinite nor subnormal.
Field complex_sign(const Field& z) {
  const Field larger = max(abs(real(z)), abs(imag(z)));
  const auto shrunk = [&](const Field& part) { return where(abs(part) == larger, sign(part), part / larger); };
  const Field x = shrunk(real(z)), y = shrunk(imag(z)), length = max(hypot(x, y), 1);
  return make_complex(x / length, y / length);
}

/// NumPy multiplies out the whole powers of a complex number that are below this.
constexpr double multiplied_powers = 100;

/// `count` is not 0.
Field whole_power(const Field& z, int count) {
  if (count < 0) return 1 / whole_power(z, -count);
  if (count == 1) return z;
  const Field of_square = whole_power(z * z, count / 2);
  return count % 2 == 0 ? of_square : z * of_square;
}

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
  const Type type = common_type({a, b});
  refuse_f16("floor_divide", type.dtype);
  refuse_bools("floor_divide", type.dtype);
  if (is_complex(type.dtype)) {
    throw TraceError(fmt::format("floor_divide is not defined on {}. Use real, imag or abs.", name_of(type.dtype)));
  }
  const Field divisor = entering(type, b);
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
Field operator<<(const Field& a, const Field& count) { return on_bits(Op::shift_left, {a, count}); }
Field operator>>(const Field& a, const Field& count) { return on_bits(Op::shift_right, {a, count}); }
Field operator!(const Field& x) { return x.dtype() == DType::boolean ? ~x : x == 0; }

Field where(const Field& condition, const Field& a, const Field& b) {
  Tracer& tracer = Tracer::current();
  const auto [dtype, weak] = tracer.chosen_type(condition, a, b);
  return tracer.add({.kind = Kind::apply, .dtype = dtype, .weak = weak, .op = Op::select},
                    {tracer.convert(condition, DType::boolean), tracer.convert(a, dtype), tracer.convert(b, dtype)});
}

Field cast(const Field& x, DType dtype) { return Tracer::current().cast(x, dtype); }

Field min(const Field& a, const Field& b) { return on_numbers_or_bools(Op::minimum, Op::bit_and, {a, b}); }
Field max(const Field& a, const Field& b) { return on_numbers_or_bools(Op::maximum, Op::bit_or, {a, b}); }

Field abs(const Field& x) { return x.dtype() == DType::boolean ? x : on_numbers(Op::abs, {x}); }
Field sign(const Field& x) {
  refuse_f16("sign", x.dtype());
  if (is_complex(x.dtype())) return complex_sign(x);
  return core::is_unsigned(x.dtype()) ? min(x, 1) : where(x > 0, 1, where(x < 0, -1, abs(x)));
}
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

Field isnan(const Field& x) {
  refuse_f16("isnan", x.dtype());
  return x != x;  // NOLINT(misc-redundant-expression)
}
Field isinf(const Field& x) {
  refuse_f16("isinf", x.dtype());
  return is_complex(x.dtype()) ? isinf(real(x)) | isinf(imag(x)) : abs(x) == std::numeric_limits<double>::infinity();
}
Field isfinite(const Field& x) {
  refuse_f16("isfinite", x.dtype());
  return is_complex(x.dtype()) ? isfinite(real(x)) & isfinite(imag(x))
                               : abs(x) < std::numeric_limits<double>::infinity();
}

Field make_complex(const Field& real, const Field& imag) {
  Tracer& tracer = Tracer::current();
  const auto [dtype, weak] = common_type({real, imag});
  if (is_complex(dtype)) throw TraceError("make_complex needs real parts, but one is complex already");
  const DType part = core::part_of(graph::promote({dtype, weak}, {DType::c128, true}).dtype);
  const auto converted = [&, is_weak = weak](const Field& x) {
    if (!is_weak) return tracer.cast(x, part);
    return x.dtype() == part ? x : tracer.add({.kind = Kind::apply, .dtype = part, .weak = true, .op = Op::cast}, {x});
  };
  return tracer.join(converted(real), converted(imag));
}

Field pow(const Field& a, const Field& b) {
  const Type type = common_type({a, b});
  refuse_f16("pow", type.dtype);
  const graph::Node exponent = Tracer::current().node_of(b);
  if (exponent.kind == Kind::constant) {
    const auto count =
        graph::from_value<double>(graph::evaluate(Op::cast, DType::f64, exponent.dtype, {&exponent.value, 1}));
    // A literal square is a product, as in NumPy: exact on every device, and far cheaper.
    if (count == 2) return apply_as(type, Op::multiply, {a, a});
    if (is_complex(type.dtype) && count != 0 && std::abs(count) < multiplied_powers && count == std::trunc(count))
      return whole_power(a, static_cast<int>(count));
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
