#include "schedule/column_graph.hpp"

#include <deque>

#include "schedule/min_cut.hpp"

namespace squall::schedule {
namespace {

using graph::Kind;

/// How many cheap nodes deep work may move into a sweep, where one warp does it, to stage fewer fields.
constexpr int max_depth_in_sweep = 8;

}  // namespace

ColumnGraph::ColumnGraph(const Problem& problem, const Plan& plan, const Stage& stage,
                         const std::map<NodeId, int>& globals)
    : axis(problem.graph.nodes[stage.scans.front()].dim), problem_(problem), globals_(globals) {
  std::vector<NodeId> roots;
  for (const Store& store : stage.stores) roots.push_back(store.node);
  const std::map<NodeId, Reach> reached = trace_reach(problem, roots, [&](NodeId id) { return is_loaded(id); });
  operands_.resize(reached.rbegin()->first + 1);
  can_be_local_.resize(operands_.size());
  can_be_profile_.resize(operands_.size());
  needs_large_load_.resize(operands_.size());
  for (const auto& [id, reach] : reached) {
    if (plan.is_number[id]) continue;
    order_.push_back(id);
    if (!is_loaded(id)) operands_[id] = data_operands(problem, id);
    std::erase_if(operands_[id], [&](NodeId operand) { return plan.is_number[operand]; });
    const bool is_value =
        node(id).scope == 0 && node(id).kind != Kind::iterate && node(id).kind != Kind::scan && !plan.is_region[id];
    can_be_local_[id] = is_value && node(id).dims == stage.dims && reach.is_own_point(stage.dims.without(axis));
    can_be_profile_[id] =
        is_value && node(id).dims == DimSet::of(axis) && stage.dims.size() > 1 && !reach.remapped.has(axis);
    const auto loads = [&](NodeId operand) { return needs_large_load_[operand]; };
    needs_large_load_[id] = is_loaded(id) ? is_large(id) : !is_result(id) && std::ranges::any_of(operands_[id], loads);
  }
}

int ColumnGraph::parallel_cost() const {
  int cost = 0;
  for (const NodeId id : order_) cost += node(id).scope == 0 && !is_loaded(id) ? cost_of(node(id)) : 0;
  return cost;
}

std::set<NodeId> ColumnGraph::inputs_to_stage(NodeId scan) const {
  std::set<NodeId> inputs, staged;
  const auto is_outside = [&](NodeId id) { return node(id).scope == 0; };
  for (const auto& [id, reach] : trace_reach(problem_, graph::LoopParts(node(scan)).next, is_outside)) {
    if (needs_large_load_[id] && can_be_local(id)) inputs.insert(id);
  }
  for (NodeId id : min_vertex_cut(inputs, cheap_work_behind(inputs))) {
    while ((node(id).kind == Kind::hint || node(id).kind == Kind::restrict) && !is_loaded(id) &&
           can_be_local(node(id).operands[0])) {
      id = node(id).operands[0];
    }
    staged.insert(id);
  }
  return staged;
}

/// The nodes that the sweep could cheaply compute itself, each with the loaded operands that it would then need.
std::map<NodeId, std::vector<NodeId>> ColumnGraph::cheap_work_behind(const std::set<NodeId>& inputs) const {
  std::map<NodeId, std::vector<NodeId>> work;
  std::deque<std::pair<NodeId, int>> open;
  for (const NodeId input : inputs) open.emplace_back(input, 0);
  for (; !open.empty(); open.pop_front()) {
    const auto [id, depth] = open.front();
    const bool is_cheap = node(id).kind != Kind::apply || cost_of(node(id).op, DType::f32) == 1;
    if (is_loaded(id) || work.contains(id) || !is_cheap || depth == max_depth_in_sweep) continue;
    std::vector<NodeId> loading = operands(id);
    std::erase_if(loading, [&](NodeId operand) { return !needs_large_load_[operand]; });
    if (!std::ranges::all_of(loading, [&](NodeId operand) { return can_be_local(operand); })) continue;
    for (const NodeId operand : loading) open.emplace_back(operand, depth + 1);
    work[id] = loading;
  }
  return work;
}

std::vector<std::vector<NodeId>> ColumnGraph::rounds_of(const std::vector<NodeId>& scans, int most) const {
  std::vector<int> scans_after(operands_.size());
  for (auto id = order_.rbegin(); id != order_.rend(); ++id) {
    const int count = scans_after[*id] + (node(*id).kind == Kind::scan ? 1 : 0);
    for (const NodeId operand : operands(*id)) scans_after[operand] = std::max(scans_after[operand], count);
  }
  std::vector<NodeId> ordered = scans;
  if (most > 1) std::ranges::stable_sort(ordered, std::greater(), [&](NodeId scan) { return scans_after[scan]; });
  std::vector<std::vector<NodeId>> rounds;
  for (const NodeId scan : ordered) {
    if (rounds.empty() || std::ssize(rounds.back()) >= most || scans_after[rounds.back().front()] != scans_after[scan])
      rounds.emplace_back();
    rounds.back().push_back(scan);
  }
  return rounds;
}

std::set<NodeId> ColumnGraph::find_profiles(const Plan& plan) const {
  constexpr int cost_of_a_read = 3;
  std::set<NodeId> profiles;
  for (const NodeId user : order_) {
    if (!is_large(user)) continue;
    for (NodeId id : operands(user)) {
      while (is_view(node(id)) && !operands(id).empty() && can_be_profile_[operands(id).front()])
        id = operands(id).front();
      if (!can_be_profile_[id] || profiles.contains(id)) continue;
      const Cone cone = measure_cone(problem_, plan, id, [](NodeId) { return false; });
      if (!cone.leaves.empty() || cone.cost > 2 * cost_of_a_read) profiles.insert(id);
    }
  }
  return profiles;
}

std::map<NodeId, int> ColumnGraph::count_copies(std::span<const NodeId> roots, const std::set<NodeId>& kept) const {
  // The reach tells only the first and the last level, and far apart there are seldom many between.
  constexpr std::int64_t most = 4;
  std::map<NodeId, int> copies;
  for (const auto& [id, reach] :
       trace_reach(problem_, roots, [&](NodeId id) { return kept.contains(id) || is_loaded(id); })) {
    if (std::ranges::binary_search(order_, id))
      copies[id] = static_cast<int>(std::min(reach.offsets[axis].size(), most));
  }
  return copies;
}

}  // namespace squall::schedule
