#include "schedule/shapes.hpp"

#include "core/shape.hpp"
#include "schedule/memory.hpp"
#include "schedule/unroll.hpp"

namespace squall::schedule {

std::vector<std::int64_t> slot_offsets(const Columns& columns) {
  std::vector<std::int64_t> offsets{0};
  const std::int64_t elements =
      (columns.has_levels_adjacent ? columns.per_block : columns.levels.size()) * columns.pitch;
  for (const auto [dtype, is_profile] : columns.slots) {
    offsets.push_back(offsets.back() +
                      core::round_up((is_profile ? columns.levels.size() : elements) * size_of(dtype), 64));
  }
  return offsets;
}

std::vector<int> global_buffers(const Plan& plan, const Phase& phase) {
  std::vector<int> buffers;
  for (const Store& store : phase.stores) buffers.push_back(store.buffer);
  for (const auto& [buffer, reach] : phase.reads) buffers.push_back(buffer);
  std::erase_if(buffers, [&](int buffer) { return plan.buffers[buffer].role == Buffer::Role::local; });
  return buffers;
}

bool has_levels_fastest(const Plan& plan, const Phase& phase, int axis) {
  int votes = 0;
  for (const int buffer : global_buffers(plan, phase)) {
    const graph::Layout& layout = plan.buffers[buffer].layout;
    if (layout.dims.has(axis) && layout.dims.size() > 1) votes += fastest_first(plan, layout).front() == axis ? 1 : -1;
  }
  return votes > 0;
}

std::int64_t halo_along(const Plan& plan, const Kernel& kernel, int dim) {
  std::int64_t halo = 0;
  for (const Phase& phase : kernel.phases) {
    for (const auto& [buffer, reach] : phase.reads) {
      if (plan.buffers[buffer].layout.dims.has(dim)) halo = std::max(halo, reach.offsets[dim].size() - 1);
    }
  }
  return std::min(halo, plan.planned_size(kernel.box[dim]));
}

int crossing_dim(const Plan& plan, const Kernel& kernel) {
  for (const auto& [buffer, reach] : kernel.phases.front().reads) {
    const graph::Layout& layout = plan.buffers[buffer].layout;
    if (kernel.order.size() < 2 || layout.dims != kernel.dims || !(reach.remapped & kernel.dims).empty()) continue;
    if (const int dim = fastest_first(plan, layout).front(); dim != kernel.order.front()) return dim;
  }
  return -1;
}

std::vector<int> turnable_inputs(const Plan& plan, const Kernel& kernel, int crossing) {
  std::vector<int> buffers;
  for (const auto& [buffer, reach] : kernel.phases.front().reads) {
    const graph::Layout& layout = plan.buffers[buffer].layout;
    if (layout.dims == kernel.dims && reach.is_own_point(kernel.dims) &&
        fastest_first(plan, layout).front() == crossing)
      buffers.push_back(buffer);
  }
  return buffers;
}

int equal_blocks(std::int64_t count, std::int64_t most, std::int64_t step) {
  return static_cast<int>(core::round_up(core::divide_up(count, core::divide_up(count, std::max(most, step))), step));
}

void force_sizes(const Kernel& kernel, const std::vector<int>& forced, std::vector<int>& sizes) {
  if (forced.empty()) return;
  for (std::size_t n = 0; n < kernel.order.size(); ++n) sizes[kernel.order[n]] = n < forced.size() ? forced[n] : 1;
}

void grow_tile(const Problem& problem, const Plan& plan, Kernel& kernel, std::span<const int> dims, TileLimits limits) {
  const Phase& phase = kernel.phases.front();
  const auto cost_per_point = [&] {
    const Code code = unroll_interior(problem, plan, kernel, phase);
    double cost = code.cost() + limits.word_cost * code.loaded_words();
    for (const int dim : kernel.order) cost /= kernel.tile[dim];
    const bool fits = code.loaded_words() <= limits.max_loaded_words &&
                      code.written_words() <= limits.max_written_words && code.cost() <= limits.max_cost;
    return fits ? std::optional(cost) : std::nullopt;
  };
  for (std::optional<double> current = cost_per_point(); current;) {
    double to_beat = *current * (1 - limits.min_saving);
    int best = -1;
    for (const int dim : dims) {
      if (kernel.tile[dim] >= 8 || 2 * std::int64_t{kernel.tile[dim]} > plan.planned_size(kernel.box[dim])) continue;
      kernel.tile[dim] *= 2;
      if (const std::optional<double> cost = cost_per_point(); cost && *cost < to_beat)
        std::tie(to_beat, best) = std::pair(*cost, dim);
      kernel.tile[dim] /= 2;
    }
    if (best < 0) return;
    kernel.tile[best] *= 2;
    current = to_beat;
  }
}

}  // namespace squall::schedule
