// Picks an exact method from a matrix's structure.
#include <algorithm>
#include <limits>

#include "column/direct_solvers.hpp"
#include "column/elimination.hpp"
#include "column/lu.hpp"
#include "column/states.hpp"

namespace squall::column {
namespace {

/// How much more an operation costs in a sweep than outside, where all levels run at once. It is an estimate, which
/// only has to favour narrow sweeps.
constexpr int sweep_weight = 4;

bool contains(const Names& names, const std::string& name) { return std::ranges::count(names, name) > 0; }

/// The cost per level of eliminating `first`, each of which is diagonal, and factoring what is left.
int cost_of(const Names& variables, const Sparsity& sparsity, const Names& first) {
  int cost = 0;
  Sparsity left;
  for (const auto& [name, offsets] : sparsity) {
    if (!contains(first, name.row) && !contains(first, name.column)) {
      left[name].insert(offsets.begin(), offsets.end());
      continue;
    }
    cost += static_cast<int>(offsets.size());
    if (contains(first, name.row)) continue;
    for (const auto& [other, others] : sparsity) {
      if (other.row != name.column || other.column == other.row) continue;
      cost += static_cast<int>(offsets.size() * others.size());
      for (const int a : offsets) {
        for (const int b : others) left[{name.row, other.column}].insert(a + b);
      }
    }
  }
  Names rest = variables;
  std::erase_if(rest, [&](const std::string& name) { return contains(first, name); });
  const Elimination plan = plan_elimination(rest, left);
  if (!plan.without_pivot.empty()) return std::numeric_limits<int>::max();
  for (const std::set<Place>& row : plan.rows) cost += sweep_weight * static_cast<int>(row.size());
  return cost + sweep_weight * plan.updates;
}

/// The variables that are best eliminated before a sweep, which may be none. From each one that is diagonal, it
/// gathers others that are not coupled with those so far.
Names worth_eliminating(const Names& variables, const Sparsity& sparsity) {
  Names diagonal = variables;
  std::erase_if(diagonal, [&](const std::string& name) {
    const auto own = sparsity.find({name, name});
    return own == sparsity.end() || own->second != std::set{0};
  });
  Names best;
  int least = cost_of(variables, sparsity, best);
  for (std::size_t start = 0; start < diagonal.size(); ++start) {
    Names chosen;
    for (std::size_t n = 0; n < diagonal.size(); ++n) {
      const std::string& name = diagonal[(start + n) % diagonal.size()];
      const auto is_coupled = [&](const std::string& other) {
        return sparsity.contains({name, other}) || sparsity.contains({other, name});
      };
      if (std::ranges::any_of(chosen, is_coupled)) continue;
      chosen.push_back(name);
      if (const int cost = cost_of(variables, sparsity, chosen); cost < least) {
        least = cost;
        best = chosen;
      }
    }
  }
  return best;
}

}  // namespace

Solver::Inverse factor_by_structure(const BlockMatrix& matrix) {
  const Names variables = names_of(matrix.variables());
  if (variables.size() == 1) return factor_lu(matrix);
  const Sparsity sparsity = sparsity_of(matrix);
  std::vector<std::pair<Names, Solver>> groups;
  for (const Names& component : triangular_order(variables, sparsity)) groups.emplace_back(component, Solver());
  if (groups.size() > 1) return factor_in_turn(matrix, groups);
  if (has_border(matrix)) return factor_bordered(matrix, Solver());
  const Names first = worth_eliminating(variables, sparsity);
  return first.empty() ? factor_lu(matrix) : arrowhead(first).factor(matrix);
}

}  // namespace squall::column
