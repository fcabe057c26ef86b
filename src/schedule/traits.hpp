#pragma once

#include "schedule/plan.hpp"

namespace squall::schedule {

/// What is known of a node from the nodes around it.
struct Traits {
  /// It combines values from several points, so recomputing it multiplies the work below it.
  bool is_stencil = false;
  /// It combines the neighbours on a mesh.
  bool gathers = false;
  bool is_shifted = false;
  bool must_recompute = false;
  /// A hash of the shifts between a node that is no stencil and its leaves.
  std::size_t displacement = 0;
};

std::vector<Traits> find_traits(const Problem& problem);

}  // namespace squall::schedule
