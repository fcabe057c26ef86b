// value[point] = sum over its window of cell * weight, with a block for each tile and a thread for each point.
// The tile's cells are copied to shared memory, unless the window is too wide for that (`uses_shared_tile`).

constexpr int tile_x = dims == 1 ? patch_side : patch_side + width - 1, tile_y = dims == 3 ? tile_x : 1;
constexpr int layer_cells = tile_x * tile_y;
/// Lanes that read together, and so should be in different banks.
constexpr int banks = 128 / sizeof(Cell);
constexpr bool deals_by_bank = uses_shared_tile && dims > 1;

INLINE void start_copy(Cell* to_shared, const Cell* from) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(unsigned(__cvta_generic_to_shared(to_shared))),
               "l"(from), "n"(sizeof(Cell)));
#else
  *to_shared = *from;
#endif
}

INLINE void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

INLINE void load_tile(const Exchange& a, const Tile& tile, const Cell* grid, Cell* cells) {
  constexpr int phases = layer_cells < interpolation_threads ? interpolation_threads / layer_cells : 1;
  const Bins& bins = a.points.bins;
  for (int own = threadIdx.x; own < layer_cells * phases; own += interpolation_threads) {
    const int cell = own % layer_cells;
    const Cell* line = grid + wrap(corner_x(bins, tile.column) + cell % tile_x, a.points.grid.size[0]) +
                       wrap(corner_y(bins, tile.column) + cell / tile_x, a.points.grid.size[1]) * a.points.grid.pitch;
    for (int layer = own / layer_cells; layer < tile.layers; layer += phases)
      start_copy(cells + layer * layer_cells + cell,
                 line + wrap(tile.first_layer + layer, bins.layers) * layer_stride(a.points.grid));
  }
}

struct Corner {
  int x, y, layer;

  INLINE int offset() const { return layer * layer_cells + y * tile_x + x; }
};

/// A point's first cell within the tile. In 1-D it is all in `x`.
INLINE Corner corner_of(const Tile& tile, const Word (&words)[dims]) {
  if constexpr (dims == 1)
    return {(cell_of(words[0]) - tile.first_layer * patch_side) & (known_cells(is_compact) - 1), 0, 0};
  return {cell_of(words[0]) % patch_side, dims == 3 ? cell_of(words[dims / 2]) % patch_side : 0,
          (cell_of(words[dims - 1]) - tile.first_layer) & (known_cells(is_compact) - 1)};
}

/// All lanes step through their windows alike, so they never meet in a bank if their first cells do not. This lists the
/// points with one of each bank at a time. Which thread takes a point changes no result.
INLINE void deal_by_bank(const Exchange& a, const Tile& tile, unsigned short* dealt) {
  __shared__ __align__(16) int counts[banks];
  __shared__ unsigned short ranks[max_tile_points];
  const int count = tile.end_point - tile.first_point;
  if (threadIdx.x < banks) counts[threadIdx.x] = 0;
  __syncthreads();
  for (int own = threadIdx.x; own < count; own += interpolation_threads) {
    Word words[dims];
#pragma unroll
    for (int axis = 0; axis < dims; ++axis) words[axis] = word_of(a, axis, tile.first_point + own);
    const int bank = corner_of(tile, words).offset() % banks;
    ranks[own] = atomicAdd(&counts[bank], 1) * banks + bank;
  }
  __syncthreads();  // the counts are complete
  for (int own = threadIdx.x; own < count; own += interpolation_threads) {
    const int bank = ranks[own] % banks, rank = ranks[own] / banks;
    int position = 0;
#pragma unroll
    for (int other = 0; other < banks; ++other) position += min(counts[other], rank + (other < bank));
    dealt[position] = own;
  }
}

KERNEL(interpolation_threads) interpolate(const Exchange a, const Window window) {
  __shared__ unsigned short dealt[deals_by_bank ? max_tile_points : 1];
  const Grid& grid = a.points.grid;
  const int groups = (a.vectors + vectors - 1) / vectors;
  const int first_vector = blockIdx.x % groups * vectors,
            own_vectors = vectors == 1 ? 1 : min(vectors, a.vectors - first_vector);
  const Tile tile = static_cast<const Tile*>(a.tasks)[blockIdx.x / groups];
  const Cell* grids = static_cast<const Cell*>(a.grids) + first_vector * grid.cells();
  Cell* cells = reinterpret_cast<Cell*>(dynamic_shared);
  const int tile_cells = tile.layers * layer_cells, count = tile.end_point - tile.first_point;
  if constexpr (uses_shared_tile) {
    for (int vector = 0; vector < own_vectors; ++vector)
      load_tile(a, tile, grids + vector * grid.cells(), cells + vector * tile_cells);
    if constexpr (deals_by_bank) deal_by_bank(a, tile, dealt);
    finish_copies();
    __syncthreads();
  }

  for (int turn = threadIdx.x; turn < count; turn += interpolation_threads) {
    const unsigned point = tile.first_point + (deals_by_bank ? dealt[turn] : turn), index = a.points.order[point];
    Word words[dims];
    Real weights[dims][width];
#pragma unroll
    for (int axis = 0; axis < dims; ++axis) words[axis] = word_of(a, axis, point);
#pragma unroll
    for (int axis = 0; axis < dims; ++axis) evaluate(window, words[axis], weights[axis]);
    const Corner corner = corner_of(tile, words);

    for (int vector = 0; vector < own_vectors; ++vector) {
      const Cell* first_cell = cells + (vector * tile_cells + corner.offset());
      const auto row_sum = [&](int layer, int y) {
        const Bins& bins = a.points.bins;
        Cell sum{};
#pragma unroll
        for (int x = 0; x < width; ++x) {
          Cell cell;
          if constexpr (uses_shared_tile) {
            cell = first_cell[Corner{x, y, layer}.offset()];
          } else {
            cell = grids[vector * grid.cells() +
                         wrap(tile.first_layer + corner.layer + layer, bins.layers) * layer_stride(grid) +
                         wrap(corner_y(bins, tile.column) + corner.y + y, grid.size[1]) * grid.pitch +
                         wrap(corner_x(bins, tile.column) + corner.x + x, grid.size[0])];
          }
          sum = x == 0 ? cell * weights[0][x] : sum + cell * weights[0][x];
        }
        return sum;
      };
      Cell sum{};
      // A wide window's layers stay a loop, whose weights move down by one each time.
      Real of_layers[width];
#pragma unroll
      for (int layer = 0; layer < width; ++layer) of_layers[layer] = weights[dims - 1][layer];
      constexpr int unrolled = dims == 3 && width > 7 ? 1 : width;
#pragma unroll unrolled
      for (int layer = 0; layer < (dims == 1 ? 1 : width); ++layer) {
        Cell plane = dims == 3 ? row_sum(layer, 0) * weights[dims / 2][0] : row_sum(layer, 0);
#pragma unroll
        for (int y = 1; y < (dims == 3 ? width : 1); ++y) plane = plane + row_sum(layer, y) * weights[dims / 2][y];
        sum = dims == 1 ? plane : sum + plane * of_layers[0];
#pragma unroll
        for (int n = 1; n < width; ++n) of_layers[n - 1] = of_layers[n];
      }
      static_cast<Cell*>(a.values)[long(first_vector + vector) * a.points.count + index] =
          a.factors != nullptr ? sum * factor_of(a, point) : sum;
    }
  }
}
