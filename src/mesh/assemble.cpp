#include "mesh/assemble.hpp"

#include <utility>

#include "mesh/cells.hpp"
#include "mesh/geometry.hpp"
#include "mesh/interpolation.hpp"
#include "mesh/planes.hpp"
#include "mesh/topology.hpp"

namespace squall::mesh {
namespace {

/// Empties `table`, so that only one table at a time is held twice.
Connectivity connect(Table& table, Dim from, Dim slot, const Range& to) {
  const Table taken = std::exchange(table, {});
  return {asarray(taken.entries, {from.range(0, taken.rows), slot.range(0, taken.width)}), from, to};
}

}  // namespace

Mesh assemble(Description description) {
  Mesh mesh;
  tidy_cells(description);
  Topology tables = derive_topology(description, mesh.warnings);
  mesh.surface = description.surface;
  mesh.num_vertices = tables.v2v.rows;
  mesh.num_edges = tables.e2v.rows;
  mesh.num_cells = description.c2v.rows;
  derive_geometry(description, tables, mesh);
  Table stencil = derive_interpolation(description, tables, mesh.internal.interpolation);

  const Range vertices = Vertex.range(0, mesh.num_vertices), edges = Edge.range(0, mesh.num_edges);
  const Range cells = Cell.range(0, mesh.num_cells);
  mesh.c2v = connect(description.c2v, Cell, C2v, vertices);
  mesh.c2e = connect(tables.c2e, Cell, C2e, edges);
  mesh.c2c = connect(tables.c2c, Cell, C2c, cells);
  mesh.e2v = connect(tables.e2v, Edge, E2v, vertices);
  mesh.e2c = connect(tables.e2c, Edge, E2c, cells);
  mesh.v2e = connect(tables.v2e, Vertex, V2e, edges);
  mesh.v2c = connect(tables.v2c, Vertex, V2c, cells);
  mesh.v2v = connect(tables.v2v, Vertex, V2v, vertices);
  mesh.internal.stencil = stencil.is_given() ? connect(stencil, Vertex, V2c, cells) : mesh.v2c;
  return mesh;
}

}  // namespace squall::mesh
