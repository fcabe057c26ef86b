// Bit-packing, and what is usually above it: a zigzag and a reference.

/// `is_aligned` says that the table is at a multiple of 16 bytes, and that a tile lies in one block. `is_narrow` says
/// that no value has more than half the bits of T.
template <class T, bool is_aligned, bool is_narrow = false>
struct Unpack : Step<T> {
  static constexpr int bits = 8 * sizeof(T), lanes = block_rows / bits;

  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    if constexpr (is_aligned) {
      const Words words(step, tile);
      words.have_pairs() ? words.read_pairs(v) : words.read_each(v);
    } else {
      const int width = static_cast<int>(step->first), rows = tile.rows_of(step);
      const i64 first = tile.first + step->offset;
      const Address start = step->table + (first >> 10) * width * lane_row_bytes;
      __syncwarp();
      for (int row = tile.lane(); row < rows; row += 32) {
        const int position = static_cast<int>(first & 1023) + row;
        const int bit = row_of_position(position & 1023, lanes) * width, shift = bit % bits;
        const int low = ((position >> 10) * width + bit / bits) * lanes + position % lanes;
        const int high = shift + width > bits ? low + lanes : low;
        SharedTile<T>::rows()[row] =
            join(read_bytes<T>(start, low), read_bytes<T>(start, high), shift) & mask_of(width);
      }
      SharedTile<T>::read(v);
    }
  }

  static T mask_of(u32 width) { return static_cast<T>(~u64{0} >> (64 - width)); }

  static T join(T low, T high, int shift) {
    if constexpr (bits == 64) {
      const bool is_upper = shift >= 32;
      const u32 first = is_upper ? low >> 32 : low, second = is_upper ? high : low >> 32;
      const u32 third = is_upper ? high >> 32 : high;
      return __funnelshift_r(first, second, shift) | u64{__funnelshift_r(second, third, shift)} << 32;
    }
    if constexpr (bits == 32) return __funnelshift_r(low, high, shift);
    return static_cast<T>((low | u32{high} << bits % 32) >> shift);
  }

  /// Where a thread's values lie in an aligned tile.
  struct Words {
    Words(const Operands* step, const Tile& tile) : width(static_cast<u32>(step->first)) {
      // A tile past the last row reads the first. Values left undefined would hold registers all through a loop.
      const i64 first = (tile.first < step->rows ? tile.first : 0) + step->offset;
      const Address block = advanced(step->table, static_cast<u32>(first >> 10), width * lane_row_bytes);
      // The bits of a position are those of its row and lane in another order, so the rows of its parts add up.
      const u32 half = tile_rows < block_rows ? static_cast<u32>(first) / (block_rows / 2) % 2 : 0;
      first_bit = (half * row_of_position(block_rows / 2, lanes) + row_of_position(tile.place(0), lanes)) * width;
      own = advanced(block, tile.place(0) & (lanes - 1), sizeof(T));
      if (reads_ahead && tile.lane() < width) {
        const Address next = advanced(block, (block_rows / tile_rows + half) * width + tile.lane(), tile_rows / 8);
        prefetch(next);
        if (tile_rows == block_rows) prefetch(next + lane_row_bytes / 2);
      }
    }

    /// The bits from each value of a run on, of which `count` are good.
    Run<T> bits_from(int k, u32 count) const {
      // A known factor would become shifts, in the pipe that unpacking keeps busiest. No width reaches 256.
      const u32 word_bytes = lane_row_bytes + (width >> 8), bit = first_bit + row_of_position(32 * k, lanes) * width;
      const Address start = own + 32 * k % lanes * sizeof(T);
      Run<T> run = read_run<T>(advanced(start, bit / bits, word_bytes));
      const Run<T> highs = read_run<T>(advanced(start, (bit + count - 1) / bits, word_bytes));
      IN_RUN(n) run.values[n] = join(run.values[n], highs.values[n], bit % bits);
      return run;
    }

    void read_each(T (&v)[per_thread]) const {
      EACH_RUN(k) {
        const Run<T> run = bits_from(k, width);
        IN_RUN(n) v[k + n] = run.values[n] & mask_of(width);
      }
    }

    /// A thread's values that are 4 apart lie in neighbouring rows, so narrow ones can come from the same loads.
    bool have_pairs() const { return bits >= 32 && vector <= 4 && (is_narrow || 2 * width <= bits); }
    template <class Value>
    void read_pairs(Value (&v)[per_thread]) const {
      const u32 mask = static_cast<u32>(mask_of(width));
      EACH_RUN(k) {
        if (vector > 4 || k / 4 % 2 != 0) continue;
        const Run<T> both = bits_from(k, 2 * width);
        IN_RUN(n) {
          v[k + n] = static_cast<u32>(both.values[n]) & mask;
          v[k + n + 4] = static_cast<u32>(both.values[n] >> width) & mask;
        }
      }
    }

    u32 width, first_bit;
    Address own;
  };
};

