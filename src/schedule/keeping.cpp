#include "schedule/keeping.hpp"

#include <deque>

#include "schedule/dataflow.hpp"
#include "schedule/min_cut.hpp"

namespace squall::schedule {
namespace {

using graph::Kind;

/// How many cheap nodes deep work may move into a sweep, where one warp does it, to stage fewer fields.
constexpr int max_depth_in_sweep = 8;
/// What it costs to load a large input again, most likely from L2.
constexpr int reload_cost = 3;

}  // namespace

ColumnGraph::ColumnGraph(const Problem& problem, const Plan& plan, const Stage& stage,
                         const std::map<NodeId, int>& globals)
    : axis(problem.graph.nodes[stage.scans.front()].dim), problem_(problem), globals_(globals) {
  std::vector<NodeId> roots;
  for (const Store& store : stage.stores) roots.push_back(store.node);
  const std::map<NodeId, Reach> reached = trace_reach(problem, roots, [&](NodeId id) { return is_loaded(id); });
  operands_.resize(reached.rbegin()->first + 1);
  can_be_local_.resize(operands_.size());
  needs_large_load_.resize(operands_.size());
  for (const auto& [id, reach] : reached) {
    if (plan.is_number[id]) continue;
    order_.push_back(id);
    if (!is_loaded(id)) operands_[id] = data_operands(problem, id);
    std::erase_if(operands_[id], [&](NodeId operand) { return plan.is_number[operand]; });
    can_be_local_[id] = node(id).scope == 0 && node(id).kind != Kind::iterate && node(id).kind != Kind::scan &&
                        !plan.is_region[id] && node(id).dims == stage.dims &&
                        reach.is_own_point(stage.dims.without(axis));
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

Keeper::Keeper(const ColumnGraph& graph, ColumnStyle style)
    : graph_(graph), style_(style), is_done_(graph.nodes().back() + 1) {}

std::vector<bool> Keeper::computed_for(const std::vector<NodeId>& roots) const {
  std::vector<bool> is_computed(is_done_.size());
  for (std::vector<NodeId> open = roots; !open.empty();) {
    const NodeId id = open.back();
    open.pop_back();
    if (id >= std::ssize(is_computed) || is_computed[id] || kept_.contains(id)) continue;
    is_computed[id] = true;
    if (!graph_.is_result(id)) open.insert(open.end(), graph_.operands(id).begin(), graph_.operands(id).end());
  }
  return is_computed;
}

/// What a phase can give without repeating work of an earlier one.
std::vector<bool> Keeper::find_within_reach(const std::vector<bool>& is_computed) const {
  std::vector<bool> is_within(is_done_.size());
  for (const NodeId id : graph_.nodes()) {
    const bool is_new_work = !is_done_[id] || graph_.is_loaded(id) || is_view(graph_.node(id)) || !graph_.is_large(id);
    is_within[id] = kept_.contains(id) ||
                    (!graph_.is_result(id) &&
                     (is_computed[id] || (is_new_work && std::ranges::all_of(graph_.operands(id), [&](NodeId operand) {
                                            return is_within[operand];
                                          }))));
  }
  return is_within;
}

int Keeper::cost_of_repeating(NodeId id) const {
  if (!graph_.is_loaded(id)) return cost_of(graph_.node(id));
  if (!graph_.is_large(id)) return 0;
  return style_.keep_inputs && graph_.can_be_local(id) ? style_.slot_cost : reload_cost;
}

const std::set<NodeId>& Keeper::advance(const Step& step) {
  std::vector<bool> is_computed = computed_for(step.now);
  for (const NodeId id : graph_.nodes()) {
    if (graph_.is_result(id) && is_computed[graph_.node(id).operands[0]]) is_computed[id] = true;
    if (is_computed[id]) is_done_[id] = true;
  }
  const std::vector<bool> is_within_reach = find_within_reach(is_computed);

  // A node that later phases need is either kept or made again, which needs its operands.
  const auto needed = [](NodeId id) { return 2 * id + 2; };
  const auto made = [](NodeId id) { return 2 * id + 3; };
  constexpr int scale = 4;  // leaves room to break ties: in favour of keeping, and then of what is kept already
  const auto price_of_keeping = [&](NodeId id) {
    if (step.staged.contains(id)) return 0;
    if (kept_.contains(id)) return scale * style_.slot_cost - 2;
    const bool can_keep = graph_.is_result(id)
                              ? is_computed[id]
                              : step.is_open && is_within_reach[id] && graph_.can_be_local(id) &&
                                    (graph_.is_loaded(id) ? is_computed[id] : !is_view(graph_.node(id)));
    return can_keep ? scale * style_.slot_cost - (is_computed[id] ? 1 : 0) : Network::unlimited;
  };
  Network network;
  for (const NodeId root : step.later) network.connect(Network::source, needed(root), Network::unlimited);
  for (const NodeId id : graph_.nodes()) {
    network.connect(needed(id), made(id), price_of_keeping(id));
    if (graph_.is_result(id) && is_done_[id]) {
      network.connect(made(id), Network::sink, Network::unlimited);
      continue;
    }
    if (is_done_[id]) network.connect(made(id), Network::sink, scale * cost_of_repeating(id));
    for (const NodeId operand : graph_.operands(id)) network.connect(made(id), needed(operand), Network::unlimited);
  }
  const std::vector<bool> is_later = network.cut();

  std::vector<NodeId> chosen(step.staged.begin(), step.staged.end());
  for (const NodeId id : graph_.nodes()) {
    if (is_later[needed(id)] && !is_later[made(id)]) chosen.push_back(id);
  }
  is_computed = computed_for(chosen);
  for (const NodeId id : graph_.nodes()) is_done_[id] = is_done_[id] || is_computed[id];
  return kept_ = {chosen.begin(), chosen.end()};
}

}  // namespace squall::schedule
