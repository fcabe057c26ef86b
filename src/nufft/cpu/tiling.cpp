#include "nufft/cpu/tiling.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "core/shape.hpp"
#include "nufft/cpu/steps.hpp"
#include "runtime/cpu.hpp"

namespace squall::nufft::cpu {
namespace {

using runtime::cpu::share_out;

/// Within a task, points are ordered by blocks of 8 x 4 x 4 cells, whose windows stay in the first cache.
constexpr std::array<int, 3> block_bits{3, 2, 2};
constexpr int points_that_crowd_a_block = 512;

template <class Real>
class Sorter {
 public:
  Sorter(const Layout& layout, const Tiling& tiling, const Loops<Real>& loops, const Axes& axes, std::int64_t count,
         Holding& holding)
      : dims_(layout.dims),
        width_(layout.window->width),
        tiling_(tiling),
        loops_(loops),
        axes_(axes),
        count_(count),
        threads_(threads_for(30.0 * static_cast<double>(count), runtime::cpu::thread_count())),
        shares_(std::clamp<std::int64_t>(count / tiling.tiles(), 1, threads_)),
        sorted_{reinterpret_cast<std::int64_t*>(holding.allocate(count * 8)),
                reinterpret_cast<std::int32_t*>(holding.allocate(count * 4)),
                reinterpret_cast<Real*>(holding.allocate(count * dims_ * static_cast<std::int64_t>(sizeof(Real))))} {}

  std::optional<SortedPoints<Real>> run() {
    const std::int64_t tiles = tiling_.tiles();
    // By share of the points and tile: first a count, then the next free place.
    std::vector<std::int64_t> next(shares_ * tiles);
    if (!visit_points(
            [&](std::int64_t share, std::int64_t, std::int64_t tile, const auto&) { ++next[share * tiles + tile]; }))
      return std::nullopt;
    std::vector<std::int64_t> starts(tiles + 1);
    for (std::int64_t tile = 0, total = 0; tile < tiles; starts[++tile] = total) {
      for (std::int64_t share = 0; share < shares_; ++share) total += std::exchange(next[share * tiles + tile], total);
    }
    std::vector<std::int64_t> ends(next.size());
    for (std::int64_t n = 0; n < std::ssize(ends); ++n)
      ends[n] = n + tiles < std::ssize(ends) ? next[n + tiles] : starts[n % tiles + 1];
    visit_points([&](std::int64_t share, std::int64_t point, std::int64_t tile, const auto& place_of) {
      // Another thread of the caller's may have changed a coordinate since it was counted.
      if (next[share * tiles + tile] < ends[share * tiles + tile]) store(next[share * tiles + tile]++, point, place_of);
    });
    if (next != ends) return std::nullopt;
    list_tasks(starts);
    order_tasks();
    return std::move(sorted_);
  }

 private:
  bool visit_points(const auto& visit) const {
    std::atomic<bool> are_finite{true};
    share_out(shares_, threads_, [&](std::int64_t share, int) {
      constexpr int batch = 128;
      Place places[3][batch];
      const std::int64_t end = count_ * (share + 1) / shares_;
      for (std::int64_t first = count_ * share / shares_; first < end; first += batch) {
        const auto size = static_cast<int>(std::min<std::int64_t>(batch, end - first));
        for (int axis = 0; axis < dims_; ++axis) {
          if (!loops_.place(axes_.along[axis], width_, first, size, places[axis])) are_finite = false;
        }
        for (int n = 0; n < size; ++n) {
          std::int64_t tile = 0;
          for (int axis = dims_ - 1; axis >= 0; --axis)
            tile = tile * tiling_.counts[axis] + (places[axis][n].cell >> tiling_.bits[axis]);
          visit(share, first + n, tile, [&](int axis) { return places[axis][n]; });
        }
      }
    });
    return are_finite;
  }

  /// Until `order_tasks`, an offset holds the cell within the tile in fields of bits.
  void store(std::int64_t rank, std::int64_t point, const auto& place_of) {
    constexpr int bits = place_bits<Real>;
    std::int32_t fields = 0;
    for (int axis = dims_ - 1; axis >= 0; --axis) {
      const Place place = place_of(axis);
      fields = fields << tiling_.bits[axis] | static_cast<std::int32_t>(place.cell & ((1 << tiling_.bits[axis]) - 1));
      sorted_.places[rank * dims_ + axis] =
          static_cast<Real>(static_cast<std::int64_t>(place.fraction >> (64 - bits))) * (Real(2) / Real(1L << bits)) -
          1;
    }
    sorted_.order[rank] = point;
    sorted_.offsets[rank] = fields;
  }

