// What a column kernel holds in local memory between its phases, and what it computes or loads again.
#pragma once

#include "schedule/column_graph.hpp"
#include "schedule/phases.hpp"

namespace squall::schedule {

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

  /// What a map should leave to the one for `roots`, which would compute it at several levels. Often nothing.
  std::vector<NodeId> find_shared(std::span<const NodeId> roots) const;
  /// Takes note of a map that computes just these, and keeps them too.
  void add(const std::vector<NodeId>& ids);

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
