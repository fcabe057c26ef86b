// Gradient, divergence and curl at cells and vertices are all Gauss's theorem around each cell, with the trapezoidal
// rule between its vertices. Values on cells are first carried to the vertices. A vertex's result is made of its
// shares of the cells' integrals, so what leaves one element enters another, and no boundary needs a rule of its own.
#include "squall/mesh/operators.hpp"

#include <fmt/format.h>

#include "core/dtypes.hpp"
#include "graph/neighbours.hpp"
#include "squall/core/error.hpp"
#include "squall/graph/math.hpp"
#include "squall/graph/reduce.hpp"

namespace squall::mesh {
namespace {

/// The element that a field is on, which must be one of `allowed`.
Dim place_of(const char* function, const Field& field, std::initializer_list<Dim> allowed) {
  std::vector<std::string_view> wanted, found, all;
  for (const Dim dim : allowed) wanted.push_back(dim.name());
  for (const Dim dim : field.dims()) {
    all.push_back(dim.name());
    if (dim == Vertex || dim == Edge || dim == Cell) found.push_back(dim.name());
  }
  for (const Dim dim : allowed)
    if (found.size() == 1 && field.has(dim)) return dim;
  throw ArgumentError(fmt::format("{} needs a field on {}, but this one has the dimensions ({})", function,
                                  fmt::join(wanted, " or "), fmt::join(all, ", ")));
}

void require_scalar(const char* function, const Field& field, const char* advice) {
  if (field.has(Xyz)) throw ArgumentError(fmt::format("{} needs a field without xyz here. {}", function, advice));
}

Field as_vector(const char* function, const Field& field, Dim place) {
  if (!field.has(Xyz)) {
    throw ArgumentError(
        fmt::format("{} needs a vector along xyz, or normal components on edge, but this is a scalar on {}", function,
                    place.name()));
  }
  return field[Xyz.range(0, 3)];
}

constexpr const char* take_normal = "Take the normal component: sum(u * mesh.edge_normal, Xyz).";

Field reciprocal(const Field& measure) { return where(measure == 0, 0, 1 / measure); }

Field as_inexact(const Field& field) {
  if (field.dtype() == DType::f16) return cast(field, DType::f32);
  return core::is_integer(field.dtype()) || field.dtype() == DType::boolean ? cast(field, DType::f64) : field;
}

/// The stages of the operators, in the precision of one field. Weights are formed in f64, and rounded once.
class Stages {
 public:
  Stages(const Fields& mesh, const Field& model)
      : mesh_(mesh),
        internal_(mesh.internal),
        real_(model.dtype() == DType::f32 || model.dtype() == DType::c64 ? DType::f32 : DType::f64) {}

  Field weight(const Field& geometry) const { return cast(geometry, real_); }

  /// It works with differences, so that a constant keeps its bits.
  Field on_vertices(const Field& field) const {
    if (field.has(Vertex)) return field;
    const Field first = field(internal_.stencil[0]);
    return first + sum(weight(internal_.interpolation) * (field(internal_.stencil) - first), internal_.stencil.slot);
  }

  Field on_edges(const Field& field) const { return (field(mesh_.e2v[0]) + field(mesh_.e2v[1])) * 0.5; }

  /// Of a field on vertices, along the tangent, times `factor`.
  Field slope(const Field& field, const Field& factor) const {
    return weight(factor * internal_.turn * reciprocal(mesh_.edge_length)) *
           (field(mesh_.e2v[1]) - field(mesh_.e2v[0]));
  }

  /// The integral around each cell of an outward component.
  Field around_cells(const Field& component) const {
    return sum(weight(mesh_.c2e_sign * mesh_.edge_length(mesh_.c2e)) * component(mesh_.c2e), mesh_.c2e.slot);
  }

  /// The integral over each cell of the gradient of a field on vertices.
  Field gradient_integral(const Field& field) const {
    const Field outward = weight(mesh_.c2e_sign * (mesh_.edge_length * mesh_.edge_normal)(mesh_.c2e));
    return sum(outward * (on_edges(field)(mesh_.c2e) - field(mesh_.c2v[0])), mesh_.c2e.slot);
  }

  /// The mean gradient over the triangles around each vertex. Each triangle's comes from two of the vertex's edges, so
  /// the levels need only the neighbouring values, and no field on cells.
  Field gradient_among_triangles(const Field& field) const {
    const Dim slot = mesh_.v2e.slot, side = mesh_.e2c.slot;
    const Field position = mesh_.vertex_position;
    const auto at_neighbours = [&](const Field& values) { return rename(values(mesh_.v2v), mesh_.v2v.slot, slot); };
    const Field along = shortest(at_neighbours(position) - position);
    const Field third = sum(shortest(position(mesh_.c2v)(mesh_.e2c)(mesh_.v2e) - position), mesh_.c2v.slot) - along;
    const Field base = sum(third * third, Xyz);
    const Field rise = along - third * (sum(along * third, Xyz) * reciprocal(base));
    // Half the base over the height is the slope times the area.
    const Field pull = sum(rise * sqrt(base * reciprocal(sum(rise * rise, Xyz))), side);
    const Field area = sum(mesh_.cell_area(mesh_.v2c), mesh_.v2c.slot);
    const Field weights = store(recompute(weight(tangential(pull * reciprocal(2 * area), position))));
    return sum(weights * (at_neighbours(field) - field), slot);
  }

