#include "core/shape.hpp"
#include "schedule/feeds.hpp"
#include "schedule/meshes.hpp"
#include "schedule/shapes.hpp"
#include "schedule/unroll.hpp"

namespace squall::schedule {
namespace {

// Chosen by sweeps over the benchmark's stencils on an EPYC of the Zen 4 family.
constexpr TileLimits cpu_tile_limits{
    .max_loaded_words = 160, .max_written_words = 8, .max_cost = 600, .word_cost = 0, .min_saving = 0.08};
constexpr std::int64_t max_row_bytes = 16 << 10;
constexpr std::int64_t max_column_row_bytes = 8 << 10;
/// Small problems get small tasks, down to the least, so that many threads find work. The number of threads is not
/// asked, so that one cached kernel serves on any node.
constexpr std::int64_t wanted_tasks = 256, least_points_per_task = 8 << 10, most_points_per_task = 64 << 10;
/// The patch in which a task turns inputs of another layout: the most points along the output's rows, and along theirs.
constexpr int turned_row = 128, turned_length = 128;
/// Enough to hide the latency of a sweep, while the patches of a column kernel stay near.
constexpr int vectors_in_patch = 4;
/// Moving this many lanes one by one takes no longer than turning them, as a tridiagonal solve in f64 shows with AVX2.
constexpr int few_lanes = 4;
/// A shorter dimension would leave most lanes of a vector idle.
constexpr std::int64_t min_vector_extent = 4;

int widest_element(const Problem& problem, const Plan& plan, const Kernel& kernel) {
  int widest = 4;
  for (const Phase& phase : kernel.phases) {
    const Tile tile = single_point(kernel, phase);
    std::vector<Code> codes{unroll(problem, plan, kernel, phase, tile)};
    if (phase.is_sweep()) codes.push_back(unroll_start(problem, plan, kernel, phase, tile));
    for (const Code& code : codes) {
      for (const Instruction& instruction : code.instructions) widest = std::max(widest, size_of(instruction.dtype));
    }
  }
  return widest;
}

/// Reading across the rows of a large array would fetch a line for each element.
bool turn_inputs(const Plan& plan, Kernel& kernel, int crossing) {
  for (const int buffer : turnable_inputs(plan, kernel, crossing)) {
    const graph::Layout& layout = plan.buffers[buffer].layout;
    if (layout.strides[crossing] == 1 && intersect(layout.box, kernel.box) == kernel.box)
      kernel.turned.push_back(buffer);
  }
  if (kernel.turned.empty()) return false;
  std::iter_swap(kernel.order.begin() + 1, std::ranges::find(kernel.order, crossing));
  kernel.block[kernel.order[0]] = turned_row;
  kernel.block[crossing] = turned_length;
  for (const int buffer : kernel.turned)
    kernel.local_bytes += core::round_up(kernel.turned_bytes(plan.buffers[buffer].layout.dtype), 128);
  return true;
}

void shape_points(const Problem& problem, const Target& target, const Choices& choices, const Plan& plan,
                  Kernel& kernel, int element) {
  const int fastest = kernel.order.front();
  const int crossing = crossing_dim(plan, kernel);
  if (crossing >= 0 && choices.staged != false && turn_inputs(plan, kernel, crossing)) return;
  std::vector<int> shared;
  for (const int dim : std::span(kernel.order).subspan(1)) {
    if (halo_along(plan, kernel, dim) > 0) shared.push_back(dim);
  }
  if (choices.tile.empty()) grow_tile(problem, plan, kernel, shared, cpu_tile_limits);
  force_sizes(kernel, choices.tile, kernel.tile);
  kernel.tile[fastest] = 1;

  // A task is whole rows, which the hardware prefetches well. If the third dimension has a halo, it is few enough
  // rows for the planes of that halo to stay in L2 while the task moves through them.
  const auto points_per_task = static_cast<std::int64_t>(
      std::clamp<double>(volume(kernel.box, kernel.dims) / wanted_tasks, least_points_per_task, most_points_per_task));
  const std::int64_t longest = kernel.order.size() == 1 ? points_per_task : max_row_bytes / element;
  std::int64_t points = kernel.block[fastest] = equal_blocks(kernel.box[fastest].size(), longest, kernel.lanes);
  const std::int64_t deep_halo = kernel.order.size() > 2 ? halo_along(plan, kernel, kernel.order[2]) : 0;
  for (std::size_t n = 1; n < kernel.order.size(); ++n) {
    const int dim = kernel.order[n];
    std::int64_t most = points_per_task / points;
    if (deep_halo > 0 && n == 1)
      most = target.l2_bytes / 2 / (points * element * (deep_halo + kernel.tile[kernel.order[2]]));
    if (deep_halo > 0 && n <= 2) most = std::max(most, (n == 1 ? 2 : 16) * halo_along(plan, kernel, dim));
    kernel.block[dim] = equal_blocks(kernel.tiles_along(dim), most / kernel.tile[dim]);
    points *= std::int64_t{kernel.block[dim]} * kernel.tile[dim];
  }
  force_sizes(kernel, choices.block, kernel.block);
}

/// The arrays whose vectors would be moved lane by lane, and of which a task needs only its own columns.
std::set<int> find_patched(const Plan& plan, const Kernel& kernel, const Columns& columns) {
  const DimSet across = kernel.dims.without(columns.axis);
  std::set<int> patched;
  for (const Phase& phase : kernel.phases) {
    for (const int buffer : global_buffers(plan, phase)) {
      const graph::Layout& layout = plan.buffers[buffer].layout;
      bool suits = layout.dims == kernel.dims && size_of(layout.dtype) >= 4 && layout.strides[columns.axis] == 1 &&
                   layout.box[columns.axis].size() <= 2 * kernel.box[columns.axis].size() + 8 && !kernel.is_fed(buffer);
      for (const int dim : across) suits = suits && layout.box[dim].contains(kernel.box[dim]);
      if (suits && std::abs(layout.strides[kernel.order.front()]) > 1) patched.insert(buffer);
    }
  }
  for (const Phase& phase : kernel.phases) {
    for (const auto& [buffer, reach] : phase.reads) {
      if (!reach.is_own_point(across)) patched.erase(buffer);
    }
  }
  return patched;
}

/// Whether a point's value of one of `buffers` is loaded more than once.
bool is_any_reread(const Kernel& kernel, const Columns& columns, const std::set<int>& buffers) {
  std::set<int> seen;
  for (const Phase& phase : kernel.phases) {
    for (const auto& [buffer, reach] : phase.reads) {
      if (!buffers.contains(buffer)) continue;
      if (!seen.insert(buffer).second || !reach.is_own_index(columns.axis)) return true;
    }
  }
  return false;
}

void shape_columns(const Problem& problem, const Target& target, const Choices& choices, const Plan& plan,
                   Kernel& kernel, Columns& columns, int element) {
  std::set<int> patched =
      kernel.lanes > 1 && choices.staged != false ? find_patched(plan, kernel, columns) : std::set<int>();
  if (kernel.lanes <= few_lanes && !is_any_reread(kernel, columns, patched)) patched.clear();
  const auto patch_bytes = [&](int buffer) {
    const graph::Layout& layout = plan.buffers[buffer].layout;
    return layout.box[columns.axis].size() * size_of(layout.dtype);
  };
  std::int64_t patched_bytes = 0;
  for (const int buffer : patched) patched_bytes += patch_bytes(buffer);
  // Beyond the cache, patches would only be copies.
  if (patched_bytes > target.l2_bytes / kernel.lanes) patched.clear(), patched_bytes = 0;
  if (!kernel.order.empty()) {
    const int fastest = kernel.order.front();
    const std::int64_t bytes_per_column = columns.bytes_per_column(columns.levels.size()) + patched_bytes + 1;
    std::int64_t most = std::min(max_column_row_bytes / element, target.l2_bytes * 2 / 3 / bytes_per_column);
    const double share = volume(kernel.box, kernel.dims.without(columns.axis)) / wanted_tasks;
    most = std::min(most, std::max(static_cast<std::int64_t>(share), std::int64_t{4} * kernel.lanes));
    // Where columns lie apart, each is a stream of its own, and a cache follows only a few.
    const int written = kernel.phases.back().stores.front().buffer;
    if (const graph::Layout& layout = plan.buffers[written].layout;
        layout.dims.has(fastest) && std::abs(layout.strides[fastest]) > 1)
      most = patched.contains(written) ? std::min<std::int64_t>(most, vectors_in_patch * kernel.lanes) : kernel.lanes;
    columns.per_block = choices.columns.value_or(equal_blocks(kernel.box[fastest].size(), most, kernel.lanes));
    kernel.block[fastest] = columns.per_block;
  }
  columns.pitch = static_cast<int>(core::round_up(columns.per_block, kernel.lanes));
  std::int64_t carry_parts = 0;
  for (const Phase& phase : kernel.phases) {
    if (phase.is_sweep()) carry_parts = std::max(carry_parts, problem.graph.nodes[phase.scan].value);
  }
  kernel.local_bytes = core::round_up(slot_offsets(columns).back() + carry_parts * columns.pitch * 8, 128);
  for (const int buffer : patched) {
    columns.patches[buffer] = kernel.local_bytes;
    kernel.local_bytes += core::round_up(patch_bytes(buffer) * columns.pitch, 128);
  }
}

}  // namespace

int choose_lanes(const Problem& problem, const Target& target, const Choices& choices, const Plan& plan,
                 Kernel& kernel) {
  const auto is_long = [&](int dim) { return kernel.box[dim].size() >= min_vector_extent; };
  // A shape-generic kernel turns only where that is worth another compilation.
  const bool may_turn = !plan.is_generic || volume(kernel.box, kernel.dims) > most_points_per_task;
  if (const auto lanes_dim = std::ranges::find_if(kernel.order, is_long); may_turn && lanes_dim != kernel.order.end()) {
    std::rotate(kernel.order.begin(), lanes_dim, lanes_dim + 1);
  }
  const int element = widest_element(problem, plan, kernel);
  if (!kernel.order.empty()) {
    const auto fitting = static_cast<std::int64_t>(
        std::bit_floor(static_cast<std::uint64_t>(plan.planned_size(kernel.box[kernel.order[0]]))));
    kernel.lanes =
        static_cast<int>(std::min<std::int64_t>({target.vector_bytes / element, fitting, choices.lanes.value_or(64)}));
  }
  return element;
}

void shape_for_cpu(const Problem& problem, const Target& target, const Choices& choices, Plan& plan, Kernel& kernel) {
  const int element = choose_lanes(problem, target, choices, plan, kernel);
  // An output that cannot stay in the cache anyway need not be read into it first.
  double written = 0;
  for (const Store& store : kernel.phases.back().stores) {
    const graph::Layout& layout = plan.buffers[store.buffer].layout;
    written += volume(layout.box, layout.dims) * size_of(layout.dtype);
  }
  kernel.streams_stores = choices.stream_stores.value_or(written > static_cast<double>(target.l3_bytes));

  if (kernel.columns) {
    shape_columns(problem, target, choices, plan, kernel, *kernel.columns, element);
  } else if (!kernel.fed.empty()) {
    kernel.block[kernel.order.front()] = cpu_fed_rows;
    force_sizes(kernel, choices.block, kernel.block);
    kernel.local_bytes = std::ssize(kernel.fed) * cpu_fed_bytes(kernel);
  } else if (gathers(problem, kernel)) {
    shape_cpu_gathers(problem, target, choices, plan, kernel);
  } else if (!kernel.order.empty()) {
    shape_points(problem, target, choices, plan, kernel, element);
  }
}

}  // namespace squall::schedule
