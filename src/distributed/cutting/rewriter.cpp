#include "distributed/cutting/rewriter.hpp"

namespace squall::distributed {

using graph::NodeId;

Rewriter::Rewriter(const graph::BoundGraph& old)
    : graph{{old.parameters, old.dims, old.element_dims, old.slot_dims, {}, {}, old.results, old.origins},
            {},
            old.has_empty_argument,
            old.tables},
      old_(old),
      new_ids_(old.nodes.size()) {}

graph::Node Rewriter::translated(NodeId old) const {
  graph::Node node = old_.nodes[old];
  for (NodeId& operand : node.operands) operand = new_ids_[operand];
  return node;
}

NodeId Rewriter::add(graph::Node node, graph::Extent extent, std::optional<graph::Box> needed) {
  graph.nodes.push_back(std::move(node));
  graph.extents.push_back(std::move(extent));
  demand.push_back(std::move(needed));
  return graph.node_count() - 1;
}

NodeId Rewriter::constant(DType dtype, graph::Value value, bool varies) {
  return add({.dtype = dtype, .varies = varies, .value = value}, graph::Extent(graph.dims.size()),
             graph::Box(graph.dims.size()));
}

NodeId Rewriter::apply(graph::Op op, DType dtype, const std::vector<NodeId>& operands) {
  const NodeId widest = std::ranges::max(operands, {}, [&](NodeId id) { return graph.nodes[id].dims.size(); });
  int scope = 0;
  for (const NodeId operand : operands) scope = std::max(scope, graph.nodes[operand].scope);
  return add({.kind = graph::Kind::apply,
              .dtype = dtype,
              .op = op,
              .scope = scope,
              .dims = graph.nodes[widest].dims,
              .operands = operands},
             graph.extents[widest], demand[widest]);
}

}  // namespace squall::distributed
