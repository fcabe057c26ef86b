// A type for each Op, here and in packing.cuh and places.cuh. Nested, they decode a whole cascade in registers.
// Whatever a file says, each read is inside its table. Rows past a step's last give anything.

/// For files that were written without padding.
template <class T>
__noinline__ T read_bytes(Address table, i64 n) {
  if (table % sizeof(T) == 0) return read<T>(table, n);
  u64 value = 0;
  for (int byte = 0; byte < sizeof(T); ++byte) value |= u64{read<u8>(table, n * sizeof(T) + byte)} << 8 * byte;
  return static_cast<T>(value);
}

template <class T, class... Inputs>
struct Step {
  using Value = T;
  static constexpr int count = (1 + ... + Inputs::count);
};

template <class T, bool is_aligned>
struct Plain : Step<T> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    const i64 stride = step->first;
    const Address start = step->table + ((tile.first + step->offset) * stride + step->second) * sizeof(T);
    const int rows = tile.rows_of(step);
    if (is_aligned && rows == tile_rows && stride == 1 && start % alignof(Run<T>) == 0) {
      EACH_RUN(k) {
        const Run<T> run = read_run<T>(start + tile.place(k) * sizeof(T));
        IN_RUN(n) v[k + n] = run.values[n];
      }
    } else {
      __syncwarp();
      EACH(k) {
        const int row = 32 * k + tile.lane(), n = row * static_cast<int>(stride);
        SharedTile<T>::rows()[row] = row >= rows ? 0 : is_aligned ? read<T>(start, n) : read_bytes<T>(start, n);
      }
      SharedTile<T>::read(v);
    }
  }
};

template <class T>
struct Bitmap : Step<T> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    const i64 first_bit = tile.first + step->offset;
    const Address start = step->table + (first_bit >> 3);
    const int bytes = static_cast<int>(min(step->table_count - (first_bit >> 3), i64{tile_rows}));
    EACH_RUN(k) {
      const int bit = static_cast<int>(first_bit & 7) + tile.place(k);
      u32 bits = 0;
      _Pragma("unroll") for (int n = 0; n < (vector + 14) / 8; ++n) {
        if ((bit >> 3) + n < bytes) bits |= read<u8>(start, (bit >> 3) + n) << 8 * n;
      }
      bits >>= bit & 7;
      IN_RUN(n) v[k + n] = bits >> n & 1;
    }
  }
};

template <class T>
struct PackBits : Step<T> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    EACH(k) v[k] = pack(step->table, 8 * (tile.first + tile.place(k)), step->table_count);
  }
  static __noinline__ T pack(Address table, i64 first, i64 end) {
    T bits = 0;
    for (int n = 0; n < 8 && first + n < end; ++n) bits |= (read<u8>(table, first + n) != 0) << n;
    return bits;
  }
};

template <class T>
struct Sequence : Step<T> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    const T stride = static_cast<T>(step->second), base = static_cast<T>(step->first + tile.first * step->second);
    EACH(k) v[k] = static_cast<T>(base + static_cast<u32>(tile.place(k)) * stride);
  }
};

template <class T>
struct Quotient : Step<T> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    const u64 divisor = step->first, whole = tile.first / divisor, rest = tile.first % divisor;
    if (divisor >= tile_rows) {
      EACH(k) v[k] = whole + (rest + tile.place(k) >= divisor);
    } else {
      EACH(k) v[k] = whole + static_cast<u32>(rest + tile.place(k)) / static_cast<u32>(divisor);
    }
  }
};

template <class T>
struct Untranspose : Step<T> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    EACH(k) {
      const i64 p = tile.first + step->offset + tile.place(k);
      v[k] = (p & -block_rows) + untransposed(static_cast<int>(p & 1023));
    }
  }
};

template <class T>
i64 with_sign(T value) {
  if constexpr (sizeof(T) == 1) return static_cast<signed char>(value);
  if constexpr (sizeof(T) == 2) return static_cast<short>(value);
  if constexpr (sizeof(T) == 4) return static_cast<int>(value);
  return static_cast<i64>(value);
}

template <class T, class A>
struct Convert : Step<T, A> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    typename A::Value a[per_thread];
    A::decode(step + 1, tile, a);
    const bool is_signed = step->first != 0;
    EACH(k) v[k] = is_signed ? static_cast<T>(with_sign(a[k])) : static_cast<T>(a[k]);
  }
};

template <class T, class A>
struct Alp : Step<T, A> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    A::decode(step + 1, tile, v);
    if constexpr (sizeof(T) == 4) {
      const float up = __uint_as_float(step->first), down = __uint_as_float(step->second);
      EACH(k) v[k] = __float_as_uint(static_cast<float>(static_cast<int>(v[k])) * up * down);
    } else {
      const double up = __longlong_as_double(step->first), down = __longlong_as_double(step->second);
      EACH(k) v[k] = __double_as_longlong(static_cast<double>(static_cast<i64>(v[k])) * up * down);
    }
  }
};

template <class T, class A, class B>
struct MultiplyAdd : Step<T, A, B> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    T b[per_thread];
    A::decode(step + 1, tile, v);
    B::decode(step + 1 + A::count, tile, b);
    const u64 factor = step->first;
    EACH(k) v[k] = static_cast<T>(v[k] * factor + b[k]);
  }
};

