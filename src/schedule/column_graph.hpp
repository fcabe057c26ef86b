#pragma once

#include "schedule/dataflow.hpp"
#include "schedule/stages.hpp"

namespace squall::schedule {

/// The nodes of a stage with scans.
class ColumnGraph {
 public:
  ColumnGraph(const Problem& problem, const Plan& plan, const Stage& stage, const std::map<NodeId, int>& globals);

  /// Operands first, and without the numbers that the host computes.
  const std::vector<NodeId>& nodes() const { return order_; }
  const graph::Node& node(NodeId id) const { return problem_.graph.nodes[id]; }
  /// None for a node that is loaded.
  const std::vector<NodeId>& operands(NodeId id) const { return operands_[id]; }

  bool is_loaded(NodeId id) const { return globals_.contains(id); }
  bool is_result(NodeId id) const { return node(id).kind == graph::Kind::scan_result && !is_loaded(id); }
  bool is_large(NodeId id) const { return node(id).dims.has(axis) && node(id).dims.size() > 1; }
  /// Local memory holds whole columns, and only the block's own.
  bool can_be_local(NodeId id) const { return can_be_local_[id]; }

  /// The operations per point outside the scans, if none is repeated.
  int parallel_cost() const;

  /// The fewest fields that, held in local memory, spare a sweep all large loads from device memory.
  std::set<NodeId> inputs_to_stage(NodeId scan) const;

  /// Orders scans in rounds of up to `most` that do not depend on each other. Each comes as late as it can.
  std::vector<std::vector<NodeId>> rounds_of(const std::vector<NodeId>& scans, int most) const;

  /// The values that vary only along the axis, are used by others that vary more, and take work or a load.
  std::set<NodeId> find_profiles(const Plan& plan) const;

  /// At about how many levels each node is computed or read for one level of `roots`.
  std::map<NodeId, int> count_copies(std::span<const NodeId> roots, const std::set<NodeId>& kept) const;

  const int axis;

 private:
  std::map<NodeId, std::vector<NodeId>> cheap_work_behind(const std::set<NodeId>& inputs) const;

  const Problem& problem_;
  const std::map<NodeId, int>& globals_;
  std::vector<NodeId> order_;
  std::vector<std::vector<NodeId>> operands_;
  std::vector<bool> can_be_local_, can_be_profile_, needs_large_load_;
};

}  // namespace squall::schedule
