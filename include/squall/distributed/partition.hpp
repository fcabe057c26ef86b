#pragma once

#include "squall/distributed/decomposition.hpp"
#include "squall/mesh/mesh.hpp"

namespace squall::distributed {

struct Partition {
  /// Of `Vertex`, `Edge` and `Cell`.
  Decomposition decomposition;
  /// With its geometry distributed, on the device that it was on. Its elements keep their numbers.
  mesh::Mesh mesh;
};

/// Cuts a mesh that every rank has into parts with about as many cells, by METIS. An edge or a vertex goes with one of
/// its cells.
Partition partition(const Communicator& communicator, const mesh::Mesh& mesh);

}  // namespace squall::distributed
