// A type for each Op. Nested, they decode a whole cascade in registers.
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

/// `is_aligned` says that the table is at a multiple of 16 bytes, and that a tile lies in one block.
template <class T, bool is_aligned>
struct Unpack : Step<T> {
  static constexpr int bits = 8 * sizeof(T), lanes = block_rows / bits;

  static T join(T low, T high, int shift) {
    if constexpr (bits == 64) return low >> shift | high << 1 << (63 - shift);
    if constexpr (bits == 32) return __funnelshift_r(low, high, shift);
    return static_cast<T>((low | u32{high} << bits % 32) >> shift);
  }

  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    if (tile.first >= step->rows) return;
    const u32 width = static_cast<u32>(step->first);
    const T mask = static_cast<T>(~u64{0} >> (64 - width));
    const i64 first = tile.first + step->offset;
    const Address start = advanced(step->table, static_cast<u32>(first >> 10), width * lane_row_bytes);
    if constexpr (is_aligned) {
      // The bits of a position are those of its row and lane in another order, so the rows of its parts add up.
      const u32 half = tile_rows < block_rows ? static_cast<u32>(first) / (block_rows / 2) % 2 : 0;
      const u32 first_bit =
          (half * row_of_position(block_rows / 2, lanes) + row_of_position(tile.place(0), lanes)) * width;
      const Address own = advanced(start, tile.place(0) & (lanes - 1), sizeof(T));
      // A warp that goes on to the next tiles would else wait for memory in each. A prefetch cannot fault.
      if (blocks_ahead > 0 && tile.lane() < width) {
        const Address ahead = advanced(start, (2 * blocks_ahead + half) * width + tile.lane(), lane_row_bytes / 2);
        asm("prefetch.global.L2 [%0];" ::"l"(ahead));
      }
      // A known factor would become shifts, in the pipe that unpacking keeps busiest. No width reaches 256.
      const u32 word_bytes = lane_row_bytes + (width >> 8);
      const auto each_run = [&](const auto& unpack) {
        EACH_RUN(k) {
          const u32 bit = first_bit + row_of_position(32 * k, lanes) * width;
          unpack(k, bit,
                 [&](u32 wanted) { return advanced(own, wanted / bits, word_bytes) + 32 * k % lanes * sizeof(T); });
        }
      };
      // Most integers of 64 bits are packed into 32 or fewer, which take half the arithmetic.
      if (bits == 64 && width <= 32) {
        return each_run([&](int k, u32 bit, const auto& word_of) {
          const u32 shift = bit % bits;
          const Address low = word_of(bit);
          const Run<T> lows = read_run<T>(low),
                       highs = shift + width > bits ? read_run<T>(low + lane_row_bytes) : Run<T>{};
          IN_RUN(n) {
            const u32 high = static_cast<u32>(highs.values[n]) << -shift % 32;
            v[k + n] = (static_cast<u32>(lows.values[n] >> shift) | high) & static_cast<u32>(mask);
          }
        });
      }
      each_run([&](int k, u32 bit, const auto& word_of) {
        const Run<T> lows = read_run<T>(word_of(bit)), highs = read_run<T>(word_of(bit + width - 1));
        IN_RUN(n) v[k + n] = join(lows.values[n], highs.values[n], bit % bits) & mask;
      });
    } else {
      __syncwarp();
      for (int row = tile.lane(), rows = tile.rows_of(step); row < rows; row += 32) {
        const int position = static_cast<int>(first & 1023) + row;
        const int bit = row_of_position(position & 1023, lanes) * width, shift = bit % bits;
        const int low = ((position >> 10) * width + bit / bits) * lanes + position % lanes;
        const int high = shift + width > bits ? low + lanes : low;
        SharedTile<T>::rows()[row] = join(read_bytes<T>(start, low), read_bytes<T>(start, high), shift) & mask;
      }
      SharedTile<T>::read(v);
    }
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
struct Adjust : Step<T, A> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    A::decode(step + 1, tile, v);
    const T reference = static_cast<T>(step->first);
    if constexpr (sizeof(T) == 1) {
      // One byte at a time, the arithmetic would take longer than the memory.
      u32 words[per_thread / 4];
      memcpy(words, v, per_thread);
      for (u32& word : words) {
        if (step->second != 0) word = (word >> 1 & 0x7f7f7f7f) ^ (word & 0x01010101) * 0xff;
        word = __vadd4(word, reference * 0x01010101U);
      }
      memcpy(v, words, per_thread);
    } else {
      if (step->second != 0) EACH(k) v[k] = static_cast<T>(v[k] >> 1 ^ -(v[k] & 1));
      EACH(k) v[k] += reference;
    }
  }
};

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

