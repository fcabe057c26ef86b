#include <algorithm>
#include <bit>
#include <cstring>

#include "core/shape.hpp"
#include "nufft/gpu/code.hpp"
#include "nufft/gpu/steps.hpp"
#include "nufft/kernels/arguments.hpp"

namespace squall::nufft::gpu {
namespace {

using core::divide_up;

template <class T>
T* allocate(Holding& holding, std::int64_t count) {
  return reinterpret_cast<T*>(holding.allocate(count * static_cast<std::int64_t>(sizeof(T))));
}

Bins bins_of(const Layout& layout) {
  const auto size = [&](int axis, int step) { return static_cast<int>(layout.grid.size[axis] / step); };
  const int side = Bins::patch_side(layout.dims), width = layout.window->width;
  if (layout.dims == 1) return {1, width, 1, 1, size(0, side), false};
  return {layout.dims,      width, size(0, side), layout.dims == 3 ? size(1, side) : 1, size(layout.dims - 1, 1),
          layout.is_compact};
}

/// The kernels' parameter `Window`.
std::vector<std::byte> coefficients_of(const Layout& layout) {
  const Window& window = *layout.window;
  const std::size_t count = (window.width + 1) / 2 * terms_for(window.width);
  const std::vector<float> singles(window.coefficients.begin(), window.coefficients.end());
  std::vector<std::byte> bytes(count * layout.cell_bytes() / 2);
  std::memcpy(bytes.data(), layout.is_single ? static_cast<const void*>(singles.data()) : window.coefficients.data(),
              bytes.size());
  return bytes;
}

class GpuPoints final : public Points {
 public:
  GpuPoints(Device device, const Layout& layout, std::int64_t count, int vectors)
      : Points(device),
        device_(device),
        machine_(machine_of(device)),
        general_(Kernels::of(device, {Kind::Job::general, layout.is_single})),
        spreading_(spreading_kind(layout, vectors)),
        interpolation_(interpolation_kind(layout, machine_, vectors)),
        coefficients_(coefficients_of(layout)),
        cell_bytes_(layout.cell_bytes()),
        points_{bins_of(layout), layout.grid, static_cast<unsigned>(count), nullptr, nullptr, {}} {}

  /// False if a coordinate is not finite.
  bool sort(const Axes& axes, Usage usage) {
    unsigned* order = sort_keys(axes);
    pack(axes);
    if (!list_tasks(usage.vectors)) return false;
    // Reading a larger window hides the store of its result.
    constexpr double most_window_bytes = 1024;
    const bool is_light =
        std::pow(points_.bins.width, points_.bins.dims) * static_cast<double>(cell_bytes_) <= most_window_bytes;
    if (usage.mostly_interpolates && is_light && outgrows_cache(cell_bytes_)) plan_detour(order);
    return true;
  }

  const void* order() const override { return points_.order; }
  std::int64_t scratch_bytes(int vectors, bool spreads) const override {
    return spreads ? carried_cells(vectors) * cell_bytes_ + (detour_ ? std::int64_t{4} * points_.count : 0) : 0;
  }

  std::string method(bool spreads) const override {
    if (!(spreads ? spreading_ : interpolation_).uses_tensor_cores) return "multiply-adds";
    return spreading_.is_single ? "TF32 tensor cores" : "FP64 tensor cores";
  }

  void spread(const void* values, Factors factors, void* grids, int vectors, std::byte* scratch) const override {
    Exchange arguments{points_, pieces_,        counts_.pieces,     vectors, const_cast<void*>(values),
                       grids,   factors.values, factors.conjugates, scratch};
    if (detour_) {
      Detour detour = *detour_;
      arguments.points.order = detour.order =
          reinterpret_cast<unsigned*>(scratch + carried_cells(vectors) * cell_bytes_);
      general_.launch("restore_order", for_elements(points_.count), &detour);
    }
    const Kernels& kernels = Kernels::of(device_, spreading_);
    const std::int64_t blocks = divide_up(counts_.pieces, spread_warps) * divide_up(vectors, spreading_.vectors);
    kernels.launch("spread", {blocks, 32 * spread_warps, shared_bytes_of(spreading_)}, &arguments,
                   coefficients_.data());
    constexpr unsigned crowd = 48;
    const bool is_crowded = counts_.most_pieces_of_a_column >= crowd;
    kernels.launch(is_crowded ? "add_crowded_carries" : "add_carries", for_elements(carried_cells(vectors)),
                   &arguments);
  }

