// The language's operations on a CPU, over the vector types of GCC and Clang. A single point is a vector of one lane.
// A bool is a lane with all bits set or none. No header is included, since parsing one costs more than most kernels.
// clang-format off
#define INLINE inline __attribute__((always_inline))

template <class T, int N> struct VectorOf { typedef T type __attribute__((vector_size(sizeof(T) * N))); };
template <class T, int N> using Vector = typename VectorOf<T, N>::type;
#define VECTOR_TYPES(N, Truth) \
  using vf32 = Vector<f32, N>; using vf64 = Vector<f64, N>; using vi32 = Vector<i32, N>; using vi64 = Vector<i64, N>; \
  using vbool = Vector<Truth, N>

template <class V> auto first_lane(V v) { return v[0]; }
template <class V> using Lane = decltype(first_lane(V{}));
template <class V> constexpr int lanes = sizeof(V) / sizeof(Lane<V>);
template <class V> using Bits = decltype(V{} < V{});

template <class To, class From> INLINE To convert(From x) { return __builtin_convertvector(x, To); }
template <class V> INLINE V splat(Lane<V> x) { return x - V{}; }
template <class V> INLINE V splat_truth(bool x) { return splat<V>(x ? -1 : 0); }
template <class M, class V> INLINE V choose(M condition, V a, V b) { return convert<Bits<V>>(condition) != 0 ? a : b; }

template <class V, class Function> INLINE V each_lane(Function function) {
  V result;
#pragma GCC unroll 16
  for (int n = 0; n < lanes<V>; ++n) result[n] = function(n);
  return result;
}
template <class V> INLINE V count_from(index_t first) { return each_lane<V>([](int n) { return n; }) + first; }

template <class To, class From> INLINE To saturate(From x) {
  const Lane<To> lowest = 1ull << (8 * sizeof(Lane<To>) - 1);
  const From bound = splat<From>(-Lane<From>(lowest));
  const To inside = convert<To>(choose((x > -bound) & (x < bound), x, From{}));
  return choose(x >= bound, splat<To>(~lowest), choose(x <= -bound, splat<To>(lowest), inside));
}

template <class V, index_t stride = 1, class T> INLINE V load(const T* from) {
  using Stored = Vector<T, lanes<V>>;
  Stored stored;
  if constexpr (stride == 1) __builtin_memcpy(&stored, from, sizeof stored);
  else if constexpr (stride == 0) stored = splat<Stored>(*from);
  else stored = each_lane<Stored>([=](int n) { return from[n * stride]; });
  if constexpr (sizeof(T) == 1) return convert<V>(stored != 0); else return stored;
}

template <index_t stride = 1, class T, class V> INLINE void store(T* to, V value) {
  Vector<T, lanes<V>> stored;
  if constexpr (sizeof(T) == 1) stored = convert<decltype(stored)>(value & 1); else stored = value;
  if constexpr (stride == 1) __builtin_memcpy(to, &stored, sizeof stored);
  else for (int n = 0; n < lanes<V>; ++n) to[n * stride] = stored[n];
}

INLINE index_t elements(index_t count) { return count; }
template <int N, class T> INLINE index_t to_aligned(const T* address) { return N - (unsigned long)address / sizeof(T) % N; }
template <bool to_write> INLINE void prefetch(const void* address) { __builtin_prefetch(address, to_write, 2); }

#ifdef __AVX2__
template <class V> constexpr bool is_register = sizeof(V) >= 16;
#define X86(instruction, operands, ...) \
  if constexpr (sizeof(Lane<V>) == 4) asm(instruction "s " operands __VA_ARGS__); else asm(instruction "d " operands __VA_ARGS__)
INLINE void finish_streaming() { asm volatile("sfence" ::: "memory"); }
#else
template <class V> constexpr bool is_register = false;
#define X86(...)
INLINE void finish_streaming() {}
#endif
#ifdef __AVX512F__
#define X86_ROUND "vrndscalep"
#else
#define X86_ROUND "vroundp"
#endif

// Writes around the cache, where the address allows it.
template <class T, class V> INLINE void stream(T* to, V value) {
  if constexpr (is_register<V> && sizeof(T) > 1) {
    if ((unsigned long)to % sizeof(V) == 0) { X86("vmovntp", "%1, %0", : "=m"(*(V*)to) : "v"(value)); return; }
  }
  store(to, value);
}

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
#define DEFINE(name) FROM_LIBRARY(name, name, 1)
LIBRARY_FUNCTIONS(DEFINE)
FROM_LIBRARY(pow, pow, 2) FROM_LIBRARY(atan2, atan2, 2) FROM_LIBRARY(hypot, hypot, 2) FROM_LIBRARY(remainder, fmod, 2)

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
template <class V> inline V divide(V a, V b) { return each_lane<V>([=](int n) { return quotient_of(a[n], b[n]); }); }
template <class V> inline V remainder(V a, V b) { return each_lane<V>([=](int n) { return remainder_of(a[n], b[n]); }); }
template <class V> inline V pow(V a, V b) { return each_lane<V>([=](int n) { return power_of(a[n], b[n]); }); }
}  // namespace integer
// clang-format on
