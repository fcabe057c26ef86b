// Memory accesses, casts and reductions on a CPU, over the vector types of GCC and Clang. A single point is a vector of
// one lane. A bool is a lane with all bits set or none. No header is included, since parsing one costs more than most
// kernels.
// clang-format off
#define ALWAYS __attribute__((always_inline))
#define INLINE inline ALWAYS
using natural_t = u64;

template <class T, int N> struct VectorOf { typedef T type __attribute__((vector_size(sizeof(T) * N))); };
template <class T, int N> using Vector = typename VectorOf<T, N>::type;
#define VECTOR_TYPES(N, Truth) \
  using vi8 = Vector<i8, N>; using vi16 = Vector<i16, N>; using vi32 = Vector<i32, N>; using vi64 = Vector<i64, N>; \
  using vu8 = Vector<u8, N>; using vu16 = Vector<u16, N>; using vu32 = Vector<u32, N>; using vu64 = Vector<u64, N>; \
  using vf16 = Vector<f16, N>; using vf32 = Vector<f32, N>; using vf64 = Vector<f64, N>; using vbool = Vector<Truth, N>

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
template <class V> INLINE V count_from(index_t first) { return each_lane<V>([](int n) { return n; }) + Lane<V>(first); }

template <class V> INLINE V first_lanes(index_t count) { return count_from<V>(0) < splat<V>(at_most(at_least(count, 0), 64)); }
template <class V> INLINE bool all_lanes(V truths) {
  const auto bytes = convert<Vector<i8, lanes<V>>>(truths);
  u64 words[2] = {~0ull, ~0ull};
  __builtin_memcpy(words, &bytes, sizeof bytes);
  return (words[0] & words[1]) == ~0ull;
}

template <class To, class From> INLINE To saturate(From x) {
  constexpr Lane<To> least = lowest<Lane<To>>, most = ~least;
  const From low = splat<From>(least), high = splat<From>(Lane<From>(most / 2 + 1) * 2);
  const To inside = convert<To>(choose((x > low) & (x < high), x, From{}));
  return choose(x >= high, splat<To>(most), choose(x <= low, splat<To>(least), inside));
}

template <class To, class From> INLINE To from_half(From half) {
  const Bits<To> bits = convert<Bits<To>>(half), size = bits & 0x7fff;
  const Bits<To> normal = (size << 13) + (size >= 0x7c00 ? Bits<To>{} + (224 << 23) : Bits<To>{} + (112 << 23));
  return To((size < 0x400 ? Bits<To>(convert<To>(size) * 0x1p-24f) : normal) | (bits & 0x8000) << 16);
}
// Adding a power of two whose last place is the result's does the rounding, and leaves the digits in the low bits.
template <class To, class V> INLINE To to_half(V x) {
  using B = Bits<V>;
  constexpr int digits = sizeof(Lane<V>) == 4 ? 23 : 52, bias = sizeof(Lane<V>) == 4 ? 127 : 1023;
  const V size = V(B(x) & ~B(-V{}));
  const B exponent = size < 0x1p-14f ? B{} + (bias - 14) : B(size) >> digits;
  const B power = (exponent + (digits - 10)) << digits;
  const B finite = ((exponent - (bias - 14)) << 10) + (B(size + V(power)) - power);
  return convert<To>((size < 0x1p16f ? finite : size == size ? B{} + 0x7c00 : B{} + 0x7e00) | (B(x) < 0 & 0x8000));
}

template <class T> constexpr bool is_truth = false;
template <> constexpr bool is_truth<truth> = true;
template <class V, class T, class Stored> INLINE V from_memory(Stored stored) {
  if constexpr (is_truth<T>) return convert<V>(stored != 0); else return stored;
}
template <class T, class V> INLINE Vector<T, lanes<V>> to_memory(V value) {
  if constexpr (is_truth<T>) return convert<Vector<T, lanes<V>>>(value & 1); else return value;
}

template <class V, class T> INLINE V load(const T* from) {
  Vector<T, lanes<V>> stored;
  __builtin_memcpy(&stored, from, sizeof stored);
  return from_memory<V, T>(stored);
}
template <class V, class T> INLINE V load_one(const T* from) { return from_memory<V, T>(splat<Vector<T, lanes<V>>>(*from)); }
template <class V, class T, class Function> INLINE V gather(Function element) { return from_memory<V, T>(each_lane<Vector<T, lanes<V>>>(element)); }
template <class V, class T> INLINE V load(const T* from, index_t stride) { return gather<V, T>([=](int n) { return from[n * stride]; }); }

