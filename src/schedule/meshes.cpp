#include "schedule/meshes.hpp"

#include "graph/neighbours.hpp"

namespace squall::schedule {

void study_tables(const Problem& problem, Plan& plan) {
  plan.element_dims = problem.graph.element_dims;
  for (const auto& [outward, table] : problem.graph.tables) {
    for (const auto& [back, ends] : problem.graph.tables) {
      if (table->is_reversed_by(*ends)) plan.reversals.emplace(outward, back);
    }
  }
}

DimSet level_dims(const graph::Graph& graph, const Box& box, DimSet dims) {
  DimSet levels;
  for (const int dim : dims.without(graph.element_dims | graph.slot_dims)) {
    if (box[dim].size() > max_components) levels = levels | DimSet::of(dim);
  }
  return levels;
}

bool gathers(const Problem& problem, const Kernel& kernel) {
  return std::ranges::any_of(problem.graph.tables, [&](const auto& entry) {
    return kernel.dims.has(problem.graph.number_of(entry.second->link().from)) &&
           std::ranges::any_of(kernel.phases,
                               [&](const Phase& phase) { return phase.reads.contains(static_cast<int>(entry.first)); });
  });
}

}  // namespace squall::schedule
