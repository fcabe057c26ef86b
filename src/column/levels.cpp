#include "column/levels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/shape.hpp"
#include "graph/tracer.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"

namespace squall::column {

bool have_same_levels(const Field& a, const Field& b, Dim dim) {
  if (!a.has(dim) || !b.has(dim)) return a.has(dim) == b.has(dim);
  graph::Tracer& tracer = graph::Tracer::current();
  return tracer.id_of(a) == tracer.id_of(b) ||
         graph::assume((first(a, dim) == first(b, dim)) & (last(a, dim) == last(b, dim))) != 0;
}

std::string describe_levels(const Field& field, Dim dim) {
  if (!field.has(dim)) return "no levels";
  return core::describe(graph::peek(first(field, dim)), graph::peek(last(field, dim)) + 1);
}

Field zeros_like(const Field& field) {
  const DType dtype = field.dtype();
  return graph::Tracer::current().add({.kind = graph::Kind::within, .dtype = dtype}, {cast(0, dtype), field});
}

std::string list_names(const State& state) {
  std::vector<std::string_view> names;
  for (const auto& [name, field] : state) names.emplace_back(name);
  return fmt::format("({})", fmt::join(names, ", "));
}

const Field& variable_of(const State& state, const std::string& name) {
  const auto found = state.find(name);
  if (found != state.end()) return found->second;
  throw ArgumentError(fmt::format("there is no variable '{}' among {}", name, list_names(state)));
}

}  // namespace squall::column
