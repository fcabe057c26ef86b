#include "graph/demand.hpp"

#include <fmt/format.h>

#include "graph/edge_rules.hpp"
#include "graph/neighbours.hpp"
#include "graph/regions.hpp"
#include "squall/core/error.hpp"

namespace squall::graph {
namespace {

std::string describe(Interval interval) { return core::describe(interval.begin, interval.end); }

/// The indices inside `range` that an edge rule reads to give those of `wanted`.
Interval read_by_rule(Edge edge, Interval wanted, Interval range) {
  if (edge == Edge::pad || range.contains(wanted)) return intersect(wanted, range);
  const std::int64_t first = source_index(edge, wanted.begin, range);
  const std::int64_t last = source_index(edge, wanted.end - 1, range);
  // If the walk from first to last passes no end of the range, it is one unbroken run.
  const bool is_run = (edge == Edge::periodic ? last - first : std::abs(last - first)) == wanted.size() - 1;
  return edge == Edge::clamp || is_run ? Interval{std::min(first, last), std::max(first, last) + 1} : range;
}

class DemandInference {
 public:
  DemandInference(const BoundGraph& graph, std::span<const Box> outputs)
      : graph_(graph), outputs_(outputs), demand_(graph.nodes.size()) {}

  Demand run() && {
    for (std::size_t output = 0; output < outputs_.size(); ++output) require(graph_.outputs[output], outputs_[output]);
    for (NodeId id = graph_.node_count(); id-- > 0;) {
      try {
        if (std::optional<Box>& box = demand_[id]) pass_on(id, *box);
      } catch (const RangeError& error) {
        const Node& node = graph_.nodes[id];
        throw RangeError(error.what() + graph_.mention(node));
      }
    }
    // An argument that is too small is the likelier cause, and easier to act on, so it is reported first.
    if (!short_scan_.empty()) throw RangeError(short_scan_);
    return std::move(demand_);
  }

 private:
  void require(NodeId id, const Box& box) {
    if (is_empty(box)) return;
    Box projected(box.size());
    for (const int dim : graph_.nodes[id].dims) projected[dim] = box[dim];
    std::optional<Box>& known = demand_[id];
    known = known ? hull(*known, projected) : projected;
  }

  void pass_on(NodeId id, Box& needed) {
    const Node& node = graph_.nodes[id];
    const Box own = graph_.own_box(id);
    Box box = needed;
    switch (node.kind) {
      case Kind::argument: check_argument(id, box, own); return;
      case Kind::shift: box[node.dim] = box[node.dim].shifted(node.value); break;
      case Kind::restrict:
        if (!own[node.dim].contains(box[node.dim])) {
          throw RangeError(too_small("a restricted field", node.dim, box[node.dim], own[node.dim]));
        }
        break;
      case Kind::extend:
        if (node.edge() == Edge::pad) {
          if (!own[node.dim].contains(box[node.dim])) require(node.operands[1], box);
        } else if (own[node.dim].empty()) {
          throw RangeError(fmt::format("cannot extend a field that is empty along {}", graph_.dims[node.dim].name()));
        }
        box[node.dim] = read_by_rule(node.edge(), box[node.dim], own[node.dim]);
        require(node.operands[0], box);
        return;
      case Kind::piecewise: {
        // Beyond the own range, the argument that is too small makes the better message.
        require_no_gap(graph_, node, intersect(box, own));
        const auto [inside, outside] = split_by_region(graph_, node.operands[0], box);
        require(node.operands[0], box);
        if (inside) require(node.operands[1], *inside);
        if (outside) require(node.operands[2], *outside);
        return;
      }
      case Kind::within: return require(node.operands[0], box);
      case Kind::rename: std::swap(box[node.dim], box[node.taken[0]]); break;
      case Kind::take: return pass_to_taken(node, box);
      case Kind::gather: return pass_to_gathered(node, box);
      case Kind::reduce_slots: box[node.dim] = graph_.operand_range(node, node.dim); break;
      case Kind::reduce:
        box[node.dim] = nonempty_range(node, node.dim, "find the min or max of");
        return require(node.operands[0], box);
      case Kind::scan:
        if (!own[node.dim].contains(box[node.dim])) {
          short_scan_ =
              too_small("the result of a scan", node.dim, box[node.dim], own[node.dim]) + graph_.mention(node);
        }
        box[node.dim] = needed[node.dim] = hull(box[node.dim], own[node.dim]);
        break;
      default: break;
    }
    for (const NodeId operand : bounding_operands(node)) require(operand, box);
  }

