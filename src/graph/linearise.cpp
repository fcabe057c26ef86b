// Differentiates in reverse: from the value down to the variables, with a term for each node and place at which it is
// read. A tendency has few such places and many variables, so that is cheaper than going forward.
#include "graph/linearise.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "graph/algebra.hpp"
#include "graph/edge_rules.hpp"
#include "graph/rows.hpp"
#include "graph/slopes.hpp"
#include "graph/tracer.hpp"
#include "squall/graph/math.hpp"

namespace squall::graph {
namespace {

/// An edge rule or `take` that reaches further than this counts as dense.
constexpr int max_reach = 8;

/// An offset from the row, or from a symbolic level if the rows have none.
struct Place {
  std::int64_t offset = 0;
  NodeId level = -1;
  Place operator+(std::int64_t more) const { return {offset + more, level}; }
  bool operator==(const Place&) const = default;
};

/// The derivative of the value with respect to a node at one place. It is zero outside its rows, its region and
/// `only_if`. Those are applied as late as possible, so that a NaN in a branch that is not taken goes no further.
struct Term {
  Place place;
  Field value;
  Rows rows;
  /// Along the other dimensions.
  std::optional<Field> region{};
  std::optional<Field> only_if{};
  /// Whether the node may be infinite in a finite result. The value is then 0, and must meet no infinite slope.
  bool hides_infinity = false;
};

/// A region's mask, or whether it holds everywhere.
struct Truth {
  bool known = false;
  std::optional<Field> mask{};
};

Field conjunction(const std::optional<Field>& a, const Field& b) { return a ? *a & b : b; }

class Lineariser {
 public:
  Lineariser(const Field& row, const std::vector<Field>& variables, std::optional<Dim> dim)
      : row_(row), dim_(dim), axis_(dim ? tracer_.declare(*dim) : -1), space_(row, dim) {
    for (const Field& variable : variables) variables_.emplace(tracer_.id_of(variable), variables_.size());
  }

  std::map<int, std::map<int, Field>> run(const Field& value) && {
    const NodeId root = tracer_.id_of(value);
    const std::vector<NodeId> order = order_below(root);
    for (const NodeId id : order) {
      if (variables_.contains(id) || std::ranges::any_of(differentiable_operands(node_at(id)), is_active_))
        active_.insert(id);
    }
    add(root, {{}, 1, space_.all()});
    for (auto id = order.rbegin(); id != order.rend(); ++id) {
      const auto terms = terms_.extract(*id);
      try {
        if (terms) pass_on(*id, terms.mapped());
      } catch (NotBanded& error) {
        blame(*id, error);
        throw;
      }
    }
    return std::move(result_);
  }

 private:
  /// A copy, since new nodes move the old ones.
  Node node_at(NodeId id) const { return tracer_.graph().nodes[id]; }
  Dim dim_at(int number) const { return tracer_.graph().dims[number]; }
  NodeId id_of(const std::optional<Field>& field) const { return field ? tracer_.id_of(*field) : -1; }

  std::vector<NodeId> order_below(NodeId root) const {
    const NodeId oldest = variables_.empty() ? root + 1 : variables_.begin()->first;
    return derivative_order({root}, [&](NodeId id) { return id < oldest || variables_.contains(id); });
  }

  void blame(NodeId id, NotBanded& error) const {
    error.variables.clear();
    for (const NodeId below : order_below(id)) {
      if (variables_.contains(below)) error.variables.push_back(variables_.at(below));
    }
    std::ranges::sort(error.variables);
    if (error.origin.empty()) error.origin = tracer_.graph().mention(node_at(id));
  }

  [[noreturn]] void refuse(int dim, std::string_view reason) const {
    const std::string_view name = dim_at(dim).name();
    if (!dim_) throw NotBanded(fmt::format("is not banded: it {} along {} inside a loop", reason, name));
    if (dim == axis_) throw NotBanded(fmt::format("is dense along {}: it {}", name, reason));
    throw NotBanded(fmt::format("couples columns: it {} along {}", reason, name));
  }

  Field level_of(Place place) const { return tracer_.field_of(place.level) + place.offset; }

  Field at(const Field& x, Place place) const {
    if (!dim_) return x;
    return place.level < 0 ? shifted(x, *dim_, place.offset) : at_level(x, *dim_, level_of(place));
  }

