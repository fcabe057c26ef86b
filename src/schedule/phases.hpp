#pragma once

#include "schedule/stages.hpp"

namespace squall::schedule {

struct ColumnStyle {
  bool staged = false;
  /// Inputs that several phases read wait in local memory, and are not loaded again.
  bool keep_inputs = false;
  /// The operations per point that a slot of local memory has to save.
  int slot_cost = 16;
};

/// Orders a stage that has scans into sweeps and maps, with local buffers in `plan` for what one leaves to another.
/// `globals` are the nodes that it loads from device memory. Stores that may overlap an input go in the last phase.
std::vector<Phase> order_phases(const Problem& problem, const Stage& stage, const std::map<NodeId, int>& globals,
                                ColumnStyle style, Plan& plan);

/// Whether a stage with scans has so much other work that this decides its time.
bool is_heavy(const Problem& problem, const Plan& plan, const Stage& stage, const std::map<NodeId, int>& globals);

/// Adds a buffer in a column kernel's local memory.
int add_local(Plan& plan, const Problem& problem, DType dtype, int axis, Interval levels);

/// Gives each local buffer of a kernel a slot, which is used again once its contents are dead.
void assign_slots(const Problem& problem, Kernel& kernel, Columns& columns, Plan& plan);

}  // namespace squall::schedule
