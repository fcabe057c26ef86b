// The steps that say what stands at some places: patches and runs.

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
  template <class Change>
  void write_over(T* rows, const Change& change) {
    __syncwarp();
    _Pragma("unroll 1") for (; k < end; k += 32, fetch()) {
      if (place - start < tile_rows) rows[place - start] = change(value);
    }
  }
  void write_over(T* rows) {
    write_over(rows, [](T same) { return same; });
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
    apply(step, tile, places, v, [](T same) { return same; });
  }

  template <class Change>
  static void apply(const Operands* step, const Tile& tile, const Places& places, T (&v)[per_thread],
                    const Change& change) {
    if (places.begin >= places.end) return;
    Patches<T> patches(step, tile, places);
    SharedTile<T>::write(v);
    patches.write_over(SharedTile<T>::rows(), change);
    SharedTile<T>::read(v);
  }
};

/// Patches are adjusted by themselves, so that the other values can stay narrow.
template <class A>
struct Adjusted<Patch<u64, A>> {
  static void decode(const Operands* step, const Tile& tile, u64 (&v)[per_thread], const Adjustment<u64>& adjustment) {
    const Places places(step, tile);
    Adjusted<A>::decode(step + 1, tile, v, adjustment);
    Patch<u64, A>::apply(step, tile, places, v, adjustment);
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
