#pragma once

#include <map>
#include <memory>
#include <vector>

#include "graph/graph.hpp"

namespace squall::graph {

class Neighbours;

/// A field's range along one dimension. Beyond an open end it can still be read.
struct Bounds {
  Interval own{};
  bool open_below = true;
  bool open_above = true;
  /// The range that the field would have without its shifts.
  Interval unshifted{};

  static Bounds closed(Interval own) { return {own, false, false, own}; }
  Interval readable() const { return {open_below ? -unbounded : own.begin, open_above ? unbounded : own.end}; }
};

/// Bounds for every dimension of a graph.
using Extent = std::vector<Bounds>;

/// A graph at one set of argument ranges. What depends only on literals and ranges has become a constant.
struct BoundGraph : Graph {
  std::vector<Extent> extents;
  /// Whether an array argument has no elements, which makes empty results legitimate.
  bool has_empty_argument = false;
  /// The tables that the graph reads, by argument.
  std::map<Value, std::shared_ptr<const Neighbours>> tables{};

  Box own_box(NodeId id) const;
  /// The own range of a node's first operand: what a reduction covers, and what `take` clamps to.
  Interval operand_range(const Node& node, int dim) const { return own_box(node.operands[0])[dim]; }
};

/// The arguments that are numbers and decide a region, a range or one of the symbolic nodes `also`.
std::vector<int> find_range_numbers(const Graph& graph, std::span<const NodeId> also = {});

/// Infers every node's range, forward from the ranges of the arguments. `numbers` has the value of each argument that
/// `find_range_numbers` lists.
/// Throws RangeError if something needs a range that has no bounds.
BoundGraph infer_ranges(const Graph& graph, std::span<const Box> arguments, const std::map<int, Value>& numbers);

}  // namespace squall::graph