  void pass_to_taken(const Node& node, const Box& box) {
    Box table = box;
    for (std::size_t n = 0; n < node.taken.size(); ++n) {
      const int dim = node.taken[n];
      const Node& index = graph_.nodes[node.operands[n + 1]];
      table[dim] = nonempty_range(node, dim, "take from");
      if (index.kind == Kind::constant)
        table[dim] = Interval{0, 1}.shifted(source_index(Edge::clamp, index.value, table[dim]));
      require(node.operands[n + 1], box);
    }
    require(node.operands[0], table);
  }

  void pass_to_gathered(const Node& node, Box box) {
    require(node.operands[1], box);
    const Node& indices = graph_.nodes[node.operands[1]];
    const Interval rows = box[graph_.number_of(graph_.link(node.value).from)];
    const Interval slots =
        indices.dims.has(node.dim) ? box[node.dim] : Interval{0, 1}.shifted(graph_.nodes[indices.operands[1]].value);
    const auto [known, is_new] = reached_.try_emplace({node.value, rows, slots});
    if (is_new) known->second = graph_.tables.at(node.value)->reached(rows, slots);
    box[node.taken[0]] = known->second;
    require(node.operands[0], box);
  }

  Interval nonempty_range(const Node& node, int dim, std::string_view action) const {
    const Interval range = graph_.operand_range(node, dim);
    if (!range.empty()) return range;
    throw RangeError(fmt::format("cannot {} a field that is empty along {}", action, graph_.dims[dim].name()));
  }

  /// Names the shift nearest to `source` through which it is read beyond `given`.
  std::string blame(NodeId source, int dim, Interval read, Interval given) const {
    const bool is_below = read.begin < given.begin;
    // The index at which each node leads to the read that is farthest out.
    std::vector<std::optional<std::int64_t>> leading(graph_.nodes.size());
    leading[source] = is_below ? read.begin : read.end - 1;
    for (NodeId id = source + 1; id < graph_.node_count(); ++id) {
      const Node& node = graph_.nodes[id];
      if (!demand_[id] || (node.kind == Kind::extend && node.dim == dim)) continue;
      const std::int64_t offset = node.kind == Kind::shift && node.dim == dim ? node.value : 0;
      for (const NodeId operand : node.operands) {
        if (!leading[operand] || !(*demand_[id])[dim].contains(Interval{0, 1}.shifted(*leading[operand] - offset)))
          continue;
        if (is_below ? offset < 0 : offset > 0) return graph_.mention(node, "It is read");
        leading[id] = *leading[operand] - offset;
      }
    }
    return "";
  }

  void check_argument(NodeId id, const Box& read, const Box& given) const {
    const Node& node = graph_.nodes[id];
    for (const int dim : node.dims) {
      if (given[dim].contains(read[dim])) continue;
      const std::int64_t halo = std::max(given[dim].begin - read[dim].begin, read[dim].end - given[dim].end);
      const std::string what = "argument " + graph_.parameters[node.value].name;
      if ((graph_.element_dims | graph_.slot_dims).has(dim)) {
        throw RangeError(too_small(what, dim, read[dim], given[dim]) +
                         "\nDo the tables and the fields belong to one mesh, and do all count from the same index?");
      }
      throw RangeError(
          fmt::format("{}\nGive it {} more {} on each short side, or extend it with periodic, clamp, mirror or pad.{}",
                      too_small(what, dim, read[dim], given[dim]), halo, halo == 1 ? "point" : "points",
                      blame(id, dim, read[dim], given[dim])));
    }
  }

  std::string too_small(std::string_view what, int dim, Interval read, Interval given) const {
    Interval computed{0, 0};
    for (const Box& output : outputs_) {
      if (output[dim].finite()) computed = hull(computed, output[dim]);
    }
    return fmt::format("{} is too small along {}: {} reads {}, but it covers {}.", what, graph_.dims[dim].name(),
                       computed.empty() ? "the program" : "computing " + describe(computed), describe(read),
                       describe(given));
  }

  const BoundGraph& graph_;
  std::span<const Box> outputs_;
  Demand demand_;
  std::string short_scan_;
  std::map<std::tuple<Value, Interval, Interval>, Interval> reached_;  // by table, rows and slots
};

}  // namespace

Demand infer_demand(const BoundGraph& graph, std::span<const Box> outputs) {
  return DemandInference(graph, outputs).run();
}

}  // namespace squall::graph
