// New numbers for a mesh's elements. Slots and signs stay as they are, so programs give the same bits in new places.
#pragma once

#include <cstdint>
#include <vector>

#include "squall/mesh/mesh.hpp"

namespace squall::mesh {

/// Two arrays of i32 on one kind of element, on the mesh's device.
struct Permutation {
  /// The old number of each new element: `take(f, Vertex, order)` carries a field to the new mesh.
  Array order;
  /// The new number of each old element: `take(f, Vertex, inverse)` carries a field back.
  Array inverse;
};

struct Renumbering {
  Mesh mesh;
  Permutation vertices, edges, cells;
};

/// For each kind of element, the indices at which one zone ends and the next begins, in rising order.
struct Zones {
  std::vector<std::int64_t> vertices{}, edges{}, cells{};
};

/// Orders all elements along one Hilbert curve, so that neighbours are near in memory. None leaves its zone.
/// A mesh that is moved in is freed part by part, which halves the memory needed.
Renumbering renumber(Mesh mesh, const Zones& zones = {});

/// Applies given orders: integers on `Vertex`, `Edge` and `Cell` that hold the old number of each new element.
Renumbering permute(Mesh mesh, const Array& vertex_order, const Array& edge_order, const Array& cell_order);

}  // namespace squall::mesh
