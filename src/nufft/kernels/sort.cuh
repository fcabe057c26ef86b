// Sorts points into bins by a stable radix sort, so that their order, and with it every sum, is the same on every run.

/// Returns whether all of a point's coordinates are finite.
INLINE bool place_point(const Axes& axes, const Bins& bins, long point, Place (&places)[3]) {
  double x[3] = {};
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    if (axis < bins.dims) x[axis] = axes.along[axis].value<Real>(point);
  }
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    const int bits = bins.is_compact ? compact_fraction_bits(axis) : word_fraction_bits;
    places[axis] = axis < bins.dims ? axes.along[axis].place(x[axis], bins.width, bits) : Place{};
  }
  return is_finite(x[0] * 0 + x[1] * 0 + x[2] * 0);
}

/// A thread for each point. One that is not finite gets the key after the last.
KERNEL(element_threads) make_keys(const MakeKeys a) {
  const long point = thread_number();
  if (point >= a.count) return;
  const Bins& bins = a.bins;
  const int side = Bins::patch_side(bins.dims), farthest = (Bins::reach(bins.dims, bins.width) - 1) * side;
  Place places[3];
  const bool is_valid = place_point(a.axes, bins, point, places);
  const unsigned cell[3] = {unsigned(places[0].cell), unsigned(places[1].cell), unsigned(places[2].cell)};
  const bool is_far_x = (cell[0] & (side - 1)) + bins.width > farthest, is_far_y = cell[1] % 8 + bins.width > farthest;
  unsigned key = cell[0] / 16 * 2u + is_far_x;
  if (bins.dims == 2) key = (unsigned(cell[0] / 16) * bins.layers + cell[1]) * 2 + is_far_x;
  if (bins.dims == 3) {
    key = (unsigned(cell[1] / 8 * bins.patches_x + cell[0] / 8) * bins.layers + cell[2]) * 4 +
          (is_far_y ? 3 - is_far_x : is_far_x);
  }
  a.keyed[point] = {is_valid ? key : bins.keys(), unsigned(point)};
}

INLINE unsigned digit_of(const SortPass& a, KeyedPoint item) { return item.key >> a.shift & ((1u << a.bits) - 1); }

/// A block for each stretch of points.
KERNEL(sort_threads) count_digits(const SortPass a) {
  __shared__ unsigned counts[sort_threads];
  counts[threadIdx.x] = 0;
  __syncthreads();
  const unsigned first = blockIdx.x * a.per_block, end = min(a.count, first + a.per_block);
  for (unsigned own = first + threadIdx.x; own < end; own += sort_threads * sort_items) {
    unsigned digits[sort_items];
#pragma unroll
    for (int n = 0; n < sort_items; ++n) digits[n] = digit_of(a, a.from[min(own + n * sort_threads, end - 1)]);
#pragma unroll
    for (int n = 0; n < sort_items; ++n) {
      if (own + n * sort_threads < end) atomicAdd(&counts[digits[n]], 1);
    }
  }
  __syncthreads();
  a.histograms[blockIdx.x * sort_threads + threadIdx.x] = counts[threadIdx.x];
}

/// The total of the values of the threads before this one.
INLINE unsigned total_before(unsigned value) {
  __shared__ unsigned warp_totals[sort_threads / 32];
  const unsigned running = running_total(value);
  __syncthreads();  // the last totals have been read
  if (lane_number() == 31) warp_totals[threadIdx.x / 32] = running;
  __syncthreads();
  unsigned total = running - value;
#pragma unroll
  for (int warp = 0; warp < sort_threads / 32; ++warp) total += warp < threadIdx.x / 32 ? warp_totals[warp] : 0;
  return total;
}

