#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>

#include "core/shape.hpp"
#include "nufft/costs.hpp"
#include "nufft/cpu/steps.hpp"
#include "nufft/cpu/tiling.hpp"
#include "runtime/cpu.hpp"

namespace squall::nufft::cpu {
namespace {

using runtime::cpu::share_out;

template <class To, class From>
void add_to(To* __restrict sums, const From* __restrict terms, std::int64_t count) {
#pragma omp simd
  for (std::int64_t n = 0; n < count; ++n) sums[n] += terms[n];
}

template <class Real>
class CpuPoints final : public Points {
 public:
  CpuPoints(const Layout& layout, std::int64_t count)
      : Points(Device::cpu()),
        layout_(layout),
        tiling_(layout),
        loops_(Loops<Real>::choose(layout.window->width)),
        count_(count) {
    const std::vector<Real> table = loops_.make_polynomials(*layout.window);
    polynomials_ = reinterpret_cast<Real*>(holding.allocate(static_cast<std::int64_t>(table.size() * sizeof(Real))));
    std::ranges::copy(table, polynomials_);
  }

  bool sort(const Axes& axes) {
    std::optional<SortedPoints<Real>> sorted = sort_into_tiles(layout_, tiling_, loops_, axes, count_, holding);
    if (!sorted) return false;
    sorted_ = std::move(*sorted);
    has_crowds_ = std::ranges::any_of(sorted_.tasks, &Task::is_crowded);
    return true;
  }

  const void* order() const override { return sorted_.order; }
  std::int64_t scratch_bytes(int vectors, bool) const override {
    return counter_bytes() + max_threads_ * thread_bytes(vectors);
  }
  std::string method(bool) const override { return std::to_string(8 * loops_.vector_bytes) + "-bit vectors"; }

  // Copies are spread side by side, but overlapping ones are added to the grid in one order.
  void spread(const void* values, Factors factors, void* grids, int vectors, std::byte* scratch) const override {
    const int threads = threads_for_vectors(vectors);
    constexpr std::int64_t stretch = 1 << 18;
    const std::int64_t bytes = layout_.grid_bytes() * vectors;
    share_out(core::divide_up(bytes, stretch), threads, [&](std::int64_t part, int) {
      std::memset(static_cast<std::byte*>(grids) + part * stretch, 0, std::min(stretch, bytes - part * stretch));
    });
    int* tasks_added = reinterpret_cast<int*>(scratch);
    std::fill_n(tasks_added, tiling_.tiles(), 0);
    const auto wait_for = [&](std::int64_t tile, int tasks) {
      while (std::atomic_ref(tasks_added[tile]).load(std::memory_order_acquire) < tasks) std::this_thread::yield();
    };
    share_out(std::ssize(sorted_.tasks), threads, [&](std::int64_t number, int thread) {
      const Task& task = sorted_.tasks[number];
      const Run<Real> run = run_of(task, const_cast<void*>(values), factors, vectors, scratch, thread);
      std::fill_n(run.copy, vectors * run.vector_stride, Real(0));
      task.is_crowded ? spread_crowd(run) : loops_.spread(run);
      tiling_.for_neighbours(task.tile, [&](std::int64_t other) {
        if (tiling_.rank_of(other) < tiling_.rank_of(task.tile)) wait_for(other, sorted_.tasks_of_tile[other]);
      });
      wait_for(task.tile, task.number);
      for_stretches(task.tile, run, static_cast<Real*>(grids), add_to<Real, Real>);
      std::atomic_ref(tasks_added[task.tile]).store(task.number + 1, std::memory_order_release);
    });
  }

  void interpolate(const void* grids, Factors factors, void* values, int vectors, std::byte* scratch) const override {
    share_out(std::ssize(sorted_.tasks), threads_for_vectors(vectors), [&](std::int64_t number, int thread) {
      const Task& task = sorted_.tasks[number];
      const Run<Real> run = run_of(task, values, factors, vectors, scratch, thread);
      // What follows a row is multiplied by zero, so it must be finite.
      for_stretches(task.tile, run, static_cast<const Real*>(grids),
                    [](const Real* cells, Real* copy, std::int64_t count) {
                      std::copy_n(cells, count, copy);
                      std::memset(copy + count, 0, max_vector_bytes - 2 * sizeof(Real));
                    });
      loops_.interpolate(run);
    });
  }

 private:
  std::int64_t counter_bytes() const {
    return core::round_up(tiling_.tiles() * static_cast<std::int64_t>(sizeof(int)), 128);
  }
  std::int64_t thread_bytes(int vectors) const {
    return tiling_.copy_cells * vectors * (layout_.cell_bytes() + (has_crowds_ ? 16 : 0));
  }
  int threads_for_vectors(int vectors) const {
    return threads_for(exchange_cost({}, layout_, count_, true) * vectors, max_threads_);
  }

