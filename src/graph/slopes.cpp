#include "graph/slopes.hpp"

#include <numbers>
#include <unordered_set>

#include "graph/algebra.hpp"
#include "graph/tracer.hpp"
#include "squall/graph/math.hpp"

namespace squall::graph {
namespace {

Field one_like(const Field& x) { return cast(1, x.dtype()); }

bool is_one(const Field& x) {
  Tracer& tracer = Tracer::current();
  const Node node = tracer.node_of(x);
  return literal_of(node.kind == Kind::apply && node.op == Op::cast ? tracer.field_of(node.operands[0]) : x) == 1;
}

Field side_of(const Field& x) { return where(x == 0, 0, copysign(one_like(x), x)); }

/// Of `y = op(x)`.
Field slope_of_function(Op op, const Field& x, const Field& y) {
  using namespace std::numbers;
  switch (op) {
    case Op::negate: return -1;
    case Op::abs: return side_of(x);
    case Op::sqrt: return finite(0.5 / y);
    case Op::cbrt: return finite(1 / (3 * y * y));
    case Op::exp: return y;
    case Op::exp2: return ln2 * y;
    case Op::expm1: return exp(x);
    case Op::log: return finite(1 / x);
    case Op::log2: return finite(log2e / x);
    case Op::log10: return finite(log10e / x);
    case Op::log1p: return finite(1 / (1 + x));
    case Op::sin: return cos(x);
    case Op::cos: return -sin(x);
    case Op::tan: return 1 + y * y;
    case Op::asin: return finite(1 / sqrt((1 - x) * (1 + x)));
    case Op::acos: return finite(-1 / sqrt((1 - x) * (1 + x)));
    case Op::atan: return 1 / (1 + x * x);
    case Op::sinh: return cosh(x);
    case Op::cosh: return sinh(x);
    case Op::tanh: return (1 - y) * (1 + y);
    case Op::asinh: return 1 / hypot(x, 1);
    case Op::acosh: return finite(1 / sqrt((x - 1) * (x + 1)));
    case Op::atanh: return finite(1 / ((1 - x) * (1 + x)));
    case Op::erf: return 2 * inv_sqrtpi * exp(-x * x);
    case Op::erfc: return -2 * inv_sqrtpi * exp(-x * x);
    default: return 1;  // a cast
  }
}

/// Of `y = op(a, b)`, with respect to `a` if `is_first`.
Field slope_of_pair(Op op, bool is_first, const Field& a, const Field& b, const Field& y, bool is_b_active) {
  switch (op) {
    case Op::subtract: return is_first ? 1 : -1;
    case Op::fma:
    case Op::multiply: return is_first ? b : a;
    case Op::divide: {
      const Field inverse = is_one(a) ? y : 1 / b;
      const Field slope = is_first ? inverse : -y * inverse;
      return is_b_active ? finite(slope) : slope;
    }
    case Op::remainder: return is_first ? Field(1) : -round((a - y) / b);
    case Op::minimum:
    case Op::maximum: return where(a == b, 0.5, one_like(y));
    case Op::copysign: return side_of(a) * copysign(one_like(b), b);
    case Op::pow: return is_first ? where(b == 1, 1, finite(b * y * (1 / a))) : finite(y * log(a));
    case Op::atan2: return finite((is_first ? b : -a) / hypot(a, b) / hypot(a, b));
    case Op::hypot: return finite((is_first ? a : b) / y);
    default: return 1;  // a sum
  }
}

bool is_among(Op op, std::initializer_list<Op> ops) { return std::ranges::count(ops, op) > 0; }

bool hides_infinity(Op op, bool is_first) {
  return is_among(op, {Op::pow, Op::exp, Op::exp2, Op::expm1, Op::atan, Op::atan2, Op::tanh, Op::erf, Op::erfc}) ||
         (op == Op::divide && !is_first);
}

}  // namespace

Field finite(const Field& slope) { return where(isfinite(slope), slope, 0); }

bool Overflows::are_possible_in(const Field& x) {
  Tracer& tracer = Tracer::current();
  const NodeId id = tracer.id_of(x);
  const std::vector<Node>& nodes = tracer.graph().nodes;
  while (std::ssize(by_node_) <= id) {
    const Node& node = nodes[by_node_.size()];
    // A variable is finite, however it was made.
    const bool is_variable = node.kind == Kind::derivative && node.value != 0;
    const bool starts_here = node.kind == Kind::apply && (node.op == Op::divide || node.op >= Op::pow);
    const bool inherits =
        std::ranges::any_of(node.operands, [&](NodeId operand) -> bool { return by_node_.at(operand); });
    by_node_.push_back(starts_here || node.kind == Kind::carry || (inherits && !is_variable));
  }
  return by_node_[id];
}

std::vector<NodeId> differentiable_operands(const Node& node) {
  const std::vector<NodeId>& all = node.operands;
  if (node.kind == Kind::scan || node.kind == Kind::iterate) return {all.begin(), all.begin() + 2 * node.value};
  if (!is_real(node.dtype) || all.empty()) return {};
  if (node.kind == Kind::derivative) {
    std::vector<NodeId> fields;
    for (std::size_t n = 1; n < all.size(); n += 2) fields.push_back(all[n]);
    return fields;
  }
  if (node.kind == Kind::piecewise || (node.kind == Kind::apply && node.op == Op::select)) return {all[1], all[2]};
  if (node.kind == Kind::apply && node.op >= Op::floor && node.op <= Op::round) return {};
  if (node.kind == Kind::extend || (node.kind == Kind::apply && node.op != Op::copysign)) return all;
  return {all.front()};
}

std::vector<NodeId> derivative_order(const std::vector<NodeId>& roots, const std::function<bool(NodeId)>& is_leaf) {
  const Graph& graph = Tracer::current().graph();
  std::vector<NodeId> order;
  std::unordered_set<NodeId> seen;
  std::vector<std::pair<NodeId, std::vector<NodeId>>> path{{-1, roots}};
  while (!path.empty()) {
    auto& [id, waiting] = path.back();
    if (waiting.empty()) {
      if (id >= 0) order.push_back(id);
      path.pop_back();
      continue;
    }
    const NodeId next = waiting.back();
    waiting.pop_back();
    if (seen.insert(next).second)
      path.emplace_back(next, is_leaf(next) ? std::vector<NodeId>() : differentiable_operands(graph.nodes[next]));
  }
  return order;
}

std::vector<Slope> slopes_of_operation(NodeId id, const IsActive& is_active) {
  Tracer& tracer = Tracer::current();
  const Node node = tracer.graph().nodes[id];
  const auto operand = [&](std::size_t n) { return tracer.field_of(node.operands[n]); };
  const Field y = tracer.field_of(id);
  if (node.op == Op::multiply && node.operands[0] == node.operands[1])
    return {{.operand = node.operands[0], .value = 2 * operand(0), .overflows_with_node = true}};
  const bool overflows = is_among(node.op, {Op::multiply, Op::fma, Op::exp, Op::exp2, Op::expm1, Op::sinh, Op::cosh}) ||
                         (node.op == Op::divide && !is_active(node.operands[1]));
  std::vector<Slope> slopes;
  for (std::size_t n = 0; n < (node.op == Op::copysign ? 1 : node.operands.size()); ++n) {
    if (!is_active(node.operands[n])) continue;
    Slope& slope = slopes.emplace_back(Slope{node.operands[n], 1, {}, hides_infinity(node.op, n == 0), overflows});
    if (node.op == Op::select) {
      slope.only_if = n == 1 ? operand(0) : ~operand(0);
    } else if (node.operands.size() == 1) {
      slope.value = slope_of_function(node.op, operand(0), y);
    } else if (n < 2) {
      slope.value = slope_of_pair(node.op, n == 0, operand(0), operand(1), y, is_active(node.operands[1]));
    }
    if (node.op == Op::minimum || node.op == Op::maximum) slope.only_if = operand(n) == y;
  }
  return slopes;
}

}  // namespace squall::graph
