// The arguments of the GPU kernels, and the constants that they and the host must agree on.
#ifndef __CUDACC_RTC__
#pragma once
#include "nufft/kernels/shared.hpp"
#endif

namespace squall::nufft::gpu {

constexpr int element_threads = 256;

/// How points are sorted. The slowest axis is cut into layers and the others into patches; a column is one patch
/// through all layers. In 1-D there is one column, and each patch is a layer. A point belongs to its window's first
/// cell.
struct Bins {
  int dims, width;
  int patches_x, patches_y, layers;
  /// Whether three coordinates share two words.
  bool is_compact;

  static constexpr int patch_side(int dims) { return dims == 3 ? 8 : 16; }
  /// How many patches along an axis one window can touch.
  static constexpr int reach(int dims, int width) { return (width + patch_side(dims) - 2) / patch_side(dims) + 1; }
  /// A bin's points are ordered by the axes on which they touch the farthest patch: none, x, both, y. So those that
  /// touch any one patch are a single range.
  static constexpr int classes(int dims) { return dims == 3 ? 4 : 2; }

  constexpr int columns() const { return patches_x * patches_y; }
  constexpr unsigned keys() const { return unsigned(columns()) * layers * classes(dims); }
};

/// A point is stored as one word of its real type's size for each axis: the low bits of its cell, above its fraction.
constexpr int fraction_bits(int real_bytes) { return real_bytes == 4 ? 23 : 52; }
/// Compact words have 3 + 18 bits of x or y, above a half of z's 5 + 17.
constexpr int compact_fraction_bits(int axis) { return axis == 2 ? 17 : 18; }
/// Words tell so many layers apart.
constexpr int known_cells(bool is_compact) { return is_compact ? 32 : 512; }

struct SortedPoints {
  Bins bins;
  Grid grid;
  unsigned count;
  /// By key, where its points start.
  const unsigned* starts;
  /// Each point's index in the caller's order, or its place on a `Detour`.
  const unsigned* order;
  const void* words[3];
};

/// A warp's share of spreading: the points that touch a column, from one place in one layer to another.
struct Piece {
  int column, first_layer, end_layer;
  unsigned first_point, end_point;
  /// All pieces of the column.
  unsigned first_piece, last_piece;
};

/// A block's share of interpolation: some of the points that belong to a column, and the layers that they read.
struct Tile {
  int column, first_layer, layers;
  unsigned first_point, end_point;
};

struct alignas(8) KeyedPoint {
  unsigned key, point;
};

struct MakeKeys {
  Axes axes;
  Bins bins;
  unsigned count;
  KeyedPoint* keyed;
};

constexpr int sort_threads = 256, sort_items = 16;

struct SortPass {
  const KeyedPoint* from;
  KeyedPoint* to;
  /// By block and digit.
  unsigned* histograms;
  unsigned count, per_block;
  int shift, bits;
};

struct IndexKeys {
  const KeyedPoint* sorted;
  unsigned count, keys;
  unsigned *starts, *order;
};

struct PackPoints {
  Axes axes;
  SortedPoints points;
  /// Null, or room for two words of each point, side by side.
  void* pairs;
};

constexpr int stretch_bytes = 32 << 10, counter_spacing = 8, placing_threads = 512;

struct Detour {
  unsigned count;
  /// By sorted point. It starts as the order.
  unsigned* places;
  /// By place, where in the stretch its value belongs.
  unsigned short* homes;
  // Each of these is for one step alone.
  unsigned *next_places = nullptr, *order = nullptr;
  void* values = nullptr;
};

struct TaskCounts {
  unsigned pieces, tiles, finite_points, most_pieces_of_a_column;
};

constexpr int scan_threads = 1024;

struct PlanTasks {
  SortedPoints points;
  /// In points; writing a layer counts as `layer_work` of them.
  long piece_work;
  int layer_work, tile_layers;
  unsigned tile_points;
  /// Running totals, by column and by run of layers.
  unsigned *pieces_before, *tiles_before;
  TaskCounts* counts;
  Piece* pieces;
  Tile* tiles;

  constexpr int runs() const { return (points.bins.layers + tile_layers - 1) / tile_layers * points.bins.columns(); }
};

struct FindExtent {
  Axis axis;
  long count;
  /// The least and the greatest that each warp saw. A value that is not finite makes both infinite.
  double* bounds;
};

constexpr int spread_warps = 4, interpolation_threads = 256, max_tile_points = 2048;

/// The weights of layers that spreading stages for a point. In 2-D, tensor cores take them in fours.
constexpr int staged_layers(int dims, int width, bool uses_tensor_cores) {
  const int group = dims == 2 && uses_tensor_cores ? 4 : 2;
  return dims == 1 ? 0 : (width + group - 1) / group * group;
}

/// For spreading and interpolation.
struct Exchange {
  SortedPoints points;
  const void* tasks;
  unsigned task_count;
  int vectors;
  void *values, *grids;
  /// Null, or a complex number for each sorted point.
  const void* factors;
  bool conjugates;
  /// What each piece has spread beyond its last layer.
  void* carries;
};

constexpr int max_fft_stages = 8;
/// As many as have enough registers.
constexpr int max_fft_threads(int real_bytes) { return real_bytes == 4 ? 1024 : 768; }

struct FftStage {
  int radix, butterflies;
  /// The distance of a butterfly's rows in shared memory.
  int step;
  /// By butterfly: its first row, and above 16 bits where its twiddles start.
  const unsigned* places;
  const void* twiddles;
};

/// FFTs along one axis, in place. A block takes 2^`line_bits` neighbouring lines.
struct FftPass {
  int length, stage_count, line_bits;
  FftStage stages[max_fft_stages];
  /// By position after the last stage, the slot of its mode or -1; and by slot, its row in shared memory.
  const int *slots, *rows;
  Grid grid;
  Modes modes[3];
  /// Along a strided axis, the distance of elements and of the `sheets` sets of lines in a grid.
  long stride, sheet_stride, sheets;
  int vectors;
  void *grids, *values;
};

/// Between the modes and grids that cuFFT transforms whole.
struct Resample {
  Grid grid;
  Modes modes[3];
  int sign;
  void *grids, *values;
};

}  // namespace squall::nufft::gpu
