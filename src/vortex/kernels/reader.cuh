// Lets a program's kernel decode a tile of a column into its registers, as core::FeedReader describes.

template <class Cascade, class... Others>
void decode_variant(int variant, const Operands* steps, const Tile& tile, typename Cascade::Value (&v)[per_thread]) {
  if constexpr (sizeof...(Others) > 0) {
    if (variant != 0) return decode_variant<Others...>(variant - 1, steps, tile, v);
  }
  Cascade::decode(steps, tile, v);
}

/// Where a warp puts together a tile that several of its steps' tiles have parts of.
template <class T>
T* joined_tile() {
  __shared__ T tiles[decode_warps][tile_rows];
  return tiles[threadIdx.x / 32];
}

template <class T, bool is_aligned>
using NarrowUnpack = Unpack<T, is_aligned, true>;

/// Stands for a step that does nothing in any chunk of a column.
template <class T, class A>
struct Idle : Step<T, A> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread]) { A::decode(step + 1, tile, v); }
};

template <class T, class A>
struct Adjusted<Idle<T, A>> {
  static void decode(const Operands* step, const Tile& tile, T (&v)[per_thread], const Adjustment<T>& adjustment) {
    Adjusted<A>::decode(step + 1, tile, v, adjustment);
  }
};

/// `is_tiled` says that every stretch starts at a multiple of a tile, both in the column and in its steps.
template <bool is_tiled, class Cascade, class... Others>
class Reader {
  using T = typename Cascade::Value;

 public:
  template <class Value>
  void read(const void* directory, i64 first, Value (&values)[per_thread]) {
    T v[per_thread];
    if constexpr (is_tiled) {
      if (left_ <= 0) enter(*find(directory, first), first);
      decode(own_, v);
      own_ += tile_rows, left_ -= tile_rows;
    } else {
      join(find(directory, first), first, v);
    }
    EACH(k) memcpy(&values[k], &v[k], sizeof(T));
  }

 private:
  static const Stretch* find(const void* directory, i64 row) {
    const u32 offset = __ldg(static_cast<const u32*>(directory) + static_cast<u64>(row) / directory_rows);
    const auto* stretch = reinterpret_cast<const Stretch*>(static_cast<const char*>(directory) + offset * u64{16});
    while (__ldg(&stretch->end) <= row) ++stretch;
    return stretch;
  }

  void enter(const Stretch& stretch, i64 row) {
    steps_ = __ldg(&stretch.steps), indices_ = __ldg(&stretch.indices), variant_ = __ldg(&stretch.variant);
    own_ = row + __ldg(&stretch.shift);
    left_ = static_cast<int>(min(__ldg(&stretch.end) - row, i64{1} << 30));
  }

  void decode(i64 first, T (&v)[per_thread]) const {
    const Tile tile{first, static_cast<const u32*>(__cvta_global_to_generic(indices_)), nullptr, 0};
    decode_variant<Cascade, Others...>(variant_, static_cast<const Operands*>(__cvta_global_to_generic(steps_)), tile,
                                       v);
  }

  /// The warp waits for the last tile to be read before it writes this one, and for that before it reads.
  void join(const Stretch* stretch, i64 first, T (&v)[per_thread]) {
    T* joined = joined_tile<T>();
    __syncwarp();
    for (int done = 0; done < tile_rows && stretch->steps != 0;) {
      enter(*stretch, first + done);
      const int skipped = static_cast<int>(own_) & (tile_rows - 1), count = min(left_, tile_rows - max(skipped, done));
      decode(own_ - skipped, v);
      if (count == tile_rows) return;
      EACH(k) {
        const int row = Tile::place(k) - skipped;
        if (row >= 0 && row < count) joined[done + row] = v[k];
      }
      done += count;
      if (count == left_) ++stretch;
    }
    __syncwarp();
    EACH(k) v[k] = joined[Tile::place(k)];
  }

  // Of the stretch that it is in: the next row of its steps, and how many it still has, or fewer.
  Address steps_ = 0, indices_ = 0;
  i64 own_ = 0;
  int left_ = 0, variant_ = 0;
};
