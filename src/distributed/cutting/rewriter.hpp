#pragma once

#include "graph/demand.hpp"

namespace squall::distributed {

/// Copies a bound graph node by node, so that new nodes can go between the old ones.
class Rewriter {
 public:
  explicit Rewriter(const graph::BoundGraph& old);

  /// An old node, with the new numbers of its operands.
  graph::Node translated(graph::NodeId old) const;
  graph::NodeId new_id(graph::NodeId old) const { return new_ids_[old]; }
  void replace(graph::NodeId old, graph::NodeId by) { new_ids_[old] = by; }

  graph::NodeId add(graph::Node node, graph::Extent extent, std::optional<graph::Box> needed = {});
  graph::NodeId constant(DType dtype, graph::Value value, bool varies = false);
  /// It has the ranges and the demand of its first operand of highest rank, which must have all dimensions.
  graph::NodeId apply(graph::Op op, DType dtype, const std::vector<graph::NodeId>& operands);

  graph::BoundGraph graph;
  graph::Demand demand;

 private:
  const graph::BoundGraph& old_;
  std::vector<graph::NodeId> new_ids_;
};

}  // namespace squall::distributed
