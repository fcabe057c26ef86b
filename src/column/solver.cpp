// What all solvers share: the checks of a right-hand side, and the memory of those already solved.
#include <memory>

#include "column/direct_solvers.hpp"
#include "column/levels.hpp"
#include "column/states.hpp"
#include "graph/algebra.hpp"
#include "graph/tracer.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"

namespace squall::column {
namespace {

using graph::range_of;

/// `side` on the levels of its variable, and in at least its dtype. Doing so again changes nothing.
Field on_levels_of(const std::string& name, const Field& variable, const Field& side, Dim dim) {
  graph::Tracer& tracer = graph::Tracer::current();
  const Field widened = cast(side, ((variable + side) / 1).dtype());
  if (!variable.has(dim)) {
    if (!side.has(dim)) return widened;
    throw TraceError("the right-hand side of '" + name + "' varies along " + std::string(dim.name()) +
                     ", but that variable lacks the dimension. Take one level of it.");
  }
  const FieldRange levels = range_of(variable, dim);
  const graph::Node node = tracer.node_of(widened);
  const bool is_restricted = node.kind == graph::Kind::restrict && node.dim == tracer.declare(dim) &&
                             node.operands[1] == tracer.id_of(levels.begin) &&
                             node.operands[2] == tracer.id_of(levels.end);
  return is_restricted ? widened : widened[levels];
}

}  // namespace

Solver::Inverse Solver::factor(const BlockMatrix& matrix) const {
  const Inverse inverse = matrix.variables().empty() ? Inverse()
                          : method_                  ? method_(matrix)
                                                     : factor_by_structure(matrix);
  // Equal scans are not merged, so solving for the same side twice would sweep twice.
  using Key = std::map<std::string, graph::NodeId>;
  const auto solved = std::make_shared<std::map<Key, State>>();
  return [inverse, solved, variables = matrix.variables(), dim = matrix.dim()](const State& right) {
    State sides;
    Key key;
    for (const auto& [name, side] : right) {
      require_variable(variables, name, "the right-hand side");
      // This also refuses the variables of another trace, whose node numbers mean nothing here.
      sides[name] = on_levels_of(name, variables.at(name), side, dim);
      key[name] = graph::Tracer::current().id_of(sides[name]);
    }
    if (sides.empty()) return State();
    const auto found = solved->find(key);
    return found != solved->end() ? found->second : solved->emplace(key, inverse(sides)).first->second;
  };
}

State solve(const BlockMatrix& matrix, const State& right, const Solver& solver) {
  State x = solver.factor(matrix)(right);
  for (const auto& [name, variable] : matrix.variables()) {
    Field& field = x.try_emplace(name, cast(0, (variable / 1).dtype())).first->second;
    for (const Dim dim : variable.dims()) {
      if (!field.has(dim)) field = field[range_of(variable, dim)];
    }
  }
  return x;
}

Field solve(const Band& matrix, const Field& right) {
  if (!have_same_levels(matrix.rows(), matrix.columns(), matrix.dim())) {
    throw TraceError("solve needs a square band, but this one has rows on " +
                     describe_levels(matrix.rows(), matrix.dim()) + " and columns on " +
                     describe_levels(matrix.columns(), matrix.dim()));
  }
  BlockMatrix whole({{"x", matrix.columns()}}, matrix.dim());
  whole.set("x", "x", matrix);
  return banded_lu().factor(whole)({{"x", right}}).at("x");
}

}  // namespace squall::column
