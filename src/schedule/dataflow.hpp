// What the passes ask about a graph's nodes: whose elements they read, where, and at what cost.
#pragma once

#include <functional>
#include <map>
#include <span>

#include "schedule/plan.hpp"

namespace squall::schedule {

std::vector<bool> find_numbers(const Problem& problem);
std::vector<bool> find_regions(const Problem& problem);

/// Whether a node only passes its operand on, perhaps from another index.
bool is_view(const graph::Node& node);

/// Whether a node is an edge rule that some read goes through to another index.
bool remaps(const Problem& problem, NodeId id);

/// The operands whose elements a kernel reads to compute a node. A region's mask is not one: it is index arithmetic.
std::vector<NodeId> data_operands(const Problem& problem, NodeId id);

/// Whether `take` or a gather reads an operand as its indices. The same node may be its table too.
bool is_index_of(const graph::Node& node, NodeId operand);

/// Roughly how many f32 additions an operation takes as long as.
int cost_of(graph::Op op, DType dtype);
int cost_of(const graph::Node& node);

/// What a loop of `iterate` is taken to cost, besides one turn of it.
inline constexpr int loop_cost = 200;
/// The same for a load at a neighbour, where a warp or a vector touches several lines.
inline constexpr int gather_cost = 12;

using IsLeaf = std::function<bool(NodeId)>;

/// Every node that is needed for `roots` at a point, down to and including the leaves, with where it is read.
std::map<NodeId, Reach> trace_reach(const Problem& problem, std::span<const NodeId> roots, const IsLeaf& is_leaf);

Reach own_point_reach(const Problem& problem);

/// The work of computing a node from leaves. The count stops early in a large cone, since any large answer will do.
struct Cone {
  int cost = 0;
  std::vector<NodeId> leaves;
};
Cone measure_cone(const Problem& problem, const Plan& plan, NodeId root, const IsLeaf& is_leaf);

/// Fills in `reads` from the phase's stores, scan and sources, and drops the sources that it does not read.
void trace_reads(const Problem& problem, Phase& phase);

}  // namespace squall::schedule
