// The sums of a warp that spreads in 2-D on the tensor cores: 16 cells by four points, times those points by the real
// and imaginary parts of four layers. Lane 4 g + m holds cells 2 g and 2 g + 1, in the m-th quarter of the layers.

/// Each layer's points are padded to whole steps. Steps of 8 would be mostly padding where points are sparse.
constexpr int step_points = 4;
constexpr int lane_layers = (at_strengths - at_layers) / 4;

/// As many as have the registers that they need. In single precision the sums are there twice.
constexpr int sum_words = vectors * lane_layers * 8;
constexpr int least_blocks = is_single && sum_words <= 16 ? 6 : sum_words <= 24 ? 4 : 3;

/// Where a lane's point is staged. The points that are loaded together lie two rows apart, and so in different banks.
INLINE int row_of(int lane) { return lane / 8 * 8 + lane % 4 * 2 + lane / 4 % 2; }

INLINE long lane_offset(long) { return lane_number() / 4 * 4; }

/// A lane's weights of layers, in accesses that are as wide as their place allows.
struct alignas(lane_layers % 2 == 0 ? sizeof(Cell) : sizeof(Real)) LayerWeights {
  Real at[lane_layers];
};

struct Sums {
  struct Overflow {};
  /// The real and imaginary part of the lane's first cell, and then those of its second.
  using Layers = Real[vectors][lane_layers][4];

  Overflow& unused;
  Layers layers = {};

  /// Spreads whole steps of points, which all belong to the lowest layer.
  INLINE void add(const Batch& batch, int first, int end, int) {
    // TF32 products round towards zero, so their sums are kept short.
    Layers fresh = {};
#pragma unroll 1
    for (int at = first; at < end; at += step_points)
      add_step(is_single ? fresh : layers, batch[row_of(at) + lane_number() % 4 * 2]);
#pragma unroll
    for (int n = 0; is_single && n < vectors * lane_layers * 4; ++n) (&layers[0][0][0])[n] += (&fresh[0][0][0])[n];
  }

  /// Writes the lowest layer, whose vectors lie `stride` reals apart, and moves the others down.
  INLINE void finish(int, Real* target, long stride, int own_vectors) {
    const int quarter = lane_number() % 4;
#pragma unroll
    for (int vector = 0; vector < vectors; ++vector) {
      auto& own = layers[vector];
      if (quarter == 0 && vector < own_vectors)
        *reinterpret_cast<Chunks<4>*>(target + vector * stride) = {{own[0][0], own[0][1], own[0][2], own[0][3]}};
#pragma unroll
      for (int part = 0; part < 4; ++part) {
        const Real above = __shfl_down_sync(whole_warp, own[0][part], 1);
#pragma unroll
        for (int layer = 0; layer + 1 < lane_layers; ++layer) own[layer][part] = own[layer + 1][part];
        own[lane_layers - 1][part] = quarter == 3 ? 0 : above;
      }
    }
  }

  /// `staged` is the lane's point.
  static INLINE void add_step(Layers& sums, const Real* staged) {
    const int lane = lane_number();
    const Cell cells = reinterpret_cast<const Cell*>(staged)[lane / 4];
    const LayerWeights weights = reinterpret_cast<const LayerWeights*>(staged + at_layers)[lane / 8];
#pragma unroll
    for (int vector = 0; vector < vectors; ++vector) {
      const Real part = staged[at_strengths + 2 * vector + lane / 4 % 2];
#pragma unroll
      for (int layer = 0; layer < lane_layers; ++layer)
        multiply_add(sums[vector][layer], cells.re, cells.im, weights.at[layer] * part);
    }
  }
};
