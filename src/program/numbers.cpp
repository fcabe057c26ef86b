#include "program/numbers.hpp"

#include <set>

#include "graph/promotion.hpp"
#include "squall/core/error.hpp"

namespace squall::program {

using graph::Kind;
using graph::NodeId;
using graph::Value;

namespace {

/// "argument 'a', argument 'b'"
std::string describe_sources(const graph::Graph& graph, NodeId id) {
  constexpr std::size_t max_visited = 32;
  std::string names;
  std::set<NodeId> seen;
  for (std::vector<NodeId> open{id}; !open.empty() && seen.size() < max_visited;) {
    const graph::Node& node = graph.nodes[open.back()];
    const bool is_new = seen.insert(open.back()).second;
    open.pop_back();
    if (!is_new || node.kind == Kind::constant) continue;
    if (node.kind == Kind::argument)
      names += (names.empty() ? "argument " : ", argument ") + graph.parameters[node.value].name;
    open.insert(open.end(), node.operands.rbegin(), node.operands.rend());
  }
  return names;
}

}  // namespace

Numbers::Numbers(const graph::Problem& problem, const std::vector<bool>& is_number, std::span<NodeId* const> wanted) {
  const std::vector<graph::Node>& nodes = problem.graph.nodes;
  std::vector<bool> is_kept(nodes.size());
  for (const NodeId* id : wanted) is_kept[*id] = true;
  for (NodeId id = problem.graph.node_count(); id-- > 0;) {
    is_kept[id] = is_kept[id] || (nodes[id].must_fit && is_number[id] && problem.demand[id]);
    for (const NodeId operand : nodes[id].operands) is_kept[operand] = is_kept[operand] || is_kept[id];
  }
  std::vector<int> places(nodes.size());
  for (NodeId id = 0; id < problem.graph.node_count(); ++id) {
    if (!is_kept[id]) continue;
    const graph::Node& node = nodes[id];
    Step step{node.kind,     node.op, node.dtype, nodes[node.operands.empty() ? id : node.operands.back()].dtype,
              node.must_fit, {},      node.value};
    std::ranges::transform(node.operands, step.operands.begin(), [&](NodeId operand) { return places[operand]; });
    if (node.must_fit) step.sources = describe_sources(problem.graph, id);
    places[id] = static_cast<int>(steps_.size());
    steps_.push_back(step);
  }
  for (NodeId* id : wanted) *id = places[*id];
}

void Numbers::compute(std::span<const Value> arguments, std::vector<Value>& values) const {
  values.resize(steps_.size());
  for (std::size_t n = 0; n < steps_.size(); ++n) {
    const Step& step = steps_[n];
    const std::array operands{values[step.operands[0]], values[step.operands[1]], values[step.operands[2]]};
    if (step.must_fit && !graph::fits(operands[0], step.operand_dtype, step.dtype)) {
      throw ArgumentError((step.sources.empty() ? "" : step.sources + ": ") +
                          graph::describe_misfit("number", operands[0], step.operand_dtype, step.dtype));
    }
    switch (step.kind) {
      case Kind::constant: values[n] = step.value; break;
      case Kind::argument: values[n] = arguments[step.value]; break;
      case Kind::apply: values[n] = evaluate(step.op, step.dtype, step.operand_dtype, operands); break;
      default: values[n] = operands[0];
    }
  }
}

}  // namespace squall::program
