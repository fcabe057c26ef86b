#include "distributed/cutting/steps.hpp"

#include <fmt/format.h>

#include <map>

#include "distributed/cutting/sums.hpp"
#include "squall/core/error.hpp"

namespace squall::distributed {
namespace {

void refuse_what_cannot_run(const Whole& whole, const Node& node) {
  const graph::BoundGraph& graph = whole.graph;
  const auto refuse = [&](int dim, std::string_view what, std::string_view advice) {
    if (!whole.split.has(dim)) return;
    throw ArgumentError(fmt::format("cannot {} {}, which is split between the ranks. {}{}", what,
                                    graph.dims[dim].name(), advice, graph.mention(node)));
  };
  constexpr std::string_view split_others = "Split only other dimensions, or gather the arrays first.";
  if (node.kind == Kind::scan) refuse(node.dim, "scan along", split_others);
  if (node.kind == Kind::gather) refuse(node.dim, "gather through the slot", split_others);
  if (node.kind == Kind::rename)
    refuse(node.taken[0], "rename", split_others), refuse(node.dim, "rename to", split_others);
  if (whole.is_mesh && node.kind == Kind::reduce && node.op == graph::Op::multiply && graph::is_real(node.dtype))
    refuse(node.dim, "multiply reals along", "The bits would depend on the ranks. Sum their logarithms instead.");
}

/// Whether a node may read its operands at an index of another rank.
bool reaches_out(const Whole& whole, const Node& node) {
  const auto is_shared = [&](int dim) {
    return whole.split.has(dim) && (whole.is_mesh || whole.axes[dim]->part_count() > 1);
  };
  if (node.kind == Kind::shift || node.kind == Kind::extend || node.kind == Kind::reduce_slots)
    return is_shared(node.dim);
  return std::ranges::any_of(node.taken, is_shared);
}

/// The work between two waits for reductions.
struct Round {
  /// Operands that need a halo, and are therefore computed first.
  std::vector<NodeId> stored;
  std::map<int, std::vector<NodeId>> reductions;  // by dimension
};

std::vector<Round> find_rounds(const Whole& whole) {
  const std::vector<Node>& nodes = whole.graph.nodes;
  std::vector<Round> rounds;
  std::vector<std::size_t> round_of(nodes.size());
  std::vector<bool> needs_halo(nodes.size());
  for (NodeId id = 0; id < whole.graph.node_count(); ++id) {
    const Node& node = nodes[id];
    if (!whole.demand[id]) continue;
    needs_halo[id] = reaches_out(whole, node);
    for (const NodeId operand : node.operands) {
      round_of[id] = std::max(round_of[id], round_of[operand]);
      needs_halo[id] = needs_halo[id] || needs_halo[operand];
    }
    if (node.kind != Kind::reduce || !whole.split.has(node.dim)) continue;
    rounds.resize(std::max(rounds.size(), round_of[id] + 1));
    Round& round = rounds[round_of[id]++];
    const NodeId operand = node.operands.front();
    if (needs_halo[operand]) round.stored.push_back(operand);
    round.reductions[node.dim].push_back(id);
    needs_halo[id] = needs_halo[operand] = false;
  }
  return rounds;
}

/// On a mesh, not every point has an owner.
void require_owners(const Whole& whole, NodeId id) {
  const DimSet elements = whole.is_mesh ? whole.graph.nodes[id].dims & whole.split : DimSet();
  if (elements.size() > 1)
    throw ArgumentError("cannot reduce a field on two kinds of element, which are split between the ranks");
  for (const int dim : elements) {
    const Interval needed = whole.demand[id].value()[dim];
    whole.axes[dim]->require_owners({whole.graph.dims[dim], needed.begin, needed.end}, "a field that is reduced");
  }
}

Step step_that_stores(Whole& whole, const std::vector<NodeId>& ids, int reduced) {
  Step step{.targets = {}, .reduced = reduced, .known_sources = static_cast<int>(whole.is_spread.size())};
  for (const NodeId id : ids) {
    const Node& node = whole.graph.nodes[id];
    require_owners(whole, reduced < 0 ? id : node.operands.front());
    whole.sources[id] = static_cast<int>(whole.is_spread.size());
    whole.is_spread.push_back(!(node.dims & whole.split).empty());
    whole.graph.parameters.push_back({reduced < 0 ? "summands" : "reduced", node.dtype});
    step.targets.push_back({id, node.dims, whole.demand[id].value(), whole.sources[id]});
  }
  return step;
}

}  // namespace

Whole make_whole(const graph::Problem& problem, const Ownership& ownership, std::vector<bool> is_spread) {
  Whole whole{problem.graph, problem.demand, problem.outputs, {}, {}, ownership.is_mesh, {}, std::move(is_spread)};
  for (int dim = 0; dim < whole.graph.dim_count(); ++dim) {
    if (whole.axes.emplace_back(ownership.axis(whole.graph.dims[dim])) != nullptr)
      whole.split = whole.split | DimSet::of(dim);
  }
  for (NodeId id = 0; id < whole.graph.node_count(); ++id) {
    if (whole.demand[id]) refuse_what_cannot_run(whole, whole.graph.nodes[id]);
  }
  if (whole.is_mesh) {
    std::vector<Box> boxes(whole.outputs.size());
    std::ranges::transform(whole.outputs, boxes.begin(), &graph::Layout::box);
    whole.graph = make_sums_orderless(problem.graph, whole.split);
    whole.demand = graph::infer_demand(whole.graph, boxes);
  }
  for (const Node& node : whole.graph.nodes)
    whole.sources.push_back(node.kind == Kind::argument ? static_cast<int>(node.value) : -1);
  return whole;
}

std::vector<Step> cut_into_steps(Whole& whole) {
  std::vector<Step> steps;
  for (const Round& round : find_rounds(whole)) {
    if (!round.stored.empty()) steps.push_back(step_that_stores(whole, round.stored, -1));
    for (auto [dim, reductions] : round.reductions) {
      // Their blocks lie back to back, and stay aligned if the widest come first.
      std::stable_sort(reductions.begin(), reductions.end(), [&](NodeId a, NodeId b) {
        return size_of(whole.graph.nodes[a].dtype) > size_of(whole.graph.nodes[b].dtype);
      });
      steps.push_back(step_that_stores(whole, reductions, dim));
    }
  }
  Step& last = steps.emplace_back(Step{.targets = {}, .known_sources = static_cast<int>(whole.is_spread.size())});
  for (int output = 0; output < std::ssize(whole.outputs); ++output)
    last.targets.push_back(
        {whole.graph.outputs[output], whole.outputs[output].dims, whole.outputs[output].box, -1, output});
  return steps;
}

}  // namespace squall::distributed
