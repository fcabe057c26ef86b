#pragma once

#include "graph/graph.hpp"

namespace squall::graph {

struct NodeHash {
  std::size_t operator()(const Node& node) const;
};

/// What `outputs` need of a graph that is being traced, without the marks for derivatives. The nodes are numbered by a
/// walk from the outputs, because C++ compilers differ in the order in which they evaluate, and so record, operands.
Graph extract(const Graph& traced, const std::vector<NodeId>& outputs);

/// Likewise orders the dimensions that no argument has, which are numbered from `first` on, by their first node.
void renumber_dims(Graph& graph, int first);

}  // namespace squall::graph
