#include "graph/presence.hpp"

#include <map>

#include "graph/tracer.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"

namespace squall::graph {
namespace {

/// A node, and what the slot is called in it.
using NodeAlong = std::pair<NodeId, int>;

/// Later kinds overrule earlier ones.
enum class Evidence : std::uint8_t { none, slot_alone, table_itself, per_slot_field, gather };

struct Presence {
  Evidence evidence = Evidence::none;
  std::vector<NodeId> masks{};

  void add(const Presence& other) {
    if (other.evidence > evidence) *this = {other.evidence};
    if (other.evidence != evidence) return;
    for (const NodeId mask : other.masks) {
      if (std::ranges::count(masks, mask) == 0) masks.push_back(mask);
    }
  }
};

/// Carries masks from gathers and per-slot arguments up to the field, through all that moves values on the way.
class PresenceSearch {
 public:
  Presence run(NodeAlong root) {
    // A graph may be deeper than the call stack. Operands have lower numbers, so the map has them first.
    for (std::vector<NodeAlong> open{root}; !open.empty();) {
      const NodeAlong place = open.back();
      open.pop_back();
      if (!found_.try_emplace(place).second) continue;
      for (const auto& [position, source] : sources_of(place)) open.push_back(source);
    }
    for (auto& [place, presence] : found_) presence = presence_at(place);
    Presence result = found_[root];
    if (result.evidence < Evidence::table_itself) result.add(from_tables(root));
    return result;
  }

 private:
  /// A copy, since new nodes move the old ones.
  Node node_at(NodeId id) const { return tracer_.graph().nodes[id]; }

  static bool brings_slot(const Node& node, const Node& indices, int slot) {
    return node.kind == Kind::gather && node.dim == slot && indices.dims.has(slot);
  }

  /// The operands that pass their slot on to a node, with their positions.
  std::vector<std::pair<std::size_t, NodeAlong>> sources_of(NodeAlong place) const {
    const auto [id, slot] = place;
    const Node node = node_at(id);
    if (node.kind == Kind::rename && node.dim == slot) return {{0, {node.operands[0], node.taken[0]}}};
    std::vector<std::pair<std::size_t, NodeAlong>> sources;
    for (std::size_t n = 0; n < node.operands.size(); ++n) {
      const bool is_taken = n == 0 && node.kind != Kind::take && std::ranges::count(node.taken, slot) > 0;
      if (!is_taken && tracer_.graph().nodes[node.operands[n]].dims.has(slot))
        sources.push_back({n, {node.operands[n], slot}});
    }
    return sources;
  }

  Presence presence_at(NodeAlong place) {
    const Node node = node_at(place.first);
    if (node.kind == Kind::argument) {
      const Graph& graph = tracer_.graph();
      const std::optional<Link>& link = graph.parameters[node.value].link;
      return link && link->slots.dim == graph.dims[place.second] ? Presence{Evidence::table_itself}
                                                                 : from_tables(place);
    }
    if (!node.operands.empty() && brings_slot(node, node_at(node.operands.back()), place.second))
      return of_table(node.value, Evidence::gather);
    std::vector<Presence> of_operands(node.operands.size());
    for (const auto& [position, source] : sources_of(place)) of_operands[position] = found_.at(source);
    if (of_operands.empty()) return {};
    for (NodeId& mask : of_operands[0].masks) mask = tracer_.id_of(moved(node, tracer_.field_of(mask)));
    if (node.kind == Kind::piecewise || (node.kind == Kind::apply && node.op == Op::select))
      choose_between(node, of_operands[1], of_operands[2]);
    Presence presence;
    for (const Presence& passed : of_operands) presence.add(passed);
    return presence;
  }

  /// Lets each branch of a `where` speak only for its own part.
  void choose_between(const Node& choice, Presence& if_true, Presence& if_false) {
    const Node condition = node_at(choice.operands[0]);
    if (if_true.masks == if_false.masks || condition.scope != 0) return;
    // A branch without neighbours of its own has those of the other, unless that one's rows or slots may end at the
    // region.
    if (std::min(if_true.evidence, if_false.evidence) < Evidence::per_slot_field) {
      const auto is_cut = [&](NodeId mask) { return !(node_at(mask).dims & condition.dims).empty(); };
      if (choice.kind != Kind::piecewise ||
          (std::ranges::none_of(if_true.masks, is_cut) && std::ranges::none_of(if_false.masks, is_cut))) {
        return;
      }
    }
    const auto all_of = [&](const Presence& presence) {
      Field all = cast(true, DType::boolean);
      for (const NodeId mask : presence.masks) all = all & tracer_.field_of(mask);
      return all;
    };
    const std::array operands{tracer_.field_of(choice.operands[0]), all_of(if_true), all_of(if_false)};
    const Field mask = tracer_.add({.kind = choice.kind, .dtype = DType::boolean, .op = choice.op}, operands);
    if_true = {std::max(if_true.evidence, if_false.evidence), {tracer_.id_of(mask)}};
    if_false = {};
  }

