// The same sums for 3-D windows up to 13 wide, on the FP64 tensor cores. A block takes a tile, and each of its four
// warps the points of one quarter of the patch, which read within 16 x 16 cells. It takes them 32 at a time and walks
// up their layers. Each layer is loaded once, and multiplied by the x weights of each group of 8 points that reaches
// it.

constexpr int span = 16, groups = 4;
// A staged point, in reals.
constexpr int at_y = span, at_layers = 2 * span, staged_reals = odd_chunks(at_layers + width);

struct alignas(16) Workspace {
  double staged[32][staged_reals];
  unsigned queue[64];
};
static_assert(sizeof(Workspace) * 4 == shared_bytes, "the host must reserve the workspaces");

/// Lane 4 g + m has rows g and g + 8, at columns m, m + 4, m + 8 and m + 12.
struct Layer {
  Cell cells[2][4];
};

KERNEL(128) interpolate(const Exchange a, const Window window) {
  const Bins& bins = a.points.bins;
  const Grid& grid = a.points.grid;
  const int lane = lane_number(), quarter = threadIdx.x / 32, vector = blockIdx.x % a.vectors;
  const Tile tile = static_cast<const Tile*>(a.tasks)[blockIdx.x / a.vectors];
  Workspace& space = reinterpret_cast<Workspace*>(dynamic_shared)[quarter];
  const Cell* cells = static_cast<const Cell*>(a.grids) + vector * grid.cells();
  unsigned columns[4], rows[2];
#pragma unroll
  for (int x = 0; x < 4; ++x)
    columns[x] = wrap(corner_x(bins, tile.column) + quarter % 2 * 4 + 4 * x + lane % 4, grid.size[0]);
#pragma unroll
  for (int y = 0; y < 2; ++y)
    rows[y] = wrap(corner_y(bins, tile.column) + quarter / 2 * 4 + 8 * y + lane / 4, grid.size[1]) * grid.pitch;
  const auto load_layer = [&](int layer) {
    const Cell* plane = cells + wrap(tile.first_layer + layer, bins.layers) * layer_stride(grid);
    Layer loaded;
#pragma unroll
    for (int n = 0; n < 8; ++n) loaded.cells[n / 4][n % 4] = plane[rows[n / 4] + columns[n % 4]];
    __syncwarp();  // keeps the compiler from moving the loads down to their use
    return loaded;
  };

  unsigned scanned = tile.first_point;
  for (int queued = 0;;) {
    for (; queued < 32 && scanned < tile.end_point; scanned += 32) {
      const unsigned point = scanned + lane;
      const bool is_own = point < tile.end_point &&
                          (cell_of(word_of(a, 0, point)) >> 2 & 1 | cell_of(word_of(a, 1, point)) >> 1 & 2) == quarter;
      const unsigned found = __ballot_sync(whole_warp, is_own);
      if (is_own) space.queue[queued + __popc(found & lanes_below())] = point;
      queued += __popc(found);
    }
    if (queued == 0) return;
    __syncwarp();  // the queue is written, and the last batch has been read
    const int count = min(queued, 32);
    const unsigned point = space.queue[min(lane, count - 1)], waiting = space.queue[32 + lane];
    const Word words[3] = {word_of(a, 0, point), word_of(a, 1, point), word_of(a, 2, point)};
    const unsigned index = a.points.order[point];
    stage_weights<span>(window, words[0], cell_of(words[0]) % 4, space.staged[lane]);
    stage_weights<span>(window, words[1], cell_of(words[1]) % 4, space.staged[lane] + at_y);
    evaluate(window, words[2], reinterpret_cast<double(&)[width]>(space.staged[lane][at_layers]));
    __syncwarp();  // the batch is staged, and the queue has been read
    space.queue[lane] = waiting;
    queued -= count;

    // Lane 4 g + m multiplies for point g of each group.
    const int own_layer = (cell_of(words[2]) - tile.first_layer) & (known_cells(is_compact) - 1);
    int first_layers[groups];
#pragma unroll
    for (int group = 0; group < groups; ++group) {
      const int first = __shfl_sync(whole_warp, own_layer, 8 * group + lane / 4);
      first_layers[group] = 8 * group + lane / 4 < count ? first : -width;
    }
    double sums[groups][2][4] = {};
    const auto add_layer = [&](const Layer& loaded, int layer) {
#pragma unroll
      for (int group = 0; group < groups; ++group) {
        const unsigned above = layer - first_layers[group];
        if (!__any_sync(whole_warp, above < width)) continue;
        const double* staged = space.staged[8 * group + lane / 4];
        const double weight = above < width ? staged[at_layers + above] : 0;
#pragma unroll
        for (int x = 0; x < 4; x += 2) {
          const double left = staged[4 * x + lane % 4] * weight, right = staged[4 * x + 4 + lane % 4] * weight;
#pragma unroll
          for (int y = 0; y < 2; ++y) {
            const Cell* row = loaded.cells[y];
            multiply_add(sums[group][y], {row[x].re, row[x].im, row[x + 1].re, row[x + 1].im}, left, right);
          }
        }
      }
    };
    const int last = __shfl_sync(whole_warp, own_layer, 31) + width - 1;
    int layer = __shfl_sync(whole_warp, own_layer, 0);
    for (Layer even = load_layer(layer); layer <= last; layer += 2) {
      const Layer odd = load_layer(min(layer + 1, last));
      add_layer(even, layer);
      even = load_layer(min(layer + 2, last));
      add_layer(odd, layer + 1);
    }

    // Lane 4 g + m has row g for points 2 m and 2 m + 1. The rows add up so that it is left with one point.
    Cell totals[8];
#pragma unroll
    for (int n = 0; n < 8; ++n) {
      const double* weights = space.staged[8 * (n / 2) + lane % 4 * 2 + n % 2] + at_y + lane / 4;
      const auto& halves = sums[n / 2];
      totals[n] = Cell{halves[0][n % 2], halves[0][2 + n % 2]} * weights[0] +
                  Cell{halves[1][n % 2], halves[1][2 + n % 2]} * weights[8];
    }
#pragma unroll
    for (int half = 4; half > 0; half /= 2) {
      const bool is_upper = lane / 4 & half;
#pragma unroll
      for (int n = 0; n < half; ++n) {
        const Cell kept = is_upper ? totals[half + n] : totals[n], given = is_upper ? totals[n] : totals[half + n];
        totals[n] = kept + Cell{__shfl_xor_sync(whole_warp, given.re, 4 * half),
                                __shfl_xor_sync(whole_warp, given.im, 4 * half)};
      }
    }
    const int slot = lane / 8 * 8 + lane % 4 * 2 + lane / 4 % 2;
    const unsigned slot_point = __shfl_sync(whole_warp, point, slot), slot_index = __shfl_sync(whole_warp, index, slot);
    if (slot < count) {
      static_cast<Cell*>(a.values)[long(vector) * a.points.count + slot_index] =
          a.factors != nullptr ? totals[0] * factor_of(a, slot_point) : totals[0];
    }
    __syncwarp();  // the queue has moved down
  }
}
