// grid[cell] = sum over points of strength * weight, without atomics and without clearing the grid.
// A warp takes a piece of a column. It walks up the layers with one window's depth of them in registers, and writes
// each cell once. What is left in the registers at the end is its carry, which a second kernel adds in a fixed order.

constexpr int reach = Bins::reach(dims, width), neighbours = dims == 3 ? reach * reach : reach;

struct alignas(16) Workspace {
  Batch staged;
  /// For 32 layers, the points from each neighbour as one list: where they end in it, and what to add to get a point.
  unsigned ends[neighbours][32], offsets[neighbours][32];
};
static_assert(sizeof(Workspace) * spread_warps == shared_bytes, "the host must reserve the workspaces");

/// A lane's point in a batch of 32.
struct Slot {
  Word words[dims];
  unsigned point, index;
  /// Its layer among the 32, then its patch's distance along x and y, a byte each. Negative for padding.
  int where;
};

KERNEL(32 * spread_warps, least_blocks) spread(const Exchange a, const Window window) {
  const Bins& bins = a.points.bins;
  const int lane = lane_number(), groups = (a.vectors + vectors - 1) / vectors;
  const unsigned task = blockIdx.x / groups * spread_warps + threadIdx.x / 32;
  if (task >= a.task_count) return;
  const int first_vector = blockIdx.x % groups * vectors,
            own_vectors = vectors == 1 ? 1 : min(vectors, a.vectors - first_vector);
  const Piece piece = static_cast<const Piece*>(a.tasks)[task];
  Workspace& space = reinterpret_cast<Workspace*>(dynamic_shared)[threadIdx.x / 32];
  const Cell* strengths = static_cast<const Cell*>(a.values) + long(first_vector) * a.points.count;

  Sums::Overflow overflow;
  Sums sums{overflow};
  int layer = piece.first_layer;
  Real* target = static_cast<Real*>(a.grids) + lane_offset(a.points.grid.pitch) +
                 2 * (first_vector * a.points.grid.cells() + layer * layer_stride(a.points.grid) +
                      corner_y(bins, piece.column) * a.points.grid.pitch + corner_x(bins, piece.column));

  const auto finish_layer = [&](long vector_stride, long stride) {
    sums.finish(layer, target, 2 * vector_stride, own_vectors);
    ++layer, target += 2 * stride;
  };
  const auto advance_to = [&](int wanted) {
#pragma unroll 1
    while (layer < wanted) finish_layer(a.points.grid.cells(), layer_stride(a.points.grid));
  };

  for (int base = piece.first_layer; base < piece.end_layer + (piece.end_point > 0); base += 32) {
    // Each lane lists one layer.
    const int listed = min(base + lane, bins.layers - 1);
    unsigned end = 0;
    __syncwarp();
#pragma unroll
    for (int n = 0; n < neighbours; ++n) {
      const Span span =
          touching(a.points.starts + neighbour_key(bins, dims, piece.column, listed, n % reach, n / reach), dims,
                   n % reach == reach - 1, n / reach == reach - 1);
      space.offsets[n][lane] = span.first - end;
      space.ends[n][lane] = end += span.end - span.first;
    }
    __syncwarp();
    if (base + lane >= piece.end_layer) end = base + lane == piece.end_layer ? piece.end_point : 0;
    const unsigned first = base + lane == piece.first_layer ? piece.first_point : 0;
    const unsigned own_steps = (end - first + step_points - 1) / step_points, steps_through = running_total(own_steps);
    const unsigned steps = __shfl_sync(whole_warp, steps_through, 31),
                   shift = first - (steps_through - own_steps) * step_points;

    const auto find_slot = [&](unsigned first_step) {
      const unsigned step = first_step + lane / step_points;
      int row = 0;
#pragma unroll
      for (int half = 16; half > 0; half /= 2)
        row += __shfl_sync(whole_warp, steps_through, row + half - 1) <= step ? half : 0;
      const unsigned position = first_step * step_points + lane + __shfl_sync(whole_warp, shift, row);
      const unsigned row_end = __shfl_sync(whole_warp, end, row);
      Slot slot{};
      slot.where = -1;
      if (step >= steps || position >= row_end) return slot;
      int from = 0;
#pragma unroll
      for (int n = 0; n + 1 < neighbours; ++n) from += position >= space.ends[n][row];
      slot.where = row | from % reach * patch_side << 8 | from / reach * patch_side << 16;
      slot.point = position + space.offsets[from][row];
      slot.index = a.points.order[slot.point];
#pragma unroll
      for (int axis = 0; axis < dims; ++axis) slot.words[axis] = word_of(a, axis, slot.point);
      return slot;
    };
    const auto load_strengths = [&](const Slot& slot, Cell(&values)[vectors]) {
#pragma unroll
      for (int vector = 0; vector < vectors; ++vector)
        values[vector] =
            slot.where >= 0 && vector < own_vectors ? strengths[long(vector) * a.points.count + slot.index] : Cell{};
    };

    // A point's record is loaded two batches ahead, and its strength, which lies anywhere, one batch ahead.
    constexpr unsigned batch_steps = 32 / step_points;
    if (steps == 0) continue;
    Slot slot = find_slot(0), next = find_slot(batch_steps);
    Cell values[vectors];
    load_strengths(slot, values);
    for (unsigned done = 0; done < steps; done += batch_steps) {
      Real* staged = space.staged[row_of(lane)];
      __syncwarp();  // the last batch has been read
      stage_weights<patch_side>(window, slot.words[0], cell_of(slot.words[0]) % patch_side - (slot.where >> 8 & 255),
                                staged);
      if constexpr (dims == 3)
        stage_weights<patch_side>(window, slot.words[1], cell_of(slot.words[1]) % patch_side - (slot.where >> 16 & 255),
                                  staged + at_y);
      StagedTail tail{};
      if constexpr (dims > 1) evaluate(window, slot.words[dims - 1], reinterpret_cast<Real(&)[width]>(tail.at));
#pragma unroll
      for (int vector = 0; vector < vectors; ++vector) {
        const Cell value =
            a.factors != nullptr && slot.where >= 0 ? values[vector] * factor_of(a, slot.point) : values[vector];
        tail.at[at_strengths - at_layers + 2 * vector] = value.re,
                                               tail.at[at_strengths - at_layers + 2 * vector + 1] = value.im;
      }
      *reinterpret_cast<StagedTail*>(staged + at_layers) = tail;
      const int own_layer = base + (slot.where & 255);
      slot = next;
      load_strengths(slot, values);
      next = find_slot(done + 2 * batch_steps);
      __syncwarp();  // the batch is staged

      // The steps of one layer run without a look at the layers.
      const int slots = min(steps - done, batch_steps) * step_points;
      for (int at = 0; at < slots;) {
        advance_to(__shfl_sync(whole_warp, own_layer, at));
        const int stop = 32 - __clz(__ballot_sync(whole_warp, own_layer == layer));
        sums.add(space.staged, at, stop, layer);
        at = (stop + step_points - 1) / step_points * step_points;
      }
    }
  }
  advance_to(piece.end_layer);
  target = static_cast<Real*>(a.carries) + 2 * (long(task) * a.vectors + first_vector) * depth * patch_cells +
           lane_offset(patch_side);
#pragma unroll 1
  for (int above = 0; above < depth; ++above) finish_layer(depth * patch_cells, patch_cells);
}

