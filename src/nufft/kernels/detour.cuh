// Interpolated values go anywhere in the caller's array, and each that misses L2 costs a read and a write of device
// memory. So in a large array they take a detour. It is cut into stretches, and a value first goes to the next free
// place of its stretch, so that L2 sees whole lines being filled. Each stretch is then put in order in shared memory.
// Which value takes which place varies from run to run, but changes no result.

constexpr unsigned stretch_values = stretch_bytes / sizeof(Cell);

/// A thread for each stretch.
KERNEL(element_threads) open_stretches(const Detour a) {
  const long stretch = thread_number();
  if (stretch * stretch_values < a.count) a.next_places[stretch * counter_spacing] = stretch * stretch_values;
}

/// A block for each tile, so that neighbouring places go to points that are interpolated at about the same time.
/// Points that come in order meet in one stretch, so a warp counts them first.
KERNEL(placing_threads) choose_places(const Detour a, const Tile* tiles) {
  const Tile tile = tiles[blockIdx.x];
  for (unsigned round = tile.first_point; round < tile.end_point; round += placing_threads) {
    const unsigned rank = round + threadIdx.x, lanes = __ballot_sync(whole_warp, rank < tile.end_point);
    if (rank >= tile.end_point) return;
    const unsigned index = a.places[rank], stretch = index / stretch_values;
#if __CUDA_ARCH__ >= 700
    const unsigned alike = __match_any_sync(lanes, stretch);
#else
    const unsigned alike = 1u << lane_number();
#endif
    const int leader = __ffs(alike) - 1;
    const unsigned first =
        lane_number() == leader ? atomicAdd(&a.next_places[stretch * counter_spacing], __popc(alike)) : 0;
    const unsigned place = __shfl_sync(lanes, first, leader) + __popc(alike & lanes_below());
    a.places[rank] = place;
    a.homes[place] = index % stretch_values;
  }
}

/// A block for each stretch of each vector.
KERNEL(element_threads) send_home(const Detour a) {
  constexpr int turns = stretch_values / element_threads;
  __shared__ Cell ordered[stretch_values];
  const unsigned stretches = (a.count + stretch_values - 1) / stretch_values;
  const unsigned first = blockIdx.x % stretches * stretch_values, count = min(stretch_values, a.count - first);
  Cell* values = static_cast<Cell*>(a.values) + long(blockIdx.x / stretches) * a.count + first;
  Cell own[turns];
  unsigned homes[turns];
#pragma unroll
  for (int turn = 0; turn < turns; ++turn) {
    const unsigned place = min(turn * element_threads + threadIdx.x, count - 1);
    own[turn] = values[place], homes[turn] = a.homes[first + place];
  }
#pragma unroll
  for (int turn = 0; turn < turns; ++turn) {
    if (turn * element_threads + threadIdx.x < count) ordered[homes[turn]] = own[turn];
  }
  __syncthreads();
#pragma unroll
  for (int turn = 0; turn < turns; ++turn) {
    const unsigned home = turn * element_threads + threadIdx.x;
    if (home < count) values[home] = ordered[home];
  }
}

/// For spreading, which reads values where they are. A thread for each sorted point.
KERNEL(element_threads) restore_order(const Detour a) {
  const long rank = thread_number();
  if (rank >= a.count) return;
  const unsigned place = a.places[rank];
  a.order[rank] = place - place % stretch_values + a.homes[place];
}
