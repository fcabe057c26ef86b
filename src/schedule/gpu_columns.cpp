#include "core/shape.hpp"
#include "schedule/memory.hpp"
#include "schedule/shapes.hpp"
#include "schedule/unroll.hpp"

namespace squall::schedule {
namespace {

using core::divide_up;
using graph::Layout;

/// Shared memory that the system takes for each block.
constexpr std::int64_t reserved_shared_bytes = 1024;

// Chosen by sweeps over the benchmark's column solves on an H100.
/// Staged blocks on a multiprocessor.
constexpr std::int64_t max_staged_blocks = 8;
/// A staged kernel gets as many threads as can each have this many registers.
constexpr int registers_per_staged_thread = 56;
/// Of a thread's registers, those for indices and arithmetic. The rest hold loads.
constexpr int working_registers = 22;
/// A thread that loads its own column keeps this many chunks in flight, each of at most these words and levels.
constexpr int prefetch_depth = 3;
constexpr int words_per_prefetch = 32;
constexpr int levels_per_prefetch = 4;
/// Shared memory and L1 are one store, and loads in flight wait in L1. It needs this much to keep memory busy.
constexpr std::int64_t bytes_left_to_l1 = 32 << 10;
constexpr int max_cost_per_chunk = 1000;
/// The levels that a thread of a heavy kernel takes in a map, which share work, and its registers.
constexpr int max_wide_chunk = 4, max_narrow_chunk = 2;
constexpr int heavy_registers = 128, crowded_registers = 80, least_registers = 64;
/// Where levels are adjacent, slots have a multiple of this many. It is also the chunk of a heavy kernel's long sweeps.
constexpr int aligned_levels = 8, max_cost_of_short_step = 12;
/// A short step takes less time than the loads at the start of a chunk, so its chunks are as long as registers allow.
constexpr int long_chunk = 32;
/// The same warps in fewer blocks have fewer columns under way, whose inputs are then still in L2 for the last map.
constexpr int max_wide_heavy_blocks = 2;

bool is_narrow(const Columns& columns) {
  return columns.is_heavy && columns.staged && columns.per_block <= min_block_columns;
}

int widest_slot(const Columns& columns) {
  int widest = 4;
  for (const Columns::Slot& slot : columns.slots) widest = std::max(widest, slot.is_profile ? 0 : size_of(slot.dtype));
  return widest;
}

std::int64_t planned_block_bytes(Columns columns) {
  if (!columns.has_levels_adjacent) columns.levels = {0, columns.planned_levels};
  return slot_offsets(columns).back() + reserved_shared_bytes;
}

std::int64_t resident_blocks(const Target& target, const Columns& columns, std::int64_t shared_bytes) {
  const std::int64_t bytes = planned_block_bytes(columns);
  return bytes > target.shared_bytes_per_block + reserved_shared_bytes ? 0 : shared_bytes / bytes;
}

/// Returns the columns with their slots laid out for blocks of `width`.
Columns laid_out(Columns columns, const Choices& choices, const Plan& plan, int width, bool is_transposed) {
  constexpr std::int64_t most_adjacent_levels = 4096;
  columns.per_block = width;
  columns.has_levels_adjacent = choices.levels_adjacent.value_or(is_narrow(columns)) && columns.staged &&
                                !plan.is_generic && !columns.slots.empty() &&
                                columns.levels.size() <= most_adjacent_levels;
  if (!columns.has_levels_adjacent) {
    columns.pitch = is_transposed ? width | 1 : width;  // an odd pitch puts a column's levels in different banks
    return columns;
  }
  // Each column starts one wide access further into the banks than the one before.
  columns.levels.end = columns.levels.begin + core::round_up(columns.levels.size(), aligned_levels);
  columns.pitch = static_cast<int>(columns.levels.size()) + Layout::widest_access / widest_slot(columns);
  return columns;
}

/// `words` is how many registers a thread can fill with loads.
void shape_phase(const Problem& problem, const Choices& choices, const Plan& plan, const Kernel& kernel,
                 const Columns& columns, int words, Phase& phase) {
  const Code point = unroll(problem, plan, kernel, phase, single_point(kernel, phase));
  const auto points_in = [&](int budget, int least) {
    const int by_words = std::clamp(budget / std::max(point.loaded_words(), 1), least, 16);
    return std::min(by_words, std::max(1, max_cost_per_chunk / std::max(point.cost(), 1)));
  };
  const auto equal_parts = [](std::int64_t total, int most) {
    return static_cast<int>(divide_up(total, divide_up(total, most)));
  };
  const std::int64_t levels =
      plan.is_generic ? std::min<std::int64_t>(columns.planned_levels, 288) : phase.levels.size();
  if (phase.is_sweep()) {
    const auto is_global = [&](const auto& read) { return plan.buffers[read.first].role != Buffer::Role::local; };
    const bool prefetches = std::ranges::any_of(phase.reads, is_global);
    int most =
        prefetches ? std::min(points_in(words_per_prefetch, 1), levels_per_prefetch) : points_in(words * 3 / 2, 2);
    if (columns.is_heavy && point.cost() > max_cost_of_short_step) most = std::min(most, aligned_levels);
    if (columns.has_levels_adjacent && works_ahead(kernel, columns) && point.cost() <= max_cost_of_short_step &&
        3 * long_chunk * point.loaded_words() <= 2 * words)
      most = long_chunk;
    phase.chunk = equal_parts(levels, choices.sweep_chunk.value_or(most));
    if (columns.has_levels_adjacent && !choices.sweep_chunk) {
      phase.chunk = aligned_levels / 2;
      while (2 * phase.chunk <= most && columns.levels.size() % (std::int64_t{2} * phase.chunk) == 0) phase.chunk *= 2;
    }
    phase.batch = prefetches ? choices.sweep_depth.value_or(prefetch_depth) : 1;
    return;
  }
  if (plan.buffers[phase.stores.front().buffer].is_profile) {
    phase.threads = kernel.threads;
    return;
  }
  if (columns.is_heavy || choices.map_chunk) {
    const std::int64_t share = divide_up(levels * columns.per_block, kernel.threads);
    const bool shares_work = is_narrow(columns) || point.cost() > max_cost_per_chunk / 10 || !phase.levels_fastest;
    const int most = !shares_work ? 1 : is_narrow(columns) ? max_narrow_chunk : max_wide_chunk;
    phase.threads = kernel.threads;
    phase.chunk = equal_parts(share, choices.map_chunk.value_or(most));
    if (phase.chunk == 1) phase.batch = equal_parts(share, points_in(words, 1));
    return;
  }
  // If whole columns fill most of the block, each thread stays on one level, and its addresses differ by constants.
  const std::int64_t whole_columns = kernel.threads / levels * levels;
  const bool stays_on_level =
      !plan.is_generic && phase.levels_fastest && 4 * whole_columns >= 3 * std::int64_t{kernel.threads};
  phase.threads = stays_on_level ? static_cast<int>(whole_columns) : kernel.threads;
  // Consecutive levels of one column share about half of their loads.
  const int most = points_in(choices.map_words.value_or(phase.levels_fastest ? words : 2 * words), 1);
  (phase.levels_fastest ? phase.batch : phase.chunk) =
      equal_parts(divide_up(levels * columns.per_block, phase.threads), most);
}

/// The number of warps, from half of `most` on, that leaves fewest idle when each thread keeps to one level.
int warps_for_whole_columns(const Columns& columns, int most) {
  const auto busy_share = [&](int warps) {
    const std::int64_t at_once = std::int64_t{warps} * warp_size / columns.levels.size();
    return at_once == 0 ? 0
                        : 100 * columns.levels.size() * columns.per_block /
                              (divide_up(columns.per_block, at_once) * warps * warp_size);
  };
  int best = most;
  for (int warps = most; 2 * warps >= most; --warps) {
    if (busy_share(warps) > busy_share(best) + 10) best = warps;
  }
  return best;
}

void move_locals_to_scratch(const Target& target, Plan& plan, const Kernel& kernel, Columns& columns) {
  constexpr int blocks_per_multiprocessor = 16;
  columns.looping_blocks =
      std::min(column_groups(plan, kernel, columns), std::int64_t{target.multiprocessors} * blocks_per_multiprocessor);
  Layout bytes{.dtype = DType::u8, .dims = DimSet::of(columns.axis), .box = Box(kernel.box.size())};
  bytes.box[columns.axis] = {0, columns.looping_blocks * slot_offsets(columns).back()};
  bytes.strides.assign(kernel.box.size(), 1);
  columns.scratch_buffer = plan.add(
      {.role = Buffer::Role::scratch, .layout = bytes, .reason = "the columns are too tall for shared memory"});
}

}  // namespace

void shape_gpu_columns(const Problem& problem, const Target& target, const Choices& choices, Plan& plan, Kernel& kernel,
                       Columns& columns) {
  bool is_transposed = false;
  for (Phase& phase : kernel.phases) {
    phase.levels_fastest = !phase.is_sweep() && columns.staged && has_levels_fastest(plan, phase, columns.axis);
    is_transposed = is_transposed || phase.levels_fastest;
  }
  std::int64_t shared_bytes = target.shared_bytes_per_multiprocessor - bytes_left_to_l1;
  const double column_count = plan.planned_volume(kernel.box, kernel.dims.without(columns.axis));
  const auto resident_at = [&, given = columns](int width) {
    while (width >= 2 * column_count) width /= 2;
    columns = laid_out(given, choices, plan, width, is_transposed);
    return resident_blocks(target, columns, shared_bytes);
  };
  // Two warps side by side share the lines that unaligned rows straddle. Staged blocks overlap better in threes.
  std::int64_t resident = resident_at(choices.columns.value_or(columns.staged ? warp_size : 2 * warp_size));
  while (!choices.columns && columns.per_block > min_block_columns && resident < (columns.staged ? 3 : 2))
    resident = resident_at(columns.per_block / 2);
  if (is_narrow(columns) && resident < 3) {
    shared_bytes = target.shared_bytes_per_multiprocessor;
    resident = resident_at(columns.per_block);
    while (!choices.columns && columns.per_block > min_heavy_block_columns && resident < 2)
      resident = resident_at(columns.per_block / 2);
  }

  if (!columns.slots.empty() && (resident < 2 || choices.locals_in_scratch == true)) {
    resident = std::max<std::int64_t>(resident_at(choices.columns.value_or(warp_size)), 8);
    move_locals_to_scratch(target, plan, kernel, columns);
  } else if (!columns.slots.empty()) {
    kernel.local_bytes = slot_offsets(columns).back();
    const std::int64_t all = target.shared_bytes_per_multiprocessor;
    // Each load in flight holds a line of L1, of which a narrow block uses only a sector. So L1 gets all that is left.
    kernel.shared_percent = static_cast<int>(
        is_narrow(columns) ? divide_up(100 * std::min(resident, max_staged_blocks) * planned_block_bytes(columns), all)
                           : 100 * shared_bytes / all);
  }
  int words = 2 * words_per_prefetch;
  kernel.threads = columns.per_block;
  if (columns.staged) {
    const bool is_wide_and_heavy = columns.is_heavy && columns.per_block >= warp_size && columns.scratch_buffer < 0 &&
                                   !is_transposed && widest_slot(columns) == 4;
    const int blocks =
        static_cast<int>(std::min(resident, is_wide_and_heavy ? max_wide_heavy_blocks : max_staged_blocks));
    int warps = std::min(registers_per_multiprocessor / registers_per_staged_thread / warp_size / blocks, 10);
    const bool is_crowded = is_narrow(columns) && blocks > 2 && widest_slot(columns) == 4;
    const int registers =
        std::max(choices.registers.value_or(is_crowded ? crowded_registers : heavy_registers), least_registers);
    if (columns.is_heavy) {
      const int most = registers_per_multiprocessor / registers / warp_size / blocks;
      warps = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::clamp(most, 1, 16))));
    } else if (is_transposed && !columns.slots.empty() && !plan.is_generic) {
      warps = warps_for_whole_columns(columns, warps);
    }
    kernel.threads = std::max(warp_size * choices.warps.value_or(warps), columns.per_block);
    if (columns.is_heavy)
      kernel.min_blocks = std::clamp(registers_per_multiprocessor / registers / kernel.threads, 1, blocks);
    words = std::max(registers_per_multiprocessor / (kernel.threads * blocks) / 8 * 8 - working_registers, 8);
  }
  // A narrow block is over so soon that its start and its profiles would count.
  if (is_narrow(columns) && works_ahead(kernel, columns) && columns.looping_blocks == 0) {
    columns.looping_blocks =
        std::min(column_groups(plan, kernel, columns), std::int64_t{target.multiprocessors} * kernel.min_blocks);
  }
  kernel.max_threads = kernel.threads;
  for (Phase& phase : kernel.phases) shape_phase(problem, choices, plan, kernel, columns, words, phase);
}

bool works_ahead(const Kernel& kernel, const Columns& columns) {
  return columns.is_heavy && columns.staged && widest_slot(columns) == 4 &&
         kernel.threads * kernel.min_blocks * heavy_registers <= registers_per_multiprocessor;
}

std::int64_t padded_row(const Plan& plan, const Kernel& kernel, const Columns& columns) {
  const std::int64_t row = kernel.order.empty() ? 1 : kernel.box[kernel.order.front()].size();
  const std::int64_t padded = core::round_up(row, columns.per_block);
  return !plan.is_generic && (kernel.order.size() <= 1 || (padded - row) * 32 <= row) ? padded : row;
}

std::int64_t column_groups(const Plan& plan, const Kernel& kernel, const Columns& columns) {
  std::int64_t count = padded_row(plan, kernel, columns);
  for (std::size_t n = 1; n < kernel.order.size(); ++n) count *= kernel.box[kernel.order[n]].size();
  return divide_up(count, columns.per_block);
}

}  // namespace squall::schedule
