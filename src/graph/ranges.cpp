#include "graph/ranges.hpp"

#include <fmt/format.h>

#include "core/shape.hpp"
#include "graph/promotion.hpp"
#include "graph/regions.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/connectivity.hpp"

namespace squall::graph {
namespace {

/// An open end bounds the result only where no closed end does.
Bounds meet(const Bounds& a, const Bounds& b) {
  const Interval both = intersect(a.own, b.own);
  return {{a.open_below == b.open_below ? both.begin : (a.open_below ? b : a).own.begin,
           a.open_above == b.open_above ? both.end : (a.open_above ? b : a).own.end},
          a.open_below && b.open_below,
          a.open_above && b.open_above,
          intersect(a.unshifted, b.unshifted)};
}

Extent common_extent(const BoundGraph& graph, std::span<const NodeId> operands) {
  Extent extent(graph.dims.size());
  for (const NodeId operand : operands) {
    for (const int dim : graph.nodes[operand].dims) extent[dim] = meet(extent[dim], graph.extents[operand][dim]);
  }
  return extent;
}

Interval finite_range(const BoundGraph& graph, const Extent& extent, int dim, std::string_view user) {
  const Interval own = extent[dim].own;
  if (!own.finite()) {
    throw RangeError(
        fmt::format("{} needs a field with a range along {}, but this one has no bounds. Restrict it "
                    "with field[dim.range(begin, end)].",
                    user, graph.dims[dim].name()));
  }
  return {own.begin, own.begin + own.size()};
}

void fold_constant(const BoundGraph& graph, Node& node, const std::map<int, Value>& numbers) {
  Value value = 0;
  bool varies = node.kind != Kind::apply;
  if (node.kind == Kind::range_end) {
    const Interval own = finite_range(graph, graph.extents[node.operands[0]], node.dim, "first, last or size");
    value = node.value == 0 ? own.begin : own.end;
  } else if (node.kind == Kind::argument && numbers.contains(static_cast<int>(node.value))) {
    value = numbers.at(static_cast<int>(node.value));
  } else if (node.kind == Kind::apply && !is_library_function(node.op, node.dtype)) {
    std::vector<Value> operands;
    for (const NodeId operand : node.operands) {
      if (graph.nodes[operand].kind != Kind::constant) return;
      operands.push_back(graph.nodes[operand].value);
      varies = varies || graph.nodes[operand].varies;
    }
    const DType from = graph.nodes[node.operands.back()].dtype;
    if (node.must_fit) require_fit(operands[0], from, node.dtype);
    value = evaluate(node.op, node.dtype, from, operands);
  } else {
    return;
  }
  node = {.kind = Kind::constant, .dtype = node.dtype, .weak = node.weak, .varies = varies, .value = value};
}

/// A reduction over an empty range becomes its constant. On a mesh, one over the components of a vector runs inside its
/// user as one over slots does: up to three values from 0, the tree is left to right.
void bound_reduction(const BoundGraph& graph, Node& node, Extent& extent) {
  const Interval range = finite_range(graph, graph.extents[node.operands[0]], node.dim, "a reduction");
  extent[node.dim] = {};
  if (!graph.slot_dims.empty() && range.begin == 0 && range.end > 0 && range.end <= 3) node.kind = Kind::reduce_slots;
  if (node.kind == Kind::reduce_slots && range.size() > max_slots) {
    throw RangeError(fmt::format("a field has {} indices along the slot {}, but a reduction takes at most {}",
                                 range.size(), graph.dims[node.dim].name(), max_slots));
  }
  if (!range.empty() || node.operands.size() == 1) return;
  node = {.kind = Kind::hint, .dtype = node.dtype, .dims = node.dims, .operands = {node.operands[1]}};
}

Extent extent_of_taken(const BoundGraph& graph, const Node& node) {
  Extent extent = common_extent(graph, std::span(node.operands).subspan(1));
  const Extent& table = graph.extents[node.operands[0]];
  DimSet kept = graph.nodes[node.operands[0]].dims;
  for (const int dim : node.taken) {
    if (node.kind == Kind::take) (void)finite_range(graph, table, dim, "take");
    kept = kept.without(dim);
  }
  for (const int dim : kept) extent[dim] = meet(extent[dim], table[dim]);
  return extent;
}

Interval restricted_range(const BoundGraph& graph, const Node& node) {
  const Value begin = graph.nodes[node.operands[1]].value;
  const Value end = graph.nodes[node.operands[2]].value;
  const Range range = graph.dims[node.dim].range(begin, graph.has_empty_argument ? std::max(begin, end) : end);
  return {range.begin, range.end};
}

Extent extent_of(const BoundGraph& graph, Node& node, std::span<const Box> arguments) {
  Extent extent = common_extent(graph, bounding_operands(node));
  switch (node.kind) {
    case Kind::argument:
      for (const int dim : node.dims) extent[dim] = Bounds::closed(arguments[node.value][dim]);
      break;
    case Kind::shift: {
      Bounds& bounds = extent[node.dim];
      if (!bounds.open_below) bounds.own.begin -= node.value;
      if (!bounds.open_above) bounds.own.end -= node.value;
      break;
    }
    case Kind::restrict: extent[node.dim] = Bounds::closed(restricted_range(graph, node)); break;
    case Kind::extend: {
      const Interval own = finite_range(graph, extent, node.dim, "an edge rule");
      extent[node.dim] = {own, true, true, own};
      break;
    }
    case Kind::piecewise: bound_by_parts(graph, node, extent); break;
    case Kind::rename: std::swap(extent[node.dim], extent[node.taken[0]]); break;
    case Kind::take:
    case Kind::gather: return extent_of_taken(graph, node);
    case Kind::reduce:
    case Kind::reduce_slots: bound_reduction(graph, node, extent); break;
    case Kind::scan:
      extent[node.dim] =
          Bounds::closed(finite_range(graph, common_extent(graph, LoopParts(node).inputs), node.dim, "a scan"));
      break;
    default: break;
  }
  return extent;
}

}  // namespace

Box BoundGraph::own_box(NodeId id) const {
  Box box(dims.size());
  for (const int dim : nodes[id].dims) {
    const Interval own = extents[id][dim].own;
    box[dim] = {own.begin, std::max(own.begin, own.end)};
  }
  return box;
}

std::vector<int> find_range_numbers(const Graph& graph, std::span<const NodeId> also) {
  std::vector<bool> decides(graph.nodes.size());
  for (const NodeId id : also) decides[id] = true;
  std::vector<int> arguments;
  for (NodeId id = graph.node_count(); id-- > 0;) {
    const Node& node = graph.nodes[id];
    if (decides[id] && node.kind == Kind::argument) arguments.push_back(static_cast<int>(node.value));
    if (node.kind != Kind::compare && node.kind != Kind::restrict && !(decides[id] && node.kind == Kind::apply))
      continue;
    for (const NodeId operand : std::span(node.operands).subspan(node.kind == Kind::restrict ? 1 : 0))
      decides[operand] = true;
  }
  return arguments;
}

BoundGraph infer_ranges(const Graph& graph, std::span<const Box> arguments, const std::map<int, Value>& numbers) {
  BoundGraph bound{graph, {}, std::ranges::any_of(arguments, is_empty)};
  bound.extents.reserve(bound.nodes.size());
  for (Node& node : bound.nodes) {
    fold_constant(bound, node, numbers);
    try {
      bound.extents.push_back(extent_of(bound, node, arguments));
    } catch (const RangeError& error) {
      throw RangeError(error.what() + bound.mention(node));
    }
  }
  return bound;
}

}  // namespace squall::graph