/// A thread for each cell of each carry. That of the last piece to reach a cell adds up all that do.
template <bool is_crowded>
INLINE void add_up_carries(const Exchange& a) {
  const Bins& bins = a.points.bins;
  const Piece* pieces = static_cast<const Piece*>(a.tasks);
  const int cell = threadIdx.x % patch_cells;
  const unsigned number = thread_number() / patch_cells, task = number / depth / a.vectors;
  const int above = number % depth, vector = number / depth % a.vectors;
  if (task >= a.task_count) return;
  const Piece piece = pieces[task];
  // A column's last piece ends at layer 0 of the next period, and so comes before the first.
  const bool is_last = task == piece.last_piece;
  const int layer = (is_last ? 0 : piece.end_layer) + above;
  if (pieces[is_last ? piece.first_piece : task + 1].end_layer <= layer) return;

  double re = 0, im = 0;
  const auto add_up_to = [&](unsigned last, int at) {
    const auto reaches = [&](unsigned other) { return pieces[other].end_layer > at - depth; };
    unsigned first = last > piece.first_piece && reaches(last - 1) ? piece.first_piece : last;
    for (unsigned high = last; first < high;) {
      const unsigned middle = first + (high - first) / 2;
      reaches(middle) ? high = middle : first = middle + 1;
    }
    const auto carry_of = [&](unsigned other) {
      const long row = (long(other) * a.vectors + vector) * depth + at - pieces[other].end_layer;
      return static_cast<const Cell*>(a.carries)[row * patch_cells + cell];
    };
    // A crowded layer has hundreds of carries, and few threads to hide their latency.
    constexpr int together = is_single ? 24 : 12;
    for (; is_crowded && last + 1 - first >= together; first += together) {
      Cell carried[together];
#pragma unroll
      for (int n = 0; n < together; ++n) carried[n] = carry_of(first + n);
      __syncwarp(__activemask());  // keeps the loads ahead of the sums
#pragma unroll
      for (int n = 0; n < together; ++n) re += carried[n].re, im += carried[n].im;
    }
#pragma unroll 8
    for (; first <= last; ++first) {
      const Cell carried = carry_of(first);
      re += carried.re, im += carried.im;
    }
  };
  if (!is_last) add_up_to(task, layer);
  if (layer < depth) add_up_to(piece.last_piece, layer + bins.layers);
  const Grid& grid = a.points.grid;
  Cell& sum = static_cast<Cell*>(a.grids)[vector * grid.cells() + layer * layer_stride(grid) +
                                          (corner_y(bins, piece.column) + cell / patch_side) * grid.pitch +
                                          corner_x(bins, piece.column) + cell % patch_side];
  sum = {Real(sum.re + re), Real(sum.im + im)};
}

/// Loading carries together takes over twice the registers, so only plans that may need it pay for that.
KERNEL(element_threads) add_carries(const Exchange a) { add_up_carries<false>(a); }
KERNEL(element_threads) add_crowded_carries(const Exchange a) { add_up_carries<true>(a); }