  /// The rows that read below a symbolic index at this place.
  Rows reading_below(const Field& end, Place place) {
    if (place.level < 0) return space_.below(end - place.offset);
    return assume(level_of(place) < end) != 0 ? space_.all() : Rows();
  }
  Rows reading(const Field& begin, const Field& end, Place place) {
    return without(reading_below(end, place), reading_below(begin, place));
  }

  /// The term's value on the rows `wanted`, with its zeros in place.
  Field filled(const Term& term, const Rows& wanted) const {
    const auto strong = [&](const Field& x) { return typed(x, row_.dtype()); };
    Field value = term.only_if ? where(*term.only_if, strong(term.value), 0) : term.value;
    if (term.region) value = where(Tracer::region(*term.region), strong(value), 0);
    return without(wanted, term.rows).empty() ? value : space_.choose(term.rows, strong(value), 0);
  }

  Term sum_of(Term a, Term b) const {
    Term total{a.place, {}, either(a.rows, b.rows)};
    total.hides_infinity = a.hides_infinity || b.hides_infinity;
    const bool is_same_region = id_of(a.region) == id_of(b.region);
    const bool is_same_test = id_of(a.only_if) == id_of(b.only_if);
    const bool may_be_untaken =
        !is_same_region || a.rows != b.rows ? a.only_if || b.only_if || !is_same_region : a.only_if && b.only_if;
    if (a.region && b.region) total.region = is_same_region ? *a.region : *a.region | *b.region;
    if (is_same_test && is_same_region) total.only_if = a.only_if;
    for (Term* term : {&a, &b}) {
      if (is_same_region) term->region.reset();
      if (total.only_if) term->only_if.reset();
    }
    // What a program computes of a field is one range, so the value must exist between its rows too.
    const Rows beside_a = without({total.rows.front(), total.rows.back()}, a.rows);
    total.value = both(a.rows, b.rows).empty()
                      ? space_.choose(a.rows, typed(filled(a, a.rows), row_.dtype()), filled(b, beside_a))
                      : plus(filled(a, total.rows), filled(b, total.rows));
    if (may_be_untaken && !total.only_if) total.only_if = total.value != 0;
    return total;
  }

  void add(NodeId id, Term term) {
    if (term.rows.empty() || !active_.contains(id)) return;
    if (axis_ < 0 || !tracer_.graph().nodes[id].dims.has(axis_)) term.place = {};
    std::vector<Term>& terms = terms_[id];
    const auto known = std::ranges::find(terms, term.place, &Term::place);
    if (known == terms.end()) {
      terms.push_back(std::move(term));
    } else {
      *known = sum_of(*known, std::move(term));
    }
  }

  void add_on(const Rows& rows, NodeId id, Term term, Place place) {
    term.rows = both(term.rows, rows);
    term.place = place;
    add(id, std::move(term));
  }

  std::optional<std::vector<Slope>> slopes_of(NodeId id, const Node& node) const {
    if (node.kind == Kind::apply) return slopes_of_operation(id, is_active_);
    if (node.kind == Kind::iterate_result) return slopes_of_iteration(id, is_active_);
    if (node.kind != Kind::derivative) return std::nullopt;
    std::vector<Slope> given;
    for (std::size_t n = 1; n < node.operands.size(); n += 2) {
      const Field slope = tracer_.field_of(node.operands[n + 1]);
      const bool is_as_given = tracer_.type_of(slope).weak || is_real(slope.dtype());
      if (literal_of(slope) != 0) given.push_back({node.operands[n], is_as_given ? slope : cast(slope, node.dtype)});
    }
    return given;
  }

  void pass_on(NodeId id, const std::vector<Term>& terms) {
    const Node node = node_at(id);
    const std::optional<std::vector<Slope>> slopes = variables_.contains(id) ? std::nullopt : slopes_of(id, node);
    for (const Term& term : terms) {
      if (variables_.contains(id)) {
        record(id, term);
      } else if (slopes) {
        for (const Slope& slope : *slopes) scale(term, slope);
      } else {
        move(node, term);
      }
    }
  }

  void scale(Term term, const Slope& slope) {
    const bool needs_guard =
        term.hides_infinity && slope.overflows_with_node && overflows_.are_possible_in(slope.value);
    term.value = times(term.value, at(needs_guard ? finite(slope.value) : slope.value, term.place));
    term.hides_infinity = term.hides_infinity || slope.hides_infinity;
    if (slope.only_if) term.only_if = conjunction(term.only_if, at(*slope.only_if, term.place));
    add(slope.operand, std::move(term));
  }

