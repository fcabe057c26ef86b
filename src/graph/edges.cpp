#include "squall/graph/edges.hpp"

#include <fmt/format.h>

#include "graph/tracer.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"

namespace squall {
namespace {

using graph::Edge;
using graph::Kind;
using graph::Op;
using graph::Tracer;

/// The first operand is the field that is extended.
Field extend(std::initializer_list<Field> operands, Dim dim, Edge edge, bool changes_sign = false) {
  Tracer& tracer = Tracer::current();
  for (const Field& operand : operands) tracer.require_outside_loops(operand, "apply an edge rule to");
  const Field& field = *operands.begin();
  const int number = tracer.find(field, dim, "apply an edge rule");
  if (number < 0) {
    if (edge != Edge::pad && !changes_sign) return field;
    throw ArgumentError(fmt::format("pad and odd mirrors need a field with the dimension {}", dim.name()));
  }
  return tracer.add({.kind = Kind::extend,
                     .dtype = field.dtype(),
                     .reversed = changes_sign,
                     .dim = number,
                     .value = static_cast<graph::Value>(edge)},
                    operands);
}

Region compare(Dim dim, Op op, const Field& index) {
  Tracer& tracer = Tracer::current();
  const int number = tracer.declare(dim);
  return Tracer::region(tracer.add(
      {.kind = Kind::compare, .dtype = DType::boolean, .op = op, .dim = number, .dims = graph::DimSet::of(number)},
      {tracer.require_symbolic_integer(index, "a region")}));
}

}  // namespace

Field periodic(const Field& field, Dim dim) { return extend({field}, dim, Edge::periodic); }

Field clamp(const Field& field, Dim dim) { return extend({field}, dim, Edge::clamp); }

Field pad(const Field& field, Dim dim, const Field& value) {
  Tracer& tracer = Tracer::current();
  if (value.has(dim)) throw ArgumentError(fmt::format("the value to pad with cannot vary along {}", dim.name()));
  const DType dtype = graph::promote(tracer.type_of(field), tracer.type_of(value)).dtype;
  return extend({tracer.convert(field, dtype), tracer.convert(value, dtype)}, dim, Edge::pad);
}

Field mirror(const Field& field, Dim dim, About about, Parity parity) {
  if (parity == Parity::odd && (field.dtype() == DType::boolean || field.dtype() == DType::f16)) {
    throw TraceError(fmt::format("an odd mirror is not defined on {}. Cast the field first.", name_of(field.dtype())));
  }
  return extend({field}, dim, about == About::cell ? Edge::mirror_cell : Edge::mirror_face, parity == Parity::odd);
}

Region operator==(Dim dim, const Field& index) { return compare(dim, Op::equal, index); }
Region operator!=(Dim dim, const Field& index) { return !(dim == index); }
Region operator<(Dim dim, const Field& index) { return compare(dim, Op::less, index); }
Region operator<=(Dim dim, const Field& index) { return compare(dim, Op::less_equal, index); }
Region operator>(Dim dim, const Field& index) { return !(dim <= index); }
Region operator>=(Dim dim, const Field& index) { return !(dim < index); }

Region operator&(const Region& a, const Region& b) { return Tracer::region(Field(a) & Field(b)); }
Region operator|(const Region& a, const Region& b) { return Tracer::region(Field(a) | Field(b)); }
Region operator!(const Region& region) { return Tracer::region(~Field(region)); }

Field where(const Region& region, const Field& a, const Field& b) {
  Tracer& tracer = Tracer::current();
  const auto [dtype, weak] = tracer.chosen_type(region, a, b);
  return tracer.add({.kind = Kind::piecewise, .dtype = dtype, .weak = weak},
                    {region, tracer.convert(a, dtype), tracer.convert(b, dtype)});
}

}  // namespace squall
