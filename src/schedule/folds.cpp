#include "schedule/folds.hpp"

#include <utility>

#include "core/shape.hpp"
#include "schedule/accesses.hpp"
#include "schedule/dataflow.hpp"
#include "schedule/feeds.hpp"
#include "schedule/memory.hpp"
#include "schedule/shapes.hpp"
#include "schedule/unroll.hpp"

namespace squall::schedule {
namespace {

using core::divide_up;

// Chosen by sweeps over the benchmark's reductions on an H100.
constexpr int words_per_thread = 16, words_per_thread_if_wide = 8, max_tile = 8, max_cost_per_thread = 600;
/// So few points are in L2, where it matters more to share out the axis than to read neighbours.
constexpr double few_points = 1 << 18;
constexpr int gpu_block = 128;
constexpr double wanted_threads = 1 << 20;
/// Up to this many steps take less time than another launch.
constexpr std::int64_t steps_worth_no_launch = 16;

/// On a CPU, a step's values and the tree's rows stay in L1.
constexpr int cpu_segment = 2048, cpu_row = 512, cpu_rows_per_step = 4;
constexpr double wanted_fold_tasks = 256;
constexpr std::int64_t least_points_per_fold = 32 << 10;

/// These bound the stack, which a GPU keeps in registers.
constexpr std::int64_t max_gpu_steps = 128, max_steps = 1 << 20;

std::int64_t power_of_two_below(double value) {
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(std::clamp<double>(value, 1, max_steps))));
}

std::int64_t step_count(Interval range, std::int64_t step) {
  return divide_up(range.end - core::round_down(range.begin, step), step);
}

/// Returns the steps that one result should cover.
std::int64_t shape_gpu_fold(const Problem& problem, const Choices& choices, const Plan& plan, Kernel& kernel,
                            Fold& fold) {
  const int axis = fold.axis;
  const Interval range = kernel.box[axis];
  const Phase& phase = kernel.phases.front();
  const Code point = unroll_interior(problem, plan, kernel, phase);
  const std::int64_t length = plan.planned_size(range);
  if (!plan.is_generic && length > warp_size && volume(kernel.box, kernel.dims) <= few_points) {
    std::iter_swap(kernel.order.begin(), std::ranges::find(kernel.order, axis));
  }
  const bool has_teams = kernel.order.front() == axis;
  kernel.origin[axis] = 0;
  kernel.has_wide_accesses = has_teams && (!plan.is_generic || is_all_aligned(plan, kernel, kernel.order));
  const int words = vector_width(plan, kernel, axis) > 1 ? words_per_thread_if_wide : words_per_thread;
  int& tile = kernel.tile[axis];
  tile = static_cast<int>(power_of_two_below(
      std::min({words / std::max(point.loaded_words(), 1), max_cost_per_thread / std::max(point.cost(), 1),
                static_cast<int>(std::min<std::int64_t>(2 * length - 1, max_tile))})));
  if (!choices.tile.empty()) tile = static_cast<int>(power_of_two_below(choices.tile.front()));
  int& team = kernel.block[axis];
  if (has_teams) {
    team = static_cast<int>(
        std::min<std::int64_t>(warp_size, power_of_two_below(static_cast<double>(2 * step_count(range, tile) - 1))));
  }
  kernel.threads = gpu_block;
  fold.step = team * tile;
  if (!kernel.fed.empty()) {
    tile = plan.feed_run;
    team = warp_size;
    kernel.threads = plan.feed_warps * warp_size;
    fold.step = plan.feed_rows;
  }
  kernel.max_threads = kernel.threads;
  if (!kernel.fed.empty() && choices.registers) bound_registers(kernel, *choices.registers);

  const std::int64_t steps = step_count(range, fold.step);
  const double thread_steps = volume(kernel.box, kernel.dims.without(axis)) * team * static_cast<double>(steps);
  if (steps <= steps_worth_no_launch || thread_steps / wanted_threads * 4 >= static_cast<double>(steps)) return steps;
  return std::max(power_of_two_below(thread_steps / wanted_threads), steps_worth_no_launch / 4);
}

