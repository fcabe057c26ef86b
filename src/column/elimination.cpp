#include "column/elimination.hpp"

#include <algorithm>
#include <optional>

namespace squall::column {
namespace {

/// The first step at which all the unknowns in the plan that `name` is coupled with are eliminated, if it both reads
/// them and is read by them.
std::optional<int> delay_for_fill(const Elimination& plan, const std::string& name, const Sparsity& sparsity) {
  int delay = 0;
  bool reads = false, is_read = false;
  for (std::size_t n = 0; n < plan.order.size(); ++n) {
    if (const auto block = sparsity.find({name, plan.order[n]}); block != sparsity.end()) {
      reads = true;
      delay = std::max(delay, plan.delays[n] + *block->second.rbegin());
    }
    if (const auto block = sparsity.find({plan.order[n], name}); block != sparsity.end()) {
      is_read = true;
      delay = std::max(delay, plan.delays[n] - *block->second.begin());
    }
  }
  return reads && is_read ? std::optional(delay) : std::nullopt;
}

void order_variables(Elimination& plan, const Names& variables, const Sparsity& sparsity) {
  const auto append = [&](const std::string& name, int delay) {
    plan.order.push_back(name);
    plan.delays.push_back(delay);
  };
  Names waiting;
  for (const std::string& name : variables) {
    const auto own = sparsity.find({name, name});
    if (own != sparsity.end() && own->second.contains(0)) {
      append(name, 0);
    } else {
      waiting.push_back(name);
    }
  }
  while (!waiting.empty()) {
    const auto next = std::ranges::find_if(
        waiting, [&](const std::string& name) { return delay_for_fill(plan, name, sparsity).has_value(); });
    if (next == waiting.end()) break;
    append(*next, delay_for_fill(plan, *next, sparsity).value_or(0));
    waiting.erase(next);
  }
  // Fill from other levels would leave these without a pivot at the first one.
  plan.without_pivot = waiting;
  for (const std::string& name : waiting) append(name, 0);
}

/// Eliminates one step's rows with the pattern so far, and returns whether it grew.
bool add_fill(Elimination& plan) {
  bool has_grown = false;
  plan.updates = 0;
  for (int variable = 0; variable < std::ssize(plan.rows); ++variable) {
    std::set<Place>& row = plan.rows[variable];
    for (auto lower = row.begin(); lower != row.end() && *lower < Place{0, variable}; ++lower) {
      const std::set<Place>& earlier = plan.rows[lower->variable];
      for (const Place upper : std::vector(earlier.upper_bound({0, lower->variable}), earlier.end())) {
        has_grown = row.insert({lower->offset + upper.offset, upper.variable}).second || has_grown;
        ++plan.updates;
      }
    }
  }
  return has_grown;
}

}  // namespace

Sparsity sparsity_of(const BlockMatrix& matrix) {
  Sparsity sparsity;
  for (const auto& [name, block] : matrix.blocks()) {
    for (const auto& [offset, entries] : block.diagonals()) sparsity[name].insert(offset);
  }
  return sparsity;
}

Elimination plan_elimination(const Names& variables, const Sparsity& sparsity) {
  Elimination plan;
  order_variables(plan, variables, sparsity);
  const int count = static_cast<int>(variables.size());
  plan.rows.resize(count);
  for (int row = 0; row < count; ++row) {
    for (int column = 0; column < count; ++column) {
      const auto block = sparsity.find({plan.order[row], plan.order[column]});
      if (block == sparsity.end()) continue;
      for (const int offset : block->second)
        plan.rows[row].insert({offset + plan.delays[column] - plan.delays[row], column});
    }
  }
  for (bool has_grown = true; has_grown;) has_grown = add_fill(plan);
  for (int row = 0; row < count; ++row) {
    if (!plan.rows[row].contains({0, row}) && std::ranges::count(plan.without_pivot, plan.order[row]) == 0)
      plan.without_pivot.push_back(plan.order[row]);
  }
  return plan;
}

std::vector<Names> triangular_order(const Names& variables, const Sparsity& sparsity) {
  std::map<std::string, std::set<std::string>> needs;
  for (const std::string& name : variables) needs[name] = {name};
  for (const auto& [block, offsets] : sparsity) needs.at(block.row).insert(block.column);
  for (const auto& [middle, further] : needs) {
    for (auto& [name, needed] : needs) {
      if (name != middle && needed.contains(middle)) needed.insert(further.begin(), further.end());
    }
  }
  // The variables of one component need the same, and more than those of any component that they depend on.
  std::map<std::pair<std::size_t, std::set<std::string>>, Names> components;
  for (const auto& [name, needed] : needs) components[{needed.size(), needed}].push_back(name);
  std::vector<Names> ordered;
  ordered.reserve(components.size());
  for (const auto& [needed, component] : components) ordered.push_back(component);
  return ordered;
}

}  // namespace squall::column
