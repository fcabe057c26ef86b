#include "graph/algebra.hpp"

#include "graph/tracer.hpp"
#include "squall/graph/math.hpp"

namespace squall::graph {

std::optional<double> literal_of(const Field& x) {
  const Node node = Tracer::current().node_of(x);
  if (node.kind != Kind::constant || !node.weak) return std::nullopt;
  return from_value<double>(evaluate(Op::cast, DType::f64, node.dtype, {&node.value, 1}));
}

Field negated(const Field& x) {
  if (const std::optional<double> value = literal_of(x)) return -*value;
  Tracer& tracer = Tracer::current();
  const Node node = tracer.node_of(x);
  return node.kind == Kind::apply && node.op == Op::negate ? tracer.field_of(node.operands[0]) : -x;
}

Field times(const Field& a, const Field& b) {
  const std::optional<double> left = literal_of(a), right = literal_of(b);
  if (left && right) return *left * *right;
  if (left == 1 || right == 1) return left ? b : a;
  if (left == -1 || right == -1) return negated(left ? b : a);
  return a * b;
}

Field plus(const Field& a, const Field& b) {
  const std::optional<double> left = literal_of(a), right = literal_of(b);
  return left && right ? Field(*left + *right) : a + b;
}

Field typed(const Field& x, DType dtype) {
  const Type type = Tracer::current().type_of(x);
  return type.weak ? cast(x, promote(type, {dtype, false}).dtype) : x;
}

Field at_level(const Field& x, Dim dim, const Field& level) {
  return x.has(dim) ? take(x[dim.range(level, level + 1)], dim, level) : x;
}

FieldRange range_of(const Field& x, Dim dim) { return dim.range(first(x, dim), last(x, dim) + 1); }

}  // namespace squall::graph
