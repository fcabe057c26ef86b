// What spreading and interpolation share. They are compiled for `dims`, `width`, `terms` and `vectors`, the number of
// vectors that share one evaluation of the weights.

constexpr int patch_side = Bins::patch_side(dims);

/// For each of the window's first cells, a polynomial in rising powers. The last cells mirror them.
struct Window {
  Real coefficients[(width + 1) / 2][terms];
};

INLINE void evaluate(const Window& window, Word word, Real (&weights)[width]) {
  // The fraction becomes the mantissa of a number in [2, 4).
  const Word bits = (word & ((Word(1) << word_fraction_bits) - 1)) | Word(1) << (8 * sizeof(Word) - 2);
  const Real t = (is_single ? Real(__uint_as_float(unsigned(bits))) : Real(__longlong_as_double(long(bits)))) - 3;
  const Real square = t * t;
#pragma unroll
  for (int cell = 0; cell < (width + 1) / 2; ++cell) {
    const Real* c = window.coefficients[cell];
    Real even = c[terms - 2], odd = c[terms - 1];
#pragma unroll
    for (int power = terms - 4; power >= 0; power -= 2)
      even = even * square + c[power], odd = odd * square + c[power + 1];
    weights[cell] = 2 * cell + 1 == width ? even : even + odd * t;
    if (2 * cell + 1 < width) weights[width - 1 - cell] = even - odd * t;
  }
}

constexpr int reals_per_chunk = 16 / sizeof(Real);
constexpr int whole_chunks(int reals) { return (reals + reals_per_chunk - 1) / reals_per_chunk * reals_per_chunk; }
/// Records that lie an odd number of 16-byte chunks apart are in different banks.
constexpr int odd_chunks(int reals) { return (whole_chunks(reals) / reals_per_chunk | 1) * reals_per_chunk; }

/// Numbers that move in 16-byte accesses.
template <int Count>
struct alignas(16) Chunks {
  Real at[whole_chunks(Count)];
};

/// Writes the weights of `Count` cells, of which the window starts at `first`. That may lie outside them.
template <int Count>
INLINE void stage_weights(const Window& window, Word word, int first, Real* staged) {
  Real weights[width];
  evaluate(window, word, weights);
  *reinterpret_cast<Chunks<Count>*>(staged) = {};
#pragma unroll
  for (int cell = 0; cell < width; ++cell) {
    if (unsigned(first + cell) < Count) staged[first + cell] = weights[cell];
  }
}

INLINE Word word_of(const Exchange& a, int axis, unsigned point) { return word_of(a.points, is_compact, axis, point); }

INLINE Cell factor_of(const Exchange& a, unsigned point) {
  const Cell factor = static_cast<const Cell*>(a.factors)[point];
  return {factor.re, a.conjugates ? -factor.im : factor.im};
}

/// The first cell of a column's patch.
INLINE int corner_x(const Bins& bins, int column) {
  return (dims == 3 ? column % bins.patches_x : column) * patch_side;
}
INLINE int corner_y(const Bins& bins, int column) { return dims == 3 ? column / bins.patches_x * patch_side : 0; }

INLINE long layer_stride(const Grid& grid) {
  return dims == 1 ? patch_side : dims == 2 ? grid.pitch : grid.pitch * grid.size[1];
}

// sum += a b on the tensor cores, for 16 x 8 by 8 x 8. Lane 4 g + m holds rows g and g + 8 of `a` at columns m and
// m + 4, column g of `b` at rows m and m + 4, and rows g and g + 8 of `sum` at columns 2 m and 2 m + 1.

INLINE void multiply_add(double (&sum)[4], const double (&a)[4], double b0, double b1) {
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b0), "d"(b1));
}

/// The same for 16 x 4 by 4 x 8.
INLINE void multiply_add(double (&sum)[4], double a0, double a1, double b) {
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
      : "d"(a0), "d"(a1), "d"(b));
}

/// It reads only the first 11 bits of each factor's significand.
INLINE void multiply_add_tf32(float (&sum)[4], const float (&a)[4], float b0, float b1) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(__float_as_uint(a[0])), "r"(__float_as_uint(a[1])), "r"(__float_as_uint(a[2])), "r"(__float_as_uint(a[3])),
        "r"(__float_as_uint(b0)), "r"(__float_as_uint(b1)));
}

INLINE float beyond_tf32(float x) { return x - __uint_as_float(__float_as_uint(x) & 0xffffe000u); }

INLINE void multiply_add(float (&sum)[4], const float (&a)[4], float b0, float b1) {
  const float rest[4] = {beyond_tf32(a[0]), beyond_tf32(a[1]), beyond_tf32(a[2]), beyond_tf32(a[3])};
  multiply_add_tf32(sum, rest, b0, b1);
  multiply_add_tf32(sum, a, beyond_tf32(b0), beyond_tf32(b1));
  multiply_add_tf32(sum, a, b0, b1);
}

/// For 16 x 4 by 4 x 8, both corrections fit into one product.
INLINE void multiply_add(float (&sum)[4], float a0, float a1, float b) {
  multiply_add_tf32(sum, {a0, a1, beyond_tf32(a0), beyond_tf32(a1)}, beyond_tf32(b), b);
  asm("mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(__float_as_uint(a0)), "r"(__float_as_uint(a1)), "r"(__float_as_uint(b)));
}
