#include "interpret/interpret.hpp"

#include <cstring>
#include <map>

#include "core/interrupt.hpp"
#include "graph/edge_rules.hpp"
#include "graph/regions.hpp"

namespace squall::interpret {
namespace {

using namespace graph;

/// An index for every dimension of the graph.
using Point = std::vector<std::int64_t>;

template <class Visit>
void for_each_point(const Box& box, DimSet dims, Visit visit) {
  if (is_empty(box)) return;
  Point point(box.size());
  for (const int dim : dims) point[dim] = box[dim].begin;
  for (bool more = true; more;) {
    visit(point);
    more = false;
    for (const int dim : dims) {
      more = ++point[dim] < box[dim].end;
      if (more) break;
      point[dim] = box[dim].begin;
    }
  }
}

std::byte* element_at(const Layout& layout, Value address, const Point& point) {
  for (const int dim : layout.dims) {
    address += (point[dim] - layout.box[dim].begin) * layout.strides[dim] * size_of(layout.dtype);
  }
  return std::bit_cast<std::byte*>(address);
}

Value load(const std::byte* element, DType dtype) {
  if (dtype == DType::boolean) return to_value(*element != std::byte{0});
  return with_type(dtype, [&](auto typed) {
    std::memcpy(static_cast<void*>(&typed), element, sizeof typed);
    return to_value(typed);
  });
}

/// A node's values on the box where it is needed.
class Table {
 public:
  Table() = default;
  Table(Box box, DimSet dims)
      : box_(std::move(box)), dims_(dims), values_(static_cast<std::size_t>(volume(box_, dims))) {}

  /// Points outside the box belong to a branch that is not taken there, and share one dummy value.
  Value& operator[](const Point& point) {
    std::int64_t position = 0;
    std::int64_t stride = 1;
    for (const int dim : dims_) {
      if (!box_[dim].contains(point[dim])) return unused_;
      position += (point[dim] - box_[dim].begin) * stride;
      stride *= box_[dim].size();
    }
    return values_.empty() ? unused_ : values_[position];
  }

 private:
  Box box_;
  DimSet dims_;
  std::vector<Value> values_;
  Value unused_ = 0;
};

class Interpreter {
 public:
  Interpreter(const Problem& problem, std::span<const Value> arguments)
      : problem_(problem),
        graph_(problem.graph),
        arguments_(arguments),
        tables_(graph_.nodes.size()),
        in_body_(graph_.nodes.size()) {
    for (NodeId id = 0; id < graph_.node_count(); ++id) {
      const Node& node = graph_.nodes[id];
      if (node.scope != 0) loops_[node.scope].body.push_back(id);
      if (is_result(node)) loops_[graph_.nodes[node.operands[0]].inner_scope].results.push_back(id);
    }
  }

  void compute_all() {
    const std::vector<std::vector<NodeId>> done_after = last_uses();
    for (NodeId id = 0; id < graph_.node_count(); ++id) {
      const Node& node = graph_.nodes[id];
      core::check_interrupt();
      const std::optional<Box>& box = problem_.demand[id];
      if (box && node.scope == 0 && node.inner_scope != 0) {
        run_loop(node, *box);
      } else if (box && node.scope == 0 && !is_result(node)) {
        tables_[id] = Table(*box, node.dims);
        for_each_point(*box, node.dims, [&](Point& point) { tables_[id][point] = compute(id, point); });
      }
      for (const NodeId done : done_after[id]) tables_[done] = Table();
    }
  }

  void write(std::size_t output, Value address) {
    const Layout& layout = problem_.outputs[output];
    for_each_point(layout.box, layout.dims, [&](const Point& point) {
      std::memcpy(element_at(layout, address, point), &tables_[graph_.outputs[output]][point], size_of(layout.dtype));
    });
  }

 private:
  struct Loop {
    std::vector<NodeId> body, results;
    std::vector<Value> carry;
  };

  static bool is_result(const Node& node) {
    return node.kind == Kind::scan_result || node.kind == Kind::iterate_result;
  }

  /// For each node, the tables that nothing after it reads.
  std::vector<std::vector<NodeId>> last_uses() const {
    std::vector<NodeId> last(graph_.nodes.size(), 0);
    for (const NodeId output : graph_.outputs) last[output] = graph_.node_count();
    std::vector<std::vector<NodeId>> done_after(graph_.nodes.size() + 1);
    for (NodeId id = graph_.node_count(); id-- > 0;) {
      const Node& node = graph_.nodes[id];
      const NodeId computed_at = node.scope != 0 ? last[id] : id;
      for (const NodeId operand : node.operands) last[operand] = std::max(last[operand], computed_at);
      done_after[last[id]].push_back(id);
    }
    return done_after;
  }

  Value value_of(NodeId id, const Point& point) {
    return graph_.nodes[id].scope != 0 ? in_body_[id] : tables_[id][point];
  }

  Value value_at(NodeId id, Point& point, int dim, std::int64_t index) {
    std::swap(point[dim], index);
    const Value value = value_of(id, point);
    point[dim] = index;
    return value;
  }

