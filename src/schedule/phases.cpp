#include "schedule/phases.hpp"

#include <set>

#include "schedule/keeping.hpp"
#include "schedule/slots.hpp"

namespace squall::schedule {
namespace {

/// From this many operations per point outside its scans, a column kernel is bound by arithmetic more than by memory.
constexpr int heavy_cost = 150;

/// Each scan is a sweep. Maps come before each round of sweeps and after the last, unless they would store nothing.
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
        waiting_(stage.stores),
        rounds_(graph_.rounds_of(stage.scans, style.staged ? style.sweeps_abreast : 1)) {}

  std::vector<Phase> run() && {
    const bool ends_with_sweep = can_store_in_last_sweep();
    for (auto round = rounds_.cbegin(); round != rounds_.end(); ++round) {
      Phase map = style_.staged ? stage_inputs(round) : Phase{.sources = sources()};
      std::vector<Phase> sweeps;
      for (const NodeId scan : *round)
        sweeps.push_back(
            {.scan = scan, .levels = levels_of(scan), .sources = sources(), .is_abreast = !sweeps.empty()});
      if (!ends_with_sweep || round + 1 != rounds_.end()) {
        for (const NodeId id :
             advance(keeper_, {.now = *round, .later = needs_from(round + 1), .is_open = !style_.staged})) {
          Phase& sweep = graph_.is_result(id) ? *std::ranges::find(sweeps, graph_.node(id).operands[0], &Phase::scan)
                                              : sweeps.front();
          const bool is_in_sweep = graph_.is_result(id) || sweep.levels.contains(levels_of(id));
          keep(id, is_in_sweep ? sweep : map);
          if (!is_in_sweep) sweep.sources[id] = buffers_[id];
        }
      }
      phases_.push_back(std::move(map));
      phases_.insert(phases_.end(), sweeps.begin(), sweeps.end());
    }
    if (!ends_with_sweep) {
      split_off_shared(needs_from(rounds_.end()));
      phases_.push_back({.sources = sources()});
    }
    phases_.back().stores.insert(phases_.back().stores.end(), waiting_.begin(), waiting_.end());
    return std::move(phases_);
  }

 private:
  using Round = std::vector<std::vector<NodeId>>::const_iterator;

  Interval levels_of(NodeId id) const { return problem_.demand[id].value()[graph_.axis]; }

  std::map<NodeId, int> sources() const {
    std::map<NodeId, int> all = globals_;
    for (const NodeId id : keeper_.kept()) all[id] = buffers_.at(id);
    return all;
  }

  std::vector<NodeId> needs_from(Round round) const {
    std::vector<NodeId> roots;
    for (; round != rounds_.end(); ++round) roots.insert(roots.end(), round->begin(), round->end());
    for (const Store& store : waiting_) roots.push_back(store.node);
    return roots;
  }

  /// Returns what the phase has to store.
  static std::vector<NodeId> advance(Keeper& keeper, const Keeper::Step& step) {
    const std::set<NodeId> before = keeper.kept();
    std::vector<NodeId> added;
    std::ranges::set_difference(keeper.advance(step), before, std::back_inserter(added));
    return added;
  }

  void keep(NodeId id, Phase& phase) {
    buffers_[id] = add_local(plan_, problem_, graph_.node(id).dtype, graph_.axis, levels_of(id));
    phase.stores.push_back({buffers_[id], id});
  }

  /// Returns the map that comes just before a round.
  Phase stage_inputs(Round round) {
    Phase map;
    if (round != rounds_.begin()) store_early(round - 1, map);
    Keeper::Step step{.now = {}, .later = needs_from(round)};
    for (const NodeId scan : *round) step.staged.merge(graph_.inputs_to_stage(scan));
    step.now.assign(step.staged.begin(), step.staged.end());
    for (const Store& store : map.stores) step.now.push_back(store.node);
    step.is_open = !map.stores.empty() || !std::ranges::includes(keeper_.kept(), step.staged);
    if (style_.split_cost > 0 && step.is_open) {
      Keeper trial = keeper_;
      std::vector<NodeId> roots = advance(trial, step);
      roots.insert(roots.end(), step.now.begin(), step.now.end());
      split_off_shared(roots);
    }
    map.sources = sources();
    for (const NodeId id : advance(keeper_, step)) keep(id, map);
    return map;
  }

  /// Adds maps for what one for `roots` would otherwise compute again at neighbouring levels.
  void split_off_shared(const std::vector<NodeId>& roots) {
    if (style_.split_cost == 0) return;
    for (std::vector<std::vector<NodeId>> open{roots}; !open.empty();) {
      if (std::vector<NodeId> shared = keeper_.find_shared(open.back()); !shared.empty()) {
        open.push_back(std::move(shared));
        continue;
      }
      if (open.size() > 1) {
        Phase& map = phases_.emplace_back(Phase{.sources = sources()});
        for (const NodeId id : open.back()) {
          if (!keeper_.kept().contains(id)) keep(id, map);
        }
        keeper_.add(open.back());
      }
      open.pop_back();
    }
  }

