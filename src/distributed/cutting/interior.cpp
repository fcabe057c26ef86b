// Walks from the sources to the targets, with the indices at which each node can be computed from this rank's elements.
#include "distributed/cutting/interior.hpp"

#include "core/interrupt.hpp"
#include "distributed/cutting/needs.hpp"
#include "distributed/cutting/tables.hpp"

namespace squall::distributed {
namespace {

using graph::Edge;
using graph::unbounded;

/// Where a field that is at hand on `known` is so after an edge rule on `range`.
Indices extended(Edge edge, const Indices& known, Interval range) {
  if (known.includes(range)) return Indices::all();
  Indices inside = known & range;
  if (edge == Edge::pad) return inside | (Indices::all() - range);
  if (edge == Edge::periodic || inside.empty()) return inside;
  const auto reach = [&](Interval run) { return edge == Edge::clamp ? unbounded / 2 : run.size() - 1; };
  const Interval first = inside.runs().front(), last = inside.runs().back();
  if (first.begin == range.begin) inside = inside | Interval{range.begin - reach(first), range.begin};
  if (last.end == range.end) inside = inside | Interval{range.end, range.end + reach(last)};
  return inside;
}

class InteriorFinder {
 public:
  InteriorFinder(const Whole& whole, int known_sources)
      : whole_(whole), graph_(whole.graph), anywhere_(graph_.dims.size()) {
    // A rank's numbers for the elements of a mesh have no room for those of others.
    for (const int dim : whole.split) anywhere_[dim] = whole.is_mesh ? whole.axes[dim]->own() : Indices::all();
    for (NodeId id = 0; id < graph_.node_count(); ++id) {
      core::check_interrupt();
      const int source = whole.sources[id];
      if (!whole.demand[id]) {
        known_.emplace_back(anywhere_);
      } else {
        known_.push_back(source >= 0 && source < known_sources ? of_source(id) : of_node(id));
      }
    }
  }

  const std::optional<Need>& known(NodeId id) const { return known_[id]; }

 private:
  Need of_source(NodeId id) const {
    Need known = anywhere_;
    if (!whole_.is_spread[whole_.sources[id]]) return known;
    for (const int dim : graph_.nodes[id].dims& whole_.split) known[dim] = whole_.axes[dim]->own();
    return known;
  }

  std::optional<Need> of_node(NodeId id) {
    const Node& node = graph_.nodes[id];
    const std::span operands = std::span(node.operands).first(node.kind == Kind::within ? 1 : node.operands.size());
    if (!std::ranges::all_of(operands, [&](NodeId operand) { return known_[operand].has_value(); }))
      return std::nullopt;
    if (operands.empty()) return anywhere_;
    Need known = known_[operands.front()].value();
    if (!pass_through(id, known)) return std::nullopt;
    for (const NodeId operand : operands.subspan(1)) {
      for (const int dim : graph_.nodes[operand].dims& node.dims& whole_.split)
        known[dim] = known[dim] & known_[operand].value()[dim];
    }
    return known;
  }

  /// Turns where the first operand is known into where the node can read it. False if that is nowhere.
  bool pass_through(NodeId id, Need& known) {
    const Node& node = graph_.nodes[id];
    const auto reads_all_of = [&](int dim, Interval range) {
      return !whole_.split.has(dim) || std::exchange(known[dim], anywhere_[dim]).includes(range);
    };
    // A rank's numbers for the elements of a mesh keep no distances.
    if ((node.kind == Kind::shift || node.kind == Kind::extend) && whole_.is_mesh && whole_.split.has(node.dim))
      return false;
    switch (node.kind) {
      case Kind::shift: known[node.dim] = known[node.dim].shifted(-node.value); return true;
      case Kind::extend:
        if (whole_.split.has(node.dim))
          known[node.dim] = extended(node.edge(), known[node.dim], graph_.own_box(id)[node.dim]);
        return true;
      case Kind::reduce:
      case Kind::reduce_slots:
        return std::ranges::all_of(node.operands,
                                   [&](NodeId operand) {
                                     return !whole_.split.has(node.dim) || known_[operand].value()[node.dim].includes(
                                                                               graph_.operand_range(node, node.dim));
                                   }) &&
               reads_all_of(node.dim, {0, 0});
      case Kind::take:
        for (std::size_t n = 0; n < node.taken.size(); ++n) {
          if (!reads_all_of(node.taken[n], taken_range(graph_, node, n))) return false;
        }
        return true;
      case Kind::gather: return pass_through_table(node, known);
      default: return true;
    }
  }

  bool pass_through_table(const Node& gather, Need& known) {
    const int from = graph_.number_of(graph_.link(gather.value).from), to = gather.taken[0];
    if (!whole_.split.has(to)) return true;
    const Indices allowed = std::exchange(known[to], anywhere_[to]);
    const Indices rows = whole_.split.has(from) ? anywhere_[from] : Indices::all();
    const auto earlier = std::ranges::find_if(
        gathers_, [&](const Gather& other) { return other.table == gather.value && other.allowed == allowed; });
    const Indices within = earlier != gathers_.end()
                               ? earlier->rows
                               : gathers_
                                     .emplace_back(Gather{gather.value, allowed,
                                                          rows_within(*graph_.tables.at(gather.value), rows, allowed)})
                                     .rows;
    if (!whole_.split.has(from)) return within == rows;
    known[from] = known[from] & within;
    return true;
  }

  struct Gather {
    graph::Value table;
    Indices allowed, rows;
  };

  const Whole& whole_;
  const graph::BoundGraph& graph_;
  Need anywhere_;
  std::vector<std::optional<Need>> known_;
  std::vector<Gather> gathers_;
};

}  // namespace

std::optional<Need> find_interior(const Whole& whole, const Step& step) {
  const InteriorFinder finder(whole, step.known_sources);
  Need interior(whole.graph.dims.size());
  for (const int dim : whole.split) interior[dim] = whole.axes[dim]->own();
  for (const Step::Target& target : step.targets) {
    const std::optional<Need>& known = finder.known(target.node);
    if (!known) return std::nullopt;
    for (const int dim : whole.graph.nodes[target.node].dims& whole.split)
      interior[dim] = interior[dim] - ((whole.axes[dim]->own() & target.box[dim]) - (*known)[dim]);
  }
  return interior;
}

}  // namespace squall::distributed
