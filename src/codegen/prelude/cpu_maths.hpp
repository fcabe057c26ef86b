// The language's operations on a CPU's vectors.
// clang-format off
namespace real {
template <class V> INLINE V negate(V x) { return -x; }
template <class V> INLINE V minimum(V a, V b) { return a != a ? a : a < b ? a : b; }
template <class V> INLINE V maximum(V a, V b) { return a != a ? a : a > b ? a : b; }
template <class V> INLINE V abs(V x) { return V(Bits<V>(x) & ~Bits<V>(-V{})); }
template <class V> INLINE V copysign(V a, V b) { return V(Bits<V>(abs(a)) | (Bits<V>(b) & Bits<V>(-V{}))); }

// The C library's functions go by other names here, so that the compiler never evaluates one in its own way.
#define FROM_LIBRARY(name, symbol, ...) \
  extern "C" { \
  __attribute__((const)) f32 name##_of_f32(PARAMETERS_##__VA_ARGS__(f32)) asm(#symbol "f"); \
  __attribute__((const)) f64 name##_of_f64(PARAMETERS_##__VA_ARGS__(f64)) asm(#symbol); \
  } \
  template <class V, class... More> INLINE V name(V x, More... more) { \
    return each_lane<V>([=](int n) { \
      if constexpr (sizeof(Lane<V>) == 4) return name##_of_f32(x[n], more[n]...); else return name##_of_f64(x[n], more[n]...); \
    }); \
  }
#define PARAMETERS_1(T) T
#define PARAMETERS_2(T) T, T
#define PARAMETERS_3(T) T, T, T
FROM_LIBRARY(remainder, fmod, 2)

#ifdef VECTOR_MATHS
// glibc's functions of whole registers. Fewer lanes fill one up, since other widths may round differently.
#ifdef __AVX512F__
#define REGISTER_BYTES 64
#define SYMBOL_f32 "_ZGVeN16"
#define SYMBOL_f64 "_ZGVeN8"
#else
#define REGISTER_BYTES 32
#define SYMBOL_f32 "_ZGVdN8"
#define SYMBOL_f64 "_ZGVdN4"
#endif
#define OPERANDS_1 "v_"
#define OPERANDS_2 "vv_"
template <class T> using Register = Vector<T, REGISTER_BYTES / sizeof(T)>;
template <class To, class V> INLINE To resized(V x) {
  if constexpr (sizeof(To) == sizeof(V)) return x; else return each_lane<To>([=](int n) { return x[n % lanes<V>]; });
}
#define INEXACT(name, count) \
  extern "C" { \
  __attribute__((const)) Register<f32> name##_of_f32(PARAMETERS_##count(Register<f32>)) asm(SYMBOL_f32 OPERANDS_##count #name "f"); \
  __attribute__((const)) Register<f64> name##_of_f64(PARAMETERS_##count(Register<f64>)) asm(SYMBOL_f64 OPERANDS_##count #name); \
  } \
  template <class V, class... More> INLINE V name(V x, More... more) { \
    using R = Register<Lane<V>>; \
    if constexpr (sizeof(Lane<V>) == 4) return resized<V>(name##_of_f32(resized<R>(x), resized<R>(more)...)); \
    else return resized<V>(name##_of_f64(resized<R>(x), resized<R>(more)...)); \
  }
#else
#define INEXACT(name, count) FROM_LIBRARY(name, name, count)
#endif
#define DEFINE(name) INEXACT(name, 1)
LIBRARY_FUNCTIONS(DEFINE) INEXACT(pow, 2) INEXACT(atan2, 2) INEXACT(hypot, 2)

// These are exact, so an instruction and the library agree.
#define EXACT(name, symbol, instruction, operands) \
  FROM_LIBRARY(library_##name, symbol, 1) \
  template <class V> INLINE V name(V x) { \
    if constexpr (is_register<V>) { X86(instruction, operands, : "=v"(x) : "v"(x)); return x; } else return library_##name(x); \
  }
EXACT(sqrt, sqrt, "vsqrtp", "%1, %0")
EXACT(round, nearbyint, X86_ROUND, "$8, %1, %0")
EXACT(floor, floor, X86_ROUND, "$9, %1, %0")
EXACT(ceil, ceil, X86_ROUND, "$10, %1, %0")
EXACT(trunc, trunc, X86_ROUND, "$11, %1, %0")
FROM_LIBRARY(library_fma, fma, 3)
template <class V> INLINE V fma(V a, V b, V c) {
  if constexpr (is_register<V>) { X86("vfmadd231p", "%2, %1, %0", : "+v"(c) : "v"(a), "v"(b)); return c; } else return library_fma(a, b, c);
}
}  // namespace real

namespace integer {
template <class V> INLINE V add(V a, V b) { return a + b; }
template <class V> INLINE V subtract(V a, V b) { return a - b; }
template <class V> INLINE V multiply(V a, V b) { return a * b; }
template <class V> INLINE V negate(V x) { return -x; }
template <class V> INLINE V abs(V x) { return x < 0 ? -x : x; }
template <class V> INLINE V minimum(V a, V b) { return a < b ? a : b; }
template <class V> INLINE V maximum(V a, V b) { return a > b ? a : b; }
template <class V> constexpr Lane<V> last_bit = 8 * sizeof(Lane<V>) - 1;
template <class V> INLINE V shift_left(V a, V count) { return (count & last_bit<V>) == count ? a << (count & last_bit<V>) : V{}; }
template <class V> INLINE V shift_right(V a, V count) { return (count & last_bit<V>) == count ? a >> (count & last_bit<V>) : V(a < 0); }
template <class V> inline V divide(V a, V b) { return each_lane<V>([=](int n) { return quotient_of(a[n], b[n]); }); }
template <class V> inline V remainder(V a, V b) { return each_lane<V>([=](int n) { return remainder_of(a[n], b[n]); }); }
template <class V> inline V pow(V a, V b) { return each_lane<V>([=](int n) { return power_of(a[n], b[n]); }); }
}  // namespace integer
// clang-format on
