#include "schedule/phases.hpp"

#include <deque>
#include <set>

#include "schedule/dataflow.hpp"
#include "schedule/min_cut.hpp"

namespace squall::schedule {
namespace {

using graph::Kind;
using graph::Node;

/// A value that several phases need is kept, not recomputed, from this cost on.
constexpr int cost_worth_keeping = 16;
/// How many cheap nodes deep work may move into a sweep, where one warp does it, to stage fewer fields.
constexpr int max_depth_in_sweep = 8;

/// Shape-generic kernels are planned for a few heights only.
std::int64_t height_class(std::int64_t levels) {
  for (const std::int64_t height : {96, 288}) {
    if (levels <= height) return height;
  }
  return std::max<std::int64_t>(levels, 1 << 20);
}

/// Phases are numbered so that scan s is the sweep 2s + 1, with a map before and after it.
class PhaseOrder {
 public:
  PhaseOrder(const Problem& problem, const Stage& stage, const std::map<NodeId, int>& globals, ColumnStyle style,
             Plan& plan)
      : problem_(problem),
        nodes_(problem.graph.nodes),
        stage_(stage),
        globals_(globals),
        style_(style),
        plan_(plan),
        axis_(nodes_[stage.scans.front()].dim),
        phases_(2 * stage.scans.size() + 1) {
    for (const Store& store : stage.stores) roots_.push_back(store.node);
    reach_ = trace_reach(problem, roots_, [&](NodeId id) { return globals.contains(id); });
    for (std::size_t scan = 0; scan < stage.scans.size(); ++scan) {
      phases_[2 * scan + 1] = {.scan = stage.scans[scan], .levels = levels_of(stage.scans[scan])};
      users_[stage.scans[scan]] = {static_cast<int>(2 * scan + 1)};
    }
  }

  std::vector<Phase> run() && {
    if (style_.staged) choose_staged();
    const int last = static_cast<int>(phases_.size()) - (can_store_in_last_sweep() ? 2 : 1);
    for (const Store& store : stage_.stores) {
      add_store(last, store);
      users_[store.node].insert(last);
    }
    for (auto entry = reach_.rbegin(); entry != reach_.rend(); ++entry) place(entry->first);

    std::map<NodeId, int> sources = globals_;
    std::erase_if(phases_, [](const Phase& phase) { return phase.stores.empty(); });
    for (Phase& phase : phases_) {
      phase.sources = sources;
      trace_reads(problem_, phase);
      for (const Store& store : phase.stores) sources[store.node] = store.buffer;
    }
    return std::move(phases_);
  }

 private:
  Interval levels_of(NodeId id) const { return problem_.demand[id].value()[axis_]; }
  bool is_own_result(NodeId id) const { return nodes_[id].kind == Kind::scan_result && !globals_.contains(id); }
  bool is_large(NodeId id) const { return nodes_[id].dims.has(axis_) && nodes_[id].dims.size() > 1; }

  /// Local memory holds whole columns, and only the block's own.
  bool can_be_local(NodeId id) const {
    return nodes_[id].scope == 0 && nodes_[id].kind != Kind::iterate && !plan_.is_region[id] &&
           nodes_[id].dims == stage_.dims && reach_.at(id).is_own_point(stage_.dims.without(axis_));
  }

  bool can_store_in_last_sweep() const {
    const NodeId scan = stage_.scans.back();
    const auto is_leaf = [&](NodeId id) { return globals_.contains(id) || is_own_result(id); };
    for (const auto& [id, reach] : trace_reach(problem_, roots_, is_leaf)) {
      if (is_own_result(id) && nodes_[id].operands[0] == scan && !reach.is_own_index(axis_)) return false;
    }
    return !style_.staged && std::ranges::all_of(stage_.stores, [&](const Store& store) {
      return levels_of(scan).contains(plan_.buffers[store.buffer].layout.box[axis_]);
    });
  }

  /// Picks the fewest fields that, held in local memory, spare the sweeps all large loads from device memory.
  void choose_staged() {
    for (const auto& [id, reach] : reach_) {
      const auto loads = [&](NodeId operand) { return loading_.contains(operand); };
      if (globals_.contains(id) ? is_large(id)
                                : !is_own_result(id) && std::ranges::any_of(data_operands(problem_, id), loads)) {
        loading_.insert(id);
      }
    }
    for (const NodeId scan : stage_.scans) {
      const std::set<NodeId> inputs = loaded_inputs(scan);
      for (NodeId id : min_vertex_cut(inputs, cheap_work_behind(inputs))) {
        while ((nodes_[id].kind == Kind::hint || nodes_[id].kind == Kind::restrict) && !globals_.contains(id) &&
               can_be_local(nodes_[id].operands[0])) {
          id = nodes_[id].operands[0];
        }
        staged_.insert(id);
      }
    }
  }

  std::set<NodeId> loaded_inputs(NodeId scan) const {
    std::set<NodeId> inputs;
    const auto is_outside = [&](NodeId id) { return nodes_[id].scope == 0; };
    for (const auto& [id, reach] : trace_reach(problem_, graph::LoopParts(nodes_[scan]).next, is_outside)) {
      if (loading_.contains(id) && can_be_local(id)) inputs.insert(id);
    }
    return inputs;
  }

