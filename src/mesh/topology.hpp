#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mesh/assemble.hpp"

namespace squall::mesh {

/// The tables other than `c2v`. Edge k of a cell joins its vertices k and k + 1, and has the neighbour k beyond it.
struct Topology {
  Table c2e, c2c, e2v, e2c, v2e, v2c, v2v;
  /// For each edge, 1 if `e2c[0]` is on the left of the way from `e2v[0]` to `e2v[1]`, and else -1.
  std::vector<std::int8_t> turn;
  /// Whether the edges have the numbers of the description's `e2v`.
  bool keeps_edges = false;
};

/// Needs tidy cells, and takes `e2v` and `e2c` out of the description.
Topology derive_topology(Description& description, std::vector<std::string>& warnings);

}  // namespace squall::mesh
