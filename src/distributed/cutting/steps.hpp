#pragma once

#include "distributed/cutting/whole.hpp"

namespace squall::distributed {

/// Work that needs one round of messages.
struct Step {
  /// A node that the step writes, into a source or into one of the call's outputs.
  struct Target {
    NodeId node;
    DimSet dims;
    /// On all ranks together.
    Box box;
    int source = -1, output = -1;
  };
  std::vector<Target> targets;
  /// If it is not -1, the targets are reductions along this split dimension, of what each rank can compute alone.
  int reduced = -1;
  /// The sources below this number exist when it starts.
  int known_sources = 0;
};

/// `is_spread` tells which arguments are distributed. Throws ArgumentError for what cannot run across ranks.
Whole make_whole(const graph::Problem& problem, const Ownership& ownership, std::vector<bool> is_spread);

/// Cuts a call at its reductions along split dimensions, and adds the sources that pass between the steps.
/// Without such reductions there is one step.
std::vector<Step> cut_into_steps(Whole& whole);

}  // namespace squall::distributed
