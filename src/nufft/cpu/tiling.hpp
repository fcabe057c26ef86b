// The CPU sorts points into tiles of the grid. A task copies one tile, with the halo that its windows reach, into
// memory that stays in a core's cache.
#pragma once

#include <optional>
#include <vector>

#include "nufft/cpu/vectors.hpp"
#include "nufft/engine.hpp"

namespace squall::nufft::cpu {

struct Tiling {
  explicit Tiling(const Layout& layout);

  std::int64_t tiles() const { return counts[0] * counts[1] * counts[2]; }
  /// The position of a tile along each axis.
  Sizes position_of(std::int64_t tile) const {
    return {tile % counts[0], tile / counts[0] % counts[1], tile / counts[0] / counts[1]};
  }
  std::int64_t first_cell(int axis, std::int64_t position) const { return position << bits[axis]; }
  /// With the halo.
  std::int64_t length(int axis, std::int64_t position) const {
    return std::min<std::int64_t>(1 << bits[axis], grid.size[axis] - first_cell(axis, position)) + halo[axis];
  }
  /// Tiles are added to the grid by rising rank. Neighbours are far apart in it, so that few wait.
  std::int64_t rank_of(std::int64_t tile) const;
  /// Calls `visit` with each other tile whose copy shares a cell with this one's.
  void for_neighbours(std::int64_t tile, const auto& visit) const;

  Grid grid;
  std::array<int, 3> bits{}, halo{};
  Sizes counts{};
  /// Of a copy, in cells. Rows have room for whole vectors.
  std::int64_t row_cells, plane_cells, copy_cells;
};

void Tiling::for_neighbours(std::int64_t tile, const auto& visit) const {
  const Sizes own = position_of(tile);
  // A halo can reach across a short last tile.
  std::array<std::array<std::int64_t, 5>, 3> near{};
  std::array<int, 3> found{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto reaches = [&](std::int64_t from, std::int64_t to) {
      return (first_cell(axis, to) - first_cell(axis, from) + grid.size[axis]) % grid.size[axis] < length(axis, from);
    };
    for (std::int64_t step = 0; step < std::min<std::int64_t>(5, counts[axis]); ++step) {
      const std::int64_t other = (own[axis] + step + 2 * counts[axis] - 2) % counts[axis];
      if (reaches(own[axis], other) || reaches(other, own[axis])) near[axis][found[axis]++] = other;
    }
  }
  for (int z = 0; z < found[2]; ++z) {
    for (int y = 0; y < found[1]; ++y) {
      for (int x = 0; x < found[0]; ++x) {
        const std::int64_t other = (near[2][z] * counts[1] + near[1][y]) * counts[0] + near[0][x];
        if (other != tile) visit(other);
      }
    }
  }
}

/// Some of a tile's points.
struct Task {
  std::int64_t tile, first, count;
  /// Among the tile's tasks.
  int number;
  /// Whether so many points share cells that sums in single precision would lose digits.
  bool is_crowded = false;
};

template <class Real>
struct SortedPoints {
  /// As in `Run`.
  std::int64_t* order;
  std::int32_t* offsets;
  Real* places;
  /// By the rank of their tiles.
  std::vector<Task> tasks{};
  std::vector<int> tasks_of_tile{};
};

/// The order does not depend on the number of threads. Nothing if a coordinate is not finite.
template <class Real>
std::optional<SortedPoints<Real>> sort_into_tiles(const Layout& layout, const Tiling& tiling, const Loops<Real>& loops,
                                                  const Axes& axes, std::int64_t count, Holding& holding);

}  // namespace squall::nufft::cpu
