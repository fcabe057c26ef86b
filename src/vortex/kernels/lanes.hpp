// The order of values in a FastLanes block, for the host and for kernels.
#ifndef SQUALL_VORTEX_LANES_HPP
#define SQUALL_VORTEX_LANES_HPP

namespace squall::vortex {

/// A block of values of T bits has 1024 / T lanes of T rows each. A row of all lanes is 128 bytes.
constexpr int block_rows = 1024, lane_row_bytes = 128;

/// 0, 4, 2, 6, 1, 5, 3, 7, which is its own inverse.
constexpr int lane_order(int n) { return 0x73516240 >> 4 * n & 7; }

/// Where `row` of lane 0 is in its block. The other lanes follow it.
constexpr int position_of_row(int row) { return 16 * lane_order(row >> 3) + 128 * (row & 7); }

constexpr int row_of_position(int position, int lanes) {
  return 8 * lane_order((position & 127 & -lanes) >> 4) + (position >> 7);
}

/// Deltas are stored transposed: position j holds the block's row `untransposed(j)`.
constexpr int untransposed(int j) { return 64 * (j & 15) + 8 * lane_order(j >> 4 & 7) + (j >> 7); }
constexpr int transposed(int row) { return (row >> 6) + 16 * lane_order(row >> 3 & 7) + 128 * (row & 7); }

}  // namespace squall::vortex

#endif
