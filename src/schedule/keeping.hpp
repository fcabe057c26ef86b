// What a column kernel holds in local memory between its phases, and what it computes or loads again.
#pragma once

#include "schedule/phases.hpp"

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

  const int axis;

 private:
  std::map<NodeId, std::vector<NodeId>> cheap_work_behind(const std::set<NodeId>& inputs) const;

  const Problem& problem_;
  const std::map<NodeId, int>& globals_;
  std::vector<NodeId> order_;
  std::vector<std::vector<NodeId>> operands_;
  std::vector<bool> can_be_local_, needs_large_load_;
};

/// Decides phase by phase. Each decision is a least cut between what is at hand and what later phases need, in which a
/// kept field has a price, and so has all work that would be done a second time. The cut may run through values that
/// only later phases use: a phase then computes those early, because they are fewer than what they are made from.
class Keeper {
 public:
  Keeper(const ColumnGraph& graph, ColumnStyle style);

  struct Step {
    /// What this phase computes in any case, and what later ones do.
    std::vector<NodeId> now, later;
    /// Kept whatever it costs.
    std::set<NodeId> staged{};
    /// Whether the phase can store anything but its scan's results.
    bool is_open = true;
  };
  /// Returns all that is kept after the phase.
  const std::set<NodeId>& advance(const Step& step);
  const std::set<NodeId>& kept() const { return kept_; }

 private:
  std::vector<bool> computed_for(const std::vector<NodeId>& roots) const;
  std::vector<bool> find_within_reach(const std::vector<bool>& is_computed) const;
  int cost_of_repeating(NodeId id) const;

  const ColumnGraph& graph_;
  ColumnStyle style_;
  std::set<NodeId> kept_;
  std::vector<bool> is_done_;
};

}  // namespace squall::schedule
