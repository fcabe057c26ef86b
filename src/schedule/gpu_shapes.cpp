#include "core/shape.hpp"
#include "schedule/memory.hpp"
#include "schedule/shapes.hpp"
#include "schedule/unroll.hpp"

namespace squall::schedule {
namespace {

using core::divide_up;
using graph::Layout;

constexpr int warp_size = 32;

// Chosen by sweeps over the benchmark's stencils on an H100.
constexpr TileLimits tile_limits{.max_words = 96, .max_cost = 4000, .word_cost = 2, .min_saving = 0.12};
constexpr int threads_per_block = 256;
/// A thread with fewer words in flight leaves memory idle.
constexpr int min_words_per_thread = 8;
/// The loads that a thread of a column kernel holds in registers.
constexpr int words_per_sweep_chunk = 32;
constexpr int words_per_map = 64;
/// Fewer columns on a multiprocessor cannot hide the latency of their sweeps.
constexpr int min_resident_columns = 96;
/// Shared memory that the system takes for each block.
constexpr std::int64_t reserved_shared_bytes = 1024;

/// How many elements one access along the fastest dimension can cover in most of the kernel's buffers.
int vector_width(const Plan& plan, const Kernel& kernel) {
  const int fastest = kernel.order.front();
  std::vector<int> buffers = global_buffers(plan, kernel.phases.front());
  std::erase_if(buffers, [&](int buffer) { return !plan.buffers[buffer].layout.dims.has(fastest); });
  int width = 4;
  for (const int buffer : buffers)
    width = std::min(width, Layout::widest_access / size_of(plan.buffers[buffer].layout.dtype));
  const auto allows = [&](int buffer) {
    const Layout& layout = plan.buffers[buffer].layout;
    bool rows_align = layout.strides[fastest] == 1;
    for (const int dim : layout.dims.without(fastest)) {
      rows_align = rows_align && (layout.box[dim].size() == 1 || layout.strides[dim] % width == 0);
    }
    return rows_align;
  };
  while (width > 1 &&
         (width > kernel.box[fastest].size() || 2 * std::ranges::count_if(buffers, allows) <= std::ssize(buffers))) {
    width /= 2;
  }
  return width;
}

void align_origin(const Plan& plan, Kernel& kernel) {
  const int fastest = kernel.order.front();
  const Layout& written = plan.buffers[kernel.phases.front().stores.front().buffer].layout;
  const std::int64_t aligned = written.box[fastest].begin - written.misalignment / size_of(written.dtype);
  kernel.origin[fastest] =
      kernel.box[fastest].begin - core::modulo(kernel.box[fastest].begin - aligned, kernel.tile[fastest]);
}

void choose_tile(const Problem& problem, const Plan& plan, Kernel& kernel) {
  const Phase& phase = kernel.phases.front();
  const int fastest = kernel.order.front();
  const int point_cost = unroll(problem, plan, kernel, phase, interior_tile(kernel, phase)).cost();
  kernel.tile[fastest] = vector_width(plan, kernel);
  while (kernel.tile[fastest] > 1 && kernel.tile[fastest] * point_cost > tile_limits.max_cost)
    kernel.tile[fastest] /= 2;
  align_origin(plan, kernel);

  std::vector<int> shared;
  for (const int dim : std::span(kernel.order).subspan(1)) {
    if (halo_along(plan, kernel, dim) > 0) shared.push_back(dim);
  }
  grow_tile(problem, plan, kernel, shared, tile_limits);

  if (kernel.order.size() == 1) return;
  const int second = kernel.order[1];
  const Code code = unroll(problem, plan, kernel, phase, interior_tile(kernel, phase));
  for (int more = 1; more < 8 && more * code.loaded_words() < min_words_per_thread && more * code.cost() < 100;
       more *= 2) {
    if (2 * std::int64_t{kernel.tile[second]} <= kernel.box[second].size()) kernel.tile[second] *= 2;
  }
}

/// Grows the block where that saves most halo, since L1 serves what its threads share.
void choose_block(const Plan& plan, Kernel& kernel) {
  const int fastest = kernel.order.front();
  const std::int64_t row = kernel.tiles_along(fastest);
  int threads = kernel.block[fastest] = static_cast<int>(row <= 3 * warp_size ? row : warp_size);
  while (2 * threads <= threads_per_block * 5 / 4) {
    int best = -1;
    double best_share = -1;
    for (const int dim : kernel.order) {
      if (kernel.block[dim] >= kernel.tiles_along(dim)) continue;
      const double share = static_cast<double>(halo_along(plan, kernel, dim)) / (kernel.block[dim] * kernel.tile[dim]);
      if (share > best_share) std::tie(best, best_share) = std::pair(dim, share);
    }
    if (best < 0) return;
    kernel.block[best] *= 2;
    threads *= 2;
  }
}

void choose_panel(const Target& target, const Plan& plan, Kernel& kernel) {
  if (kernel.order.size() < 3 || halo_along(plan, kernel, kernel.order[2]) == 0) return;
  const int second = kernel.order[1];
  const int third = kernel.order[2];
  std::int64_t bytes_per_point = 0;
  for (const int buffer : global_buffers(plan, kernel.phases.front()))
    bytes_per_point += size_of(plan.buffers[buffer].layout.dtype);
  const std::int64_t depth = std::int64_t{kernel.block[third]} * kernel.tile[third] + halo_along(plan, kernel, third);
  const double bytes_per_block_row = static_cast<double>(kernel.box[kernel.order[0]].size()) * kernel.block[second] *
                                     kernel.tile[second] * static_cast<double>(depth * bytes_per_point);
  // The halves of L2 mirror each other, and other streams pass through it too.
  const auto fitting = static_cast<std::int64_t>(static_cast<double>(target.l2_bytes) / 4 / bytes_per_block_row);
  const std::int64_t blocks = kernel.blocks_along(second);
  if (fitting < blocks) kernel.panel = divide_up(blocks, divide_up(blocks, std::max<std::int64_t>(fitting, 1)));
}

void shape_points(const Problem& problem, const Target& target, const Choices& choices, const Plan& plan,
                  Kernel& kernel) {
  if (kernel.order.empty()) return;
  if (choices.tile.empty()) choose_tile(problem, plan, kernel);
  force_sizes(kernel, choices.tile, kernel.tile);
  align_origin(plan, kernel);
  choose_block(plan, kernel);
  force_sizes(kernel, choices.block, kernel.block);
  for (const int dim : kernel.order) kernel.threads *= kernel.block[dim];
  choose_panel(target, plan, kernel);
}

/// Whether most large buffers of a phase have their levels side by side in memory.
bool has_levels_fastest(const Plan& plan, const Phase& phase, int axis) {
  int votes = 0;
  for (const int buffer : global_buffers(plan, phase)) {
    const Layout& layout = plan.buffers[buffer].layout;
    if (layout.dims.has(axis) && layout.dims.size() > 1) votes += fastest_first(layout).front() == axis ? 1 : -1;
  }
  return votes > 0;
}

std::int64_t bytes_per_column(const Columns& columns) {
  std::int64_t bytes = 0;
  for (const DType dtype : columns.slots) bytes += columns.levels.size() * size_of(dtype);
  return bytes;
}

std::int64_t resident_blocks(const Target& target, const Columns& columns) {
  const std::int64_t bytes = slot_offsets(columns).back();
  return bytes > target.shared_bytes_per_block
             ? 0
             : target.shared_bytes_per_multiprocessor / (bytes + reserved_shared_bytes);
}

void shape_phase(const Problem& problem, const Choices& choices, const Plan& plan, const Kernel& kernel,
                 const Columns& columns, Phase& phase) {
  const Code point = unroll(problem, plan, kernel, phase, single_point(kernel, phase));
  const std::int64_t levels = phase.levels.size();
  const int words = std::max(point.loaded_words(), 1);
  const int most_by_cost = std::max(1, tile_limits.max_cost / 4 / std::max(point.cost(), 1));
  if (phase.is_sweep()) {
    const auto is_global = [&](const auto& read) { return plan.buffers[read.first].role != Buffer::Role::local; };
    const int chunk = std::min(
        {static_cast<int>(std::bit_floor(unsigned(std::max(words_per_sweep_chunk / words, 4)))), 8, most_by_cost});
    phase.chunk = static_cast<int>(std::min<std::int64_t>(choices.sweep_chunk.value_or(chunk), levels));
    phase.batch = std::ranges::any_of(phase.reads, is_global) ? choices.sweep_depth.value_or(2) : 1;
    return;
  }
  // A thread's share of the block's points is done in equal rounds, each as large as its registers allow.
  const std::int64_t share = divide_up(levels * columns.per_block, kernel.threads);
  const int most = std::clamp(choices.map_words.value_or(words_per_map) / words, 1, std::min(16, most_by_cost));
  const auto per_round = static_cast<int>(divide_up(share, divide_up(share, most)));
  (phase.levels_fastest ? phase.batch : phase.chunk) = per_round;
}

void shape_columns(const Problem& problem, const Target& target, const Choices& choices, Plan& plan, Kernel& kernel,
                   Columns& columns) {
  bool is_transposed = false;
  for (Phase& phase : kernel.phases) {
    phase.levels_fastest = !phase.is_sweep() && columns.staged && has_levels_fastest(plan, phase, columns.axis);
    is_transposed = is_transposed || phase.levels_fastest;
  }
  // An odd pitch puts a column's levels in different banks.
  const auto set_width = [&](int width) {
    std::tie(columns.per_block, columns.pitch) = std::pair(width, width + (is_transposed ? 1 : 0));
  };
  set_width(choices.columns.value_or(warp_size));
  while (!choices.columns && columns.per_block > 8 && resident_blocks(target, columns) < 4)
    set_width(columns.per_block / 2);

  if (!columns.slots.empty() && (resident_blocks(target, columns) < 2 || choices.locals_in_scratch == true)) {
    set_width(choices.columns.value_or(warp_size));
    constexpr int blocks_per_multiprocessor = 16;
    columns.scratch_blocks = std::min<std::int64_t>(column_groups(kernel, columns),
                                                    std::int64_t{target.multiprocessors} * blocks_per_multiprocessor);
    Layout bytes{.dtype = DType::boolean, .dims = DimSet::of(columns.axis), .box = Box(kernel.box.size())};
    bytes.box[columns.axis] = {0, columns.scratch_blocks * slot_offsets(columns).back()};
    bytes.strides.assign(kernel.box.size(), 1);
    columns.scratch_buffer = plan.add(
        {.role = Buffer::Role::scratch, .layout = bytes, .reason = "the columns are too tall for shared memory"});
  } else {
    kernel.local_bytes = slot_offsets(columns).back();
  }
  kernel.threads = columns.staged ? warp_size * choices.warps.value_or(4) : columns.per_block;
  kernel.threads = std::max(kernel.threads, columns.per_block);
  for (Phase& phase : kernel.phases) shape_phase(problem, choices, plan, kernel, columns, phase);
}

}  // namespace

ColumnStyle choose_gpu_style(const Problem& problem, const Target& target, const Stage& stage,
                             const std::map<NodeId, int>& globals, Plan& plan) {
  const int axis = problem.graph.nodes[stage.scans.front()].dim;
  bool levels_fastest = false;
  const auto bytes_in = [&](ColumnStyle style) {
    const std::size_t buffers = plan.buffers.size();
    Kernel kernel{.phases = order_phases(problem, stage, globals, style, plan)};
    Columns columns{.axis = axis};
    assign_slots(problem, kernel, columns, plan);
    for (const Phase& phase : kernel.phases) levels_fastest = levels_fastest || has_levels_fastest(plan, phase, axis);
    plan.buffers.resize(buffers);
    return bytes_per_column(columns);
  };
  const std::int64_t roomy = target.shared_bytes_per_multiprocessor / min_resident_columns;
  const std::int64_t streamed = bytes_in({.staged = false, .keep_inputs = true});
  const std::int64_t staged = bytes_in({.staged = true, .keep_inputs = true});
  // A thread that walks its own column would waste most of each access if levels are fastest.
  const bool needs_staging =
      levels_fastest && bytes_in({.staged = true}) * 32 <= target.shared_bytes_per_multiprocessor;
  if (needs_staging || (staged <= streamed && staged <= roomy && staged > 0)) return {true, staged <= roomy};
  return {false, streamed <= roomy};
}

std::int64_t padded_row(const Kernel& kernel, const Columns& columns) {
  const std::int64_t row = kernel.order.empty() ? 1 : kernel.box[kernel.order.front()].size();
  const std::int64_t padded = core::round_up(row, columns.per_block);
  return kernel.order.size() <= 1 || (padded - row) * 32 <= row ? padded : row;
}

std::int64_t column_groups(const Kernel& kernel, const Columns& columns) {
  std::int64_t count = padded_row(kernel, columns);
  for (std::size_t n = 1; n < kernel.order.size(); ++n) count *= kernel.box[kernel.order[n]].size();
  return divide_up(count, columns.per_block);
}

void shape_for_gpu(const Problem& problem, const Target& target, const Choices& choices, Plan& plan, Kernel& kernel) {
  if (kernel.columns) {
    shape_columns(problem, target, choices, plan, kernel, *kernel.columns);
  } else {
    shape_points(problem, target, choices, plan, kernel);
  }
}

}  // namespace squall::schedule
