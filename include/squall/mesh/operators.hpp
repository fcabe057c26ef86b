// Finite-volume operators, for use inside programs. Each goes by whether its field is on `Vertex`, `Edge` or `Cell`,
// keeps its other dimensions, and computes in its precision. A vector has the dimension `Xyz`.
#pragma once

#include "squall/mesh/mesh.hpp"

namespace squall::mesh {

/// From a scalar on vertices or cells to a tangent vector at the same place.
Field gradient(const Field& scalar, const Fields& mesh);

/// From a scalar on cells to its derivative along the normal of each edge, which is 0 on the boundary.
Field normal_gradient(const Field& scalar, const Fields& mesh);

/// From normal components on edges to cells, or from a vector on vertices or cells to the same place.
Field divergence(const Field& flow, const Fields& mesh);

/// The upward component of the curl. From normal components on edges to vertices, where it is 0 on the boundary, or
/// from a vector on vertices or cells to the same place.
Field curl(const Field& flow, const Fields& mesh);

/// From a scalar on vertices or cells to the same place, with no flux through the boundary.
Field laplacian(const Field& scalar, const Fields& mesh);

}  // namespace squall::mesh