  /// The nodes that the sweep could cheaply compute itself, each with the loaded operands that it would then need.
  std::map<NodeId, std::vector<NodeId>> cheap_work_behind(const std::set<NodeId>& inputs) const {
    std::map<NodeId, std::vector<NodeId>> work;
    std::deque<std::pair<NodeId, int>> open;
    for (const NodeId input : inputs) open.emplace_back(input, 0);
    for (; !open.empty(); open.pop_front()) {
      const auto [id, depth] = open.front();
      const Node& node = nodes_[id];
      const bool is_cheap = node.kind != Kind::apply || cost_of(node.op, DType::f32) == 1;
      if (globals_.contains(id) || staged_.contains(id) || work.contains(id) || !is_cheap ||
          depth == max_depth_in_sweep)
        continue;
      std::vector<NodeId> operands = data_operands(problem_, id);
      std::erase_if(operands, [&](NodeId operand) { return !loading_.contains(operand); });
      if (!std::ranges::all_of(operands, [&](NodeId operand) { return can_be_local(operand); })) continue;
      for (const NodeId operand : operands) open.emplace_back(operand, depth + 1);
      work[id] = operands;
    }
    return work;
  }

  bool is_worth_keeping(NodeId id) const {
    if (!can_be_local(id)) return false;
    if (globals_.contains(id)) return style_.keep_inputs;
    if (is_view(nodes_[id])) return false;
    const Cone cone = measure_cone(problem_, plan_, id,
                                   [&](NodeId below) { return globals_.contains(below) || staged_.contains(below); });
    const auto is_loaded = [&](NodeId leaf) {
      return globals_.contains(leaf) && !staged_.contains(leaf) && is_large(leaf);
    };
    return cone.cost >= cost_worth_keeping || (style_.keep_inputs && std::ranges::count_if(cone.leaves, is_loaded) > 1);
  }

  /// Decides which phases compute a node, now that all of its users are placed.
  void place(NodeId id) {
    std::set<int> phases = users_[id];
    if (phases.empty() || plan_.is_number[id]) return;
    if (is_own_result(id)) {
      const int sweep = *users_[nodes_[id].operands[0]].begin();
      if (*phases.rbegin() > sweep) keep(id, sweep);
      return;
    }
    if (staged_.contains(id) || (phases.size() > 1 && is_worth_keeping(id))) {
      int first = *phases.begin();
      if (phases_[first].is_sweep() && (style_.staged || !phases_[first].levels.contains(levels_of(id)))) --first;
      keep(id, first);
      phases = {first};
    }
    if (globals_.contains(id)) return;
    for (const NodeId operand : data_operands(problem_, id)) users_[operand].insert(phases.begin(), phases.end());
  }

  void keep(NodeId id, int phase) {
    add_store(phase, {add_local(plan_, problem_, nodes_[id].dtype, axis_, levels_of(id)), id});
  }

  void add_store(int number, const Store& store) {
    Phase& phase = phases_[number];
    const Interval levels = plan_.buffers[store.buffer].layout.box[axis_];
    if (!phase.is_sweep()) phase.levels = phase.stores.empty() ? levels : hull(phase.levels, levels);
    phase.stores.push_back(store);
  }

  const Problem& problem_;
  const std::vector<Node>& nodes_;
  const Stage& stage_;
  const std::map<NodeId, int>& globals_;
  ColumnStyle style_;
  Plan& plan_;
  int axis_;
  std::vector<Phase> phases_;
  std::vector<NodeId> roots_;
  std::map<NodeId, Reach> reach_;
  std::map<NodeId, std::set<int>> users_;  // the phases that need each node
  std::set<NodeId> loading_;               // the nodes that depend on a large load
  std::set<NodeId> staged_;
};

}  // namespace

std::vector<Phase> order_phases(const Problem& problem, const Stage& stage, const std::map<NodeId, int>& globals,
                                ColumnStyle style, Plan& plan) {
  return PhaseOrder(problem, stage, globals, style, plan).run();
}

int add_local(Plan& plan, const Problem& problem, DType dtype, int axis, Interval levels) {
  graph::Layout layout{.dtype = dtype, .dims = DimSet::of(axis), .box = Box(problem.graph.dims.size())};
  layout.box[axis] = levels;
  return plan.add({.role = Buffer::Role::local, .layout = layout});
}

void assign_slots(const Problem& problem, Kernel& kernel, Columns& columns, Plan& plan) {
  std::map<int, std::size_t> last_read;
  for (std::size_t phase = 0; phase < kernel.phases.size(); ++phase) {
    for (const auto& [buffer, reach] : kernel.phases[phase].reads) last_read[buffer] = phase;
  }
  columns.slots.clear();
  std::vector<int> occupants;
  for (std::size_t number = 0; number < kernel.phases.size(); ++number) {
    const Phase& phase = kernel.phases[number];
    // A sweep may overwrite a buffer level by level, if it never looks back in it.
    const auto is_dead = [&](int buffer) {
      const std::size_t last = last_read[buffer];
      if (last != number || !phase.is_sweep() || !phase.reads.contains(buffer)) return last < number;
      const Reach& reach = phase.reads.at(buffer);
      const Interval offsets = reach.offsets[columns.axis];
      return !reach.remapped.has(columns.axis) &&
             (problem.graph.nodes[phase.scan].reversed ? offsets.end <= 1 : offsets.begin >= 0);
    };
    for (const Store& store : phase.stores) {
      Buffer& buffer = plan.buffers[store.buffer];
      if (buffer.role != Buffer::Role::local) continue;
      last_read.try_emplace(store.buffer, number);
      std::size_t slot = 0;
      while (slot < occupants.size() && (columns.slots[slot] != buffer.layout.dtype || !is_dead(occupants[slot])))
        ++slot;
      if (slot == occupants.size()) {
        columns.slots.push_back(buffer.layout.dtype);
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