std::int64_t shape_cpu_fold(const Problem& problem, const Target& target, const Choices& choices, Plan& plan,
                            Kernel& kernel, Fold& fold) {
  choose_lanes(problem, target, choices, plan, kernel);
  const int axis = fold.axis;
  const int fastest = kernel.order.front();
  std::int64_t points = 1;  // in one step
  if (fastest == axis) {
    fold.step = choices.tile.empty() ? cpu_segment : 8 * static_cast<int>(power_of_two_below(choices.tile.front()));
  } else {
    fold.step = kernel.tile[axis] = cpu_rows_per_step;
    points = kernel.block[fastest] = equal_blocks(kernel.box[fastest].size(), cpu_row, kernel.lanes);
  }
  const std::int64_t steps = step_count(kernel.box[axis], fold.step);
  // A row has room for the vectors that reach past its end.
  fold.pitch = static_cast<int>(core::round_up(fastest == axis ? fold.step : points, 64) + 192);

  const double per_task = std::max<double>(volume(kernel.box, kernel.dims) / wanted_fold_tasks, least_points_per_fold);
  const double per_column = static_cast<double>(points * kernel.box[axis].size());
  if (2 * per_task < per_column)
    return std::max<std::int64_t>(power_of_two_below(per_task / static_cast<double>(points * fold.step)), 16);
  double room = per_task / per_column;
  for (const int dim : std::span(kernel.order).subspan(1)) {
    if (dim == axis) continue;
    kernel.block[dim] = equal_blocks(kernel.box[dim].size(), static_cast<std::int64_t>(std::min(room, 1e6)));
    room /= kernel.block[dim];
  }
  return steps;
}

/// Sends the kernel's results to scratch memory, and returns the kernel that takes them from there.
Kernel split_off_rest(const Problem& problem, Plan& plan, Kernel& kernel, const Fold& fold) {
  Kernel rest{.dims = kernel.dims, .box = kernel.box, .phases = {{}}, .fold = Fold{.axis = fold.axis}};
  rest.box[fold.axis] = fold.results;
  for (Store& store : kernel.phases.front().stores) {
    graph::Layout layout = plan.buffers[store.buffer].layout;
    layout.dims = kernel.dims;
    layout.box[fold.axis] = fold.results;
    lay_out_scratch(problem, plan, layout);
    const int partial =
        plan.add({.role = Buffer::Role::scratch, .layout = layout, .reason = "parts of a reduction run side by side"});
    rest.phases.front().stores.push_back({std::exchange(store.buffer, partial), store.node, partial});
  }
  trace_reads(problem, rest.phases.front());
  return rest;
}

}  // namespace

std::optional<Kernel> shape_fold(const Problem& problem, const Target& target, const Choices& choices, Plan& plan,
                                 Kernel& kernel, Fold& fold) {
  std::int64_t steps = target.is_gpu ? shape_gpu_fold(problem, choices, plan, kernel, fold)
                                     : shape_cpu_fold(problem, target, choices, plan, kernel, fold);
  if (choices.fold_steps) steps = power_of_two_below(std::max(*choices.fold_steps, 2));
  const std::int64_t most = target.is_gpu ? max_gpu_steps : max_steps;
  steps = std::min(steps, most);
  // There each lane of a warp keeps one step, so the steps are one subtree.
  const bool is_subtree = target.is_gpu && !kernel.fed.empty();
  if (is_subtree) steps = std::min<std::int64_t>(power_of_two_below(static_cast<double>(2 * steps - 1)), warp_size);
  // One more than a binary counter has digits, for steps that start before a boundary of the tree.
  fold.depth = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(plan.is_generic ? most : steps))) + 1;
  if (!target.is_gpu) {
    const int rows = kernel.order.front() == fold.axis ? 1 : fold.depth + 1;
    kernel.local_bytes = std::ssize(kernel.phases.front().stores) * rows * fold.pitch * 8 +
                         std::ssize(kernel.fed) * cpu_fed_bytes(kernel);
  }
  const Interval range = kernel.box[fold.axis];
  const std::int64_t all_steps = step_count(range, fold.step);
  const bool is_last =
      steps >= all_steps && (!is_subtree || step_count(range, std::int64_t{warp_size} * fold.step) == 1);
  fold.span = (is_last ? all_steps : steps) * fold.step;
  const std::int64_t origin = kernel.origin[fold.axis] = core::round_down(range.begin, is_last ? fold.step : fold.span);
  if (is_last) return std::nullopt;
  fold.results = Interval{0, step_count(range, fold.span)}.shifted(origin / fold.span);
  return split_off_rest(problem, plan, kernel, fold);
}

}  // namespace squall::schedule
