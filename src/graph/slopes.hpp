// The derivatives of single nodes, at their own point.
#pragma once

#include <functional>
#include <optional>

#include "graph/graph.hpp"
#include "squall/graph/field.hpp"

namespace squall::graph {

/// The operands that a node's derivative comes from. For a loop these lead into its body.
std::vector<NodeId> differentiable_operands(const Node& node);

/// `root` and the nodes that its derivative comes from, down to the leaves. Operands come first, in an order that does
/// not depend on the numbers of the nodes, since it decides the order of sums.
std::vector<NodeId> derivative_order(const std::vector<NodeId>& roots, const std::function<bool(NodeId)>& is_leaf);

struct Slope {
  NodeId operand;
  Field value;
  /// Where this is false the operand does not count, whatever its derivative is.
  std::optional<Field> only_if{};
  /// Whether the node can be finite though the operand is not, as `1 / x` can.
  bool hides_infinity = false;
  /// Whether the slope is infinite where the node is.
  bool overflows_with_node = false;
};

/// `slope`, with 0 where it is not finite.
Field finite(const Field& slope);

/// Knows which fields can be infinite for arguments of ordinary size: those made from a quotient or a fast-growing
/// function.
class Overflows {
 public:
  bool are_possible_in(const Field& x);

 private:
  std::vector<bool> by_node_;
};

/// Whether a node depends on a variable.
using IsActive = std::function<bool(NodeId)>;

/// For the active operands of an `apply`. At a kink the slope is the mean of both sides, and an infinite one is 0.
std::vector<Slope> slopes_of_operation(NodeId id, const IsActive& is_active);

/// For the active values that an `iterate_result` is made from. A second loop carries the derivatives along.
std::vector<Slope> slopes_of_iteration(NodeId id, const IsActive& is_active);

}  // namespace squall::graph