// The lanes of a vector of neighbours, clamped. They wait in memory, since loading one is cheaper than extracting it.
// Where a mesh is numbered in rows, they lie within two vectors from `first` on, or even follow each other.
template <class V> struct Places {
  Lane<V> at[lanes<V>];
  index_t first;
  bool are_near, are_in_order;
  V offsets;
  INLINE Places(V indices, index_t begin, index_t end) {
    const V least = splat<V>(at_least(begin, lowest<Lane<V>>)), most = splat<V>(at_most(end - 1, ~lowest<Lane<V>>));
    const V clamped = indices < least ? least : indices > most ? most : indices;
    __builtin_memcpy(at, &clamped, sizeof at);
    asm("" : "+m"(at));
    first = at_most(at_most(at[0], at[lanes<V> - 1]), end - 2 * lanes<V>);
    offsets = indices < 0 ? V{} : clamped - Lane<V>(first);
    are_near = first >= begin && all_lanes((offsets & -2 * lanes<V>) == 0);
    are_in_order = are_near && all_lanes(offsets == count_from<V>(0));
  }
};
template <class V, class T, class Index, int... Lanes> INLINE V load_lanes(const T* row, const Index* places, index_t stride) {
  if constexpr (sizeof...(Lanes) < lanes<V>) return load_lanes<V, T, Index, Lanes..., sizeof...(Lanes)>(row, places, stride);
  else return from_memory<V, T>(Vector<T, lanes<V>>{row[places[Lanes] * stride]...});
}
// On Zen 4 single loads are no slower than the gather instruction, and a call compiles four times as fast as its body.
template <class V, bool is_dense, class T, class Index>
__attribute__((noinline, pure)) static V load_scattered(const T* row, const Index* places, index_t stride) {
  return load_lanes<V>(row, places, is_dense ? 1 : stride);
}
template <class V, bool is_dense, class T, class Indices> INLINE V load_at(const T* row, const Places<Indices>& places, index_t stride) {
#if defined(__AVX2__) && !defined(__clang__)
  if constexpr (is_dense && sizeof(T) >= 4 && lanes<V> >= 4) {
    const T* const window = row + places.first;
    if (places.are_in_order) return load<V>(window);
    if (places.are_near) return __builtin_shuffle(load<V>(window), load<V>(window + lanes<V>), convert<Bits<V>>(places.offsets));
  }
#endif
  if constexpr (lanes<V> == 1) return load_lanes<V>(row, places.at, stride);
  else return load_scattered<V, is_dense>(row, places.at, stride);
}

template <class T, class V> INLINE void store(T* to, V value) {
  const auto stored = to_memory<T>(value);
  __builtin_memcpy(to, &stored, sizeof stored);
}
template <class T, class V> INLINE void store(T* to, V value, index_t stride) {
  const auto stored = to_memory<T>(value);
  for (int n = 0; n < lanes<V>; ++n) to[n * stride] = stored[n];
}

template <int... Picks, class V> INLINE V pick(V a, V b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, Picks...);
#else
  return __builtin_shuffle(a, b, Bits<V>{Picks...});
#endif
}
// Every other lane of two vectors, from lane `First` on.
template <int First, class V, int... Picks> INLINE V every_other(V a, V b) {
  if constexpr (sizeof...(Picks) < lanes<V>) return every_other<First, V, Picks..., First + 2 * sizeof...(Picks)>(a, b);
  else return pick<Picks...>(a, b);
}

