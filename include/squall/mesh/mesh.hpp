// Meshes of polygons on a sphere or a plane.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "squall/core/array.hpp"
#include "squall/graph/connectivity.hpp"
#include "squall/program/arguments.hpp"

namespace squall::detail {

/// What the operators need beyond a mesh's public parts. It may change in any release.
template <class Values>
struct MeshWeights {
  /// The cells that give a vertex its value: `v2c`, with more of them where it has too few.
  Connectivity stencil;
  /// For each slot of `stencil`, weights that are exact for linear fields.
  Values interpolation;
  /// For each slot of `v2c`, the fraction of that cell which belongs to the vertex.
  Values share;
  /// The normal, turned anticlockwise by a right angle. `turn` is 1 if that leads from `e2v[0]` to `e2v[1]`, else -1.
  Values tangent, turn;
  /// The components of the dual edge along the normal and the tangent. `inverse_across` is 0 on the boundary.
  Values across, along, inverse_across;
  /// On `Xyz`, and 0 where nothing repeats.
  Values period;
  /// The inverse of the radius, and 0 for a plane.
  Values curvature;
};

}  // namespace squall::detail

namespace squall::mesh {

inline const Dim Vertex{"vertex"}, Edge{"edge"}, Cell{"cell"};
/// The three Cartesian components of positions and vectors.
inline const Dim Xyz{"xyz"};

/// A sphere about the origin, or with a radius of 0 the plane z = 0, which repeats along each axis that has a period.
struct Surface {
  double radius = 0;
  double period_x = 0, period_y = 0;
};

/// Tables and geometry: arrays in a `Mesh`, and fields inside a program. The signs are i8, and all else is f64.
template <class Values>
struct Parts {
  /// Each has a slot named after it. Around a cell or vertex they run anticlockwise.
  Connectivity c2v, c2e, c2c, e2v, e2c, v2e, v2c, v2v;
  /// On (`Xyz`, element).
  Values vertex_position, edge_position, cell_position;
  Values vertex_area, cell_area, edge_length, dual_edge_length;
  /// On (`Xyz`, `Edge`): the unit vector across each edge, from the side of `e2c[0]` to that of `e2c[1]`.
  Values edge_normal;
  /// On (slot, element): 1 if that edge's normal leaves the cell, or runs anticlockwise around the vertex, and else -1.
  /// They are 0 in absent slots.
  Values c2e_sign, v2e_sign;
  /// Whether each line between the centres of neighbouring cells crosses their edge at a right angle.
  bool is_orthogonal = false;

  detail::MeshWeights<Values> internal;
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

/// A mesh from integers on `Cell` and a slot, with -1 where a cell has fewer vertices, and positions on `Vertex` and
/// `Xyz`. Cells may run either way round. On a plane, z may be left out.
Mesh from_cells(const Array& cell_vertices, const Array& positions, const Surface& surface = {});

}  // namespace squall::mesh

namespace squall::detail {

/// Calls `visit(name, part...)` for each table and each array or field, of several meshes side by side.
void for_each_mesh_part(const auto& visit, auto&... meshes) {
  visit("c2v", meshes.c2v...);
  visit("c2e", meshes.c2e...);
  visit("c2c", meshes.c2c...);
  visit("e2v", meshes.e2v...);
  visit("e2c", meshes.e2c...);
  visit("v2e", meshes.v2e...);
  visit("v2c", meshes.v2c...);
  visit("v2v", meshes.v2v...);
  visit("vertex_position", meshes.vertex_position...);
  visit("edge_position", meshes.edge_position...);
  visit("cell_position", meshes.cell_position...);
  visit("vertex_area", meshes.vertex_area...);
  visit("cell_area", meshes.cell_area...);
  visit("edge_length", meshes.edge_length...);
  visit("dual_edge_length", meshes.dual_edge_length...);
  visit("edge_normal", meshes.edge_normal...);
  visit("c2e_sign", meshes.c2e_sign...);
  visit("v2e_sign", meshes.v2e_sign...);
  visit("_stencil", meshes.internal.stencil...);
  visit("_interpolation", meshes.internal.interpolation...);
  visit("_share", meshes.internal.share...);
  visit("_tangent", meshes.internal.tangent...);
  visit("_turn", meshes.internal.turn...);
  visit("_across", meshes.internal.across...);
  visit("_along", meshes.internal.along...);
  visit("_inverse_across", meshes.internal.inverse_across...);
  visit("_period", meshes.internal.period...);
  visit("_curvature", meshes.internal.curvature...);
}

/// A mesh is an argument only: it cannot be a result or a carry.
template <class Values>
struct Structure<mesh::Parts<Values>> {
  static constexpr bool has_fields = Structure<Values>::has_fields;
  static void walk(const mesh::Parts<Values>& parts, Listing& listing) {
    const auto visit = [&](const char* name, const auto& part) {
      listing.enter_as(listing.wants_names ? std::string(".") + name : std::string());
      listing.leaf(part);
      listing.leave();
    };
    for_each_mesh_part(visit, parts);
    listing.leaf(as_static(parts.is_orthogonal));
  }
  template <class Function>
  static auto transform(const mesh::Parts<Values>& parts, Function& function) {
    mesh::Parts<Transformed<Values, Function>> result;
    for_each_mesh_part([&](const char*, auto& to, const auto& from) { to = function(from); }, result, parts);
    result.is_orthogonal = parts.is_orthogonal;
    return result;
  }
};

template <>
struct Structure<mesh::Mesh> : Structure<mesh::Parts<Array>> {};

}  // namespace squall::detail
