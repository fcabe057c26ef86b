// Meshes of polygons on a sphere or a plane.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "squall/core/array.hpp"
#include "squall/graph/connectivity.hpp"

namespace squall::mesh {

inline const Dim Vertex{"vertex"}, Edge{"edge"}, Cell{"cell"};
/// The three Cartesian components of positions and vectors.
inline const Dim Xyz{"xyz"};

/// A sphere about the origin, or with a radius of 0 the plane z = 0, which repeats along each axis that has a period.
struct Surface {
  double radius = 0;
  double period_x = 0, period_y = 0;
};

/// Tables and geometry: arrays of f64 in a `Mesh`, and fields inside a program.
template <class Values>
struct Parts {
  /// Each has a slot named after it. Around a cell or vertex they run anticlockwise.
  Connectivity c2v, c2e, c2c, e2v, e2c, v2e, v2c, v2v;
  /// On (`Xyz`, element).
  Values vertex_position, edge_position, cell_position;
  Values vertex_area, cell_area, edge_length, dual_edge_length;
};

/// What a program's function receives for a `Mesh`.
using Fields = Parts<Field>;

struct Mesh : Parts<Array> {
  std::int64_t num_vertices = 0, num_edges = 0, num_cells = 0;
  Surface surface{};
  /// "ICON", "MPAS" or "UGRID" if it was read from a file, and else empty.
  std::string convention{};
  /// What was wrong with the file, and has been mended.
  std::vector<std::string> warnings{};

  /// The same mesh with its geometry on `device`.
  Mesh to(Device device) const;
};

}  // namespace squall::mesh
