#include "mesh/assemble.hpp"

#include <utility>

#include "mesh/cells.hpp"
#include "mesh/geometry.hpp"
#include "mesh/interpolation.hpp"
#include "mesh/parallel.hpp"
#include "mesh/planes.hpp"
#include "mesh/topology.hpp"

namespace squall::mesh {
namespace {

struct Pending {
  Connectivity& result;
  Table& table;
  Dim from, slot;
  Range to;
};

/// Empties each table once it is copied, so that few are held twice.
void connect(const std::vector<Pending>& all) {
  for_each_task(std::ssize(all), all[0].table.rows, [&](std::int64_t task) {
    const auto& [result, table, from, slot, to] = all[task];
    const Table taken = std::exchange(table, {});
    result = {asarray(taken.entries, {from.range(0, taken.rows), slot.range(0, taken.width)}), from, to};
  });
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
  std::vector<Pending> pending{{mesh.c2v, description.c2v, Cell, C2v, vertices}, {mesh.c2e, tables.c2e, Cell, C2e, edges},
    {mesh.c2c, tables.c2c, Cell, C2c, cells}, {mesh.e2v, tables.e2v, Edge, E2v, vertices}, {mesh.e2c, tables.e2c, Edge, E2c, cells},
    {mesh.v2e, tables.v2e, Vertex, V2e, edges}, {mesh.v2c, tables.v2c, Vertex, V2c, cells}, {mesh.v2v, tables.v2v, Vertex, V2v, vertices}};
  const bool has_own_stencil = stencil.is_given();
  if (has_own_stencil) pending.push_back({mesh.internal.stencil, stencil, Vertex, V2c, cells});
  connect(pending);
  if (!has_own_stencil) mesh.internal.stencil = mesh.v2c;
  return mesh;
}

}  // namespace squall::mesh
