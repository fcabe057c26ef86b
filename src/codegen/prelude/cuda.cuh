// The language's operations on a GPU.
// clang-format off
// The type in which integers of a size wrap. Narrower ones would be promoted to int, which must not overflow.
template <int Size> struct Wrapping { using type = u32; };
template <> struct Wrapping<8> { using type = u64; };
template <class T> using Unsigned = typename Wrapping<sizeof(T)>::type;
using natural_t = Unsigned<index_t>;

// `factor` and `shift` stand for the divisor if the dividend is below 2^31.
inline natural_t divide(natural_t dividend, index_t divisor, index_t factor, index_t shift) {
  return sizeof(index_t) == 4 ? (__umulhi(dividend, factor) + dividend) >> shift : dividend / divisor;
}

template <class T, int N> struct alignas(sizeof(T) * N) Row { T at[N]; };
template <int N, class T> inline Row<T, N> load(const T* from) { return *(const Row<T, N>*)from; }
template <class T, class... Values>
inline void store(T* to, Values... values) { *(Row<T, sizeof...(Values)>*)to = {{T(values)...}}; }

// NVRTC 13.0 can crash for sm_120 when it regroups addresses with constants beyond 32 bits, so those are hidden.
inline int elements(int count) { return count; }
inline i64 elements(i64 count) { asm("" : "+l"(count)); return count; }

// The compiler moves no load down across this.
inline void keep_loads_early() { __syncwarp(__activemask()); }
inline void prefetch(const void* from) { asm volatile("prefetch.global.L2 [%0];" :: "l"(__cvta_generic_to_global(from))); }
// `threadIdx`, read so that nothing that follows from it is moved out of a loop, where it would hold registers.
struct ThreadIndex { u32 x; };
template <int Threads> inline ThreadIndex thread_index_anew() {
  u32 x;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(x));
  __builtin_assume(x < Threads);
  return {x};
}
// What was loaded before this is loaded again, and need not stay in registers.
inline void forget_loads() { asm volatile("" ::: "memory"); }

// The correctly rounded 1 / x, unless x or the result is zero, subnormal or not finite. Near those it clears `is_usual`.
inline f32 usual_reciprocal(f32 x, bool& is_usual) {
  is_usual &= (::fabsf(x) > 0x1p-120f) & (::fabsf(x) < 0x1p120f);
  f32 guess;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(x));
  return ::fmaf(guess, ::fmaf(-x, guess, 1.0f), guess);
}

template <class T> inline T choose(bool condition, T a, T b) { return condition ? a : b; }
template <class To, class From> inline To convert(From x) { return To(x); }
inline i32 to_i32(f32 x) { return __float2int_rz(x); }
inline i32 to_i32(f64 x) { return __double2int_rz(x); }
template <class To, class From> inline To saturate(From x) {
  if (x != x) return 0;
  if (sizeof(To) < 4) return To(::min(::max(to_i32(x), i32(lowest<To>)), i32(To(~lowest<To>))));
  if (sizeof(To) == 4) return is_signed<To> ? To(to_i32(x)) : To(__double2uint_rz(x));
  return is_signed<To> ? To(__double2ll_rz(x)) : To(__double2ull_rz(x));
}
template <class To> inline To from_half(f16 x) { f32 y; asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x)); return y; }
template <class To> inline To to_half(f32 x) { f16 y; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y) : "f"(x)); return y; }
template <class To> inline To to_half(f64 x) { f16 y; asm("cvt.rn.f16.f64 %0, %1;" : "=h"(y) : "d"(x)); return y; }

// Leaves the tree over the values of a team, whose size is a power of two, with its first thread.
template <class T, class Combine> inline T reduce_team(T value, int team, Combine combine) {
  const u32 members = 0xffffffffu >> (32 - team) << (threadIdx.x % 32 & -team);
#pragma unroll
  for (int apart = 1; apart < 32; apart *= 2) {
    if (apart < team) value = combine(value, T(__shfl_down_sync(members, +value, apart, team)));
  }
  return value;
}

namespace real {
// Hides a constant, which the compiler would otherwise evaluate with other maths than the device's.
inline f32 opaque(f32 x) { asm("" : "+f"(x)); return x; }
inline f64 opaque(f64 x) { asm("" : "+d"(x)); return x; }
template <class T> inline T negate(T x) { return -x; }
template <class T> inline T minimum(T a, T b) { return a < b || a != a ? a : b; }
template <class T> inline T maximum(T a, T b) { return a > b || a != a ? a : b; }
template <class T> inline T abs(T x) { return ::fabs(x); }
template <class T> inline T round(T x) { return ::rint(x); }
template <class T> inline T remainder(T a, T b) { return ::fmod(a, b); }
using ::ceil; using ::copysign; using ::floor; using ::fma; using ::sqrt; using ::trunc;
#define DEFINE(name) template <class... T> inline auto name(T... x) { return ::name(opaque(x)...); }
LIBRARY_FUNCTIONS(DEFINE) DEFINE(pow) DEFINE(atan2) DEFINE(hypot)
#undef DEFINE
}  // namespace real

namespace integer {
template <class T> inline T add(T a, T b) { return Unsigned<T>(a) + b; }
template <class T> inline T subtract(T a, T b) { return Unsigned<T>(a) - b; }
template <class T> inline T multiply(T a, T b) { return Unsigned<T>(a) * b; }
template <class T> inline T negate(T x) { return subtract(T(0), x); }
template <class T> inline T abs(T x) { return x > 0 ? x : is_signed<T> ? negate(x) : x; }
template <class T> inline T minimum(T a, T b) { return a < b ? a : b; }
template <class T> inline T maximum(T a, T b) { return a > b ? a : b; }
template <class T> inline T shift_left(T a, T count) { return Unsigned<T>(count) < 8 * sizeof(T) ? T(Unsigned<T>(a) << count) : T(0); }
template <class T> inline T shift_right(T a, T count) { return Unsigned<T>(count) < 8 * sizeof(T) ? T(a >> count) : T(is_signed<T> && i64(a) < 0 ? -1 : 0); }
template <class T> inline T divide(T a, T b) { return quotient_of(a, b); }
template <class T> inline T remainder(T a, T b) { return remainder_of(a, b); }
template <class T> inline T pow(T a, T b) { return power_of(a, b); }
}  // namespace integer
// clang-format on
