// Types and index arithmetic for every device.
using byte = unsigned char;
using truth = char;  // a bool in memory, which may be any byte
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using f16 = u16;  // only its bits
using f32 = float;
using f64 = double;

template <class T>
constexpr bool is_signed = T(-1) < T(0);
template <class T>
constexpr T lowest = is_signed<T> ? T(1ull << (8 * sizeof(T) - 1)) : T(0);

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

template <class T>
inline index_t clamp_value(T value, index_t begin, index_t end) {
  return i64(value) < begin ? begin : i64(value) >= end ? end - 1 : index_t(value);
}

inline index_t modulo(index_t i, index_t period) { return i % period < 0 ? i % period + period : i % period; }
inline index_t wrap(index_t i, index_t begin, index_t end) {
  return i >= begin && i < end ? i : begin + modulo(i - begin, end - begin);
}
inline index_t wrap_once(index_t i, index_t begin, index_t end) {
  return i < begin ? i + (end - begin) : i >= end ? i - (end - begin) : i;
}

inline index_t reflect(index_t i, index_t begin, index_t end, bool about_cell) {
  const index_t span = at_least(end - begin - about_cell, 1);  // between two reflections
  const index_t phase = modulo(i - begin, 2 * span);
  return phase < end - begin ? begin + phase : end - 1 + span - phase;
}
inline bool is_reflected_oddly(index_t i, index_t begin, index_t end, bool about_cell) {
  const index_t distance = at_least(at_least(begin - i, i - (end - 1)), 0), span = end - begin - about_cell;
  return span == 0 ? distance > 0 : (distance + span - 1) / at_least(span, 1) % 2 != 0;
}

// Gives 0 on division by zero, and wraps where the quotient does not fit.
template <class T>
inline T quotient_of(T a, T b) {
  return b == 0 ? 0 : is_signed<T> && b == T(-1) ? T(0ull - a) : a / b;
}
template <class T>
inline T remainder_of(T a, T b) {
  return b == 0 || (is_signed<T> && b == T(-1)) ? 0 : a % b;
}
template <class T>
inline T power_of(T base, T exponent) {
  if (i64(exponent) < 0 && is_signed<T>) return base == 1 || base == T(-1) ? (exponent % 2 != 0 ? base : 1) : 0;
  u64 result = 1, factor = base;
  for (; exponent != 0; exponent /= 2, factor *= factor) result *= exponent % 2 != 0 ? factor : 1;
  return T(result);
}

// Combines the steps of a reduction as a binary counter carries: an odd step completes a pair, and so on upward.
// The newest subtree is first, and the others move along, so that all can stay in registers.
template <class T, int Depth>
struct Tree {
  T stack[Depth] = {};
  int count = 0;

  template <class Combine>
  T pop_into(T value, Combine combine) {
    value = combine(stack[0], value);
    for (int n = 1; n < Depth; ++n) stack[n - 1] = stack[n];
    --count;
    return value;
  }
  template <class Combine>
  void push(T value, index_t step, Combine combine) {
    for (; step % 2 != 0 && count > 0; step >>= 1) value = pop_into(value, combine);
    for (int n = Depth - 1; n > 0; --n) stack[n] = stack[n - 1];
    stack[0] = value;
    ++count;
  }
  template <class Combine>
  T total(Combine combine) {
    T value = pop_into(T{}, [](T newest, T) { return newest; });
    while (count > 0) value = pop_into(value, combine);
    return value;
  }
};

// clang-format off
#define LIBRARY_FUNCTIONS(X) \
  X(cbrt) X(exp) X(exp2) X(expm1) X(log) X(log2) X(log10) X(log1p) X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) \
  X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh) X(erf) X(erfc)
// clang-format on
