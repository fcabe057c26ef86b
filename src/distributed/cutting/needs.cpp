#include "distributed/cutting/needs.hpp"

#include "core/interrupt.hpp"
#include "distributed/cutting/tables.hpp"
#include "graph/edge_rules.hpp"
#include "graph/regions.hpp"

namespace squall::distributed {
namespace {

using graph::Edge;

/// The indices inside `range` that a rule reads for a run that lies on one side outside it.
Interval read_outside(Edge edge, Interval run, Interval range) {
  const bool is_below = run.begin < range.begin;
  if (edge == Edge::clamp) return Interval{0, 1}.shifted(is_below ? range.begin : range.end - 1);
  const std::int64_t farthest = is_below ? range.begin - run.begin : run.end - range.end;
  if (farthest > (edge == Edge::periodic ? range.size() : graph::mirror_span(edge, range))) return range;
  const std::int64_t first = graph::source_index(edge, run.begin, range),
                     last = graph::source_index(edge, run.end - 1, range);
  return {std::min(first, last), std::max(first, last) + 1};
}

class NeedFinder {
 public:
  explicit NeedFinder(const Whole& whole)
      : whole_(whole),
        graph_(whole.graph),
        needs_{decltype(needs_.of_nodes)(graph_.nodes.size()), Need(graph_.dims.size())} {}

  Needs run(int known_sources, std::span<const Seed> seeds) && {
    for (const Seed& seed : seeds) {
      for (const int dim : seed.dims) keep(dim, seed.need[dim]);
      require(seed.node, seed.need);
    }
    for (NodeId id = graph_.node_count(); id-- > 0;) {
      std::optional<Need>& need = needs_.of_nodes[id];
      if (!need) continue;
      core::check_interrupt();
      for (const int dim : graph_.nodes[id].dims) keep(dim, (*need)[dim]);
      if (whole_.sources[id] < 0 || whole_.sources[id] >= known_sources) pass_on(id, *need);
    }
    return std::move(needs_);
  }

 private:
  void keep(int dim, const Indices& indices) {
    if (!whole_.split.has(dim) || indices == last_kept_[dim]) return;
    needs_.kept[dim] = needs_.kept[dim] | (last_kept_[dim] = indices);
  }

  void require(NodeId id, const Need& need) {
    const std::optional<Box>& anywhere = whole_.demand[id];
    if (!anywhere) return;
    const DimSet dims = graph_.nodes[id].dims;
    Need projected(need.size());
    for (const int dim : dims) {
      projected[dim] = (*anywhere)[dim].contains(need[dim].hull()) ? need[dim] : need[dim] & (*anywhere)[dim];
      if (projected[dim].empty()) return;
    }
    std::optional<Need>& known = needs_.of_nodes[id];
    for (const int dim : dims) {
      Indices& indices = projected[dim];
      if (known) indices = (*known)[dim] | indices;
      if (!whole_.split.has(dim) && indices.runs().size() > 1) indices = indices.hull();
    }
    known = std::move(projected);
  }

  void pass_on(NodeId id, Need& needed) {
    const Node& node = graph_.nodes[id];
    Need need = needed;
    switch (node.kind) {
      case Kind::shift: need[node.dim] = shifted(node, need[node.dim]); break;
      case Kind::extend: return pass_to_extended(id, need);
      case Kind::piecewise: return pass_to_branches(node, need);
      case Kind::within: return require(node.operands[0], need);
      case Kind::rename: std::swap(need[node.dim], need[node.taken[0]]); break;
      case Kind::take: return pass_to_taken(node, need);
      case Kind::gather: return pass_to_gathered(node, need);
      case Kind::reduce_slots: need[node.dim] = graph_.operand_range(node, node.dim); break;
      case Kind::reduce: need[node.dim] = graph_.operand_range(node, node.dim); return require(node.operands[0], need);
      case Kind::scan: need[node.dim] = needed[node.dim] = whole_.demand[id].value()[node.dim]; break;
      default: break;
    }
    for (const NodeId operand : bounding_operands(node)) require(operand, need);
  }