  void interpolate(const void* grids, Factors factors, void* values, int vectors, std::byte*) const override {
    const Exchange arguments{
        points_, tiles_, counts_.tiles, vectors, values, const_cast<void*>(grids), factors.values, factors.conjugates,
        nullptr};
    const runtime::gpu::Launch shape{
        counts_.tiles * divide_up(vectors, interpolation_.vectors),
        interpolation_.uses_tensor_cores ? 128 : interpolation_threads,
        interpolation_.uses_shared_tile ? tile_bytes(interpolation_, tile_layers_) : shared_bytes_of(interpolation_)};
    Kernels::of(device_, interpolation_).launch("interpolate", shape, &arguments, coefficients_.data());
    if (detour_) {
      Detour detour = *detour_;
      detour.values = values;
      general_.launch("send_home", {stretches() * vectors, element_threads}, &detour);
    }
  }

 private:
  bool outgrows_cache(std::int64_t bytes_per_point) const {
    return points_.count * bytes_per_point > machine_.l2_bytes;
  }
  std::int64_t stretches() const { return divide_up(points_.count * cell_bytes_, stretch_bytes); }

  std::int64_t carried_cells(int vectors) const {
    const Bins& bins = points_.bins;
    return std::int64_t{counts_.pieces} * vectors * (bins.dims == 1 ? 1 : bins.width) * (bins.dims == 3 ? 64 : 16);
  }

  /// Sets `starts` and `order`, which it also returns.
  unsigned* sort_keys(const Axes& axes) {
    const unsigned count = points_.count, keys = points_.bins.keys();
    Holding sorted(device_);
    KeyedPoint* keyed = allocate<KeyedPoint>(sorted, count);
    {
      // Each block reads all blocks' histograms, so they are few.
      const std::int64_t per_block =
          core::round_up(divide_up(std::max(count, 1U), 3 * machine_.multiprocessors), sort_threads * sort_items);
      const runtime::gpu::Launch shape{divide_up(count, per_block), sort_threads};
      Holding temporary(device_);
      KeyedPoint* other = allocate<KeyedPoint>(temporary, count + shape.blocks * sort_threads / 2);
      const int passes = static_cast<int>(divide_up(std::bit_width(keys), 8)),
                bits = static_cast<int>(divide_up(std::bit_width(keys), passes));
      KeyedPoint *from = passes % 2 == 0 ? keyed : other, *to = passes % 2 == 0 ? other : keyed;
      const MakeKeys making{axes, points_.bins, count, from};
      general_.launch("make_keys", for_elements(count), &making);
      for (int pass = 0; pass < passes; ++pass, std::swap(from, to)) {
        const SortPass arguments{
            from,        to,  reinterpret_cast<unsigned*>(other + count), count, static_cast<unsigned>(per_block),
            pass * bits, bits};
        general_.launch("count_digits", shape, &arguments);
        general_.launch("move_by_digit", shape, &arguments);
      }
    }
    const std::int64_t order_place = core::round_up(keys + std::int64_t{1}, 64);
    auto* starts = allocate<unsigned>(holding, order_place + count);
    const IndexKeys indexing{keyed, count, keys, starts, starts + order_place};
    general_.launch("index_keys", for_elements(std::max(keys + 1, count)), &indexing);
    points_.starts = indexing.starts;
    points_.order = indexing.order;
    return indexing.order;
  }

  void pack(const Axes& axes) {
    const std::int64_t words = core::round_up(points_.count, 64) * cell_bytes_ / 2;
    const int stored = points_.bins.is_compact ? 2 : points_.bins.dims;
    const std::byte* all_words = holding.allocate(words * stored);
    for (int axis = 0; axis < stored; ++axis) points_.words[axis] = all_words + axis * words;
    PackPoints packing{axes, points_, nullptr};
    Holding temporary(device_);
    // Longer pairs would raise the plan's peak of memory.
    if (stored == 2 && spreading_.is_single && outgrows_cache(sizeof(float) * points_.bins.dims)) {
      packing.pairs = temporary.allocate(2 * words);
      general_.launch("pair_words", for_elements(points_.count), &packing);
    }
    general_.launch("pack_points", for_elements(points_.count), &packing);
  }

  void plan_detour(unsigned* order) {
    Detour detour = detour_.emplace(Detour{points_.count, order, allocate<unsigned short>(holding, points_.count)});
    Holding temporary(device_);
    detour.next_places = allocate<unsigned>(temporary, stretches() * counter_spacing);
    general_.launch("open_stretches", for_elements(stretches()), &detour);
    general_.launch("choose_places", {counts_.tiles, placing_threads}, &detour, &tiles_);
  }

