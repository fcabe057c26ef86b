// FFTs with a positive exponent that skip what a NUFFT does not need: lines of zeros, and bins that are no modes.
// A block keeps a few lines in shared memory, as rows of one element from each, and transforms them there in place.
// Towards the modes that leaves the bins scrambled, which costs nothing as they are picked by a table anyway. Towards
// the grid every step is transposed. The length is known only at run time, so no size compiles anything.

INLINE Cell times_i(Cell z) { return {-z.im, z.re}; }

INLINE void transform(Cell (&x)[2]) {
  const Cell sum = x[0] + x[1];
  x[1] = x[0] - x[1], x[0] = sum;
}

INLINE void transform(Cell (&x)[3]) {
  const Cell sum = x[1] + x[2], turned = times_i(x[1] - x[2]) * Real(0.86602540378443865),
             rest = x[0] - sum * Real(0.5);
  x[0] = x[0] + sum, x[1] = rest + turned, x[2] = rest - turned;
}

INLINE void transform(Cell (&x)[4]) {
  const Cell even = x[0] + x[2], odd = x[1] + x[3], straight = x[0] - x[2], turned = times_i(x[1] - x[3]);
  x[0] = even + odd, x[1] = straight + turned, x[2] = even - odd, x[3] = straight - turned;
}

INLINE void transform(Cell (&x)[5]) {
  constexpr Real cos1 = 0.30901699437494742, cos2 = -0.80901699437494742;
  constexpr Real sin1 = 0.95105651629515357, sin2 = 0.58778525229247313;
  const Cell outer = x[1] + x[4], inner = x[2] + x[3], outer_turned = times_i(x[1] - x[4]),
             inner_turned = times_i(x[2] - x[3]);
  const Cell first = x[0] + outer * cos1 + inner * cos2, first_turned = outer_turned * sin1 + inner_turned * sin2;
  const Cell second = x[0] + outer * cos2 + inner * cos1, second_turned = outer_turned * sin2 - inner_turned * sin1;
  x[0] = x[0] + outer + inner;
  x[1] = first + first_turned, x[4] = first - first_turned, x[2] = second + second_turned,
  x[3] = second - second_turned;
}

INLINE void transform(Cell (&x)[6]) {
  Cell even[3] = {x[0], x[2], x[4]}, odd[3] = {x[3], x[5], x[1]};
  transform(even), transform(odd);
#pragma unroll
  for (int bin = 0; bin < 6; ++bin) x[bin] = bin % 2 == 0 ? even[bin % 3] + odd[bin % 3] : even[bin % 3] - odd[bin % 3];
}

INLINE void transform(Cell (&x)[8]) {
  constexpr Real root = 0.70710678118654752;
  Cell even[4] = {x[0], x[2], x[4], x[6]}, odd[4] = {x[1], x[3], x[5], x[7]};
  transform(even), transform(odd);
  odd[1] = (odd[1] + times_i(odd[1])) * root, odd[2] = times_i(odd[2]), odd[3] = (times_i(odd[3]) - odd[3]) * root;
#pragma unroll
  for (int bin = 0; bin < 4; ++bin) x[bin] = even[bin] + odd[bin], x[bin + 4] = even[bin] - odd[bin];
}

INLINE void transform(Cell (&x)[9]) {
  constexpr Cell first{0.76604444311897804, 0.64278760968653933}, second{0.17364817766693035, 0.98480775301220806},
      fourth{-0.93969262078590838, 0.34202014332566873};
  Cell thirds[3][3] = {{x[0], x[3], x[6]}, {x[1], x[4], x[7]}, {x[2], x[5], x[8]}};
  transform(thirds[0]), transform(thirds[1]), transform(thirds[2]);
  Cell across[3][3] = {{thirds[0][0], thirds[1][0], thirds[2][0]},
                       {thirds[0][1], thirds[1][1] * first, thirds[2][1] * second},
                       {thirds[0][2], thirds[1][2] * second, thirds[2][2] * fourth}};
  transform(across[0]), transform(across[1]), transform(across[2]);
#pragma unroll
  for (int bin = 0; bin < 9; ++bin) x[bin] = across[bin % 3][bin / 3];
}

