#include "schedule/slots.hpp"

namespace squall::schedule {
namespace {

/// Shape-generic kernels are planned for a few heights only.
std::int64_t height_class(std::int64_t levels) {
  for (const std::int64_t height : {96, 288}) {
    if (levels <= height) return height;
  }
  return std::max<std::int64_t>(levels, 1 << 20);
}

/// Whether a phase can write each level of a buffer that it reads, as it comes to that level.
bool can_overwrite(const Problem& problem, const Columns& columns, const Phase& phase, const Reach& reach) {
  if (!phase.is_sweep()) return columns.is_heavy && reach.is_own_index(columns.axis);
  const Interval offsets = reach.offsets[columns.axis];
  return !reach.remapped.has(columns.axis) &&
         (problem.graph.nodes[phase.scan].reversed ? offsets.end <= 1 : offsets.begin >= 0);
}

}  // namespace

int add_local(Plan& plan, const Problem& problem, DType dtype, int axis, Interval levels) {
  graph::Layout layout{.dtype = dtype, .dims = DimSet::of(axis), .box = Box(problem.graph.dims.size())};
  layout.box[axis] = levels;
  return plan.add({.role = Buffer::Role::local, .layout = layout});
}

void assign_slots(const Problem& problem, Kernel& kernel, Columns& columns, Plan& plan) {
  // A phase's round is the number of the barriers before it.
  struct LastUse {
    int round = -1;
    /// Null unless it is the only one in that round.
    const Phase* reader = nullptr;
  };
  std::map<int, LastUse> last_uses;
  int round = -1;
  for (const Phase& phase : kernel.phases) {
    if (!phase.is_abreast) ++round;
    for (const auto& [buffer, reach] : phase.reads)
      last_uses[buffer] = {round, last_uses[buffer].round == round ? nullptr : &phase};
    for (const Store& store : phase.stores) last_uses[store.buffer] = {round};
  }
  columns.slots.clear();
  std::vector<int> occupants;
  round = -1;
  for (const Phase& phase : kernel.phases) {
    if (!phase.is_abreast) ++round;
    const auto is_dead = [&](int buffer) {
      const LastUse last = last_uses.at(buffer);
      return last.round < round ||
             (last.reader == &phase && can_overwrite(problem, columns, phase, phase.reads.at(buffer)));
    };
    for (const Store& store : phase.stores) {
      Buffer& buffer = plan.buffers[store.buffer];
      if (buffer.role != Buffer::Role::local) continue;
      const Columns::Slot wanted{buffer.layout.dtype, buffer.is_profile};
      std::size_t slot = 0;
      while (slot < occupants.size() && (columns.slots[slot] != wanted || !is_dead(occupants[slot]))) ++slot;
      if (slot == occupants.size()) {
        columns.slots.push_back(wanted);
        occupants.emplace_back();
      }
      occupants[slot] = store.buffer;
      buffer.place = static_cast<std::int64_t>(slot);
      columns.levels = hull(columns.levels, buffer.layout.box[columns.axis]);
    }
  }
  columns.planned_levels = plan.is_generic ? height_class(columns.levels.size()) : columns.levels.size();
}

}  // namespace squall::schedule
