#include "graph/presence.hpp"

#include <map>

#include "graph/tracer.hpp"
#include "squall/graph/math.hpp"

namespace squall::graph {
namespace {

/// A node, and what the slot is called in it.
using Place = std::pair<NodeId, int>;

/// Later kinds overrule earlier ones.
enum class Evidence : std::uint8_t { none, slot_alone, per_slot_field, gather };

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
  Presence run(Place root) {
    // A graph may be deeper than the call stack. Operands have lower numbers, so the map has them first.
    for (std::vector<Place> open{root}; !open.empty();) {
      const Place place = open.back();
      open.pop_back();
      if (!found_.try_emplace(place).second) continue;
      for (const auto& [position, source] : sources_of(place)) open.push_back(source);
    }
    for (auto& [place, presence] : found_) presence = presence_at(place);
    Presence result = found_[root];
    if (result.evidence < Evidence::per_slot_field) result.add(from_tables(root));
    return result;
  }

 private:
  /// A copy, since new nodes move the old ones.
  Node node_at(NodeId id) const { return tracer_.graph().nodes[id]; }

  static bool brings_slot(const Node& node, const Node& indices, int slot) {
    return node.kind == Kind::gather && node.dim == slot && indices.dims.has(slot);
  }

  /// The operands that pass their slot on to a node, with their positions.
  std::vector<std::pair<std::size_t, Place>> sources_of(Place place) const {
    const auto [id, slot] = place;
    const Node node = node_at(id);
    if (node.kind == Kind::rename && node.dim == slot) return {{0, {node.operands[0], node.taken[0]}}};
    std::vector<std::pair<std::size_t, Place>> sources;
    for (std::size_t n = 0; n < node.operands.size(); ++n) {
      const bool is_taken = n == 0 && std::ranges::count(node.taken, slot) > 0;
      if (!is_taken && tracer_.graph().nodes[node.operands[n]].dims.has(slot))
        sources.push_back({n, {node.operands[n], slot}});
    }
    return sources;
  }

  Presence presence_at(Place place) {
    const Node node = node_at(place.first);
    if (node.kind == Kind::argument) return from_tables(place);
    if (!node.operands.empty() && brings_slot(node, node_at(node.operands.back()), place.second))
      return of_table(node.value, Evidence::gather);
    Presence presence;
    for (const auto& [position, source] : sources_of(place)) {
      Presence passed = found_.at(source);
      if (position == 0) {
        for (NodeId& mask : passed.masks) mask = tracer_.id_of(moved(node, tracer_.field_of(mask)));
      }
      presence.add(passed);
    }
    return presence;
  }

  Presence of_table(Value argument, Evidence evidence) {
    if (!tracer_.graph().link(argument).has_absent) return {evidence};
    return {evidence, {tracer_.id_of(tracer_.argument(argument) >= 0)}};
  }

  Presence from_tables(Place place) {
    const Node node = node_at(place.first);
    const Graph& graph = tracer_.graph();
    const auto of_argument = [&](Value argument) -> Presence {
      const std::optional<Link>& link = graph.parameters[argument].link;
      if (!link || graph.number_of(link->slots.dim) != place.second) return {};
      if (!node.dims.has(graph.number_of(link->from))) return {Evidence::slot_alone};
      return of_table(argument, Evidence::per_slot_field);
    };
    // A table speaks for itself, also if others share its slot.
    if (node.kind == Kind::argument && graph.parameters[node.value].link) return of_argument(node.value);
    Presence presence;
    for (Value argument = 0; argument < std::ssize(graph.parameters); ++argument) presence.add(of_argument(argument));
    return presence;
  }

  /// A mask of a node's first operand, as one of the node.
  Field moved(const Node& node, const Field& mask) {
    const DimSet dims = tracer_.node_of(mask).dims;
    const auto has = [&](int dim) { return dims.has(dim); };
    const auto dim_of = [&](int dim) { return tracer_.graph().dims[dim]; };
    const auto operand = [&](std::size_t n) { return tracer_.field_of(node.operands[n]); };
    Node same{.kind = node.kind, .dtype = DType::boolean, .dim = node.dim, .value = node.value, .taken = node.taken};
    switch (node.kind) {
      case Kind::shift: return has(node.dim) ? tracer_.add(same, {mask}) : mask;
      case Kind::extend:
        if (!has(node.dim)) return mask;
        return node.edge() == Edge::pad ? pad(mask, dim_of(node.dim), true) : tracer_.add(same, {mask});
      case Kind::rename: return has(node.taken[0]) ? rename(mask, dim_of(node.taken[0]), dim_of(node.dim)) : mask;
      // What an absent neighbour has in its slots reads 0, and is not itself absent.
      case Kind::gather: return has(node.taken[0]) ? tracer_.add(same, {mask, operand(1)}) | (operand(1) < 0) : mask;
      case Kind::take: {
        std::vector<Field> operands{mask};
        same.taken.clear();
        for (std::size_t n = 0; n < node.taken.size(); ++n) {
          if (!has(node.taken[n])) continue;
          same.taken.push_back(node.taken[n]);
          operands.push_back(operand(n + 1));
        }
        // Indices from a carry exist only inside their loop.
        return same.taken.empty() ? mask : node.scope != 0 ? cast(true, DType::boolean) : tracer_.add(same, operands);
      }
      case Kind::reduce:
      case Kind::reduce_slots:
        if (!has(node.dim)) return mask;
        return tracer_.add({.kind = node.kind, .dtype = DType::i32, .op = Op::bit_or, .dim = node.dim},
                           {cast(mask, DType::i32), cast(0, DType::i32)}) != 0;
      default: return mask;
    }
  }

  Tracer& tracer_ = Tracer::current();
  std::map<Place, Presence> found_;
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

}  // namespace squall::graph