/// Leaves the first cache to the tables.
INLINE Cell load_once(const Cell* from) {
  const auto pair = __ldcg(reinterpret_cast<const Choose<is_single, float2, double2>::Type*>(from));
  return {pair.x, pair.y};
}

/// The side of a stage that is in the grid and not in shared memory, if any.
enum class Outside { none, cells, modes };

/// A thread's line.
struct Line {
  Cell* rows;
  int pitch;
  /// Null past the grid's edge.
  Cell* outside;
};

template <int Radix, bool ToModes, Outside Side, bool IsLast>
INLINE void run_stage(const FftPass& a, const FftStage& stage, const Line& line) {
  if (Side != Outside::none && line.outside == nullptr) return;
  constexpr bool reads_outside = Side == (ToModes ? Outside::cells : Outside::modes);
  constexpr bool writes_outside = Side == (ToModes ? Outside::modes : Outside::cells);
  const int step = stage.step * line.pitch;
#pragma unroll 1
  for (int butterfly = threadIdx.x >> a.line_bits; butterfly < stage.butterflies;
       butterfly += blockDim.x >> a.line_bits) {
    const unsigned place = Side == Outside::cells ? butterfly | butterfly * (Radix - 1) << 16 : stage.places[butterfly];
    Cell* rows = line.rows + (place & 0xffff) * line.pitch;
    Cell x[Radix];
    int outside[Radix];
#pragma unroll
    for (int n = 0; n < Radix; ++n) {
      outside[n] = Side == Outside::modes ? a.slots[butterfly * Radix + n] : butterfly + n * stage.butterflies;
      if (reads_outside) {
        x[n] = Side == Outside::cells || outside[n] >= 0 ? load_once(line.outside + outside[n] * a.stride) : Cell{};
      } else {
        x[n] = rows[n * step];
      }
    }
    if (ToModes) transform(x);
    if (!IsLast) {
#pragma unroll
      for (int n = 1; n < Radix; ++n) x[n] = x[n] * static_cast<const Cell*>(stage.twiddles)[(place >> 16) + n - 1];
    }
    if (!ToModes) transform(x);
#pragma unroll
    for (int n = 0; n < Radix; ++n) {
      if (!writes_outside) {
        rows[n * step] = x[n];
      } else if (Side == Outside::cells || outside[n] >= 0) {
        line.outside[outside[n] * a.stride] = x[n];
      }
    }
  }
}

template <bool ToModes, Outside Side, bool IsLast = Side == Outside::modes>
INLINE void run_stage(const FftPass& a, int number, const Line& line) {
  const FftStage& stage = a.stages[number];
  switch (stage.radix) {
    case 2: return run_stage<2, ToModes, Side, IsLast>(a, stage, line);
    case 3: return run_stage<3, ToModes, Side, IsLast>(a, stage, line);
    case 4: return run_stage<4, ToModes, Side, IsLast>(a, stage, line);
    case 5: return run_stage<5, ToModes, Side, IsLast>(a, stage, line);
    case 6: return run_stage<6, ToModes, Side, IsLast>(a, stage, line);
    case 9: return run_stage<9, ToModes, Side, IsLast>(a, stage, line);
    default: return run_stage<8, ToModes, Side, IsLast>(a, stage, line);
  }
}

