// The sums of a warp that spreads, with all layers that points can still reach in each lane.
// A lane holds two cells that are neighbours along x. Below 3-D, four points are spread at once by 8 lanes each.

/// Each layer's points are padded to whole steps.
constexpr int step_points = uses_tensor_cores ? 8 : dims == 3 ? 2 : 4;
/// Single-precision sums start afresh after this many points of one layer, which bounds their rounding.
constexpr int crowd = uses_tensor_cores ? 256 : dims == 3 ? 128 : 512;

/// As many as have the registers that they need without spilling. The third gains a tenth in 2-D f64.
constexpr int sum_words = vectors * depth * sizeof(Real);
constexpr int least_blocks = sum_words <= 28 ? 5 : dims == 2 && sum_words <= 88 ? 3 : 2;

/// Where a lane's point is staged.
INLINE int row_of(int lane) { return lane; }

/// The first of the lane's reals in a patch whose rows are `pitch` cells apart.
INLINE long lane_offset(long pitch) {
  const int lane = lane_number();
  return dims == 3 ? 2 * (lane / 4 * pitch + lane % 4 * 2) : lane % 8 * 4 + lane / 8;
}

INLINE void store(Real* target, const Real (&parts)[4]) {
  if constexpr (dims == 3) {
    *reinterpret_cast<Chunks<4>*>(target) = {{parts[0], parts[2], parts[1], parts[3]}};
  } else {
    // The four groups of lanes add up, and each is left with one of the four parts.
    const bool is_second_cell = lane_number() & 16, is_imaginary = lane_number() & 8;
    const Real re =
        (is_second_cell ? parts[1] : parts[0]) + __shfl_xor_sync(whole_warp, is_second_cell ? parts[0] : parts[1], 16);
    const Real im =
        (is_second_cell ? parts[3] : parts[2]) + __shfl_xor_sync(whole_warp, is_second_cell ? parts[2] : parts[3], 16);
    *target = (is_imaginary ? im : re) + __shfl_xor_sync(whole_warp, is_imaginary ? re : im, 8);
  }
}

struct Sums {
  /// Sums of crowded layers. They are indexed at run time, so they lie in local memory and take no registers.
  struct Overflow {
    Chunks<4> layers[is_single ? depth : 1][vectors];
  };

  Overflow& overflow;
  int overflow_end = 0, points_in_layer = 0;
  /// Each has the real parts of a lane's two cells, then the imaginary parts.
  Real layers[vectors][depth][4] = {};

  /// Spreads whole steps of points, which all belong to `layer`.
  INLINE void add(const Batch& batch, int first, int end, int layer) {
    if (is_single && (points_in_layer += end - first) > crowd) relieve(layer);
#pragma unroll 1
    for (int at = first; at < end; at += step_points) add_step(batch[at]);
  }

  /// Writes the lowest layer, whose vectors lie `stride` reals apart, and moves the others down.
  INLINE void finish(int layer, Real* target, long stride, int own_vectors) {
#pragma unroll
    for (int vector = 0; vector < vectors; ++vector) {
      auto& own = layers[vector];
      if (is_single && layer < overflow_end) {
#pragma unroll
        for (int part = 0; part < 4; ++part) own[0][part] += overflow.layers[layer % depth][vector].at[part];
      }
      if (vector < own_vectors) store(target + vector * stride, own[0]);
#pragma unroll
      for (int n = 0; n < 4 * depth; ++n) own[n / 4][n % 4] = n / 4 + 1 < depth ? own[(n / 4 + 1) % depth][n % 4] : 0;
    }
    points_in_layer = 0;
  }

  INLINE void relieve(int layer) {
#pragma unroll
    for (int above = 0; above < depth; ++above) {
#pragma unroll
      for (int vector = 0; vector < vectors; ++vector) {
        Chunks<4>& place = overflow.layers[(layer + above) % depth][vector];
        Chunks<4> kept = place;
#pragma unroll
        for (int part = 0; part < 4; ++part) {
          kept.at[part] = (layer + above < overflow_end ? kept.at[part] : 0) + layers[vector][above][part];
          layers[vector][above][part] = 0;
        }
        place = kept;
      }
    }
    overflow_end = layer + depth, points_in_layer = 0;
  }

  /// `staged` is the step's first point.
  INLINE void add_step(const Real* staged) {
    const int lane = lane_number();
    if constexpr (uses_tensor_cores) {
      const Real *first = staged + lane % 4 * 2 * staged_reals, *second = first + staged_reals;
      const Real x0 = first[lane / 4], x1 = second[lane / 4], y0 = first[at_y + lane / 4], y1 = second[at_y + lane / 4];
      const StagedTail tail0 = *reinterpret_cast<const StagedTail*>(first + at_layers);
      const StagedTail tail1 = *reinterpret_cast<const StagedTail*>(second + at_layers);
#pragma unroll
      for (int vector = 0; vector < vectors; ++vector) {
        const int re = at_strengths - at_layers + 2 * vector;
        const Real rows[4] = {y0 * tail0.at[re], y0 * tail0.at[re + 1], y1 * tail1.at[re], y1 * tail1.at[re + 1]};
#pragma unroll
        for (int layer = 0; layer < depth; ++layer)
          multiply_add(layers[vector][layer], rows, x0 * tail0.at[layer], x1 * tail1.at[layer]);
      }
    } else if constexpr (dims == 3) {
#pragma unroll
      for (int point = 0; point < step_points; ++point) {
        const Real* own = staged + point * staged_reals;
        add_point(own, reinterpret_cast<const Cell*>(own)[lane % 4] * own[at_y + lane / 4]);
      }
    } else {
      const Real* own = staged + lane / 8 * staged_reals;
      add_point(own, reinterpret_cast<const Cell*>(own)[lane % 8]);
    }
  }

  /// `pair` has the weights of the lane's two cells.
  INLINE void add_point(const Real* own, Cell pair) {
    const StagedTail tail = *reinterpret_cast<const StagedTail*>(own + at_layers);
#pragma unroll
    for (int vector = 0; vector < vectors; ++vector) {
      const Real re = tail.at[at_strengths - at_layers + 2 * vector],
                 im = tail.at[at_strengths - at_layers + 2 * vector + 1];
      const Real parts[4] = {re * pair.re, re * pair.im, im * pair.re, im * pair.im};
#pragma unroll
      for (int layer = 0; layer < depth; ++layer) {
#pragma unroll
        for (int part = 0; part < 4; ++part)
          layers[vector][layer][part] += dims == 1 ? parts[part] : parts[part] * tail.at[layer];
      }
    }
  }
};
