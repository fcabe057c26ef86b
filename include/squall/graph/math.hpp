// Point-wise maths. Operands match by dimension name, and promote as in NumPy 2.
#pragma once

#include "squall/graph/field.hpp"

namespace squall {

Field operator+(const Field& x);
Field operator-(const Field& x);
Field operator+(const Field& a, const Field& b);
Field operator-(const Field& a, const Field& b);
Field operator*(const Field& a, const Field& b);
/// True division: integers give f64.
Field operator/(const Field& a, const Field& b);
/// The remainder of `floor_divide`, which has the sign of `b`.
Field operator%(const Field& a, const Field& b);
Field floor_divide(const Field& a, const Field& b);

inline Field& operator+=(Field& a, const Field& b) { return a = a + b; }
inline Field& operator-=(Field& a, const Field& b) { return a = a - b; }
inline Field& operator*=(Field& a, const Field& b) { return a = a * b; }
inline Field& operator/=(Field& a, const Field& b) { return a = a / b; }

Field operator==(const Field& a, const Field& b);
Field operator!=(const Field& a, const Field& b);
Field operator<(const Field& a, const Field& b);
Field operator<=(const Field& a, const Field& b);
Field operator>(const Field& a, const Field& b);
Field operator>=(const Field& a, const Field& b);

// Logical on bools, and bit by bit on integers.
Field operator&(const Field& a, const Field& b);
Field operator|(const Field& a, const Field& b);
Field operator^(const Field& a, const Field& b);
Field operator~(const Field& x);
// Shifts of integers. `>>` keeps the sign, and a count that is negative or too large shifts all bits out.
Field operator<<(const Field& a, const Field& count);
Field operator>>(const Field& a, const Field& count);
/// `x == 0`
Field operator!(const Field& x);

/// `a` where `condition` is true, else `b`. Both must cover the result; a `Region` as condition lifts that.
Field where(const Field& condition, const Field& a, const Field& b);

/// Float to integer truncates and saturates, and takes NaN to 0.
Field cast(const Field& x, DType dtype);
template <Element T>
Field cast(const Field& x) {
  return cast(x, dtype_of<T>);
}

// A NaN in either operand is passed on.
Field min(const Field& a, const Field& b);
Field max(const Field& a, const Field& b);

Field abs(const Field& x);
Field sign(const Field& x);
Field floor(const Field& x);
Field ceil(const Field& x);
Field trunc(const Field& x);
/// Halves go to the even neighbour.
Field round(const Field& x);
Field sqrt(const Field& x);
Field copysign(const Field& a, const Field& b);
/// `a * b + c`, rounded once.
Field fma(const Field& a, const Field& b, const Field& c);
Field isnan(const Field& x);
Field isinf(const Field& x);
Field isfinite(const Field& x);

Field make_complex(const Field& real, const Field& imag);
// These take real fields too.
Field real(const Field& z);
Field imag(const Field& z);
Field conj(const Field& z);
/// The angle from the positive real axis, in [-pi, pi].
Field arg(const Field& z);

// These come from each device's maths library, so CPU and GPU may differ in the last bits.
Field pow(const Field& a, const Field& b);
Field atan2(const Field& a, const Field& b);
Field hypot(const Field& a, const Field& b);
Field cbrt(const Field& x);
Field exp(const Field& x);
Field exp2(const Field& x);
Field expm1(const Field& x);
Field log(const Field& x);
Field log2(const Field& x);
Field log10(const Field& x);
Field log1p(const Field& x);
Field sin(const Field& x);
Field cos(const Field& x);
Field tan(const Field& x);
Field asin(const Field& x);
Field acos(const Field& x);
Field atan(const Field& x);
Field sinh(const Field& x);
Field cosh(const Field& x);
Field tanh(const Field& x);
Field asinh(const Field& x);
Field acosh(const Field& x);
Field atanh(const Field& x);
Field erf(const Field& x);
Field erfc(const Field& x);

}  // namespace squall
