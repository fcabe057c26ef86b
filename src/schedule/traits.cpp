#include "schedule/traits.hpp"

#include <set>

#include "schedule/dataflow.hpp"

namespace squall::schedule {

using graph::Hint;
using graph::Kind;
using graph::Node;

std::vector<Traits> find_traits(const Problem& problem) {
  const auto& nodes = problem.graph.nodes;
  const auto is_computed_once = [](const Node& node) {
    return node.kind == Kind::scan_result || node.kind == Kind::reduce;
  };
  std::vector<Traits> traits(nodes.size());
  for (NodeId id = 0; id < problem.graph.node_count(); ++id) {
    const Node& node = nodes[id];
    if (is_computed_once(node) || (node.kind == Kind::hint && node.hint() == Hint::store)) continue;
    std::set<std::size_t> displacements;
    for (const NodeId operand : data_operands(problem, id)) {
      traits[id].is_stencil = traits[id].is_stencil || traits[operand].is_stencil;
      traits[id].gathers = traits[id].gathers || traits[operand].gathers || node.kind == Kind::gather;
      if (!nodes[operand].dims.empty()) displacements.insert(traits[operand].displacement);
    }
    // A table and its indices are read at different points, even if they are one field.
    const auto varies = [&](NodeId operand) { return is_index_of(node, operand) && !nodes[operand].dims.empty(); };
    traits[id].is_stencil =
        traits[id].is_stencil || displacements.size() > 1 || std::ranges::any_of(node.operands, varies);
    if (!displacements.empty()) traits[id].displacement = *displacements.begin();
    if (node.kind == Kind::shift)
      traits[id].displacement += graph::mix(1, node.dim) * static_cast<std::size_t>(node.value);
    if (!node.taken.empty()) traits[id].displacement += graph::mix(2, id);
  }
  for (NodeId id = problem.graph.node_count(); id-- > 0;) {
    const Node& node = nodes[id];
    const bool is_hint = node.kind == Kind::hint;
    const bool forces =
        is_hint && node.hint() != Hint::none ? node.hint() == Hint::recompute : traits[id].must_recompute;
    for (const NodeId operand : data_operands(problem, id)) {
      const bool moves = node.kind == Kind::shift || (!node.taken.empty() && operand == node.operands[0]);
      if (moves || (is_view(node) && traits[id].is_shifted)) traits[operand].is_shifted = true;
      if (forces && !is_computed_once(node)) traits[operand].must_recompute = true;
    }
  }
  return traits;
}

}  // namespace squall::schedule