  Value compute(NodeId id, Point& point) {
    const Node& node = graph_.nodes[id];
    switch (node.kind) {
      case Kind::argument:
        if (node.weak) return arguments_[node.value];
        return load(element_at(problem_.arguments[node.value], arguments_[node.value], point), node.dtype);
      case Kind::constant: return node.value;
      case Kind::index: return point[node.dim];
      case Kind::compare: return to_value(compared_interval(graph_, node).contains(point[node.dim]));
      case Kind::apply: {
        std::array<Value, 3> operands{};
        for (std::size_t n = 0; n < node.operands.size(); ++n) operands[n] = value_of(node.operands[n], point);
        return evaluate(node.op, node.dtype, graph_.nodes[node.operands.back()].dtype, operands);
      }
      case Kind::shift: return value_at(node.operands[0], point, node.dim, point[node.dim] + node.value);
      case Kind::extend: return extended(node, graph_.extents[id][node.dim].own, point);
      case Kind::piecewise: return value_of(node.operands[value_of(node.operands[0], point) != 0 ? 1 : 2], point);
      case Kind::rename: return value_at(node.operands[0], point, node.taken[0], point[node.dim]);
      case Kind::take: return taken(node, point);
      case Kind::gather: return value_at(node.operands[0], point, node.taken[0], value_of(node.operands[1], point));
      case Kind::reduce: return reduced(node, point);
      case Kind::reduce_slots: return reduced_in_order(node, point);
      case Kind::carry: return loops_[node.scope].carry[node.value];
      case Kind::iterate: iterate(node, point); return 0;
      case Kind::iterate_result: return loops_[graph_.nodes[node.operands[0]].inner_scope].carry[node.value];
      default: return value_of(node.operands[0], point);
    }
  }

  Value extended(const Node& node, Interval range, Point& point) {
    const std::int64_t index = point[node.dim];
    if (node.edge() == Edge::pad) return value_of(node.operands[range.contains(index) ? 0 : 1], point);
    const Value value = value_at(node.operands[0], point, node.dim, source_index(node.edge(), index, range));
    if (!node.reversed || !is_reflected_oddly(node.edge(), index, range)) return value;
    return evaluate(Op::negate, node.dtype, node.dtype, {&value, 1});
  }

  Value taken(const Node& node, const Point& point) {
    Point at = point;
    for (std::size_t n = 0; n < node.taken.size(); ++n) {
      const int dim = node.taken[n];
      const Interval range = graph_.extents[node.operands[0]][dim].own;
      at[dim] = std::max(std::min(value_of(node.operands[n + 1], point), range.end - 1), range.begin);
    }
    return value_of(node.operands[0], at);
  }

  /// Pairs the indices 2m and 2m + 1, level after level. Only -1 and 0 would never meet that way; they meet last.
  Value reduced(const Node& node, Point& point) {
    const Interval range = graph_.operand_range(node, node.dim);
    std::vector<Value> level;
    for (std::int64_t index = range.begin; index < range.end; ++index)
      level.push_back(value_at(node.operands[0], point, node.dim, index));
    for (std::int64_t first = range.begin; level.size() > 1; first >>= 1) {
      std::vector<Value> next;
      std::size_t n = 0;
      if ((first & 1) != 0 && level.size() > 2) next.push_back(level[n++]);
      for (; n + 1 < level.size(); n += 2) next.push_back(evaluate(node.op, node.dtype, node.dtype, {&level[n], 2}));
      if (n < level.size()) next.push_back(level[n]);
      level = std::move(next);
    }
    return level.front();
  }

  Value reduced_in_order(const Node& node, Point at) {
    const Interval range = graph_.operand_range(node, node.dim);
    Value total = node.operands.size() > 1 ? value_of(node.operands[1], at) : 0;
    for (at[node.dim] = range.begin; at[node.dim] < range.end; ++at[node.dim]) {
      if (node.operands.size() > 2 && value_of(node.operands[2], at) == 0) continue;
      const std::array operands{total, value_of(node.operands[0], at)};
      total = at[node.dim] == range.begin ? operands[1] : evaluate(node.op, node.dtype, node.dtype, operands);
    }
    return total;
  }

  void set_carry(Loop& loop, std::span<const NodeId> values, const Point& point) {
    loop.carry.resize(values.size());
    for (std::size_t part = 0; part < values.size(); ++part) loop.carry[part] = value_of(values[part], point);
  }

  void compute_body(const Loop& loop, Point& point) {
    for (const NodeId id : loop.body) in_body_[id] = compute(id, point);
  }

  void iterate(const Node& node, Point& point) {
    Loop& loop = loops_[node.inner_scope];
    const LoopParts parts(node);
    for (set_carry(loop, parts.init, point);; set_carry(loop, parts.next, point)) {
      compute_body(loop, point);
      if (value_of(parts.inputs[0], point) != 0) return;
    }
  }

  /// Fills the tables of a loop that is inside no other.
  void run_loop(const Node& node, const Box& box) {
    Loop& loop = loops_[node.inner_scope];
    for (const NodeId id : loop.results) tables_[id] = Table(box, node.dims);
    const auto record = [&](const Point& point) {
      for (const NodeId id : loop.results) tables_[id][point] = loop.carry[graph_.nodes[id].value];
    };
    if (node.kind == Kind::iterate)
      return for_each_point(box, node.dims, [&](Point& point) { iterate(node, point), record(point); });
    const LoopParts parts(node);
    const Interval levels = box[node.dim];
    for_each_point(box, node.dims.without(node.dim), [&](Point& point) {
      set_carry(loop, parts.init, point);
      for (std::int64_t step = 0; step < levels.size(); ++step) {
        point[node.dim] = node.reversed ? levels.end - 1 - step : levels.begin + step;
        compute_body(loop, point);
        set_carry(loop, parts.next, point);
        record(point);
      }
    });
  }

  const Problem& problem_;
  const BoundGraph& graph_;
  std::span<const Value> arguments_;
  std::vector<Table> tables_;
  std::vector<Value> in_body_;  // at the current point of the running loops
  std::map<int, Loop> loops_;   // by scope
};

}  // namespace

void run(const Problem& problem, std::span<const Value> arguments, std::span<const Value> outputs) {
  Interpreter interpreter(problem, arguments);
  interpreter.compute_all();
  for (std::size_t output = 0; output < outputs.size(); ++output) interpreter.write(output, outputs[output]);
}

}  // namespace squall::interpret