  /// Through a node that computes nothing, but chooses where its operand is read.
  void move(const Node& node, Term term) {
    switch (node.kind) {
      case Kind::shift:
        if (node.dim != axis_) refuse(node.dim, "is shifted");
        term.place.offset += node.value;
        break;
      case Kind::restrict:
        if (node.dim == axis_)
          require_within(tracer_.field_of(node.operands[1]), tracer_.field_of(node.operands[2]), term);
        break;
      case Kind::piecewise: return split(node, term);
      case Kind::extend: return node.dim == axis_ ? extend(node, term) : extend_across(node, term);
      case Kind::take: return take(node, term);
      case Kind::rename: refuse(node.taken[0], "is renamed");
      case Kind::gather: refuse(node.taken[0], "is gathered");
      case Kind::reduce:
      case Kind::reduce_slots: refuse(node.dim, "is reduced");
      case Kind::scan_result: refuse(node_at(node.operands[0]).dim, "goes through a scan");
      default: break;
    }
    add(node.operands[0], std::move(term));
  }

  void require_within(const Field& begin, const Field& end, const Term& term) {
    if (without(term.rows, reading(begin, end, term.place)).empty()) return;
    throw RangeError(fmt::format(
        "it reads a restricted field beyond its range along {}. Does a grid have fewer cells than the variables?",
        dim_at(axis_).name()));
  }

  /// Cuts the rows where a comparison along the axis changes, which leaves a region along the other dimensions.
  void split(const Node& piecewise, const Term& term) {
    std::map<NodeId, Rows> compared;
    find_comparisons(piecewise.operands[0], term.place, compared);
    std::vector<Rows> pieces{term.rows};
    for (const auto& [id, rows] : compared) {
      for (const Rows& piece : std::exchange(pieces, {})) {
        for (Rows part : {both(piece, rows), without(piece, rows)}) {
          if (!part.empty()) pieces.push_back(std::move(part));
        }
      }
    }
    std::ranges::sort(pieces);
    for (const bool is_inside : {true, false}) {
      const NodeId branch = piecewise.operands[is_inside ? 1 : 2];
      Rows whole;
      for (const Rows& piece : pieces) {
        const auto [known, mask] = truth_in(piece, piecewise.operands[0], compared);
        if (!mask && known == is_inside) whole = either(whole, piece);
        if (!mask) continue;
        Term part = term;
        part.region = conjunction(term.region, is_inside ? *mask : ~*mask);
        add_on(piece, branch, part, term.place);
      }
      add_on(whole, branch, term, term.place);
    }
  }

  void find_comparisons(NodeId mask, Place place, std::map<NodeId, Rows>& compared) {
    const Node node = node_at(mask);
    if (axis_ < 0 || !node.dims.has(axis_)) return;
    if (node.kind != Kind::compare) {
      for (const NodeId operand : node.operands) find_comparisons(operand, place, compared);
      return;
    }
    const Field index = tracer_.field_of(node.operands[0]);
    compared[mask] = node.op == Op::equal ? reading(index, index + 1, place)
                                          : reading_below(node.op == Op::less ? index : index + 1, place);
  }

  Truth truth_in(const Rows& piece, NodeId mask, const std::map<NodeId, Rows>& compared) const {
    const Node node = node_at(mask);
    if (axis_ < 0 || !node.dims.has(axis_)) return {.mask = tracer_.field_of(mask)};
    if (node.kind == Kind::compare) return {!both(piece, compared.at(mask)).empty()};
    const Truth a = truth_in(piece, node.operands[0], compared);
    if (node.op == Op::bit_not) return a.mask ? Truth{.mask = ~*a.mask} : Truth{!a.known};
    const Truth b = truth_in(piece, node.operands[1], compared);
    const bool decisive = node.op == Op::bit_or;
    if (!a.mask) return a.known == decisive ? a : b;
    if (!b.mask) return b.known == decisive ? b : a;
    return {.mask = decisive ? *a.mask | *b.mask : *a.mask & *b.mask};
  }

