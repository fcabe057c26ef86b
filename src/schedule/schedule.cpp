#include "schedule/schedule.hpp"

#include <utility>

#include "schedule/arrays.hpp"
#include "schedule/dataflow.hpp"
#include "schedule/feeds.hpp"
#include "schedule/folds.hpp"
#include "schedule/memory.hpp"
#include "schedule/meshes.hpp"
#include "schedule/shapes.hpp"
#include "schedule/slots.hpp"

namespace squall::schedule {
namespace {

ColumnStyle forced(ColumnStyle style, const Choices& choices) {
  return {.staged = choices.staged.value_or(style.staged),
          .keep_inputs = choices.keep_inputs.value_or(style.keep_inputs),
          .slot_cost = choices.slot_cost.value_or(style.slot_cost),
          .split_cost = choices.split_cost.value_or(style.split_cost),
          .reload_cost = choices.reload_cost.value_or(style.reload_cost),
          .has_profiles = choices.profiles.value_or(style.has_profiles),
          .sweeps_abreast = choices.sweeps_abreast.value_or(style.sweeps_abreast)};
}

void add_kernels(const Problem& problem, const Target& target, const Choices& choices, const std::vector<Stage>& stages,
                 Plan& plan) {
  std::map<NodeId, int> globals;
  for (NodeId id = 0; id < problem.graph.node_count(); ++id) {
    const graph::Node& node = problem.graph.nodes[id];
    if (node.kind == graph::Kind::argument && !node.weak) globals[id] = static_cast<int>(node.value);
  }
  for (const Stage& stage : stages) {
    Kernel kernel{.dims = stage.dims, .box = stage.box};
    if (stage.scans.empty()) {
      kernel.phases.push_back({.stores = stage.stores, .sources = globals});
      trace_reads(problem, kernel.phases.front());
      if (stage.fold_axis >= 0) kernel.fold = {.axis = stage.fold_axis};
    } else {
      const bool heavy = choices.heavy ? *choices.heavy : is_heavy(problem, plan, stage, globals);
      ColumnStyle style =
          target.is_gpu ? choose_gpu_style(problem, target, stage, heavy, globals, plan) : ColumnStyle{};
      style = forced(style, choices);
      kernel.phases = order_phases(problem, stage, globals, style, plan);
      kernel.columns = {
          .axis = problem.graph.nodes[stage.scans.front()].dim, .staged = style.staged, .is_heavy = heavy};
    }
    plan.kernels.push_back(std::move(kernel));
    for (const Store& store : stage.stores) {
      if (plan.buffers[store.buffer].role == Buffer::Role::scratch || stage.fold_axis >= 0)
        globals[store.node] = store.buffer;
    }
  }
}

/// Starts a kernel as one point per thread, in the memory order of what it writes, or of what it reduces.
void reset_shape(const Plan& plan, Kernel& kernel) {
  const std::vector<int> buffers = global_buffers(plan, kernel.phases.back());
  const auto likeness = [&](int buffer) { return (plan.buffers[buffer].layout.dims & kernel.dims).size(); };
  kernel.order = order_like(plan, plan.buffers[*std::ranges::max_element(buffers, {}, likeness)].layout, kernel.dims);
  if (kernel.columns) std::erase(kernel.order, kernel.columns->axis);
  kernel.tile.assign(kernel.box.size(), 1);
  kernel.block = kernel.tile;
  for (const Interval range : kernel.box) kernel.origin.push_back(range.begin);
}

/// Returns a kernel that has to follow, if there is one.
std::optional<Kernel> shape(const Problem& problem, const Target& target, const Choices& choices, Plan& plan,
                            Kernel& kernel) {
  if (kernel.columns) assign_slots(problem, kernel, *kernel.columns, plan);
  reset_shape(plan, kernel);
  if (kernel.fold) return shape_fold(problem, target, choices, plan, kernel, *kernel.fold);
  if (!target.is_gpu) {
    shape_for_cpu(problem, target, choices, plan, kernel);
  } else if (kernel.columns) {
    shape_gpu_columns(problem, target, choices, plan, kernel, *kernel.columns);
  } else if (!kernel.fed.empty()) {
    shape_gpu_fed_points(choices, plan, kernel);
  } else if (gathers(problem, kernel)) {
    shape_gpu_gathers(problem, target, choices, plan, kernel);
  } else {
    shape_gpu_points(problem, target, choices, plan, kernel);
  }
  return std::nullopt;
}

}  // namespace

Plan make_plan(const Problem& problem, const Target& target, const Choices& choices) {
  Plan plan;
  plan.is_generic = choices.generic.value_or(false);
  plan.is_wary = plan.is_generic && choices.wary == true;
  plan.shares_strides = choices.share_strides.value_or(!plan.is_wary);
  plan.is_number = find_numbers(problem);
  plan.is_region = find_regions(problem);
  add_arrays(problem, plan);
  study_tables(problem, plan);
  const std::vector<Stage> stages = cut_into_stages(problem, target, choices, plan);
  for (Buffer& buffer : plan.buffers) {
    if (buffer.role == Buffer::Role::scratch) lay_out_scratch(problem, plan, buffer.layout);
  }
  add_kernels(problem, target, choices, stages, plan);
  protect_inputs(problem, plan);
  place_feeds(problem, target, choices, plan);
  for (Kernel& unshaped : std::exchange(plan.kernels, {})) {
    for (std::optional<Kernel> next = std::move(unshaped); next;) {
      next = shape(problem, target, choices, plan, plan.kernels.emplace_back(std::move(*next)));
    }
  }
  place_scratch(plan);
  return plan;
}

}  // namespace squall::schedule