  /// Without the part that points away from the surface at `position`.
  Field tangential(const Field& vector, const Field& position) const {
    const Field up = position * internal_.curvature;
    const Field rounded = vector.dtype() == DType::f64 ? up : weight(up);
    return vector - rounded * sum(rounded * vector, Xyz);
  }

  /// From integrals over cells to means over the elements of `place`.
  Field mean_on(Dim place, const Field& integral) const {
    if (place == Cell) return integral * weight(reciprocal(mesh_.cell_area));
    return sum(weight(internal_.share * reciprocal(mesh_.vertex_area)) * integral(mesh_.v2c), mesh_.v2c.slot);
  }

  /// From the integrals over cells of a vector to its component along `direction` on edges, times `factor`.
  Field component_on_edges(const Field& integral, const Field& direction, const Field& factor) const {
    const Field scale = factor * reciprocal(sum(mesh_.cell_area(mesh_.e2c), mesh_.e2c.slot));
    return sum(weight(scale * direction) * sum(integral(mesh_.e2c), mesh_.e2c.slot), Xyz);
  }

  /// The integral over each cell of the vector that has these normal components (Perot's reconstruction).
  Field flow_integral(const Field& normal) const {
    const Field way = shortest(mesh_.edge_position(mesh_.c2e) - mesh_.cell_position);
    return sum(weight(mesh_.c2e_sign * mesh_.edge_length(mesh_.c2e) * way) * normal(mesh_.c2e), mesh_.c2e.slot);
  }

  /// Adds what each dual edge carries along the normal, anticlockwise around each vertex.
  Field around_vertices(const Field& carried, const Field& factor) const {
    return sum(weight(mesh_.v2e_sign) * carried(mesh_.v2e), mesh_.v2e.slot) * weight(factor);
  }

  Field gauss(Dim place, const Field& vector, const Field& direction) const {
    return mean_on(place, around_cells(sum(weight(direction) * on_edges(on_vertices(vector)), Xyz)));
  }

 private:
  Field shortest(const Field& way) const { return way - internal_.period * round(way * reciprocal(internal_.period)); }

  const Fields& mesh_;
  const detail::MeshWeights<Field>& internal_;
  DType real_;
};

}  // namespace

Field gradient(const Field& scalar, const Fields& mesh) {
  const Dim place = place_of("gradient", scalar, {Vertex, Cell});
  require_scalar("gradient", scalar, "For the gradient of each component, rename that dimension.");
  const Field field = as_inexact(scalar);
  const Stages stages(mesh, field);
  if (place == Vertex && graph::ConnectivityAccess::link(mesh.c2v).slots.size() == 3)
    return stages.gradient_among_triangles(field);
  const Field mean = stages.mean_on(place, stages.gradient_integral(stages.on_vertices(field)));
  return stages.tangential(mean, place == Cell ? mesh.cell_position : mesh.vertex_position);
}

Field normal_gradient(const Field& scalar, const Fields& mesh) {
  place_of("normal_gradient", scalar, {Cell});
  const Field field = as_inexact(scalar);
  const Stages stages(mesh, field);
  Field rise = field(mesh.e2c[1]) - field(mesh.e2c[0]);
  // A slanted dual edge also picks up the slope along the edge.
  if (!mesh.is_orthogonal) rise = rise - stages.slope(stages.on_vertices(field), mesh.internal.along);
  return rise * stages.weight(mesh.internal.inverse_across);
}

Field divergence(const Field& flow, const Fields& mesh) {
  const Dim place = place_of("divergence", flow, {Vertex, Edge, Cell});
  const Field field = as_inexact(flow);
  const Stages stages(mesh, field);
  if (place != Edge) return stages.gauss(place, as_vector("divergence", field, place), mesh.edge_normal);
  require_scalar("divergence", field, take_normal);
  return stages.mean_on(Cell, stages.around_cells(field));
}

Field curl(const Field& flow, const Fields& mesh) {
  const Dim place = place_of("curl", flow, {Vertex, Edge, Cell});
  const Field field = as_inexact(flow);
  const Stages stages(mesh, field);
  const auto& internal = mesh.internal;
  if (place != Edge) return stages.gauss(place, as_vector("curl", field, place), internal.tangent);
  require_scalar("curl", field, take_normal);
  Field circulation = stages.weight(internal.across) * field;
  if (!mesh.is_orthogonal)
    circulation =
        circulation + stages.component_on_edges(stages.flow_integral(field), internal.tangent, internal.along);
  const Field is_inner = all(internal.inverse_across(mesh.v2e) != 0, mesh.v2e.slot);
  return stages.around_vertices(circulation, where(is_inner, reciprocal(mesh.vertex_area), 0));
}

Field laplacian(const Field& scalar, const Fields& mesh) {
  const Dim place = place_of("laplacian", scalar, {Vertex, Cell});
  if (scalar.has(Xyz)) {
    const Dim component{"laplacian's component"};
    return rename(laplacian(rename(scalar, Xyz, component), mesh), component, Xyz);
  }
  if (place == Cell) return divergence(normal_gradient(scalar, mesh), mesh);
  const Field field = as_inexact(scalar);
  const Stages stages(mesh, field);
  // The flux through each dual edge, along the tangent. That points inward where the normal runs anticlockwise.
  Field flux = stages.slope(field, mesh.internal.across);
  if (!mesh.is_orthogonal)
    flux = flux - stages.component_on_edges(stages.gradient_integral(field), mesh.edge_normal, mesh.internal.along);
  return stages.around_vertices(flux, -reciprocal(mesh.vertex_area));
}

}  // namespace squall::mesh
