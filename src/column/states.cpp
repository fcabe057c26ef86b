#include "column/states.hpp"

#include <fmt/format.h>

#include "column/levels.hpp"
#include "graph/algebra.hpp"
#include "graph/tracer.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"

namespace squall::column {

Names names_of(const State& state) {
  Names names;
  for (const auto& [name, field] : state) names.push_back(name);
  return names;
}

State part_of(const State& state, const Names& names) {
  State part;
  for (const std::string& name : names) {
    if (const auto found = state.find(name); found != state.end()) part.insert(*found);
  }
  return part;
}

State plus(State a, const State& b) {
  for (const auto& [name, field] : b) {
    if (const auto [entry, is_new] = a.emplace(name, field); !is_new) entry->second += field;
  }
  return a;
}

State minus(State a, const State& b) {
  for (const auto& [name, field] : b) {
    const auto found = a.find(name);
    if (found == a.end()) {
      a.emplace(name, graph::negated(field));
    } else if (are_identical(found->second, field)) {
      a.erase(found);
    } else {
      found->second -= field;
    }
  }
  return a;
}

State scaled(const Field& scale, State state) {
  for (auto& [name, field] : state) field = graph::times(scale, field);
  return state;
}

bool are_identical(const Field& a, const Field& b) {
  graph::Tracer& tracer = graph::Tracer::current();
  return tracer.id_of(a) == tracer.id_of(b);
}

void require_variable(const State& variables, const std::string& name, std::string_view user) {
  if (variables.contains(name)) return;
  throw ArgumentError(
      fmt::format("{} names '{}', which is not among the variables {}", user, name, list_names(variables)));
}

State shaped_like(const State& variables, const State& fields, std::string_view source) {
  State shaped;
  for (const auto& [name, field] : fields) {
    require_variable(variables, name, source);
    const Field& variable = variables.at(name);
    if (!graph::is_real(variable.dtype()) && !graph::is_complex(variable.dtype())) {
      throw TraceError(fmt::format("{} would change '{}', but that variable is {}. Cast it to f32 or f64.", source,
                                   name, name_of(variable.dtype())));
    }
    for (const Dim dim : field.dims()) {
      if (variable.has(dim)) continue;
      throw TraceError(
          fmt::format("{} varies along {} for '{}', but that variable lacks the dimension. Reduce the one, or "
                      "broadcast the other.",
                      source, dim.name(), name));
    }
    Field result = cast(field, variable.dtype());
    for (const Dim dim : variable.dims()) result = result[graph::range_of(variable, dim)];
    shaped.emplace(name, result);
  }
  return shaped;
}

}  // namespace squall::column