/// The same blocks. Thread d keeps the place where the block's next point with digit d goes. Each round's points are
/// ordered in shared memory first, so that they are written in runs.
KERNEL(sort_threads, 3) move_by_digit(const SortPass a) {
  constexpr int warps = sort_threads / 32;
  __shared__ unsigned short places[warps][sort_threads];
  __shared__ unsigned shifts[sort_threads];
  __shared__ KeyedPoint ordered[sort_threads * sort_items];
  const int warp = threadIdx.x / 32;
  unsigned total = 0, next = 0;
#pragma unroll 32
  for (unsigned block = 0; block < gridDim.x; ++block) {
    const unsigned count = a.histograms[block * sort_threads + threadIdx.x];
    total += count, next += block < blockIdx.x ? count : 0;
  }
  next += total_before(total);

  const unsigned first = blockIdx.x * a.per_block, end = min(a.count, first + a.per_block);
  for (unsigned round = first; round < end; round += sort_threads * sort_items) {
    const unsigned own = round + warp * 32 * sort_items + lane_number();
    KeyedPoint items[sort_items];
    unsigned ranks[sort_items];
#pragma unroll
    for (int n = 0; n < sort_items; ++n) items[n] = a.from[min(own + 32 * n, end - 1)];
    for (int digit = lane_number(); digit < sort_threads; digit += 32) places[warp][digit] = 0;
#pragma unroll
    for (int n = 0; n < sort_items; ++n) {
      const unsigned digit = digit_of(a, items[n]);
      unsigned alike = __ballot_sync(whole_warp, own + 32 * n < end);
#pragma unroll
      for (int bit = 0; bit < 8; ++bit) {
        const unsigned ones = __ballot_sync(whole_warp, digit >> bit & 1);
        alike &= digit >> bit & 1 ? ones : ~ones;
      }
      __syncwarp();
      ranks[n] = places[warp][digit] + __popc(alike & lanes_below());
      __syncwarp();
      if (alike >> lane_number() == 1) places[warp][digit] = ranks[n] + 1;
    }
    __syncthreads();  // each warp has counted, and the last round has been written
    unsigned count = 0;
#pragma unroll
    for (int other = 0; other < warps; ++other) count += places[other][threadIdx.x];
    unsigned place = total_before(count);
    shifts[threadIdx.x] = next - place;
    next += count;
#pragma unroll
    for (int other = 0; other < warps; ++other) {
      const unsigned of_warp = places[other][threadIdx.x];
      places[other][threadIdx.x] = place;
      place += of_warp;
    }
    __syncthreads();  // the counts have become places
#pragma unroll
    for (int n = 0; n < sort_items; ++n) {
      if (own + 32 * n < end) ordered[places[warp][digit_of(a, items[n])] + ranks[n]] = items[n];
    }
    __syncthreads();
#pragma unroll
    for (int n = 0; n < sort_items; ++n) {
      const unsigned at = n * sort_threads + threadIdx.x;
      if (round + at < end) a.to[shifts[digit_of(a, ordered[at])] + at] = ordered[at];
    }
  }
}

/// A thread for each key and for each point.
KERNEL(element_threads) index_keys(const IndexKeys a) {
  const long number = thread_number();
  if (number < a.count) a.order[number] = a.sorted[number].point;
  if (number > a.keys) return;
  unsigned low = 0, high = a.count;
  while (low < high) {
    const unsigned middle = low + (high - low) / 2;
    if (a.sorted[middle].key < number) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  a.starts[number] = low;
}

INLINE void make_words(const PackPoints& a, long point, Word (&words)[3]) {
  Place places[3];
  place_point(a.axes, a.points.bins, point, places);
#pragma unroll
  for (int axis = 0; axis < 3; ++axis)
    words[axis] =
        Word(places[axis].cell) << word_fraction_bits | Word(places[axis].fraction >> (64 - word_fraction_bits));
  if (a.points.bins.is_compact) {
    words[0] = words[0] >> 5 << 11 | (words[2] >> 17 & 2047);
    words[1] = words[1] >> 5 << 11 | (words[2] >> 6 & 2047);
  }
}

struct alignas(2 * sizeof(Word)) WordPair {
  Word first, second;
};

/// A thread for each point, in the caller's order. Sorting then takes one random read of a point, not one per axis.
KERNEL(element_threads) pair_words(const PackPoints a) {
  const long point = thread_number();
  if (point >= a.points.count) return;
  Word words[3];
  make_words(a, point, words);
  static_cast<WordPair*>(a.pairs)[point] = {words[0], words[1]};
}

/// A thread for each sorted point.
KERNEL(element_threads) pack_points(const PackPoints a) {
  const long rank = thread_number();
  if (rank >= a.points.count) return;
  Word words[3] = {};
  if (a.pairs != nullptr) {
    const WordPair pair = static_cast<const WordPair*>(a.pairs)[a.points.order[rank]];
    words[0] = pair.first, words[1] = pair.second;
  } else {
    make_words(a, a.points.order[rank], words);
  }
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    if (a.points.words[axis] != nullptr)
      static_cast<Word*>(const_cast<void*>(a.points.words[axis]))[rank] = words[axis];
  }
}
