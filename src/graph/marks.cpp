#include "graph/marks.hpp"

#include "graph/tracer.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/derivative.hpp"

namespace squall {
namespace {

using graph::Tracer;

Field mark(const Field& value, const std::vector<std::pair<Field, Field>>& slopes, graph::Value identity) {
  Tracer& tracer = Tracer::current();
  const graph::Node marked = tracer.node_of(value);
  graph::Node node{.kind = graph::Kind::derivative,
                   .dtype = marked.dtype,
                   .weak = marked.weak,
                   .value = identity,
                   .scope = marked.scope,
                   .dims = marked.dims,
                   .operands = {tracer.id_of(value)}};
  for (const auto& [field, slope] : slopes) {
    for (const Field& operand : {field, slope}) {
      node.operands.push_back(tracer.id_of(operand));
      node.scope = std::max(node.scope, tracer.node_of(operand).scope);
    }
  }
  return tracer.intern(node);
}

}  // namespace

Field graph::independent(const Field& x) { return mark(x, {{x, 1}}, Tracer::current().graph().node_count()); }

Field frozen(const Field& x) {
  Tracer& tracer = Tracer::current();
  if (graph::is_complex(x.dtype())) return tracer.pair(frozen(tracer.part(x, 0)), frozen(tracer.part(x, 1)));
  return !graph::is_real(x.dtype()) || tracer.is_symbolic(tracer.id_of(x)) ? x : mark(x, {}, 0);
}

Field custom_derivative(const Field& value, const std::vector<std::pair<Field, Field>>& slopes) {
  const auto refuse = [](std::string_view what, const Field& field) {
    throw TraceError("custom_derivative needs real fields, but " + std::string(what) + " is " +
                     std::string(name_of(field.dtype())));
  };
  if (!graph::is_real(value.dtype())) refuse("the value", value);
  for (const auto& [field, slope] : slopes) {
    if (!graph::is_real(field.dtype())) refuse("a field that it depends on", field);
    if (graph::is_complex(slope.dtype())) refuse("a slope", slope);
  }
  return mark(value, slopes, 0);
}

}  // namespace squall