  void extend(const Node& node, const Term& term) {
    const NodeId operand = node.operands[0];
    const auto [dim, begin, end] = range_of(tracer_.field_of(operand), dim_at(axis_));
    const Rows inside = reading(begin, end, term.place);
    add_on(inside, operand, term, term.place);
    Rows beyond = without(term.rows, inside);
    if (node.edge() == Edge::pad) return add_on(beyond, node.operands[1], term, term.place);
    if (beyond.empty() || !active_.contains(operand)) return;
    if (node.edge() == Edge::periodic) refuse(axis_, "is periodic, which joins the first level to the last");
    for (int depth = 1; !beyond.empty(); ++depth) {
      if (depth > max_reach) refuse(axis_, fmt::format("is read more than {} levels beyond its ends", max_reach));
      const Interval range{0, assume(min(end - begin, depth + 1))};
      if (range.empty()) throw RangeError(fmt::format("cannot extend a field that is empty along {}", dim.name()));
      const std::int64_t inward = source_index(node.edge(), -depth, range) + depth;
      Term reflected = term;
      if (node.reversed && is_reflected_oddly(node.edge(), -depth, range)) reflected.value = negated(term.value);
      for (const auto& [level, step] : {std::pair(begin - depth, inward), std::pair(end + (depth - 1), -inward)}) {
        const Rows row = reading(level, level + 1, term.place);
        add_on(row, operand, reflected, term.place + step);
        beyond = without(beyond, row);
      }
    }
  }

  void extend_across(const Node& node, const Term& term) {
    const Dim dim = dim_at(node.dim);
    const Field operand = tracer_.field_of(node.operands[0]);
    if (!row_.has(dim) ||
        assume((first(operand, dim) > first(row_, dim)) | (last(operand, dim) < last(row_, dim))) != 0)
      refuse(node.dim, "is extended");
    add(node.operands[0], term);
  }

  void take(const Node& node, const Term& term) {
    for (const int dim : node.taken) {
      if (dim != axis_) refuse(dim, "is taken at other indices");
    }
    if (!tracer_.is_symbolic(node.operands[1])) refuse(axis_, "is taken at computed indices");
    const NodeId operand = node.operands[0];
    const auto [dim, begin, end] = range_of(tracer_.field_of(operand), dim_at(axis_));
    const Field index = cast(tracer_.field_of(node.operands[1]), DType::i64);
    const Field level = min(max(index, begin), end - 1);
    if (!space_.has_levels()) return add_on(term.rows, operand, term, {0, tracer_.id_of(level)});
    // A band can hold it only in a region near that level.
    const bool is_in_all_rows = term.rows == space_.all() && assume(size(row_, dim) > 2) != 0;
    Rows left = term.rows;
    for (int distance = 0; !left.empty(); ++distance) {
      if (is_in_all_rows || distance > max_reach) refuse(axis_, "takes one level, and uses it far from there");
      for (const int offset : {distance, -distance}) {
        const Rows row = both(left, reading(level, level + 1, {offset}));
        add_on(row, operand, term, {offset});
        left = without(left, row);
      }
    }
  }

  void record(NodeId id, const Term& term) {
    const Field variable = tracer_.field_of(id);
    Rows with_entry = space_.all();
    std::int64_t key = term.place.offset;
    if (dim_ && variable.has(*dim_)) {
      const auto [dim, begin, end] = range_of(variable, *dim_);
      with_entry = reading(begin, end, term.place);
      if (!without(term.rows, with_entry).empty()) {
        throw RangeError(fmt::format(
            "it reads a variable beyond its levels along {}. Treat the ends with where, clamp, mirror or pad.",
            dim.name()));
      }
      if (term.place.level >= 0) {
        const Field from_first = level_of(term.place) - begin, from_end = level_of(term.place) - end;
        key = assume(peek(from_first + from_end) < 0 ? from_first : from_end);
      }
    }
    const Field entry = filled(term, with_entry);
    const auto [known, is_new] = result_[variables_.at(id)].try_emplace(static_cast<int>(key), entry);
    if (!is_new) known->second = plus(known->second, entry);
  }

  Tracer& tracer_ = Tracer::current();
  Field row_;
  std::optional<Dim> dim_;
  int axis_;
  RowSpace space_;
  std::map<NodeId, int> variables_;
  std::unordered_set<NodeId> active_;
  Overflows overflows_;
  IsActive is_active_ = [this](NodeId id) { return active_.contains(id); };
  std::map<NodeId, std::vector<Term>> terms_;
  std::map<int, std::map<int, Field>> result_;
};

}  // namespace

std::map<int, std::map<int, Field>> linearise(const Field& value, const Field& row, const std::vector<Field>& variables,
                                              Dim dim) {
  return Lineariser(row, variables, dim).run(value);
}

std::map<int, Field> point_slopes(const Field& value, const std::vector<Field>& variables) {
  std::map<int, Field> slopes;
  for (const auto& [variable, diagonals] : Lineariser(value, variables, std::nullopt).run(value))
    slopes[variable] = diagonals.at(0);
  return slopes;
}

}  // namespace squall::graph