// Transposes `rows` rows of `length` elements, in squares of 4, or of 2 if a vector holds no more. The last ones overlap so as to fit.
template <class T> __attribute__((noinline)) static void turn(T* to, index_t to_pitch, const T* from, index_t pitch, index_t rows, index_t length) {
#ifdef __AVX2__
  constexpr index_t side = 4;
#else
  constexpr index_t side = 16 / sizeof(T);
#endif
  using V = Vector<T, side>;
  if (rows < side || length < side) {
    for (index_t row = 0; row < rows; ++row) for (index_t n = 0; n < length; ++n) to[n * to_pitch + row] = from[row * pitch + n];
    return;
  }
  for (index_t next_row = 0; next_row < rows; next_row += side) for (index_t next = 0; next < length; next += side) {
    const index_t row = at_most(next_row, rows - side), n = at_most(next, length - side);
    const T* const in = from + row * pitch + n;
    T* const out = to + n * to_pitch + row;
    const V a = load<V>(in), b = load<V>(in + pitch);
    if constexpr (side == 2) {
      store(out, pick<0, 2>(a, b)), store(out + to_pitch, pick<1, 3>(a, b));
    } else if constexpr (sizeof(T) == 8) {
      // The first step stays within halves of a vector, which is cheaper.
      const V c = load<V>(in + 2 * pitch), d = load<V>(in + 3 * pitch);
      const V even_ab = pick<0, 4, 2, 6>(a, b), odd_ab = pick<1, 5, 3, 7>(a, b), even_cd = pick<0, 4, 2, 6>(c, d), odd_cd = pick<1, 5, 3, 7>(c, d);
      store(out, pick<0, 1, 4, 5>(even_ab, even_cd)), store(out + to_pitch, pick<0, 1, 4, 5>(odd_ab, odd_cd));
      store(out + 2 * to_pitch, pick<2, 3, 6, 7>(even_ab, even_cd)), store(out + 3 * to_pitch, pick<2, 3, 6, 7>(odd_ab, odd_cd));
    } else {
      const V c = load<V>(in + 2 * pitch), d = load<V>(in + 3 * pitch);
      const V low_ab = pick<0, 4, 1, 5>(a, b), high_ab = pick<2, 6, 3, 7>(a, b), low_cd = pick<0, 4, 1, 5>(c, d), high_cd = pick<2, 6, 3, 7>(c, d);
      store(out, pick<0, 1, 4, 5>(low_ab, low_cd)), store(out + to_pitch, pick<2, 3, 6, 7>(low_ab, low_cd));
      store(out + 2 * to_pitch, pick<0, 1, 4, 5>(high_ab, high_cd)), store(out + 3 * to_pitch, pick<2, 3, 6, 7>(high_ab, high_cd));
    }
  }
}

// The tree over [begin, end) of a row, level by level and in place, until one vector holds what is left.
template <class V, class T, class Combine> inline Vector<T, 1> reduce_row(T* row, index_t begin, index_t end, T identity, Combine combine) {
  constexpr index_t width = lanes<V>;
  const auto pair_up = [&](V a, V b) ALWAYS { return combine(every_other<0>(a, b), every_other<1>(a, b)); };
  const auto vector_at = [&](index_t at) ALWAYS {
    if (at >= begin && at + width <= end) return load<V>(row + at);
    return choose(first_lanes<Bits<V>>(end - at) & ~first_lanes<Bits<V>>(begin - at), load<V>(row + at), splat<V>(identity));
  };
  for (; (begin & -width) + width < end; begin >>= 1, end = (end + 1) >> 1) {
    for (index_t at = begin & -2 * width; at < end; at += 2 * width) store(row + (at >> 1), pair_up(vector_at(at), vector_at(at + width)));
  }
  V last = vector_at(begin & -width);
  for (index_t left = width; left > 1; left /= 2) last = pair_up(last, last);
  return Vector<T, 1>{last[0]};
}

// A `Tree` whose values are rows of `width` elements. The total is left in the first.
template <class V> struct RowTree {
  Lane<V>* rows;
  index_t pitch, width, depth = 0;

  Lane<V>* next() const { return rows + depth * pitch; }
  template <class Combine> void merge(Combine combine) {
    Lane<V>* const into = rows + (--depth - 1) * pitch;
    for (index_t n = 0; n < width; n += lanes<V>) store(into + n, combine(load<V>(into + n), load<V>(into + pitch + n)));
  }
  template <class Combine> void push(index_t step, Combine combine) { for (++depth; step % 2 != 0 && depth > 1; step >>= 1) merge(combine); }
  template <class Combine> void total(Combine combine) { while (depth > 1) merge(combine); }
};

INLINE index_t elements(index_t count) { return count; }
template <int N, class T> INLINE index_t to_aligned(const T* address) { return N - (unsigned long)address / sizeof(T) % N; }
// A feed's handle points to the function that reads it.
INLINE void read_feed(const void* handle, i64 begin, i64 end, void* values) {
  (*(void (*const*)(const void*, i64, i64, void*))handle)(handle, begin, end, values);
}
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
  if constexpr (is_register<V> && sizeof(T) > 2) {
    if ((unsigned long)to % sizeof(V) == 0) { X86("vmovntp", "%1, %0", : "=m"(*(V*)to) : "v"(value)); return; }
  }
  store(to, value);
}
// clang-format on
