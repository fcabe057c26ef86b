#include "graph/complex.hpp"

#include <fmt/format.h>

#include <numbers>

#include "graph/tracer.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"

namespace squall {
namespace {

/// Smith's method, which divides by the larger part so that no square overflows.
Field quotient(const Field& a, const Field& b) {
  const Field is_flat = abs(real(b)) >= abs(imag(b));
  const Field larger = where(is_flat, real(b), imag(b)), smaller = where(is_flat, imag(b), real(b));
  const Field is_zero = b == 0;
  const Field ratio = where(is_zero, 0, smaller / larger);
  const Field scale = 1 / where(is_zero, 0, larger + smaller * ratio);
  return make_complex(where(is_flat, real(a) + imag(a) * ratio, real(a) * ratio + imag(a)) * scale,
                      where(is_flat, imag(a) - real(a) * ratio, imag(a) * ratio - real(a)) * scale);
}

/// Finds the larger part first, and the other from it, so that nothing cancels.
Field square_root(const Field& z) {
  // Scaling by even powers of two is exact, and keeps the sum of two lengths from overflow and underflow.
  const Field is_large = max(abs(real(z)), abs(imag(z))) > 1;
  const auto scaled = [&](const Field& x) { return where(is_large, x * 0.25, x * 0x1p60); };
  const Field root = sqrt(0.5 * (abs(scaled(real(z))) + hypot(scaled(real(z)), scaled(imag(z)))));
  const Field larger = where(is_large, root * 2, root * 0x1p-30);
  const Field smaller = where((larger == 0) | isinf(imag(z)), larger, abs(imag(z)) / (2 * larger));
  const Field is_right = real(z) >= 0;
  return make_complex(where(is_right, larger, smaller), copysign(where(is_right, smaller, larger), imag(z)));
}

/// `size * factor`, where a factor of zero wins over an infinite size.
Field times(const Field& size, const Field& factor) {
  return where(factor == 0, factor * copysign(1, size), size * factor);
}

Field logarithm(const Field& z) {
  const Field x = real(z), y = imag(z), length = abs(z);
  const Field larger = max(abs(x), abs(y)), smaller = min(abs(x), abs(y));
  const Field near_one = 0.5 * log1p((larger - 1) * (larger + 1) + smaller * smaller);
  return make_complex(where(abs(length - 1) < 0.3, near_one, log(length)), arg(z));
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
    case Op::exp: return make_complex(times(exp(x), cos(y)), times(exp(x), sin(y)));
    case Op::exp2: return exp(a * std::numbers::ln2);
    case Op::log: return logarithm(a);
    case Op::log2: return log(a) * std::numbers::log2e;
    case Op::log10: return log(a) * std::numbers::log10e;
    case Op::pow: return where(b == 0, 1, where((a == 0) & (real(b) > 0), 0, exp(b * log(a))));
    case Op::sinh: return make_complex(times(sinh(x), cos(y)), times(cosh(x), sin(y)));
    case Op::cosh: return make_complex(times(cosh(x), cos(y)), times(sinh(x), sin(y)));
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
