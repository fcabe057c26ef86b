// The start of every module, after `Real` and the shared headers.
using namespace squall::nufft;
using namespace squall::nufft::gpu;

using Cell = Complex<Real>;
template <bool Condition, class Then, class Else>
struct Choose {
  using Type = Then;
};
template <class Then, class Else>
struct Choose<false, Then, Else> {
  using Type = Else;
};
constexpr bool is_single = sizeof(Real) == 4;
using Word = Choose<is_single, unsigned, unsigned long>::Type;
constexpr int word_fraction_bits = fraction_bits(sizeof(Real));
constexpr unsigned whole_warp = ~0u;

/// Takes the threads of a block, and perhaps the blocks that must fit on a multiprocessor.
#define KERNEL(...) extern "C" __global__ void __launch_bounds__(__VA_ARGS__)
#define INLINE __device__ __forceinline__

extern __shared__ __align__(16) unsigned char dynamic_shared[];

INLINE long thread_number() { return long(blockIdx.x) * blockDim.x + threadIdx.x; }
INLINE int lane_number() { return threadIdx.x % 32; }
INLINE unsigned lanes_below() { return (1u << lane_number()) - 1; }
INLINE int cell_of(Word word) { return int(word >> word_fraction_bits); }
INLINE Word word_of(const SortedPoints& points, bool is_compact, int axis, unsigned point) {
  const auto stored = [&](int number) { return static_cast<const Word*>(points.words[number])[point]; };
  if (!is_compact) return stored(axis);
  return axis < 2 ? stored(axis) >> 11 << 5 : ((stored(0) & 2047) << 11 | (stored(1) & 2047)) << 6;
}

/// For an index below twice the size.
INLINE int wrap(int index, int size) { return index >= size ? index - size : index; }

INLINE unsigned running_total(unsigned value) {
#pragma unroll
  for (int step = 1; step < 32; step *= 2) {
    const unsigned before = __shfl_up_sync(whole_warp, value, step);
    if (lane_number() >= step) value += before;
  }
  return value;
}

/// The bin whose points touch a layer of a column from `back_x` and `back_y` patches away, times its classes.
INLINE unsigned neighbour_key(const Bins& bins, int dims, int column, int layer, int back_x, int back_y) {
  if (dims == 1) return 2u * (layer >= back_x ? layer - back_x : bins.layers - 1);
  int x = (dims == 3 ? column % bins.patches_x : column) - back_x, y = dims == 3 ? column / bins.patches_x - back_y : 0;
  while (x < 0) x += bins.patches_x;
  while (y < 0) y += bins.patches_y;
  return (unsigned(y * bins.patches_x + x) * bins.layers + layer) * Bins::classes(dims);
}

struct Span {
  unsigned first, end;
};

/// Those of that bin's points that do touch.
INLINE Span touching(const unsigned* starts, int dims, bool is_far_x, bool is_far_y) {
  if (dims < 3) return {starts[is_far_x ? 1 : 0], starts[2]};
  return {starts[is_far_y ? 2 : is_far_x ? 1 : 0], starts[is_far_x ? 3 : 4]};
}
