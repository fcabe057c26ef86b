#include "squall/column/jacobian.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "column/levels.hpp"
#include "graph/linearise.hpp"
#include "graph/marks.hpp"
#include "graph/tracer.hpp"

namespace squall::column {
namespace {

void check_variable(const std::string& name, const Field& field) {
  graph::Tracer::current().require_outside_loops(field, "differentiate by");
  if (field.dtype() == DType::f32 || field.dtype() == DType::f64) return;
  throw TraceError(
      fmt::format("jacobian needs variables in f32 or f64, but '{}' is {}. Cast it, or let the tendency capture it if "
                  "it is constant.",
                  name, name_of(field.dtype())));
}

void check_tendency(const std::string& name, const Field& tendency, const Field& variable) {
  if (graph::is_complex(tendency.dtype()))
    throw TraceError(fmt::format("the tendency of '{}' is complex, but the variable is real", name));
  for (const Dim dim : tendency.dims()) {
    if (variable.has(dim)) continue;
    throw TraceError(
        fmt::format("the tendency of '{}' has the dimension {}, which that variable lacks", name, dim.name()));
  }
}

std::string describe_refusal(const std::string& row, const std::vector<std::string>& columns,
                             const graph::NotBanded& error) {
  std::vector<std::string> blocks;
  blocks.reserve(error.variables.size());
  for (const int variable : error.variables) blocks.push_back(fmt::format("({}, {})", row, columns[variable]));
  const bool is_one = blocks.size() == 1;
  return fmt::format("a term in the block{} {} of the Jacobian {}. Wrap it in frozen, or drop {}.{}", is_one ? "" : "s",
                     fmt::join(blocks, ", "), error.what(), is_one ? "that block" : "those blocks", error.origin);
}

}  // namespace

BlockMatrix jacobian(const Tendency& tendency, const State& state, Dim dim, const std::vector<BlockName>& dropped) {
  for (const BlockName& block : dropped) {
    for (const std::string* name : {&block.row, &block.column}) (void)variable_of(state, *name);
  }
  State marked;
  for (const auto& [name, field] : state) {
    check_variable(name, field);
    marked[name] = graph::independent(field);
  }
  if (!state.empty()) (void)graph::Tracer::current().find(state.begin()->second, dim, "find a Jacobian");
  BlockMatrix matrix(state, dim);
  for (const auto& [row, value] : tendency(marked)) {
    const Field& variable = variable_of(state, row);
    check_tendency(row, value, variable);
    std::vector<std::string> names;
    std::vector<Field> variables;
    for (const auto& [name, field] : marked) {
      if (std::ranges::count(dropped, BlockName(row, name)) > 0) continue;
      names.push_back(name);
      variables.push_back(field);
    }
    try {
      for (const auto& [column, diagonals] : graph::linearise(value, variable, variables, dim))
        matrix.set(row, names[column], Band(dim, variable, state.at(names[column]), diagonals));
    } catch (const graph::NotBanded& error) {
      throw TraceError(describe_refusal(row, names, error));
    } catch (RangeError& error) {
      error.add_context(fmt::format("the tendency of '{}'", row));
      throw;
    }
  }
  return matrix;
}

}  // namespace squall::column
