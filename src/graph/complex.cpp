#include "graph/complex.hpp"

#include <fmt/format.h>

#include <numbers>

#include "graph/tracer.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"

namespace squall {
namespace {

/// Unlike a complex product, this makes no NaN from an infinite part.
Field scaled(const Field& z, const Field& factor) { return make_complex(real(z) * factor, imag(z) * factor); }

/// Smith's method, which divides by the larger part so that no square overflows.
Field quotient(const Field& a, const Field& b) {
  const Field is_flat = abs(real(b)) >= abs(imag(b));
  const Field larger = where(is_flat, real(b), imag(b)), smaller = where(is_flat, imag(b), real(b));
  const Field is_zero = b == 0;
  const Field ratio = smaller / larger;
  const Field scale = 1 / where(is_zero, 0, larger + smaller * ratio);
  const Field x = where(is_flat, real(a) + imag(a) * ratio, real(a) * ratio + imag(a));
  const Field y = where(is_flat, imag(a) - real(a) * ratio, imag(a) * ratio - real(a));
  return scaled(make_complex(where(is_zero, real(a), x), where(is_zero, imag(a), y)), scale);
}

/// Finds the larger part first, and the other from it, so that nothing cancels.
Field square_root(const Field& z) {
  // Scaling by even powers of two is exact, and keeps the sum of two lengths from overflow and underflow.
  const Field is_large = max(abs(real(z)), abs(imag(z))) > 1;
  const auto moved = [&](const Field& x) { return where(is_large, x * 0.25, x * 0x1p60); };
  const Field root = sqrt(0.5 * (abs(moved(real(z))) + hypot(moved(real(z)), moved(imag(z)))));
  const Field larger = where(isinf(imag(z)), abs(imag(z)), where(is_large, root * 2, root * 0x1p-30));
  const Field smaller = where((larger == 0) | isinf(imag(z)), larger, abs(imag(z)) / (2 * larger));
  const Field is_right = real(z) >= 0;
  return make_complex(where(is_right, larger, smaller), copysign(where(is_right, smaller, larger), imag(z)));
}

/// `size * factor`, where a factor of zero wins over an infinite size.
Field times(const Field& size, const Field& factor) {
  return where(factor == 0, factor * copysign(1, size), size * factor);
}

/// e^x may overflow where its product with a sine does not, so past this limit it is applied in two halves.
double exponent_limit(const Field& x) { return x.dtype() == DType::f32 ? 88 : 709; }

/// `power(x) (cos angle + i sin angle)`, for a `power` that is finite up to `limit`.
Field polar(Field (*power)(const Field&), const Field& x, double limit, const Field& angle) {
  const Field size = power(where(x > limit, x / 2, x)), rest = where(x > limit, size, 1);
  return make_complex(times(rest, times(size, cos(angle))), times(rest, times(size, sin(angle))));
}

/// sinh or cosh. For large x, doubling the argument multiplies either by 2 cosh x.
Field hyperbolic(const Field& z, bool is_sine) {
  const Field is_large = abs(real(z)) > exponent_limit(real(z));
  const Field x = where(is_large, real(z) / 2, real(z)), odd = sinh(x), even = cosh(x);
  const Field rest = where(is_large, 2 * even, 1);
  return make_complex(times(rest, times(is_sine ? odd : even, cos(imag(z)))),
                      times(rest, times(is_sine ? even : odd, sin(imag(z)))));
}

Field logarithm(const Field& z) {
  const Field larger = max(abs(real(z)), abs(imag(z))), smaller = min(abs(real(z)), abs(imag(z)));
  // Scaling keeps the length from overflow, and from the few bits of a subnormal.
  const Field is_large = larger > 0x1p100, is_small = larger < 0x1p-100;
  const auto moved = [&](const Field& x) { return where(is_large, x * 0x1p-60, where(is_small, x * 0x1p60, x)); };
  const Field length = hypot(moved(real(z)), moved(imag(z))), of_length = log(length);
  constexpr double shift = 60 * std::numbers::ln2;
  const Field far = where(is_large, of_length + shift, where(is_small, of_length - shift, of_length));
  const Field near_one = 0.5 * log1p((larger - 1) * (larger + 1) + smaller * smaller);
  return make_complex(where(abs(length - 1) < 0.3, near_one, far), arg(z));
}

/// Kahan's formula, with the real part limited to where the result has long been 1.
Field hyperbolic_tangent(const Field& z) {
  const Field s = sinh(max(min(real(z), 20), -20)), t = tan(imag(z));
  const Field secant_squared = 1 + t * t, divisor = 1 + secant_squared * s * s;
  return make_complex(secant_squared * sqrt(1 + s * s) * s / divisor, t / divisor);
}

Field turned_left(const Field& z) { return make_complex(-imag(z), real(z)); }
Field turned_right(const Field& z) { return make_complex(imag(z), -real(z)); }

}  // namespace

Field real(const Field& z) { return graph::Tracer::current().part(z, 0); }

Field imag(const Field& z) {
  graph::Tracer& tracer = graph::Tracer::current();
  if (graph::is_complex(z.dtype())) return tracer.part(z, 1);
  const auto [dtype, weak] = tracer.type_of(z);
  return tracer.add({.kind = graph::Kind::within, .dtype = dtype, .weak = weak}, {cast(0, dtype), z});
}

Field conj(const Field& z) {
  return graph::is_complex(z.dtype()) ? graph::Tracer::current().pair(real(z), -imag(z)) : z;
}

Field arg(const Field& z) { return atan2(imag(z), real(z)); }

Field graph::apply_to_complex(Op op, const std::vector<Field>& operands) {
  Tracer& tracer = Tracer::current();
  const Field &a = operands.front(), &b = operands.back();
  const Field x = real(a), y = imag(a);
  switch (op) {
    case Op::negate: return tracer.pair(-x, -y);
    case Op::add: return tracer.pair(x + real(b), y + imag(b));
    case Op::subtract: return tracer.pair(x - real(b), y - imag(b));
    case Op::multiply: return tracer.pair(x * real(b) - y * imag(b), x * imag(b) + y * real(b));
    case Op::divide: return quotient(a, b);
    case Op::equal: return (x == real(b)) & (y == imag(b));
    case Op::not_equal: return !(a == b);
    case Op::abs: return hypot(x, y);
    case Op::round: return tracer.pair(round(x), round(y));
    case Op::sqrt: return square_root(a);
    case Op::exp: return polar(exp, x, exponent_limit(x), y);
    case Op::exp2: return polar(exp2, x, exponent_limit(x) * std::numbers::log2e, y * std::numbers::ln2);
    case Op::log: return logarithm(a);
    case Op::log2: return scaled(log(a), std::numbers::log2e);
    case Op::log10: return scaled(log(a), std::numbers::log10e);
    case Op::pow: return where(b == 0, 1, where((a == 0) & (real(b) > 0), 0, exp(b * log(a))));
    case Op::sinh: return hyperbolic(a, true);
    case Op::cosh: return hyperbolic(a, false);
    case Op::tanh: return hyperbolic_tangent(a);
    case Op::sin: return turned_right(sinh(turned_left(a)));
    case Op::cos: return cosh(turned_left(a));
    case Op::tan: return turned_right(tanh(turned_left(a)));
    default:
      throw TraceError(fmt::format("{} is not defined on {}. Use real, imag or abs.",
                                   is_comparison(op) ? "order (< <= > >=)" : name_of(op), name_of(a.dtype())));
  }
}

}  // namespace squall
