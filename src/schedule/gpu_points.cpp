#include "core/shape.hpp"
#include "schedule/accesses.hpp"
#include "schedule/shapes.hpp"
#include "schedule/unroll.hpp"

namespace squall::schedule {
namespace {

using core::divide_up;

// Chosen by sweeps over the benchmark's stencils on an H100.
constexpr TileLimits gpu_tile_limits{
    .max_loaded_words = 256, .max_written_words = 32, .max_cost = 4000, .word_cost = 2, .min_saving = 0.12};
constexpr int small_block = 128;

constexpr int large_block = 512;
constexpr int max_resident_blocks = 16;

/// A light tile of this many words fits in 128 registers, but left alone the compiler may take a few more, which costs
/// a quarter of the warps. The bound gains 8% on the f64 shallow-water step; larger and costlier tiles lose by it.
constexpr int bounded_registers = 128, min_bounded_words = 65, max_bounded_words = 96, max_bounded_cost = 1000;
/// A thread with fewer words in flight leaves memory idle.
constexpr int min_words_per_thread = 8;

/// Where layouts differ and shared memory is not used, a warp covers a patch in which both arrays use whole sectors.
constexpr int transposed_row = 8, transposed_block = 256;
constexpr int turning_block = 512, turned_points = 8, ragged_row = 256;
constexpr std::int64_t max_turned_bytes = 96 << 10;

/// Whether the kernel reads far along two dimensions besides the fastest, so that L1 and L2 limit it before memory.
bool is_mostly_halo(const Plan& plan, const Kernel& kernel) {
  return std::ranges::count_if(std::span(kernel.order).subspan(1),
                               [&](int dim) { return halo_along(plan, kernel, dim) > 4; }) > 1;
}

void choose_tile(const Problem& problem, const Plan& plan, Kernel& kernel, int crossing) {
  const Phase& phase = kernel.phases.front();
  const int fastest = kernel.order.front();
  const int point_cost = unroll_interior(problem, plan, kernel, phase).cost();
  kernel.tile[fastest] = vector_width(plan, kernel, fastest);
  // Two narrow neighbours share enough of their halo to pay even without wide accesses.
  const bool is_narrow = size_of(plan.buffers[phase.stores.front().buffer].layout.dtype) < 8;
  if (kernel.tile[fastest] == 1 && is_narrow && halo_along(plan, kernel, fastest) > 1) kernel.tile[fastest] = 2;
  while (kernel.tile[fastest] > 1 && kernel.tile[fastest] * point_cost > gpu_tile_limits.max_cost)
    kernel.tile[fastest] /= 2;
  if (crossing >= 0 && 16 * point_cost <= gpu_tile_limits.max_cost)
    kernel.tile[crossing] = vector_width(plan, kernel, crossing);
  align_origins(plan, kernel);

  std::vector<int> shared;
  for (const int dim : std::span(kernel.order).subspan(1)) {
    if (halo_along(plan, kernel, dim) > 0) shared.push_back(dim);
  }
  TileLimits limits = gpu_tile_limits;
  if (is_mostly_halo(plan, kernel)) limits.min_saving /= 2;
  grow_tile(problem, plan, kernel, shared, limits);

  if (kernel.order.size() == 1) return;
  const int second = kernel.order[1];
  const Code code = unroll_interior(problem, plan, kernel, phase);
  for (int more = 1; more < 8 && more * code.loaded_words() < min_words_per_thread && more * code.cost() < 100;
       more *= 2) {
    if (2 * std::int64_t{kernel.tile[second]} <= plan.planned_size(kernel.box[second])) kernel.tile[second] *= 2;
  }
}

/// Grows the block where that saves most halo, since L1 serves what its threads share.
void choose_block(const Plan& plan, Kernel& kernel, int crossing) {
  const int fastest = kernel.order.front();
  const std::int64_t row = kernel.tiles_along(fastest);
  int threads = kernel.block[fastest] = static_cast<int>(row <= 3 * warp_size ? row : warp_size);
  if (crossing >= 0) {
    kernel.block[fastest] = static_cast<int>(std::min<std::int64_t>(row, transposed_row));
    kernel.block[crossing] = static_cast<int>(std::min<std::int64_t>(kernel.tiles_along(crossing), 2 * transposed_row));
    threads = kernel.block[fastest] * kernel.block[crossing];
  }
  kernel.max_threads = crossing >= 0                  ? transposed_block
                       : is_mostly_halo(plan, kernel) ? large_block
                                                      : small_block * 5 / 4;
  while (2 * threads <= kernel.max_threads) {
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

/// A warp cannot suit the rows of both layouts, so the block goes by way of shared memory.
bool turn_inputs(const Problem& problem, const Target& target, const Choices& choices, const Plan& plan,
                 Kernel& kernel) {
  const Phase& phase = kernel.phases.front();
  const int first = kernel.order[0], second = kernel.order[1];
  if (choices.staged == false) return false;
  Kernel turning = kernel;
  const std::int64_t row = plan.planned_size(kernel.box[first]), other_row = plan.planned_size(kernel.box[second]);
  // A piece of an unaligned row writes parts of sectors at both ends, so there the pieces are long.
  const bool is_ragged = row >= ragged_row && vector_width(plan, kernel, first) == 1;
  turning.block[first] = static_cast<int>(row <= 3 * warp_size ? row : is_ragged ? ragged_row : 2 * warp_size);
  turning.block[second] = static_cast<int>(divide_up(turning_block, turning.block[first]));
  const std::int64_t length =
      other_row <= 3 * warp_size && !is_ragged ? other_row : std::int64_t{turned_points} * turning.block[second];
  turning.tile[second] =
      static_cast<int>(std::min<std::int64_t>(divide_up(length, turning.block[second]), 3 * turned_points / 2));
  force_sizes(turning, choices.tile, turning.tile);
  force_sizes(turning, choices.block, turning.block);
  for (const int dim : std::span(kernel.order).subspan(2)) turning.tile[dim] = turning.block[dim] = 1;
  for (const int buffer : turnable_inputs(plan, kernel, second)) {
    const graph::Layout& layout = plan.buffers[buffer].layout;
    if (turning.local_bytes + turning.turned_bytes(layout.dtype) >
        std::min(max_turned_bytes, target.shared_bytes_per_block))
      break;
    turning.turned.push_back(buffer);
    turning.local_bytes += turning.turned_bytes(layout.dtype);
  }
  const int point_cost = unroll_interior(problem, plan, kernel, phase).cost();
  if (turning.turned.empty() || point_cost * turning.tile[second] > gpu_tile_limits.max_cost) return false;
  turning.threads = turning.max_threads = turning.block[first] * turning.block[second];
  turning.shared_percent = 75;
  kernel = std::move(turning);
  return true;
}

void choose_registers(const Problem& problem, const Choices& choices, const Plan& plan, Kernel& kernel) {
  const Phase& phase = kernel.phases.front();
  const Code code = unroll_interior(problem, plan, kernel, phase);
  const bool gains = code.loaded_words() >= min_bounded_words && code.loaded_words() <= max_bounded_words &&
                     code.cost() <= max_bounded_cost;
  if (gains || choices.registers) bound_registers(kernel, choices.registers.value_or(bounded_registers));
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
  if (fitting < blocks || plan.is_generic)
    kernel.panel = divide_up(blocks, divide_up(blocks, std::max<std::int64_t>(fitting, 1)));
}

}  // namespace

void bound_registers(Kernel& kernel, int registers) {
  kernel.min_blocks =
      std::clamp(registers_per_multiprocessor / std::max(registers, 32) / kernel.max_threads, 1, max_resident_blocks);
}

void shape_gpu_points(const Problem& problem, const Target& target, const Choices& choices, const Plan& plan,
                      Kernel& kernel) {
  if (kernel.order.empty()) return;
  const int crossing = crossing_dim(plan, kernel);
  if (crossing >= 0) std::iter_swap(kernel.order.begin() + 1, std::ranges::find(kernel.order, crossing));
  if (plan.is_generic) {
    for (const int dim : kernel.order) kernel.origin[dim] = aligned_index(plan, kernel, dim);
    kernel.has_wide_accesses = is_all_aligned(plan, kernel, kernel.order);
    align_origins(plan, kernel);
  }
  if (crossing >= 0 && turn_inputs(problem, target, choices, plan, kernel)) return;
  if (choices.tile.empty()) choose_tile(problem, plan, kernel, crossing);
  force_sizes(kernel, choices.tile, kernel.tile);
  align_origins(plan, kernel);
  choose_block(plan, kernel, crossing);
  force_sizes(kernel, choices.block, kernel.block);
  for (const int dim : kernel.order) kernel.threads *= kernel.block[dim];
  if (!plan.is_generic || !choices.block.empty()) kernel.max_threads = kernel.threads;
  choose_panel(target, plan, kernel);
  choose_registers(problem, choices, plan, kernel);
}

}  // namespace squall::schedule
