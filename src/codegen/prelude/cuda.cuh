// The language's operations on a GPU.
// clang-format off
template <class T> struct Unsigned;
template <> struct Unsigned<i32> { using type = unsigned; };
template <> struct Unsigned<i64> { using type = unsigned long long; };
using natural_t = Unsigned<index_t>::type;

template <class T, int N> struct alignas(sizeof(T) * N) Row { T at[N]; };
template <int N, class T> inline Row<T, N> load(const T* from) { return *(const Row<T, N>*)from; }
template <class T, class... Values>
inline void store(T* to, Values... values) { *(Row<T, sizeof...(Values)>*)to = {{T(values)...}}; }

// NVRTC 13.0 can crash for sm_120 when it regroups addresses with constants beyond 32 bits, so those are hidden.
inline int elements(int count) { return count; }
inline i64 elements(i64 count) { asm("" : "+l"(count)); return count; }

// The compiler moves no load down across this.
inline void keep_loads_early() { __syncwarp(__activemask()); }

template <class T> inline T choose(bool condition, T a, T b) { return condition ? a : b; }
template <class To, class From> inline To convert(From x) { return To(x); }
template <class To, class From> inline To saturate(From x) {
  return x != x ? To(0) : sizeof(To) == 4 ? To(__double2int_rz(x)) : To(__double2ll_rz(x));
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
template <class T> inline T add(T a, T b) { return typename Unsigned<T>::type(a) + b; }
template <class T> inline T subtract(T a, T b) { return typename Unsigned<T>::type(a) - b; }
template <class T> inline T multiply(T a, T b) { return typename Unsigned<T>::type(a) * b; }
template <class T> inline T negate(T x) { return subtract(T(0), x); }
template <class T> inline T abs(T x) { return x < 0 ? negate(x) : x; }
template <class T> inline T minimum(T a, T b) { return a < b ? a : b; }
template <class T> inline T maximum(T a, T b) { return a > b ? a : b; }
template <class T> inline T divide(T a, T b) { return quotient_of(a, b); }
template <class T> inline T remainder(T a, T b) { return remainder_of(a, b); }
template <class T> inline T pow(T a, T b) { return power_of(a, b); }
}  // namespace integer
// clang-format on
