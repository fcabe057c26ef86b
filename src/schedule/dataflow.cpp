#include "schedule/dataflow.hpp"

#include <set>

#include "schedule/meshes.hpp"

namespace squall::schedule {

using graph::Kind;
using graph::Node;
using graph::Op;

std::vector<bool> find_numbers(const Problem& problem) {
  std::vector<bool> is_number;
  for (const Node& node : problem.graph.nodes) {
    const bool is_arithmetic = (node.kind == Kind::apply && !is_library_function(node.op, node.dtype)) ||
                               (node.kind == Kind::hint && node.hint() != graph::Hint::store);
    is_number.push_back(
        node.kind == Kind::constant || (node.kind == Kind::argument && node.weak) ||
        (is_arithmetic && std::ranges::all_of(node.operands, [&](NodeId id) { return is_number[id]; })));
  }
  return is_number;
}

std::vector<bool> find_regions(const Problem& problem) {
  std::vector<bool> is_region;
  for (const Node& node : problem.graph.nodes) {
    const bool is_logic =
        node.kind == Kind::apply && (node.op == Op::bit_and || node.op == Op::bit_or || node.op == Op::bit_not);
    is_region.push_back(node.kind == Kind::compare ||
                        (is_logic && std::ranges::all_of(node.operands, [&](NodeId id) { return is_region[id]; })));
  }
  return is_region;
}

bool is_view(const Node& node) {
  return node.kind == Kind::shift || node.kind == Kind::restrict || node.kind == Kind::extend ||
         node.kind == Kind::hint || node.kind == Kind::within || node.kind == Kind::rename;
}

bool remaps(const Problem& problem, NodeId id) {
  const Node& node = problem.graph.nodes[id];
  const std::optional<Box>& needed = problem.demand[id];
  return node.kind == Kind::extend && node.edge() != graph::Edge::pad && needed &&
         !problem.graph.extents[id][node.dim].own.contains((*needed)[node.dim]);
}

std::vector<NodeId> data_operands(const Problem& problem, NodeId id) {
  const Node& node = problem.graph.nodes[id];
  std::span<const NodeId> operands = node.operands;
  if (node.kind == Kind::compare) operands = {};
  if (node.kind == Kind::restrict || node.kind == Kind::within || node.kind == Kind::reduce)
    operands = operands.first(1);
  if (node.kind == Kind::piecewise) operands = operands.subspan(1);
  if (node.kind == Kind::scan) operands = operands.first(2 * node.value);
  std::vector<NodeId> needed;
  for (const NodeId operand : operands) {
    if (problem.demand[operand]) needed.push_back(operand);
  }
  return needed;
}

bool is_index_of(const Node& node, NodeId operand) {
  return (node.kind == Kind::take || node.kind == Kind::gather) &&
         std::ranges::count(std::span(node.operands).subspan(1), operand) > 0;
}

int cost_of(Op op, DType dtype) {
  const int width = size_of(dtype) == 8 ? 2 : 1;
  if (op >= Op::pow || op == Op::remainder) return 24 * width;
  if (op == Op::divide || op == Op::sqrt) return 10 * width;
  return width;
}

int cost_of(const Node& node) {
  switch (node.kind) {
    case Kind::apply: return cost_of(node.op, node.dtype);
    case Kind::iterate: return loop_cost;
    case Kind::gather: return gather_cost;
    default: return is_view(node) ? 0 : 1;
  }
}

Reach own_point_reach(const Problem& problem) { return {Box(problem.graph.dims.size(), {0, 1}), {}}; }

std::map<NodeId, Reach> trace_reach(const Problem& problem, std::span<const NodeId> roots, const IsLeaf& is_leaf) {
  std::map<NodeId, Reach> reached;
  const auto read = [&](NodeId id, const Reach& reach) {
    const auto [entry, is_new] = reached.try_emplace(id, reach);
    if (!is_new) entry->second = {hull(entry->second.offsets, reach.offsets), entry->second.remapped | reach.remapped};
  };
  for (const NodeId root : roots) read(root, own_point_reach(problem));
  // Operands come before their users, so walking down the map meets each node after all of its users.
  for (auto entry = reached.end(); entry != reached.begin();) {
    --entry;
    const NodeId id = entry->first;
    if (is_leaf(id)) continue;
    const Node& node = problem.graph.nodes[id];
    Reach reach = node.kind == Kind::scan ? own_point_reach(problem) : entry->second;
    if (node.kind == Kind::shift) reach.offsets[node.dim] = reach.offsets[node.dim].shifted(node.value);
    if (remaps(problem, id) || node.kind == Kind::reduce_slots) reach.remapped = reach.remapped | DimSet::of(node.dim);
    for (const int dim : node.taken) reach.remapped = reach.remapped | DimSet::of(dim);
    Reach of_indices = entry->second;
    if (node.kind == Kind::gather) of_indices.remapped = of_indices.remapped | DimSet::of(node.dim);
    for (const NodeId operand : data_operands(problem, id)) {
      const bool is_only_index = operand != node.operands[0] && is_index_of(node, operand);
      read(operand, is_only_index ? of_indices : reach);
    }
  }
  return reached;
}

Cone measure_cone(const Problem& problem, const Plan& plan, NodeId root, const IsLeaf& is_leaf) {
  constexpr int large_cost = 400;
  Cone cone;
  std::set<NodeId> seen;
  const graph::BoundGraph& graph = problem.graph;
  const DimSet levels =
      graph.tables.empty() ? DimSet() : level_dims(graph, problem.demand[root].value(), graph.nodes[root].dims);
  DimSet unrolled;
  for (std::vector<NodeId> open{root}; !open.empty() && cone.cost < large_cost;) {
    const NodeId id = open.back();
    open.pop_back();
    if (plan.is_number[id] || !seen.insert(id).second) continue;
    const Node& node = problem.graph.nodes[id];
    if (node.kind == Kind::argument || node.kind == Kind::scan_result || node.kind == Kind::reduce ||
        (id != root && is_leaf(id))) {
      cone.leaves.push_back(id);
      continue;
    }
    if (node.kind == Kind::reduce_slots) unrolled = unrolled | DimSet::of(node.dim);
    // On a mesh, what is the same at every level is computed once for many.
    const bool is_kept = !levels.empty() && (node.dims & levels).empty();
    if (!is_view(node) && !is_kept) {
      const double copies = problem.demand[id] ? volume(*problem.demand[id], node.dims & unrolled) : 1;
      cone.cost += cost_of(node) * static_cast<int>(std::min<double>(copies, large_cost));
    }
    for (const NodeId operand : data_operands(problem, id)) open.push_back(operand);
  }
  return cone;
}

void trace_reads(const Problem& problem, Phase& phase) {
  std::vector<NodeId> roots;
  phase.reads.clear();
  if (phase.is_sweep()) roots.push_back(phase.scan);
  for (const Store& store : phase.stores) {
    if (store.copy_of >= 0) {
      phase.reads[store.copy_of] = own_point_reach(problem);
    } else {
      roots.push_back(store.node);
    }
  }
  const auto reached = trace_reach(problem, roots, [&](NodeId id) { return phase.sources.contains(id); });
  std::erase_if(phase.sources, [&](const auto& source) { return !reached.contains(source.first); });
  for (const auto& [id, buffer] : phase.sources) phase.reads[buffer] = reached.at(id);
}

}  // namespace squall::schedule
