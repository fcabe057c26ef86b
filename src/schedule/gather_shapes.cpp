// The tiles and blocks of point kernels that gather.
#include "schedule/accesses.hpp"
#include "schedule/dependence.hpp"
#include "schedule/meshes.hpp"
#include "schedule/shapes.hpp"

namespace squall::schedule {
namespace {

/// A tile has all components, and of several dimensions up to this many.
constexpr std::int64_t max_components_together = 12;
constexpr int max_tile_cost = 4000;

// Chosen by sweeps over the benchmark's mesh cases on an H100.
constexpr int gather_block = 128, threads_per_line = 8;
/// A thread has about this many loads in flight.
constexpr int wanted_loads = 16, max_level_tile = 4;
/// Marches are cut short until there are this many threads for each multiprocessor.
constexpr double wanted_marchers = 8 << 10;
/// More would spill.
constexpr int max_kept_words = 128;

// The same on an EPYC of the Zen 4 family and on a Xeon.
/// More would not stay in L2.
constexpr int max_kept_values = 128;
/// Without keeping, some levels share the indices. This is those times the components; more rows evict each other.
constexpr int cpu_rows_in_tile = 4, cache_line = 64;
constexpr std::int64_t gathered_row = 512, cpu_points_per_task = 256 << 10, wanted_gather_tasks = 64;

int tile_cost(const Problem& problem, const Plan& plan, const Kernel& kernel) {
  const Phase& phase = kernel.phases.front();
  return unroll_interior(problem, plan, kernel, phase).cost();
}

/// Makes the short dimensions last in the kernel's order, and has each tile cover them, so that they share their loads.
void tile_components(const Problem& problem, const Plan& plan, Kernel& kernel) {
  const auto is_long = [&](int dim) { return plan.element_dims.has(dim) || kernel.box[dim].size() > max_components; };
  std::int64_t room = std::min<std::int64_t>(max_components_together, max_tile_cost / tile_cost(problem, plan, kernel));
  std::vector<int>& order = kernel.order;
  for (const int dim : std::span(std::stable_partition(order.begin(), order.end(), is_long), order.end())) {
    if (kernel.box[dim].size() > room) continue;
    kernel.tile[dim] = static_cast<int>(kernel.box[dim].size());
    room /= kernel.tile[dim];
  }
}

/// The fastest dimension of levels, or -1.
int find_levels(const Problem& problem, const Kernel& kernel) {
  const DimSet levels = level_dims(problem.graph, kernel.box, kernel.dims);
  const auto found = std::ranges::find_if(kernel.order, [&](int dim) { return levels.has(dim); });
  return found == kernel.order.end() ? -1 : *found;
}

/// The greatest tile up to `most` that leaves no levels over, since only then can the code do without clamping.
int even_tile(const Plan& plan, Interval levels, int most) {
  int tile = std::max(most, 1);
  if (plan.is_generic) return tile;
  while (levels.size() % tile != 0 && levels.size() < 8 * tile) --tile;
  return tile;
}

void choose_gpu_tile(const Problem& problem, const Plan& plan, Kernel& kernel, int levels) {
  const int fastest = kernel.order.front();
  const int room = max_tile_cost / tile_cost(problem, plan, kernel);
  if (!plan.element_dims.has(fastest)) {
    int& tile = kernel.tile[fastest] = vector_width(plan, kernel, fastest);
    while (tile > 1 && tile > room) tile /= 2;
  } else if (levels >= 0) {
    const Phase& phase = kernel.phases.front();
    const Code code = unroll_interior(problem, plan, kernel, phase);
    const Dependence dependence(plan, kernel, code);
    int loads = 0;
    for (int value = 0; value < std::ssize(code.instructions); ++value) {
      if (code.instructions[value].is_load() && dependence.of(value).has(levels)) ++loads;
    }
    kernel.tile[levels] =
        even_tile(plan, kernel.box[levels], std::min({wanted_loads / std::max(loads, 1), max_level_tile, room}));
  }
}

/// With levels fastest, whether some threads can march through a column a whole line at a time. Parts of lines are
/// slower than loading the indices again.
bool has_whole_lines(const Plan& plan, const Kernel& kernel, int levels) {
  const std::int64_t tiles = kernel.tiles_along(levels);
  const DType dtype = plan.buffers[kernel.phases.front().stores.front().buffer].layout.dtype;
  return !plan.is_generic && kernel.tile[levels] * size_of(dtype) == graph::Layout::widest_access &&
         tiles % threads_per_line == 0 && tiles > threads_per_line;
}

void choose_gpu_block(const Plan& plan, Kernel& kernel, int levels) {
  int threads = 1;
  for (const int dim : kernel.order) {
    kernel.block[dim] = equal_blocks(kernel.tiles_along(dim), gather_block / threads);
    if (dim == kernel.order.front() && kernel.tiles_along(dim) > gather_block) kernel.block[dim] = gather_block;
    if (dim == kernel.order.front() && dim == levels && has_whole_lines(plan, kernel, levels))
      kernel.block[dim] = threads_per_line;
    threads *= kernel.block[dim];
  }
}

void choose_march(const Problem& problem, const Target& target, const Choices& choices, const Plan& plan,
                  Kernel& kernel, int levels) {
  const Phase& phase = kernel.phases.front();
  const Code code = unroll_interior(problem, plan, kernel, phase);
  const std::int64_t all_steps = kernel.blocks_along(levels);
  double threads = 1;
  for (const int dim : kernel.order) threads *= static_cast<double>(kernel.tiles_along(dim));
  const auto most = static_cast<std::int64_t>(threads / wanted_marchers / target.multiprocessors);
  const bool has_loop = (levels != kernel.order.front() || has_whole_lines(plan, kernel, levels)) &&
                        Dependence(plan, kernel, code).kept_words(levels) <= max_kept_words;
  kernel.march = {levels, choices.march.value_or(has_loop ? equal_blocks(all_steps, most) : 1),
                  choices.march > 1 || has_loop};
}

/// How many values of a tile are the same in all rows of a CPU's task.
std::int64_t count_kept(const Problem& problem, const Plan& plan, const Kernel& kernel) {
  const Phase& phase = kernel.phases.front();
  // Rows are cut into stretches, but one code serves all levels.
  Tile tile = interior_tile(kernel, phase);
  for (const int dim : kernel.dims.without(kernel.order.front())) tile.anchors[dim].reset();
  const Code code = unroll(problem, plan, kernel, phase, tile);
  return std::ssize(Dependence(plan, kernel, code).kept_across(kernel.dims.without(kernel.order.front())));
}

}  // namespace

void shape_gpu_gathers(const Problem& problem, const Target& target, const Choices& choices, const Plan& plan,
                       Kernel& kernel) {
  tile_components(problem, plan, kernel);
  const int fastest = kernel.order.front(), levels = find_levels(problem, kernel);
  if (plan.is_generic) {
    kernel.origin[fastest] = aligned_index(plan, kernel, fastest);
    kernel.has_wide_accesses = !plan.element_dims.has(fastest) && is_all_aligned(plan, kernel, {&fastest, 1});
    kernel.origin[fastest] = kernel.box[fastest].begin;
  }
  choose_gpu_tile(problem, plan, kernel, levels);
  force_sizes(kernel, choices.tile, kernel.tile);
  align_origin(plan, kernel, fastest);
  choose_gpu_block(plan, kernel, levels);
  force_sizes(kernel, choices.block, kernel.block);
  for (const int dim : kernel.order) kernel.threads *= kernel.block[dim];
  kernel.max_threads = plan.is_generic && choices.block.empty() ? gather_block : kernel.threads;
  if (levels >= 0) choose_march(problem, target, choices, plan, kernel, levels);
  if (choices.registers) bound_registers(kernel, *choices.registers);
}

void shape_cpu_gathers(const Problem& problem, const Target& target, const Choices& choices, const Plan& plan,
                       Kernel& kernel) {
  const int fastest = kernel.order.front();
  tile_components(problem, plan, kernel);
  std::stable_partition(kernel.order.begin(), kernel.order.end(), [&](int dim) { return dim == fastest; });
  const int levels = find_levels(problem, kernel);
  const bool has_rows = levels >= 0 && levels != fastest;
  const bool keeps =
      has_rows && kernel.lanes > 1 && choices.march != 1 && count_kept(problem, plan, kernel) <= max_kept_values;
  if (has_rows && !keeps) {
    int rows = cpu_rows_in_tile;
    for (const int dim : kernel.order) rows /= kernel.tile[dim];
    const int room = max_tile_cost / 2 / tile_cost(problem, plan, kernel);
    kernel.tile[levels] = even_tile(plan, kernel.box[levels], std::min(std::max(rows, 2), room));
  }
  force_sizes(kernel, choices.tile, kernel.tile);
  kernel.tile[fastest] = 1;

  const auto per_task = static_cast<std::int64_t>(
      std::clamp<double>(volume(kernel.box, kernel.dims) / wanted_gather_tasks, 8 * gathered_row, cpu_points_per_task));
  std::int64_t points = kernel.block[fastest] = equal_blocks(kernel.box[fastest].size(), gathered_row, kernel.lanes);
  for (const int dim : std::span(kernel.order).subspan(1)) {
    kernel.block[dim] = equal_blocks(kernel.tiles_along(dim), per_task / points / kernel.tile[dim]);
    points *= std::int64_t{kernel.block[dim]} * kernel.tile[dim];
  }
  force_sizes(kernel, choices.block, kernel.block);
  if (keeps) {
    // A stretch at an edge may keep more than the middle one.
    kernel.kept_bytes = count_kept(problem, plan, kernel) * 3 / 2 * bytes_per_kept_value;
    kernel.local_bytes = kernel.kept_bytes * (kernel.block[fastest] / kernel.lanes + max_stretches);
  }
  // Parts of lines would wait too long for their rest, among so many loads.
  if (!choices.stream_stores && has_rows && target.vector_bytes < cache_line) kernel.streams_stores = false;
}

}  // namespace squall::schedule
