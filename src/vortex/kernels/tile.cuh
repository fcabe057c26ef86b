// A warp has a tile of rows, and a thread `per_thread` of them in runs of `vector`, which are up to 16 bytes of output.
// In a FastLanes block such a run has one row of neighbouring lanes, so it is unpacked from two vector loads.
// A block has `decode_warps`. With `reads_ahead`, a warp asks L2 for the packed bits of the next block too.

constexpr int tile_rows = 32 * per_thread;

#define EACH(k) _Pragma("unroll") for (int k = 0; k < per_thread; ++k)
#define EACH_RUN(k) _Pragma("unroll") for (int k = 0; k < per_thread; k += vector)
#define IN_RUN(n) _Pragma("unroll") for (int n = 0; n < vector; ++n)

struct Tile {
  i64 first;
  const u32* indices;
  u32* fault;
  u32 origin;

  static int lane() { return threadIdx.x % 32; }
  /// The row in the tile of a thread's value k.
  static int place(int k) { return k / vector * 32 * vector + lane() * vector + k % vector; }
  /// How many of its rows a step has.
  int rows_of(const Operands* step) const { return static_cast<int>(min(step->rows - first, i64{tile_rows})); }
};

template <class T>
struct alignas(sizeof(T) * vector < 16 ? sizeof(T) * vector : 16) Run {
  T values[vector];
};

template <class T>
Run<T> read_run(Address address) {
  Run<T> run;
  if constexpr (sizeof(run) >= 16) {
    _Pragma("unroll") for (int n = 0; n < sizeof(run) / 16; ++n) {
      const uint4 bits = read<uint4>(address, n);
      memcpy(reinterpret_cast<char*>(&run) + 16 * n, &bits, 16);
    }
  } else {
    const auto bits = sizeof(run) == 8   ? read<u64>(address, 0)
                      : sizeof(run) == 4 ? read<u32>(address, 0)
                                         : read<u16>(address, 0);
    memcpy(&run, &bits, sizeof(run));
  }
  return run;
}

/// A warp's tile in shared memory, where its lanes can reach each other's rows. All steps of a type use the same, so
/// the warp waits before it writes, and before it reads.
template <class T>
struct SharedTile {
  static T* rows() {
    __shared__ Run<T> tiles[decode_warps][tile_rows / vector];
    return tiles[threadIdx.x / 32][0].values;
  }
  static void write(const T (&v)[per_thread]) {
    __syncwarp();
    EACH_RUN(k) {
      Run<T> run;
      IN_RUN(n) run.values[n] = v[k + n];
      *reinterpret_cast<Run<T>*>(rows() + Tile::place(k)) = run;
    }
    __syncwarp();
  }
  static void read(T (&v)[per_thread]) {
    __syncwarp();
    EACH_RUN(k) {
      const Run<T> run = *reinterpret_cast<const Run<T>*>(rows() + Tile::place(k));
      IN_RUN(n) v[k + n] = run.values[n];
    }
  }
};