  /// Pieces are as long as they can be while they still fill the device several times over, since each has a carry.
  void size_pieces(PlanTasks& plan, int vectors) const {
    // Fewer warps fit on a multiprocessor if they have several vectors.
    const std::int64_t pieces_per_multiprocessor = spreading_.vectors > 1 ? 24 : 80;
    constexpr std::int64_t least_work = 128, most_work = 16384;
    const Bins& bins = points_.bins;
    const int reach = Bins::reach(bins.dims, bins.width);
    plan.layer_work = 8;
    const std::int64_t work = std::int64_t{points_.count} * reach * (bins.dims == 3 ? reach : 1) +
                              std::int64_t{plan.layer_work} * bins.columns() * bins.layers;
    const std::int64_t wanted =
        divide_up(pieces_per_multiprocessor * machine_.multiprocessors, divide_up(vectors, spreading_.vectors));
    plan.piece_work = std::clamp(work / wanted, least_work, most_work);
  }

  /// A tile has a few points for each thread, as far as shared memory and the need to fill the device allow.
  void size_tiles(PlanTasks& plan, int vectors) const {
    constexpr std::int64_t tiles_per_multiprocessor = 8, least_points = 128;
    const Bins& bins = points_.bins;
    const std::int64_t tiles =
        divide_up(tiles_per_multiprocessor * machine_.multiprocessors, divide_up(vectors, interpolation_.vectors));
    plan.tile_points = std::clamp<std::int64_t>(2 * (points_.count / tiles), 2 * least_points, max_tile_points);
    const double points_per_layer = std::max(1.0, 1.0 * points_.count) / bins.columns() / bins.layers;
    const int most_layers = known_cells(bins.is_compact) / (bins.dims == 1 ? Bins::patch_side(1) : 1);
    const int wanted = static_cast<int>(
        std::clamp<double>(plan.tile_points / 2.0 / points_per_layer, 1, std::min(most_layers, bins.layers)));
    plan.tile_layers = wanted;
    for (int blocks = bins.dims == 3 ? 3 : 4; blocks > 0 && interpolation_.uses_shared_tile; --blocks) {
      const std::int64_t room = machine_.shared_bytes / blocks - tile_list_bytes;
      for (plan.tile_layers = wanted; plan.tile_layers > 1 && tile_bytes(interpolation_, plan.tile_layers) > room;)
        --plan.tile_layers;
      // With fewer layers of points than of halo, it is better to have fewer blocks.
      if (plan.tile_layers >= std::min(wanted, 2 * bins.width) && tile_bytes(interpolation_, plan.tile_layers) <= room)
        break;
    }
  }

  bool list_tasks(int vectors) {
    PlanTasks plan{};
    plan.points = points_;
    size_pieces(plan, vectors);
    size_tiles(plan, vectors);
    tile_layers_ = plan.tile_layers;
    Holding temporary(device_);
    // The counts and both lists of running totals share an allocation.
    constexpr std::int64_t count_words = sizeof(TaskCounts) / sizeof(unsigned);
    plan.counts = reinterpret_cast<TaskCounts*>(
        allocate<unsigned>(temporary, count_words + (points_.bins.columns() + 1) + (plan.runs() + 1)));
    plan.pieces_before = reinterpret_cast<unsigned*>(plan.counts + 1);
    plan.tiles_before = plan.pieces_before + points_.bins.columns() + 1;
    general_.launch("count_tasks", {2, scan_threads}, &plan);
    runtime::gpu::copy_bytes(device_, &counts_, plan.counts, sizeof counts_, true);
    if (counts_.finite_points != points_.count) return false;
    pieces_ = plan.pieces = reinterpret_cast<Piece*>(
        holding.allocate(static_cast<std::int64_t>(counts_.pieces * sizeof(Piece) + counts_.tiles * sizeof(Tile))));
    tiles_ = plan.tiles = reinterpret_cast<Tile*>(plan.pieces + counts_.pieces);
    general_.launch("list_tasks", for_elements(std::max(counts_.pieces, counts_.tiles)), &plan);
    return true;
  }

  Device device_;
  Machine machine_;
  const Kernels& general_;
  Kind spreading_, interpolation_;
  std::vector<std::byte> coefficients_;
  std::int64_t cell_bytes_;
  SortedPoints points_;
  std::optional<Detour> detour_;
  TaskCounts counts_{};
  const Piece* pieces_ = nullptr;
  const Tile* tiles_ = nullptr;
  int tile_layers_ = 1;
};

}  // namespace

std::unique_ptr<Points> sort_points(Device device, const Layout& layout, const Axes& axes, std::int64_t count,
                                    Usage usage) {
  auto points = std::make_unique<GpuPoints>(device, layout, count, usage.vectors);
  return points->sort(axes, usage) ? std::move(points) : nullptr;
}

}  // namespace squall::nufft::gpu
