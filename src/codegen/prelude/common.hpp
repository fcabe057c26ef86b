// Types and index arithmetic for every device.
using byte = unsigned char;
using i32 = int;
using i64 = long long;
using f32 = float;
using f64 = double;

template <class T>
inline T from_bits(unsigned long long bits) {
  union {
    unsigned long long bits;
    T value;
  } both{bits};
  return both.value;
}

inline index_t at_least(index_t i, index_t least) { return i < least ? least : i; }
inline index_t at_most(index_t i, index_t most) { return i > most ? most : i; }

inline index_t modulo(index_t i, index_t period) { return i % period < 0 ? i % period + period : i % period; }
inline index_t wrap(index_t i, index_t begin, index_t end) { return begin + modulo(i - begin, end - begin); }
inline index_t wrap_once(index_t i, index_t begin, index_t end) {
  return i < begin ? i + (end - begin) : i >= end ? i - (end - begin) : i;
}

// `span` is the distance between two reflections.
inline index_t reflect(index_t i, index_t begin, index_t end, index_t span) {
  const index_t phase = modulo(i - begin, 2 * span);
  return phase < end - begin ? begin + phase : end - 1 + span - phase;
}
inline bool is_reflected_oddly(index_t i, index_t begin, index_t end, index_t span) {
  const index_t distance = at_least(at_least(begin - i, i - (end - 1)), 0);
  return span == 0 ? distance > 0 : (distance + span - 1) / at_least(span, 1) % 2 != 0;
}

// Gives 0 on division by zero, and wraps where the quotient does not fit.
template <class T>
inline T quotient_of(T a, T b) {
  return b == 0 ? 0 : b == -1 ? T(0ull - a) : a / b;
}
template <class T>
inline T remainder_of(T a, T b) {
  return b == 0 || b == -1 ? 0 : a % b;
}
template <class T>
inline T power_of(T base, T exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? (exponent % 2 != 0 ? base : 1) : 0;
  unsigned long long result = 1, factor = base;
  for (; exponent != 0; exponent /= 2, factor *= factor) result *= exponent % 2 != 0 ? factor : 1;
  return T(result);
}

// clang-format off
#define LIBRARY_FUNCTIONS(X) \
  X(cbrt) X(exp) X(exp2) X(expm1) X(log) X(log2) X(log10) X(log1p) X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) \
  X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh) X(erf) X(erfc)
// clang-format on