  void list_tasks(const std::vector<std::int64_t>& starts) {
    // Each task rounds the grid once, so a tile has few however many points there are.
    const std::int64_t most_points = std::max<std::int64_t>(1 << 14, count_ / 256);
    std::vector<std::pair<std::int64_t, std::int64_t>> ranked;
    for (std::int64_t tile = 0; tile < tiling_.tiles(); ++tile) {
      if (starts[tile + 1] > starts[tile]) ranked.emplace_back(tiling_.rank_of(tile), tile);
    }
    std::ranges::sort(ranked);
    sorted_.tasks_of_tile.resize(tiling_.tiles());
    for (const auto& [rank, tile] : ranked) {
      const std::int64_t count = starts[tile + 1] - starts[tile];
      const int parts = sorted_.tasks_of_tile[tile] = static_cast<int>(core::divide_up(count, most_points));
      for (int part = 0; part < parts; ++part)
        sorted_.tasks.push_back(
            {tile, starts[tile] + count * part / parts, count * (part + 1) / parts - count * part / parts, part});
    }
  }

  void order_tasks() {
    struct Point {
      std::int64_t index;
      std::int32_t offset, block;
      std::array<Real, 3> places;
    };
    const std::array<int, 3>& bits = tiling_.bits;
    std::array<int, 3> coarse{};
    for (int axis = 0; axis < dims_; ++axis) coarse[axis] = bits[axis] - block_bits[axis];
    const std::int64_t blocks = 1 << (coarse[0] + coarse[1] + coarse[2]);
    const std::int64_t most = sorted_.tasks.empty() ? 0 : std::ranges::max(sorted_.tasks, {}, &Task::count).count;
    std::vector<Point> all_points(threads_ * most);
    std::vector<std::int64_t> all_starts(threads_ * blocks);
    share_out(std::ssize(sorted_.tasks), threads_, [&](std::int64_t number, int thread) {
      Task& task = sorted_.tasks[number];
      const std::span points(&all_points[thread * most], task.count);
      const std::span starts(&all_starts[thread * blocks], blocks);
      std::ranges::fill(starts, 0);
      for (std::int64_t rank = task.first; Point & point : points) {
        const std::int32_t fields = sorted_.offsets[rank];
        const std::int32_t x = fields & ((1 << bits[0]) - 1), y = fields >> bits[0] & ((1 << bits[1]) - 1),
                           z = fields >> (bits[0] + bits[1]);
        point.index = sorted_.order[rank];
        point.offset = static_cast<std::int32_t>(2 * (z * tiling_.plane_cells + y * tiling_.row_cells + x));
        point.block = (z >> block_bits[2] << coarse[1] | y >> block_bits[1]) << coarse[0] | x >> block_bits[0];
        for (int axis = 0; axis < dims_; ++axis) point.places[axis] = sorted_.places[rank * dims_ + axis];
        ++starts[point.block], ++rank;
      }
      task.is_crowded = sizeof(Real) == 4 && std::ranges::max(starts) > points_that_crowd_a_block;
      std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), task.first);
      for (const Point& point : points) {
        const std::int64_t rank = starts[point.block]++;
        sorted_.order[rank] = point.index;
        sorted_.offsets[rank] = point.offset;
        for (int axis = 0; axis < dims_; ++axis) sorted_.places[rank * dims_ + axis] = point.places[axis];
      }
    });
  }

  int dims_, width_;
  const Tiling& tiling_;
  const Loops<Real>& loops_;
  const Axes& axes_;
  std::int64_t count_;
  int threads_;
  std::int64_t shares_;
  SortedPoints<Real> sorted_;
};

}  // namespace

Tiling::Tiling(const Layout& layout) : grid(layout.grid) {
  // A copy takes up to about half a megabyte.
  if (layout.dims == 1) bits = {11, 0, 0};
  if (layout.dims == 2) bits = {7, 6, 0};
  if (layout.dims == 3) bits = {5, layout.is_single ? 5 : 4, 4};
  std::array<std::int64_t, 3> lengths{};
  for (int axis = 0; axis < 3; ++axis) {
    halo[axis] = axis < layout.dims ? layout.window->width - 1 : 0;
    counts[axis] = core::divide_up(grid.size[axis], 1 << bits[axis]);
    lengths[axis] = length(axis, 0);
  }
  row_cells = lengths[0] + max_vector_bytes / layout.cell_bytes() - 1;
  plane_cells = row_cells * lengths[1];
  copy_cells = core::round_up(plane_cells * lengths[2], 16);
}

std::int64_t Tiling::rank_of(std::int64_t tile) const {
  const Sizes position = position_of(tile);
  return (position[2] % 2 * 4 + position[1] % 2 * 2 + position[0] % 2) * tiles() + tile;
}

template <class Real>
std::optional<SortedPoints<Real>> sort_into_tiles(const Layout& layout, const Tiling& tiling, const Loops<Real>& loops,
                                                  const Axes& axes, std::int64_t count, Holding& holding) {
  return Sorter<Real>(layout, tiling, loops, axes, count, holding).run();
}

template std::optional<SortedPoints<float>> sort_into_tiles(const Layout&, const Tiling&, const Loops<float>&,
                                                            const Axes&, std::int64_t, Holding&);
template std::optional<SortedPoints<double>> sort_into_tiles(const Layout&, const Tiling&, const Loops<double>&,
                                                             const Axes&, std::int64_t, Holding&);

}  // namespace squall::nufft::cpu