/// The places that lie in a tile: numbers `begin` up to `end`.
struct Places {
  Places(const Operands* step, const Tile& tile) {
    if (step->place_count == 0) return;
    const u32* entry = tile.indices + step->index + static_cast<u64>(tile.first) / index_rows;
    begin = __ldg(entry), end = __ldg(entry + tile_rows / index_rows);
  }

  /// Calls `work` with a function that gives a place's row in the tile, which the low half of a wide place tells.
  template <class Work>
  static void with_rows(const Operands* step, const Tile& tile, const Work& work) {
    const u32 start = static_cast<u32>(tile.first + step->offset);
    const Address places = step->places;
    const int width = step->place_width;
    if (width >= 4) return work([=](u32 k) { return read<u32>(places + u64{k} * width, 0) - start; });
    work([=](u32 k) { return (width == 2 ? read<u16>(places, k) : read<u8>(places, k)) - start; });
  }

  u32 begin = 0, end = 0;
};

/// A lane's share of the patches in a tile. It asks for the first at once, or that would queue behind the stores.
template <class T>
struct Patches {
  Patches(const Operands* step, const Tile& tile, const Places& places)
      : step(step), start(static_cast<u32>(tile.first + step->offset)), k(places.begin + tile.lane()), end(places.end) {
    fetch();
  }

  /// The warp must have put the unpatched values in `rows`.
  void write_over(T* rows) {
    __syncwarp();
    _Pragma("unroll 1") for (; k < end; k += 32, fetch()) {
      if (place - start < tile_rows) rows[place - start] = value;
    }
  }

  void fetch() {
    if (k >= end) return;
    const u32 width = step->place_width;
    const Address own = step->places + u64{k} * width;
    place = width >= 4 ? read<u32>(own, 0) : width == 2 ? read<u16>(own, 0) : read<u8>(own, 0);
    value = read<T>(step->table, k);
  }

  const Operands* step;
  u32 start, k, end, place = 0;
  T value = 0;
};

template <class T, class A>
struct Patch : Step<T, A> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    const Places places(step, tile);
    A::decode(step + 1, tile, v);
    if (places.begin >= places.end) return;
    Patches<T> patches(step, tile, places);
    SharedTile<T>::write(v);
    patches.write_over(SharedTile<T>::rows());
    SharedTile<T>::read(v);
  }
};

/// Each end sets a bit, and a row's run is the number of bits up to it. The warp waits for the bits to be cleared, to
/// be set, and to be read before they are cleared again.
template <class T>
struct Runs : Step<T> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    const Places places(step, tile);
    const Address table = step->table;
    const u32 last = static_cast<u32>(step->table_count) - 1;
    if (places.begin >= places.end) {
      const T value = read<T>(table, min(places.begin, last));
      EACH(k) v[k] = value;
      return;
    }
    const u32 word = mark_ends(step, tile, places);
    u32 sum = __popc(word);
    _Pragma("unroll") for (int distance = 1; distance < tile_rows / 32; distance *= 2) {
      const u32 other = __shfl_up_sync(all_lanes, sum, distance);
      if (tile.lane() >= distance) sum += other;
    }
    const u32 before = places.begin + sum - __popc(word);
    EACH_RUN(k) {
      const int row = tile.place(k);
      const u32 bits = __shfl_sync(all_lanes, word, row / 32);
      u32 run = __shfl_sync(all_lanes, before, row / 32) + __popc(bits & ~(~0U << row % 32));
      IN_RUN(n) v[k + n] = read<T>(table, min(run += bits >> (row % 32 + n) & 1, last));
    }
  }

  /// Lane w gets the bits of rows 32 w and up.
  static u32 mark_ends(const Operands* step, const Tile& tile, const Places& places) {
    constexpr int in_flight = 4;
    __shared__ u32 words[decode_warps][32];
    u32* own = words[threadIdx.x / 32];
    own[tile.lane()] = 0;
    __syncwarp();
    Places::with_rows(step, tile, [&](const auto& row_of) {
      _Pragma("unroll 1") for (u32 first = places.begin + tile.lane(); first < places.end; first += 32 * in_flight) {
        u32 rows[in_flight];
        _Pragma("unroll") for (int n = 0; n < in_flight; ++n) {
          const u32 k = first + 32 * n;
          rows[n] = k < places.end ? row_of(k) : tile_rows;
        }
        _Pragma("unroll") for (int n = 0; n < in_flight; ++n) {
          if (rows[n] < tile_rows) atomicOr(own + rows[n] / 32, 1U << rows[n] % 32);
        }
      }
    });
    __syncwarp();
    const u32 word = own[tile.lane()];
    __syncwarp();
    return word;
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