  /// Writes the results that waited only for this round, which frees their slots.
  void store_early(Round round, Phase& map) {
    std::map<NodeId, std::ptrdiff_t> last_round;
    for (auto other = rounds_.cbegin(); other != rounds_.end(); ++other) {
      for (const NodeId scan : *other) last_round[scan] = other - rounds_.begin();
    }
    for (const NodeId id : graph_.nodes()) {
      std::ptrdiff_t last = -1;
      for (const NodeId operand : graph_.operands(id)) last = std::max(last, last_round.at(operand));
      last_round.emplace(id, last);
    }
    std::erase_if(waiting_, [&](const Store& store) {
      const auto last = last_round.find(store.node);
      const bool is_ready = last != last_round.end() && last->second == round - rounds_.begin() &&
                            !plan_.buffers[store.buffer].is_aliased;
      if (is_ready) map.stores.push_back(store);
      return is_ready;
    });
  }

  bool can_store_in_last_sweep() const {
    const NodeId scan = stage_.scans.back();
    const auto is_leaf = [&](NodeId id) { return graph_.is_loaded(id) || graph_.is_result(id); };
    for (const auto& [id, reach] : trace_reach(problem_, needs_from(rounds_.end()), is_leaf)) {
      if (graph_.is_result(id) && graph_.node(id).operands[0] == scan && !reach.is_own_index(graph_.axis)) return false;
    }
    return !style_.staged && std::ranges::all_of(stage_.stores, [&](const Store& store) {
      return levels_of(scan).contains(plan_.buffers[store.buffer].layout.box[graph_.axis]);
    });
  }

  const Problem& problem_;
  const Stage& stage_;
  const std::map<NodeId, int>& globals_;
  ColumnStyle style_;
  Plan& plan_;
  ColumnGraph graph_;
  Keeper keeper_;
  std::vector<Store> waiting_;
  std::vector<std::vector<NodeId>> rounds_;
  std::map<NodeId, int> buffers_;  // where each node was last kept
  std::vector<Phase> phases_;
};

/// Finds what each phase reads, and drops what was kept in vain.
void finish(const Problem& problem, const Plan& plan, int axis, std::vector<Phase>& phases) {
  std::set<int> read;
  for (auto phase = phases.rbegin(); phase != phases.rend(); ++phase) {
    std::erase_if(phase->stores, [&](const Store& store) {
      return plan.buffers[store.buffer].role == Buffer::Role::local && !read.contains(store.buffer);
    });
    if (phase->stores.empty()) continue;
    trace_reads(problem, *phase);
    for (const auto& [buffer, reach] : phase->reads) read.insert(buffer);
    if (phase->is_sweep()) continue;
    phase->levels = {0, 0};
    for (const Store& store : phase->stores)
      phase->levels = hull(phase->levels, plan.buffers[store.buffer].layout.box[axis]);
  }
  for (std::size_t n = 1; n < phases.size(); ++n) {
    if (phases[n - 1].stores.empty() && !phases[n - 1].is_abreast) phases[n].is_abreast = false;
  }
  std::erase_if(phases, [](const Phase& phase) { return phase.stores.empty(); });
}

}  // namespace

std::vector<Phase> order_phases(const Problem& problem, const Stage& stage, const std::map<NodeId, int>& globals,
                                ColumnStyle style, Plan& plan) {
  const int axis = problem.graph.nodes[stage.scans.front()].dim;
  Phase profiles{.sources = globals};
  std::map<NodeId, int> loaded = globals;
  if (style.has_profiles) {
    for (const NodeId id : ColumnGraph(problem, plan, stage, globals).find_profiles(plan)) {
      loaded[id] = add_local(plan, problem, problem.graph.nodes[id].dtype, axis, problem.demand[id].value()[axis]);
      plan.buffers.back().is_profile = true;
      profiles.stores.push_back({loaded[id], id});
    }
  }
  std::vector<Phase> phases = PhaseOrder(problem, stage, loaded, style, plan).run();
  phases.insert(phases.begin(), std::move(profiles));
  finish(problem, plan, axis, phases);
  return phases;
}

bool is_heavy(const Problem& problem, const Plan& plan, const Stage& stage, const std::map<NodeId, int>& globals) {
  return ColumnGraph(problem, plan, stage, globals).parallel_cost() >= heavy_cost;
}

}  // namespace squall::schedule
