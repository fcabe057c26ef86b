#pragma once

#include "mesh/assemble.hpp"
#include "mesh/topology.hpp"

namespace squall::mesh {

/// Makes `weights`, on (slot, `Vertex`), which carry values from the centres of cells to the vertices, and are exact
/// for linear fields. They go with `v2c`, unless some vertex has too few cells. Then this returns another table, with
/// more cells in the absent slots. Each of those touches all the vertex's own cells, so no cell's stencil widens.
Table derive_interpolation(const Description& description, const Topology& tables, Array& weights);

}  // namespace squall::mesh