template <class T, class A>
struct Between : Step<T, A> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    using U = typename A::Value;
    U a[per_thread];
    A::decode(step + 1, tile, a);
    const U low = static_cast<U>(step->first), span = static_cast<U>(step->second - step->first);
    EACH(k) v[k] = static_cast<U>(a[k] - low) <= span;
  }
};

template <class T, class A, class B, class C>
struct Choose : Step<T, A, B, C> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    u8 a[per_thread];
    T c[per_thread];
    A::decode(step + 1, tile, a);
    B::decode(step + 1 + A::count, tile, v);
    C::decode(step + 1 + A::count + B::count, tile, c);
    EACH(k) v[k] = a[k] != 0 ? v[k] : c[k];
  }
};

/// Narrow codes are compared in 32 bits.
template <class Code>
auto limit_for(u64 limit) {
  if constexpr (sizeof(Code) <= 2) {
    return static_cast<u32>(min(limit, u64{1} << 16));
  } else {
    return limit;
  }
}

template <class T, class A>
struct Take : Step<T, A> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    typename A::Value codes[per_thread], highest = 0;
    A::decode(step + 1, tile, codes);
    const auto limit = limit_for<typename A::Value>(step->first);
    const Address table = step->table;
    EACH(k) highest = codes[k] > highest ? codes[k] : highest;
    if (highest < limit) {
      EACH(k) v[k] = read<T>(table, codes[k]);
      return;
    }
    const int rows = step->second != 0 ? tile.rows_of(step) : 0;
    bool is_faulty = false;
    EACH(k) {
      v[k] = codes[k] < limit ? read<T>(table, codes[k]) : 0;
      is_faulty |= codes[k] >= limit && tile.place(k) < rows;
    }
    if (is_faulty) report(tile.fault, tile.origin, Fault::code);
  }
};

template <class T, class A>
struct TakeSmall : Step<T, A> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    typename A::Value codes[per_thread];
    A::decode(step + 1, tile, codes);
    const u64 low = step->first, high = step->second;
    EACH(k) v[k] = static_cast<T>((codes[k] & 4 ? high : low) >> (codes[k] & 3) * 16);
  }
};

template <class T, class A, class B>
struct CheckCodes : Step<T, A, B> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    A::decode(step + 1, tile, v);
    if (tile.fault == nullptr) return;
    typename B::Value codes[per_thread];
    B::decode(step + 1 + A::count, tile, codes);
    const auto limit = limit_for<typename B::Value>(step->first);
    const int rows = tile.rows_of(step);
    bool is_faulty = false;
    EACH(k) is_faulty |= v[k] != 0 && codes[k] >= limit && tile.place(k) < rows;
    if (is_faulty) report(tile.fault, tile.origin, Fault::code);
  }
};

template <class T, class A>
struct RleIndex : Step<T, A> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    typename A::Value a[per_thread];
    A::decode(step + 1, tile, a);
    const i64 first = tile.first + step->offset;
    u64 starts[3];
    _Pragma("unroll") for (int n = 0; n < 3; ++n) {
      const i64 block = (first >> 10) + n;
      starts[n] = block < step->place_count ? place_at(*step, block) - place_at(*step, 0) : step->first;
    }
    EACH(k) {
      const bool is_next = static_cast<int>(first & 1023) + tile.place(k) >= block_rows;
      const u64 start = is_next ? starts[1] : starts[0], end = is_next ? starts[2] : starts[1];
      v[k] = start + (end - start == 1 ? 0 : a[k]);
    }
  }
};

/// No delta has another among its inputs, so they can all use the same.
template <class T>
T* shared_block() {
  __shared__ T blocks[decode_warps][block_rows];
  return blocks[threadIdx.x / 32];
}

/// A warp sums the whole of each block that its tile touches. It waits for the deltas, for the sums, and for all to be
/// read before the next block takes their place.
template <class T, class A>
struct Delta : Step<T, A> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    constexpr int bits = 8 * sizeof(T), lanes = block_rows / bits;
    T* own = shared_block<T>();
    const i64 first = tile.first + step->offset;
    EACH(k) v[k] = 0;
    for (i64 start = first & -block_rows; start < first + tile.rows_of(step); start += block_rows) {
      _Pragma("unroll 1") for (int part = 0; part < block_rows; part += tile_rows) {
        T deltas[per_thread];
        A::decode(step + 1, {start + part, tile.indices, tile.fault, tile.origin}, deltas);
        EACH(k) own[part + tile.place(k)] = deltas[k];
      }
      __syncwarp();
      for (int lane = tile.lane(); lane < lanes; lane += 32) {
        T sum = read<T>(step->table, start / bits + lane);
        for (int row = 0; row < bits; ++row) own[position_of_row(row) + lane] = sum += own[position_of_row(row) + lane];
      }
      __syncwarp();
      EACH(k) {
        const int row = static_cast<int>(first - start) + tile.place(k);
        if (row >= 0 && row < block_rows) v[k] = own[transposed(row)];
      }
      __syncwarp();
    }
  }
};
