// Cuts the sorted points into tasks of about equal work, however crowded they are.

/// The work on a column's layers below `layer`. It counts every point of the bins around, touching or not.
INLINE long work_below(const PlanTasks& a, int column, int layer) {
  const Bins& bins = a.points.bins;
  const unsigned* starts = a.points.starts;
  long work = long(a.layer_work) * layer;
  if (bins.dims == 1) {
    if (layer == 0) return 0;
    return work + starts[2u * layer] + starts[2u * layer - 2] + (starts[bins.keys()] - starts[bins.keys() - 2]);
  }
  const int reach = Bins::reach(bins.dims, bins.width);
  for (int back_y = 0; back_y < (bins.dims == 3 ? reach : 1); ++back_y) {
    for (int back_x = 0; back_x < reach; ++back_x) {
      const unsigned* own = starts + neighbour_key(bins, bins.dims, column, 0, back_x, back_y);
      work += own[unsigned(layer) * Bins::classes(bins.dims)] - own[0];
    }
  }
  return work;
}

struct Cut {
  int layer;
  unsigned point;
};

/// Where the first `part` of `parts` of a column's work ends.
INLINE Cut cut_column(const PlanTasks& a, int column, unsigned part, unsigned parts) {
  const Bins& bins = a.points.bins;
  if (part == 0 || part == parts) return {part == 0 ? 0 : bins.layers, 0};
  const long wanted = work_below(a, column, bins.layers) * part / parts;
  int low = 0, high = bins.layers;
  while (high - low > 1) {
    const int middle = low + (high - low) / 2;
    (work_below(a, column, middle) <= wanted ? low : high) = middle;
  }
  const int reach = Bins::reach(bins.dims, bins.width);
  long points = 0;
  for (int back_y = 0; back_y < (bins.dims == 3 ? reach : 1); ++back_y) {
    for (int back_x = 0; back_x < reach; ++back_x) {
      const Span span = touching(a.points.starts + neighbour_key(bins, bins.dims, column, low, back_x, back_y),
                                 bins.dims, back_x == reach - 1, back_y == reach - 1);
      points += span.end - span.first;
    }
  }
  const long before = work_below(a, column, low);
  return {low, unsigned(double(points) * double(wanted - before) / double(work_below(a, column, high) - before))};
}

/// The points of one run of layers in one column. Runs of neighbouring columns follow each other, to share cells in L2.
INLINE Span points_of_run(const PlanTasks& a, int run) {
  const Bins& bins = a.points.bins;
  const int layer = run / bins.columns() * a.tile_layers, classes = Bins::classes(bins.dims);
  const unsigned* own = a.points.starts + (unsigned(run % bins.columns()) * bins.layers + layer) * classes;
  return {own[0], own[min(a.tile_layers, bins.layers - layer) * classes]};
}

/// Two blocks, for pieces and for tiles.
KERNEL(scan_threads) count_tasks(const PlanTasks a) {
  constexpr int items = 4;
  __shared__ unsigned warp_totals[32], most_of_a_unit;
  if (threadIdx.x == 0) most_of_a_unit = 0;
  const bool is_for_pieces = blockIdx.x == 0;
  const int units = is_for_pieces ? a.points.bins.columns() : a.runs();
  unsigned* before = is_for_pieces ? a.pieces_before : a.tiles_before;
  unsigned total = 0;
  for (int round = 0; round < units; round += scan_threads * items) {
    const int first = round + threadIdx.x * items;
    unsigned counts[items] = {}, own = 0, most = 0;
#pragma unroll
    for (int n = 0; n < items; ++n) {
      if (first + n >= units) continue;
      if (is_for_pieces) {
        counts[n] = unsigned((work_below(a, first + n, a.points.bins.layers) + a.piece_work - 1) / a.piece_work);
      } else {
        const Span span = points_of_run(a, first + n);
        counts[n] = (span.end - span.first + a.tile_points - 1) / a.tile_points;
      }
      own += counts[n];
      most = max(most, counts[n]);
    }
    const unsigned running = running_total(own);
    __syncthreads();  // the last round has read the totals
    if (lane_number() == 31) warp_totals[threadIdx.x / 32] = running;
    if (is_for_pieces && most > 0) atomicMax(&most_of_a_unit, most);
    __syncthreads();
    const unsigned warps = running_total(warp_totals[lane_number()]);
    unsigned next =
        total + __shfl_sync(whole_warp, warps, threadIdx.x / 32) - warp_totals[threadIdx.x / 32] + running - own;
#pragma unroll
    for (int n = 0; n < items; ++n) {
      if (first + n < units) before[first + n] = next;
      next += counts[n];
    }
    total += __shfl_sync(whole_warp, warps, 31);
  }
  if (threadIdx.x != 0) return;
  before[units] = (is_for_pieces ? a.counts->pieces : a.counts->tiles) = total;
  if (!is_for_pieces) return;
  a.counts->finite_points = a.points.starts[a.points.bins.keys()];
  a.counts->most_pieces_of_a_column = most_of_a_unit;
}

INLINE int unit_of(const unsigned* before, int units, unsigned task) {
  int low = 0, high = units;
  while (high - low > 1) {
    const int middle = low + (high - low) / 2;
    (before[middle] <= task ? low : high) = middle;
  }
  return low;
}

/// A thread for each piece and for each tile.
KERNEL(element_threads) list_tasks(const PlanTasks a) {
  const Bins& bins = a.points.bins;
  const unsigned task = unsigned(thread_number());
  if (task < a.counts->pieces) {
    const int column = unit_of(a.pieces_before, bins.columns(), task);
    const unsigned part = task - a.pieces_before[column], parts = a.pieces_before[column + 1] - a.pieces_before[column];
    const Cut first = cut_column(a, column, part, parts), end = cut_column(a, column, part + 1, parts);
    a.pieces[task] = {column, first.layer, end.layer, first.point, end.point, task - part, task - part + parts - 1};
  }
  if (task >= a.counts->tiles) return;
  const int run = unit_of(a.tiles_before, a.runs(), task), base = run / bins.columns() * a.tile_layers;
  const long part = task - a.tiles_before[run], parts = a.tiles_before[run + 1] - a.tiles_before[run];
  const Span span = points_of_run(a, run);
  const long count = span.end - span.first;
  const unsigned first = span.first + unsigned(count * part / parts),
                 end = span.first + unsigned(count * (part + 1) / parts);
  const auto layer_of = [&](unsigned point) {
    const Word word = bins.dims == 1   ? word_of(a.points, false, 0, point)
                      : bins.dims == 2 ? word_of(a.points, false, 1, point)
                                       : word_of(a.points, bins.is_compact, 2, point);
    const int shift = bins.dims == 1 ? 4 : 0;
    return ((cell_of(word) - (base << shift)) & (known_cells(bins.is_compact) - 1)) >> shift;
  };
  const int low = layer_of(first), high = layer_of(end - 1);
  a.tiles[task] = {run % bins.columns(), base + low, high - low + (bins.dims == 1 ? 2 : bins.width), first, end};
}