/// `reference` plus what a zigzag folded. For an odd number that is its half less itself, which takes one
/// multiplication in place of two logical operations.
inline u32 unfolded(u32 folded, u32 reference = 0) {
  u32 sign;
  asm("bfe.s32 %0, %1, 0, 1;" : "=r"(sign) : "r"(folded));
  return folded * sign + ((folded >> 1) + reference);
}

template <class T>
struct Adjustment {
  explicit Adjustment(const Operands* step) : reference(static_cast<T>(step->first)), is_zigzag(step->second != 0) {}

  T operator()(T value) const { return static_cast<T>((is_zigzag ? value >> 1 ^ -(value & 1) : value) + reference); }

  void apply(T (&v)[per_thread]) const {
    if constexpr (sizeof(T) == 1) {
      // One byte at a time, the arithmetic would take longer than the memory.
      u32 words[per_thread / 4];
      memcpy(words, v, per_thread);
      for (u32& word : words) {
        if (is_zigzag) word = (word >> 1 & 0x7f7f7f7f) ^ (word & 0x01010101) * 0xff;
        word = __vadd4(word, reference * 0x01010101U);
      }
      memcpy(v, words, per_thread);
    } else if (!is_zigzag) {
      EACH(k) v[k] += reference;
    } else {
      EACH(k) v[k] = sizeof(T) < 8 ? static_cast<T>(unfolded(v[k], reference)) : (*this)(v[k]);
    }
  }

  T reference;
  bool is_zigzag;
};

/// Decodes A, and adjusts its values.
template <class A>
struct Adjusted {
  using T = typename A::Value;
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread], const Adjustment<T>& adjustment) {
    A::decode(step, tile, v);
    adjustment.apply(v);
  }
};

/// Most integers of 64 bits are packed into 32 or fewer, which take half the arithmetic until the reference is added.
template <bool is_narrow>
struct Adjusted<Unpack<u64, true, is_narrow>> {
  static void decode(const Operands* step, const Tile& tile, u64 (&v)[per_thread], const Adjustment<u64>& adjustment) {
    const typename Unpack<u64, true, is_narrow>::Words words(step, tile);
    if (!words.have_pairs()) {
      words.read_each(v);
      return adjustment.apply(v);
    }
    u32 narrow[per_thread];
    words.read_pairs(narrow);
    const int one = 1 + (words.width >> 8);  // keeps the sums out of that pipe too
    if (adjustment.is_zigzag) {
      EACH(k) v[k] = adjustment.reference + i64{static_cast<int>(unfolded(narrow[k]))} * one;
    } else {
      EACH(k) v[k] = advanced(adjustment.reference, narrow[k], one);
    }
  }
};

template <class T, class A>
struct Adjust : Step<T, A> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) {
    Adjusted<A>::decode(step + 1, tile, v, Adjustment<T>(step));
  }
};
