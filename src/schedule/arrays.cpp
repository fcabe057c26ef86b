#include "schedule/arrays.hpp"

#include "core/shape.hpp"
#include "graph/regions.hpp"
#include "schedule/memory.hpp"

namespace squall::schedule {
namespace {

using core::Overlap;
using graph::Kind;
using graph::Layout;

/// How many regions deep the search for an unchanged box goes.
constexpr int max_regions = 8;

/// A part of `box` in which a node is an argument that `overlaps` marks as the output's own view.
std::optional<Box> find_unchanged(const Problem& problem, const std::vector<Overlap>& overlaps, NodeId id, Box box,
                                  int regions) {
  const graph::BoundGraph& graph = problem.graph;
  for (; !is_empty(box); id = graph.nodes[id].operands[0]) {
    const graph::Node& node = graph.nodes[id];
    if (node.kind == Kind::argument)
      return overlaps[node.value] == Overlap::same_view ? std::optional(box) : std::nullopt;
    if (node.kind == Kind::piecewise && regions > 0) {
      const auto [inside, outside] = split_by_region(graph, node.operands[0], box);
      for (const int branch : {1, 2}) {
        const std::optional<Box>& part = branch == 1 ? inside : outside;
        if (!part) continue;
        const graph::Parts within = split_by_region(graph, node.operands[0], *part);
        if (within.inside && within.outside) continue;
        if (auto found = find_unchanged(problem, overlaps, node.operands[branch], *part, regions - 1)) return found;
      }
    }
    if (node.kind == Kind::extend) {
      box[node.dim] = intersect(box[node.dim], graph.extents[id][node.dim].own);
    } else if (node.kind != Kind::restrict && node.kind != Kind::hint) {
      break;
    }
  }
  return std::nullopt;
}

void add_part(const Problem& problem, std::int64_t output, const Box& box, Plan& plan) {
  if (is_empty(box)) return;
  Buffer part{Buffer::Role::output, output, problem.outputs[output]};
  Layout& layout = part.layout;
  for (const int dim : layout.dims)
    part.offset += (box[dim].begin - layout.box[dim].begin) * layout.strides[dim] * size_of(layout.dtype);
  layout.box = box;
  layout.misalignment = static_cast<int>(core::modulo(layout.misalignment + part.offset, Layout::widest_access));
  for (int argument = 0; argument < std::ssize(problem.arguments); ++argument) {
    if (problem.overlaps[output][argument] != Overlap::none) part.is_aliased = plan.buffers[argument].is_aliased = true;
  }
  plan.add(std::move(part));
}

}  // namespace

void add_arrays(const Problem& problem, Plan& plan) {
  for (const Layout& layout : problem.arguments) plan.add({Buffer::Role::argument, std::ssize(plan.buffers), layout});
  plan.argument_nodes.assign(problem.arguments.size(), -1);
  for (NodeId id = 0; id < problem.graph.node_count(); ++id) {
    if (problem.graph.nodes[id].kind == Kind::argument) plan.argument_nodes[problem.graph.nodes[id].value] = id;
  }
  for (std::int64_t output = 0; output < std::ssize(problem.outputs); ++output) {
    Box rest = problem.outputs[output].box;
    const std::optional<Box> unchanged =
        find_unchanged(problem, problem.overlaps[output], problem.graph.outputs[output], rest, max_regions);
    if (!unchanged) {
      add_part(problem, output, rest, plan);
      continue;
    }
    const std::vector<int> order = fastest_first(plan, problem.outputs[output]);
    for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
      const Interval whole = rest[*dim], kept = (*unchanged)[*dim];
      for (const Interval side : {Interval{whole.begin, kept.begin}, {kept.end, whole.end}}) {
        rest[*dim] = side;
        add_part(problem, output, rest, plan);
      }
      rest[*dim] = kept;
    }
  }
}

Overlap overlap_of(const Plan& plan, const Problem& problem, const Buffer& output, int argument) {
  const Overlap whole = problem.overlaps[output.place][argument];
  const std::optional<Box>& read = problem.demand[plan.argument_nodes[argument]];
  return whole == Overlap::same_view && (!read || is_empty(intersect(*read, output.layout.box))) ? Overlap::none
                                                                                                 : whole;
}

}  // namespace squall::schedule
