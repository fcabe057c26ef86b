#include "schedule/keeping.hpp"

#include "schedule/min_cut.hpp"

namespace squall::schedule {
namespace {

constexpr int local_load_cost = 2;
/// What another map costs, with its barrier and the wait for its loads.
constexpr int map_cost = 30;

/// A node that later phases need is either kept or made again, which needs its operands.
int needed(NodeId id) { return 2 * id + 2; }
int made(NodeId id) { return 2 * id + 3; }

}  // namespace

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
  return style_.keep_inputs && graph_.can_be_local(id) ? style_.slot_cost : style_.reload_cost;
}

const std::set<NodeId>& Keeper::advance(const Step& step) {
  std::vector<bool> is_computed = computed_for(step.now);
  for (const NodeId id : graph_.nodes()) {
    if (graph_.is_result(id) && is_computed[graph_.node(id).operands[0]]) is_computed[id] = true;
    if (is_computed[id]) is_done_[id] = true;
  }
  const std::vector<bool> is_within_reach = find_within_reach(is_computed);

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
  add(chosen);
  return kept_ = {chosen.begin(), chosen.end()};
}

void Keeper::add(const std::vector<NodeId>& ids) {
  const std::vector<bool> is_computed = computed_for(ids);
  for (const NodeId id : graph_.nodes()) is_done_[id] = is_done_[id] || is_computed[id];
  kept_.insert(ids.begin(), ids.end());
}

std::vector<NodeId> Keeper::find_shared(std::span<const NodeId> roots) const {
  const std::map<NodeId, int> copies = graph_.count_copies(roots, kept_);
  const auto is_read = [&](NodeId id) { return kept_.contains(id) || graph_.is_loaded(id); };
  const auto waste = [&](NodeId id) {
    // Neighbouring levels load an input at about the same time, so most find it in L1.
    const bool is_input = !kept_.contains(id) && graph_.is_loaded(id) && graph_.is_large(id);
    const int read_cost = std::max(is_input ? style_.reload_cost / 2 : 0, local_load_cost);
    return (copies.at(id) - 1) * (is_read(id) ? read_cost : cost_of(graph_.node(id)));
  };
  const auto price = [&](NodeId id) { return style_.split_cost + copies.at(id) * local_load_cost; };
  Network network;
  for (const NodeId root : roots) network.connect(Network::source, needed(root), Network::unlimited);
  for (const auto& [id, count] : copies) {
    const bool can_keep = count > 1 && graph_.can_be_local(id) && !is_read(id) && !is_view(graph_.node(id));
    network.connect(needed(id), made(id), can_keep ? price(id) : Network::unlimited);
    network.connect(made(id), Network::sink, waste(id));
    if (is_read(id)) continue;
    for (const NodeId operand : graph_.operands(id)) network.connect(made(id), needed(operand), Network::unlimited);
  }
  const std::vector<bool> is_later = network.cut();

  std::vector<NodeId> shared;
  int saving = 0;
  for (const auto& [id, count] : copies) {
    if (is_later[made(id)]) continue;
    saving += waste(id) - (is_later[needed(id)] ? price(id) : 0);
    if (is_later[needed(id)]) shared.push_back(id);
  }
  return saving > map_cost ? shared : std::vector<NodeId>();
}

}  // namespace squall::schedule
