#include <cmath>

#include "mesh/conventions.hpp"
#include "mesh/dataset_geometry.hpp"

namespace squall::mesh {
namespace {

Coordinates on_sphere(const Dataset& dataset, const std::string& element) {
  return first_present(dataset,
                       {{{"x" + element, "y" + element, "z" + element}}, {{"lon" + element, "lat" + element}, true}});
}

}  // namespace

std::optional<Layout> find_mpas(const Dataset& dataset) {
  if (dataset.find("verticesOnCell") == nullptr) return std::nullopt;
  Layout layout{.convention = "MPAS",
                .vertices = {{"xVertex", "yVertex"}},
                .centres = first_present(dataset, {{{"xCell", "yCell"}}}),
                .prefers_radians = true,
                .c2v = "verticesOnCell",
                .c2e = "edgesOnCell",
                .c2c = "cellsOnCell",
                .e2v = "verticesOnEdge",
                .e2c = "cellsOnEdge",
                .v2e = "edgesOnVertex",
                .v2c = "cellsOnVertex",
                .sides = "nEdgesOnCell",
                .edge_dim = "nEdges",
                .cell_dim = "nCells",
                .base = 1,
                .has_dummy_element = true,
                .vertex_area = "areaTriangle",
                .cell_area = "areaCell",
                .edge_length = "dvEdge",
                .dual_edge_length = "dcEdge"};
  const Attributes& attributes = dataset.attributes;
  const Coordinates vertices = on_sphere(dataset, "Vertex");
  const std::string flag = attributes.keyword("on_a_sphere");
  const double measured = flag == "no" ? 0 : radius_of(dataset, vertices);
  // Tools that drop the global attributes leave only the points to go by.
  if (flag == "no" || (flag != "yes" && measured == 0 && !vertices.are_angles)) {
    if (attributes.keyword("is_periodic") != "no") {
      layout.surface.period_x = attributes.number("x_period").value_or(0);
      layout.surface.period_y = attributes.number("y_period").value_or(0);
    }
    return layout;
  }
  // Areas and lengths are in the units of the points, also where the attribute was not scaled with them.
  const double declared = attributes.number("sphere_radius").value_or(0);
  const bool is_right = declared > 0 && (measured == 0 || std::abs(measured / declared - 1) < 1e-5);
  layout.surface.radius = is_right ? declared : measured > 0 ? measured : earth_radius;
  layout.vertices = vertices.names.empty() ? Coordinates{{"xVertex", "yVertex", "zVertex"}} : vertices;
  layout.centres = on_sphere(dataset, "Cell");
  return layout;
}

}  // namespace squall::mesh
