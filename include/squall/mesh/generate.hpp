#pragma once

#include <cstdint>

#include "squall/mesh/mesh.hpp"

namespace squall::mesh {

/// An icosahedron with each edge cut into `n` equal arcs: 20 n^2 triangles, along a space-filling curve. Their centres
/// are circumcentres, so the mesh is orthogonal.
Mesh icosahedral(std::int64_t n, double radius = 1);

/// An equiangular cubed sphere of 6 n^2 quadrilaterals, along a space-filling curve.
Mesh cubed_sphere(std::int64_t n, double radius = 1);

struct LatticeOptions {
  /// Leaves the squares whole.
  bool quads = false;
  bool periodic_x = false, periodic_y = false;
  double spacing = 1;
};

/// A plane of `nx` by `ny` vertices, with each square cut from (i + 1, j) to (i, j + 1). Vertices and cells are
/// numbered row by row with x fastest. So are the edges: first those along x, then those along y, then the diagonals.
Mesh lattice(std::int64_t nx, std::int64_t ny, const LatticeOptions& options = {});

}  // namespace squall::mesh
