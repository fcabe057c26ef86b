#pragma once

#include "mesh/assemble.hpp"
#include "mesh/topology.hpp"

namespace squall::mesh {

/// Fills the positions, measures, normals and signs of a mesh that has its counts. The description is left with the
/// centres that the mesh uses.
void derive_geometry(Description& description, const Topology& tables, Mesh& mesh);

}  // namespace squall::mesh