  Presence of_table(Value argument, Evidence evidence) {
    if (!tracer_.graph().link(argument).has_absent) return {evidence};
    return {evidence, {tracer_.id_of(tracer_.argument(argument) >= 0)}};
  }

  Presence from_tables(NodeAlong place) {
    const Graph& graph = tracer_.graph();
    Presence presence;
    for (Value argument = 0; argument < std::ssize(graph.parameters); ++argument) {
      const std::optional<Link>& link = graph.parameters[argument].link;
      if (!link || graph.number_of(link->slots.dim) != place.second) continue;
      if (graph.nodes[place.first].dims.has(graph.number_of(link->from)))
        return of_table(argument, Evidence::per_slot_field);
      presence = {Evidence::slot_alone};
    }
    return presence;
  }

  /// A mask of a node's first operand, as one of the node.
  Field moved(const Node& node, const Field& mask) {
    const DimSet dims = tracer_.node_of(mask).dims;
    const auto has = [&](int dim) { return dims.has(dim); };
    const auto dim_of = [&](int dim) { return tracer_.graph().dims[dim]; };
    const auto operand = [&](std::size_t n) { return tracer_.field_of(node.operands[n]); };
    // A table may be longer than the field, whose own range is what counts here.
    const auto cut = [&](const Field& whole, int dim) {
      return whole[dim_of(dim).range(first(operand(0), dim_of(dim)), last(operand(0), dim_of(dim)) + 1)];
    };
    Node same{.kind = node.kind, .dtype = DType::boolean, .dim = node.dim, .value = node.value, .taken = node.taken};
    switch (node.kind) {
      case Kind::shift: return has(node.dim) ? tracer_.add(same, {mask}) : mask;
      case Kind::extend:
        if (!has(node.dim)) return mask;
        if (node.edge() == Edge::pad) return pad(cut(mask, node.dim), dim_of(node.dim), true);
        return tracer_.add(same, {cut(mask, node.dim)});
      case Kind::rename: return has(node.taken[0]) ? rename(mask, dim_of(node.taken[0]), dim_of(node.dim)) : mask;
      // What an absent neighbour has in its slots reads 0, and is not itself absent.
      case Kind::gather: return has(node.taken[0]) ? tracer_.add(same, {mask, operand(1)}) | (operand(1) < 0) : mask;
      case Kind::take: {
        std::vector<Field> operands{mask};
        same.taken.clear();
        for (std::size_t n = 0; n < node.taken.size(); ++n) {
          if (!has(node.taken[n])) continue;
          if (node_at(node.operands[n + 1]).scope != 0) {
            throw TraceError(
                "cannot tell which neighbours are absent in a field that was taken at indices from a carry. Reduce "
                "over the slot before the loop.");
          }
          same.taken.push_back(node.taken[n]);
          operands[0] = cut(operands[0], node.taken[n]);
          operands.push_back(operand(n + 1));
        }
        return same.taken.empty() ? mask : tracer_.add(same, operands);
      }
      case Kind::reduce:
      case Kind::reduce_slots:
        if (!has(node.dim)) return mask;
        return tracer_.add({.kind = node.kind, .dtype = DType::i32, .op = Op::bit_or, .dim = node.dim},
                           {cast(cut(mask, node.dim), DType::i32), cast(0, DType::i32)}) != 0;
      default: return mask;
    }
  }

  Tracer& tracer_ = Tracer::current();
  std::map<NodeAlong, Presence> found_;
};

}  // namespace

std::optional<std::vector<Field>> find_presence(const Field& field, Dim dim) {
  Tracer& tracer = Tracer::current();
  if (tracer.graph().slot_dims.empty() || !field.has(dim)) return std::nullopt;
  const Presence presence = PresenceSearch().run({tracer.id_of(field), tracer.graph().number_of(dim)});
  if (presence.evidence == Evidence::none) return std::nullopt;
  std::vector<Field> masks;
  masks.reserve(presence.masks.size());
  for (const NodeId mask : presence.masks) masks.push_back(tracer.field_of(mask));
  return masks;
}

bool may_be_slot(Dim dim) {
  const Graph& graph = Tracer::current().graph();
  return graph.slot_dims.has(graph.number_of(dim)) ||
         std::ranges::none_of(graph.parameters,
                              [&](const Parameter& parameter) { return std::ranges::count(parameter.dims, dim) > 0; });
}

}  // namespace squall::graph
