// Awkward meshes, and plain views of a mesh's parts.
#pragma once

#include "mesh/assemble.hpp"
#include "support/support.hpp"

namespace squall::test {

using mesh::Cell;
using mesh::Edge;
using mesh::Mesh;
using mesh::Point;
using mesh::Vertex;
using mesh::Xyz;
using Rows = std::vector<std::vector<int>>;

Rows rows_of(const Connectivity& connectivity);
std::vector<Point> points_of(const Array& positions);

/// Short rows are filled with -1.
mesh::Table table_of(const Rows& rows, const std::string& name = "");

/// The surface, vertices and cells of a mesh.
mesh::Description description_of(const Mesh& mesh);

/// A plane of 11 by 8 displaced vertices, with triangles, quadrilaterals and a hexagon of either winding, two holes
/// that touch at a vertex, and an unused vertex.
mesh::Description ragged_plane();

/// The Voronoi cells of an icosahedral mesh's vertices: hexagons and 12 pentagons, as in MPAS.
Mesh voronoi_sphere(int n);

/// Equilateral triangles on a doubly periodic plane, as in ICON. `ny` must be even.
Mesh equilateral_torus(int nx, int ny);

/// The mesh with all its elements in a random order.
mesh::Renumbering shuffled(const Mesh& mesh, unsigned seed);

}  // namespace squall::test
