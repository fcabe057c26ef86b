#include "graph/extract.hpp"

#include <unordered_map>
#include <utility>

namespace squall::graph {

std::size_t NodeHash::operator()(const Node& node) const {
  std::size_t hash = mix(mix(static_cast<int>(node.kind) << 16 | static_cast<int>(node.op), node.value), node.scope);
  for (const NodeId operand : node.operands) hash = mix(hash, operand);
  return hash;
}

Graph extract(const Graph& traced, const std::vector<NodeId>& outputs) {
  Graph graph{traced.parameters, traced.dims,   traced.element_dims, traced.slot_dims, {}, {},
              traced.results,    traced.origins};
  std::vector<NodeId> renamed(traced.nodes.size(), -1);
  std::unordered_map<Node, NodeId, NodeHash> known;  // nodes that differed only in marks become one
  std::vector<std::pair<NodeId, std::size_t>> path;
  for (const NodeId output : outputs) {
    if (renamed[output] < 0) path.emplace_back(output, 0);
    while (!path.empty()) {
      const NodeId id = path.back().first;
      const Node& node = traced.nodes[id];
      const bool is_mark = node.kind == Kind::derivative;
      if (path.back().second < (is_mark ? 1 : node.operands.size())) {
        const NodeId operand = node.operands[path.back().second++];
        if (renamed[operand] < 0) path.emplace_back(operand, 0);
        continue;
      }
      path.pop_back();
      if (is_mark) {
        renamed[id] = renamed[node.operands[0]];
        continue;
      }
      Node copy = node;
      for (NodeId& operand : copy.operands) operand = renamed[operand];
      const auto [entry, is_new] = known.try_emplace(copy, graph.node_count());
      if (is_new) graph.nodes.push_back(std::move(copy));
      renamed[id] = entry->second;
    }
    graph.outputs.push_back(renamed[output]);
  }
  return graph;
}

void renumber_dims(Graph& graph, int first) {
  std::vector<Dim> ordered(graph.dims.begin(), graph.dims.begin() + first);
  const auto renamed = [&](int dim) {
    if (std::ranges::count(ordered, graph.dims[dim]) == 0) ordered.push_back(graph.dims[dim]);
    return static_cast<int>(std::ranges::find(ordered, graph.dims[dim]) - ordered.begin());
  };
  for (Node& node : graph.nodes) {
    if (node.dim >= 0) node.dim = renamed(node.dim);
    for (int& dim : node.taken) dim = renamed(dim);
    for (const int dim : std::exchange(node.dims, {})) node.dims = node.dims | DimSet::of(renamed(dim));
  }
  graph.dims = std::move(ordered);
}

}  // namespace squall::graph