/// Along y or z. The modes take the place of the line's first cells. All of a line is read before any is written.
template <bool ToModes>
INLINE void transform_strided(const FftPass& a) {
  const unsigned lines = 1 << a.line_bits, own = threadIdx.x & (lines - 1);
  const unsigned across = unsigned(a.grid.size[0] + lines - 1) >> a.line_bits, sheet = blockIdx.x / across;
  const long x = blockIdx.x % across * lines + own;
  Cell* start = static_cast<Cell*>(a.grids) + sheet / unsigned(a.sheets) * a.grid.cells() +
                sheet % unsigned(a.sheets) * a.sheet_stride + x;
  const Line line{reinterpret_cast<Cell*>(dynamic_shared) + own, int(lines), x < a.grid.size[0] ? start : nullptr};
  const int last = a.stage_count - 1;
  run_stage<ToModes, ToModes ? Outside::cells : Outside::modes>(a, ToModes ? 0 : last, line);
  __syncthreads();
  for (int number = 1; number < last; ++number) {
    run_stage<ToModes, Outside::none>(a, ToModes ? number : last - number, line);
    __syncthreads();
  }
  run_stage<ToModes, ToModes ? Outside::modes : Outside::cells>(a, ToModes ? last : 0, line);
}

/// Along x, between the grid and the caller's modes, which it corrects. Lines are turned round on their way in and out.
template <bool ToModes>
INLINE void transform_rows(const FftPass& a) {
  const int lines = 1 << a.line_bits, pitch = lines | 1, lanes = blockDim.x >> a.line_bits;
  Cell* shared = reinterpret_cast<Cell*>(dynamic_shared);
  const long number = long(blockIdx.x) * lines + threadIdx.x / lanes;
  Digits digits{number};
  const long y = digits.take(a.modes[1].count), z = digits.take(a.modes[2].count);
  const bool is_inside = digits.rest < a.vectors;
  Cell* cells = static_cast<Cell*>(a.grids) + ((digits.rest * a.grid.size[2] + z) * a.grid.size[1] + y) * a.grid.pitch;
  Cell* modes = static_cast<Cell*>(a.values) + number * a.modes[0].count;
  Cell* rows = shared + threadIdx.x / lanes;
  const Real correction = a.modes[1].correction<Real>(y) * a.modes[2].correction<Real>(z);

  const auto move_cells = [&] {
    const int stretch = a.stages[0].butterflies;
    for (int first = threadIdx.x % lanes; is_inside && first < stretch; first += lanes) {
#pragma unroll
      for (int n = 0; n < 9; ++n) {
        if (n >= a.stages[0].radix) continue;
        Cell &inside = rows[(first + n * a.stages[0].step) * pitch], &outside = cells[first + n * stretch];
        (ToModes ? inside : outside) = ToModes ? load_once(&outside) : inside;
      }
    }
  };
  const auto move_modes = [&] {
#pragma unroll 4
    for (int slot = threadIdx.x % lanes; is_inside && slot < a.modes[0].count; slot += lanes) {
      Cell &inside = rows[a.rows[slot] * pitch], &outside = modes[slot];
      (ToModes ? outside : inside) = (ToModes ? inside : outside) * (correction * a.modes[0].correction<Real>(slot));
    }
  };

  if (ToModes) {
    move_cells();
  } else {
    for (int n = threadIdx.x; n < a.stages[0].radix * a.stages[0].step * pitch; n += blockDim.x) shared[n] = {};
    __syncthreads();
    move_modes();
  }
  __syncthreads();
  const Line line{shared + (threadIdx.x & (lines - 1)), pitch, nullptr};
  const int last = a.stage_count - 1;
  for (int step = 0; step <= last; ++step) {
    const int number = ToModes ? step : last - step;
    number == last ? run_stage<ToModes, Outside::none, true>(a, number, line)
                   : run_stage<ToModes, Outside::none>(a, number, line);
    __syncthreads();
  }
  ToModes ? move_modes() : move_cells();
}

KERNEL(max_fft_threads(sizeof(Real))) columns_to_modes(const __grid_constant__ FftPass a) {
  transform_strided<true>(a);
}
KERNEL(max_fft_threads(sizeof(Real))) columns_to_cells(const __grid_constant__ FftPass a) {
  transform_strided<false>(a);
}
KERNEL(max_fft_threads(sizeof(Real))) rows_to_modes(const __grid_constant__ FftPass a) { transform_rows<true>(a); }
KERNEL(max_fft_threads(sizeof(Real))) rows_to_cells(const __grid_constant__ FftPass a) { transform_rows<false>(a); }
