#include "schedule/phases.hpp"

#include <set>

#include "schedule/dataflow.hpp"
#include "schedule/keeping.hpp"

namespace squall::schedule {
namespace {

using graph::Kind;

/// From this many operations per point outside its scans, a column kernel is bound by arithmetic more than by memory.
constexpr int heavy_cost = 150;

/// Shape-generic kernels are planned for a few heights only.
std::int64_t height_class(std::int64_t levels) {
  for (const std::int64_t height : {96, 288}) {
    if (levels <= height) return height;
  }
  return std::max<std::int64_t>(levels, 1 << 20);
}

/// Each scan is a sweep, with a map before it. A last map follows, and those that store nothing are left out.
class PhaseOrder {
 public:
  PhaseOrder(const Problem& problem, const Stage& stage, const std::map<NodeId, int>& globals, ColumnStyle style,
             Plan& plan)
      : problem_(problem),
        stage_(stage),
        globals_(globals),
        style_(style),
        plan_(plan),
        graph_(problem, plan, stage, globals),
        keeper_(graph_, style),
        waiting_(stage.stores) {}

  std::vector<Phase> run() && {
    const bool ends_with_sweep = can_store_in_last_sweep();
    for (auto scan = stage_.scans.begin(); scan != stage_.scans.end(); ++scan) {
      Phase map{.sources = sources()}, sweep{.scan = *scan, .levels = levels_of(*scan)};
      if (style_.staged) stage_inputs(scan, map);
      sweep.sources = sources();
      if (!ends_with_sweep || scan + 1 != stage_.scans.end()) {
        for (const NodeId id : advance({.now = {*scan}, .later = needs_from(scan + 1), .is_open = !style_.staged})) {
          const bool is_in_sweep = graph_.is_result(id) || sweep.levels.contains(levels_of(id));
          keep(id, is_in_sweep ? sweep : map);
          if (!is_in_sweep) sweep.sources[id] = buffers_[id];
        }
      }
      phases_.insert(phases_.end(), {std::move(map), std::move(sweep)});
    }
    if (!ends_with_sweep) phases_.push_back({.sources = sources()});
    phases_.back().stores.insert(phases_.back().stores.end(), waiting_.begin(), waiting_.end());
    finish();
    return std::move(phases_);
  }

 private:
  using Scan = std::vector<NodeId>::const_iterator;

  Interval levels_of(NodeId id) const { return problem_.demand[id].value()[graph_.axis]; }

  std::map<NodeId, int> sources() const {
    std::map<NodeId, int> all = globals_;
    for (const NodeId id : keeper_.kept()) all[id] = buffers_.at(id);
    return all;
  }

  std::vector<NodeId> needs_from(Scan scan) const {
    std::vector<NodeId> roots(scan, stage_.scans.end());
    for (const Store& store : waiting_) roots.push_back(store.node);
    return roots;
  }

  /// Returns what the phase has to store.
  std::vector<NodeId> advance(const Keeper::Step& step) {
    const std::set<NodeId> before = keeper_.kept();
    std::vector<NodeId> added;
    std::ranges::set_difference(keeper_.advance(step), before, std::back_inserter(added));
    return added;
  }

  void keep(NodeId id, Phase& phase) {
    buffers_[id] = add_local(plan_, problem_, graph_.node(id).dtype, graph_.axis, levels_of(id));
    phase.stores.push_back({buffers_[id], id});
  }

  void stage_inputs(Scan scan, Phase& map) {
    if (scan != stage_.scans.begin()) store_early(*(scan - 1), map);
    Keeper::Step step{.now = {}, .later = needs_from(scan), .staged = graph_.inputs_to_stage(*scan)};
    step.now.assign(step.staged.begin(), step.staged.end());
    for (const Store& store : map.stores) step.now.push_back(store.node);
    step.is_open = !map.stores.empty() || !std::ranges::includes(keeper_.kept(), step.staged);
    for (const NodeId id : advance(step)) keep(id, map);
  }

  /// Writes the results that waited only for this scan, which frees their slots.
  void store_early(NodeId scan, Phase& map) {
    std::map<NodeId, NodeId> last_scan;
    for (const NodeId id : graph_.nodes()) {
      NodeId last = graph_.node(id).kind == Kind::scan ? id : -1;
      for (const NodeId operand : graph_.operands(id)) last = std::max(last, last_scan.at(operand));
      last_scan[id] = last;
    }
    std::erase_if(waiting_, [&](const Store& store) {
      const auto last = last_scan.find(store.node);
      const bool is_ready = last != last_scan.end() && last->second == scan && !plan_.buffers[store.buffer].is_aliased;
      if (is_ready) map.stores.push_back(store);
      return is_ready;
    });
  }

  bool can_store_in_last_sweep() const {
    const NodeId scan = stage_.scans.back();
    const auto is_leaf = [&](NodeId id) { return graph_.is_loaded(id) || graph_.is_result(id); };
    for (const auto& [id, reach] : trace_reach(problem_, needs_from(stage_.scans.end()), is_leaf)) {
      if (graph_.is_result(id) && graph_.node(id).operands[0] == scan && !reach.is_own_index(graph_.axis)) return false;
    }
    return !style_.staged && std::ranges::all_of(stage_.stores, [&](const Store& store) {
      return levels_of(scan).contains(plan_.buffers[store.buffer].layout.box[graph_.axis]);
    });
  }

  /// Finds what each phase reads, and drops what was kept in vain.
  void finish() {
    std::set<int> read;
    for (auto phase = phases_.rbegin(); phase != phases_.rend(); ++phase) {
      std::erase_if(phase->stores, [&](const Store& store) {
        return plan_.buffers[store.buffer].role == Buffer::Role::local && !read.contains(store.buffer);
      });
      if (phase->stores.empty()) continue;
      trace_reads(problem_, *phase);
      for (const auto& [buffer, reach] : phase->reads) read.insert(buffer);
      if (phase->is_sweep()) continue;
      phase->levels = {0, 0};
      for (const Store& store : phase->stores)
        phase->levels = hull(phase->levels, plan_.buffers[store.buffer].layout.box[graph_.axis]);
    }
    std::erase_if(phases_, [](const Phase& phase) { return phase.stores.empty(); });
  }

  const Problem& problem_;
  const Stage& stage_;
  const std::map<NodeId, int>& globals_;
  ColumnStyle style_;
  Plan& plan_;
  ColumnGraph graph_;
  Keeper keeper_;
  std::vector<Store> waiting_;
  std::map<NodeId, int> buffers_;  // where each node was last kept
  std::vector<Phase> phases_;
};

}  // namespace

std::vector<Phase> order_phases(const Problem& problem, const Stage& stage, const std::map<NodeId, int>& globals,
                                ColumnStyle style, Plan& plan) {
  return PhaseOrder(problem, stage, globals, style, plan).run();
}

bool is_heavy(const Problem& problem, const Plan& plan, const Stage& stage, const std::map<NodeId, int>& globals) {
  return ColumnGraph(problem, plan, stage, globals).parallel_cost() >= heavy_cost;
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
