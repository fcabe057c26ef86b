#pragma once

#include "schedule/stages.hpp"

namespace squall::schedule {

struct ColumnStyle {
  bool staged = false;
  /// Inputs that several phases read wait in local memory, and are not loaded again.
  bool keep_inputs = false;
  /// The operations per point that a slot of local memory has to save.
  int slot_cost = 16;
  /// The same for a slot that lets neighbouring levels share a value, by splitting a map in two. With 0 none is split.
  int split_cost = 0;
  /// What it costs to load a large input again, most likely from L2.
  int reload_cost = 3;
  /// What varies only along the axis is computed once for all of a block's columns.
  bool has_profiles = false;
  /// How many staged sweeps may run side by side.
  int sweeps_abreast = 1;
};

/// Orders a stage that has scans into sweeps and maps, with local buffers in `plan` for what one leaves to another.
/// `globals` are the nodes that it loads from device memory. Stores that may overlap an input go in the last phase.
std::vector<Phase> order_phases(const Problem& problem, const Stage& stage, const std::map<NodeId, int>& globals,
                                ColumnStyle style, Plan& plan);

/// Whether a stage with scans has so much other work that this decides its time.
bool is_heavy(const Problem& problem, const Plan& plan, const Stage& stage, const std::map<NodeId, int>& globals);

}  // namespace squall::schedule
