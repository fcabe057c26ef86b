#include "mesh.hpp"

#include <fmt/format.h>

#include "squall/mesh/generate.hpp"
#include "squall/mesh/operators.hpp"
#include "squall/mesh/renumber.hpp"
#include "streams.hpp"
#include "values.hpp"

namespace squall::python {
namespace {

Helper mesh_type("squall.mesh._mesh", "Mesh");
Helper make_mesh("squall.mesh._mesh", "make_mesh");

void require_mesh(nb::handle value) {
  if (!nb::isinstance(value, mesh_type.get()))
    throw nb::type_error(fmt::format("expected a Mesh, but got a {}", nb::inst_name(value).c_str()).c_str());
}

/// `convert` gives the values, from the name and the attribute of each.
template <class Values>
mesh::Parts<Values> parts_of(nb::handle value, const auto& convert) {
  require_mesh(value);
  mesh::Parts<Values> parts;
  const auto visit = [&]<class Part>(const char* name, Part& part) {
    const nb::object given = value.attr(name);
    if constexpr (std::is_same_v<Part, Connectivity>) {
      part = nb::cast<Connectivity>(given);
    } else {
      part = convert(name, given);
    }
  };
  detail::for_each_mesh_part(visit, parts);
  parts.is_orthogonal = nb::cast<bool>(value.attr("is_orthogonal"));
  return parts;
}

mesh::Fields fields_of(nb::handle value) {
  return parts_of<Field>(value, [](const char*, const nb::object& given) { return Field(Operand{given}); });
}

nb::object generate(const auto& generator) {
  return wrap_mesh(Placement().run(generator));
}

/// The mesh, and then the order and its inverse for vertices, edges and cells.
nb::tuple renumbered(const mesh::Mesh& mesh, Placement placement, const auto& work) {
  placement.add(mesh.cell_area.device());
  const mesh::Renumbering result = placement.run(work);
  const auto pair = [](const mesh::Permutation& kind) { return nb::make_tuple(wrap({kind.order}), wrap({kind.inverse})); };
  return nb::make_tuple(wrap_mesh(result.mesh), pair(result.vertices), pair(result.edges), pair(result.cells));
}

void bind_makers(nb::module_& module) {
  module.def("mesh_from_cells",
             [](const Handle& cell_vertices, const Handle& positions, double radius, double period_x, double period_y) {
               Placement placement;
               placement.add(cell_vertices);
               placement.add(positions);
               const mesh::Surface surface{radius, period_x, period_y};
               return wrap_mesh(
                   placement.run([&] { return mesh::from_cells(cell_vertices.array, positions.array, surface); }));
             });
  module.def("mesh_icosahedral",
             [](std::int64_t n, double radius) { return generate([&] { return mesh::icosahedral(n, radius); }); });
  module.def("mesh_cubed_sphere",
             [](std::int64_t n, double radius) { return generate([&] { return mesh::cubed_sphere(n, radius); }); });
  module.def("mesh_lattice",
             [](std::int64_t nx, std::int64_t ny, bool quads, bool periodic_x, bool periodic_y, double spacing) {
               return generate([&] { return mesh::lattice(nx, ny, {quads, periodic_x, periodic_y, spacing}); });
             });
}

void bind_renumbering(nb::module_& module) {
  using Bounds = std::vector<std::int64_t>;
  module.def("mesh_renumber", [](nb::handle given, const Bounds& vertices, const Bounds& edges, const Bounds& cells) {
    const mesh::Mesh mesh = mesh_of(given);
    return renumbered(mesh, {}, [&] { return mesh::renumber(mesh, {vertices, edges, cells}); });
  });
  module.def("mesh_permute", [](nb::handle given, const Handle& vertices, const Handle& edges, const Handle& cells) {
    const mesh::Mesh mesh = mesh_of(given);
    Placement placement;
    for (const Handle* order : {&vertices, &edges, &cells}) placement.add(*order);
    return renumbered(mesh, placement, [&] { return mesh::permute(mesh, vertices.array, edges.array, cells.array); });
  });
}

void bind_operators(nb::module_& module) {
  const auto bind = [&](const char* name, Field (*function)(const Field&, const mesh::Fields&)) {
    module.def(name, [function](const Operand& field, nb::handle mesh) { return function(field, fields_of(mesh)); });
  };
  bind("mesh_gradient", mesh::gradient);
  bind("mesh_normal_gradient", mesh::normal_gradient);
  bind("mesh_divergence", mesh::divergence);
  bind("mesh_curl", mesh::curl);
  bind("mesh_laplacian", mesh::laplacian);
}

}  // namespace

nb::object wrap_mesh(const mesh::Mesh& mesh) {
  nb::dict parts;
  const auto visit = [&]<class Part>(const char* name, const Part& part) {
    if constexpr (std::is_same_v<Part, Connectivity>) {
      parts[name] = nb::cast(part, nb::rv_policy::copy);
    } else {
      parts[name] = wrap({part});
    }
  };
  detail::for_each_mesh_part(visit, mesh);
  parts["is_orthogonal"] = mesh.is_orthogonal;
  parts["num_vertices"] = mesh.num_vertices;
  parts["num_edges"] = mesh.num_edges;
  parts["num_cells"] = mesh.num_cells;
  parts["convention"] = mesh.convention;
  // They quote names from files, which need not be UTF-8.
  nb::list warnings;
  for (const std::string& warning : mesh.warnings) warnings.append(nb::bytes(warning.data(), warning.size()));
  return make_mesh(parts, nb::make_tuple(mesh.surface.radius, mesh.surface.period_x, mesh.surface.period_y), warnings);
}

mesh::Mesh mesh_of(nb::handle value) {
  mesh::Mesh mesh{parts_of<Array>(value, [](const char* name, const nb::object& given) {
    const Handle* handle = handle_of(given);
    if (handle != nullptr) return handle->array;
    throw nb::type_error(
        fmt::format("expected a mesh of arrays, but its {} is a {}", name, nb::inst_name(given).c_str()).c_str());
  })};
  mesh.num_vertices = mesh.vertex_area.size();
  mesh.num_edges = mesh.edge_length.size();
  mesh.num_cells = mesh.cell_area.size();
  const nb::object surface = value.attr("surface");
  mesh.surface = {nb::cast<double>(surface.attr("radius")), nb::cast<double>(surface.attr("period_x")),
                  nb::cast<double>(surface.attr("period_y"))};
  mesh.convention = nb::cast<std::string>(value.attr("convention"));
  mesh.warnings = nb::cast<std::vector<std::string>>(value.attr("warnings"));
  return mesh;
}

void bind_mesh(nb::module_& module) {
  bind_makers(module);
  bind_renumbering(module);
  bind_operators(module);
}

}  // namespace squall::python