  Indices shifted(const Node& shift, const Indices& wanted) {
    for (const Interval run : wanted.runs()) keep(shift.dim, hull(run, run.shifted(shift.value)));
    return wanted.shifted(shift.value);
  }

  void pass_to_extended(NodeId id, Need need) {
    const Node& node = graph_.nodes[id];
    const Interval range = graph_.own_box(id)[node.dim];
    const Indices outside = need[node.dim] - range;
    if (node.edge() == Edge::pad && !outside.empty()) require(node.operands[1], need);
    Indices read = need[node.dim] & range;
    for (const Interval run : node.edge() == Edge::pad ? std::span<const Interval>() : outside.runs()) {
      const Interval source = read_outside(node.edge(), run, range);
      read = read | source;
      if (node.edge() == Edge::clamp) continue;
      // Both keep their distances from the ends that the rule counts from.
      const bool is_below = run.begin < range.begin, is_from_begin = is_below != (node.edge() == Edge::periodic);
      keep(node.dim, is_below ? Interval{run.begin, range.begin} : Interval{range.end, run.end});
      keep(node.dim, is_from_begin ? Interval{range.begin, source.end} : Interval{source.begin, range.end});
    }
    need[node.dim] = read;
    require(node.operands[0], need);
  }

  void pass_to_branches(const Node& node, const Need& need) {
    Box box(need.size());
    for (const int dim : node.dims) box[dim] = need[dim].hull();
    require(node.operands[0], need);
    const auto [inside, outside] = split_by_region(graph_, node.operands[0], box);
    for (const int branch : {1, 2}) {
      const std::optional<Box>& part = branch == 1 ? inside : outside;
      if (!part) continue;
      Need there = need;
      bool is_reached = true;
      for (const int dim : graph_.nodes[node.operands[0]].dims)
        is_reached = !(there[dim] = need[dim] & (*part)[dim]).empty() && is_reached;
      if (is_reached) require(node.operands[branch], there);
    }
  }

  void pass_to_taken(const Node& node, const Need& need) {
    Need table = need;
    for (std::size_t n = 0; n < node.taken.size(); ++n) {
      table[node.taken[n]] = taken_range(graph_, node, n);
      require(node.operands[n + 1], need);
    }
    require(node.operands[0], table);
  }

  void pass_to_gathered(const Node& node, Need need) {
    require(node.operands[1], need);
    const Node& indices = graph_.nodes[node.operands[1]];
    const Indices rows = need[graph_.number_of(graph_.link(node.value).from)];
    const Interval slots = indices.dims.has(node.dim) ? need[node.dim].hull()
                                                      : Interval{0, 1}.shifted(graph_.nodes[indices.operands[1]].value);
    const auto known = std::ranges::find_if(reached_, [&](const Reached& other) {
      return other.table == node.value && other.slots == slots && other.rows == rows;
    });
    need[node.taken[0]] = known != reached_.end()
                              ? known->neighbours
                              : reached_
                                    .emplace_back(Reached{node.value, slots, rows,
                                                          neighbours_of(*graph_.tables.at(node.value), rows, slots)})
                                    .neighbours;
    require(node.operands[0], need);
  }

  struct Reached {
    graph::Value table;
    Interval slots;
    Indices rows, neighbours;
  };

  const Whole& whole_;
  const graph::BoundGraph& graph_;
  Needs needs_;
  Need last_kept_ = Need(graph_.dims.size());
  std::vector<Reached> reached_;
};

}  // namespace

Interval taken_range(const graph::BoundGraph& graph, const Node& take, std::size_t number) {
  const Interval range = graph.operand_range(take, take.taken[number]);
  const Node& index = graph.nodes[take.operands[number + 1]];
  return index.kind == Kind::constant ? Interval{0, 1}.shifted(graph::source_index(Edge::clamp, index.value, range))
                                      : range;
}

Needs find_needs(const Whole& whole, int known_sources, std::span<const Seed> seeds) {
  return NeedFinder(whole).run(known_sources, seeds);
}

}  // namespace squall::distributed