  Run<Real> run_of(const Task& task, void* values, Factors factors, int vectors, std::byte* scratch, int thread) const {
    const auto* all_factors = static_cast<const Complex<Real>*>(factors.values);
    return {.dims = layout_.dims,
            .width = layout_.window->width,
            .vectors = vectors,
            .polynomials = polynomials_,
            .count = task.count,
            .order = sorted_.order + task.first,
            .offsets = sorted_.offsets + task.first,
            .places = sorted_.places + task.first * layout_.dims,
            .factors = all_factors != nullptr ? all_factors + task.first : nullptr,
            .conjugates = factors.conjugates,
            .values = static_cast<Complex<Real>*>(values),
            .value_stride = count_,
            .copy = reinterpret_cast<Real*>(scratch + counter_bytes() + thread * thread_bytes(vectors)),
            .row_stride = 2 * tiling_.row_cells,
            .plane_stride = 2 * tiling_.plane_cells,
            .vector_stride = 2 * tiling_.copy_cells};
  }

  /// Moves the sums to double precision, which lies behind the copy, after every few points.
  void spread_crowd(const Run<Real>& whole) const {
    constexpr std::int64_t points_per_move = 256;
    const std::int64_t reals = whole.vectors * whole.vector_stride;
    auto* sums = reinterpret_cast<double*>(whole.copy + reals);
    std::fill_n(sums, reals, 0.0);
    for (std::int64_t done = 0; done < whole.count; done += points_per_move) {
      Run<Real> run = whole;
      run.count = std::min(points_per_move, whole.count - done);
      run.order += done, run.offsets += done, run.places += done * run.dims;
      if (run.factors != nullptr) run.factors += done;
      loops_.spread(run);
      const auto [lowest, highest] = std::ranges::minmax(std::span(run.offsets, run.count));
      const std::int64_t count =
          highest - lowest + tiling_.halo[2] * run.plane_stride + tiling_.halo[1] * run.row_stride + 2 * run.width;
      for (std::int64_t first = lowest; first < reals; first += run.vector_stride) {
        add_to(sums + first, run.copy + first, count);
        std::fill_n(run.copy + first, count, Real(0));
      }
    }
    add_to(whole.copy, sums, reals);
  }

  /// Calls `visit(in the grid, in the copy, reals)` for the stretches of a tile's rows, in the copy's order.
  void for_stretches(std::int64_t tile, const Run<Real>& run, auto* grids, const auto& visit) const {
    const Grid& grid = layout_.grid;
    const Sizes position = tiling_.position_of(tile);
    Sizes first{}, length{};
    for (int axis = 0; axis < 3; ++axis)
      first[axis] = tiling_.first_cell(axis, position[axis]), length[axis] = tiling_.length(axis, position[axis]);
    const auto wrapped_cell = [&](int axis, std::int64_t step) {
      return first[axis] + step - (first[axis] + step >= grid.size[axis] ? grid.size[axis] : 0);
    };
    const std::int64_t before_edge = std::min(length[0], grid.size[0] - first[0]);
    for (int vector = 0; vector < run.vectors; ++vector) {
      for (std::int64_t z = 0; z < length[2]; ++z) {
        auto* plane = grids + 2 * (vector * grid.cells() + wrapped_cell(2, z) * grid.size[1] * grid.pitch);
        for (std::int64_t y = 0; y < length[1]; ++y) {
          auto* row = plane + 2 * wrapped_cell(1, y) * grid.pitch;
          Real* copy = run.copy + vector * run.vector_stride + z * run.plane_stride + y * run.row_stride;
          // Rows are too short for the hardware to fetch ahead.
          for (std::int64_t x = 0; layout_.dims == 3 && z + 1 < length[2] && x < 2 * before_edge + 8;
               x += 64 / sizeof(Real))
            __builtin_prefetch(row + 2 * (wrapped_cell(2, z + 1) - wrapped_cell(2, z)) * grid.size[1] * grid.pitch +
                               2 * first[0] + x);
          visit(row + 2 * first[0], copy, 2 * before_edge);
          if (before_edge < length[0]) visit(row, copy + 2 * before_edge, 2 * (length[0] - before_edge));
        }
      }
    }
  }

  Layout layout_;
  Tiling tiling_;
  Loops<Real> loops_;
  std::int64_t count_;
  int max_threads_ = runtime::cpu::thread_count();
  Real* polynomials_ = nullptr;
  SortedPoints<Real> sorted_{};
  bool has_crowds_ = false;
};

template <class Real>
std::unique_ptr<Points> sort_as(const Layout& layout, const Axes& axes, std::int64_t count) {
  auto points = std::make_unique<CpuPoints<Real>>(layout, count);
  return points->sort(axes) ? std::move(points) : nullptr;
}

}  // namespace

std::unique_ptr<Points> sort_points(const Layout& layout, const Axes& axes, std::int64_t count) {
  return layout.is_single ? sort_as<float>(layout, axes, count) : sort_as<double>(layout, axes, count);
}

}  // namespace squall::nufft::cpu
