#include "mesh_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "mesh/cells.hpp"
#include "mesh/dataset_checks.hpp"
#include "report.hpp"

namespace squall::apps {
namespace {

void add_surface(const mesh::Surface& surface, Report& report) {
  const bool is_sphere = surface.radius > 0;
  report.json["surface"] = {{"kind", is_sphere ? "sphere" : "plane"},
                            {"radius", surface.radius},
                            {"period_x", surface.period_x},
                            {"period_y", surface.period_y}};
  report.text += is_sphere ? fmt::format("surface     sphere of radius {:.7g}", surface.radius) : "surface     plane";
  if (surface.period_x > 0) report.text += fmt::format(", period {:.7g} along x", surface.period_x);
  if (surface.period_y > 0) report.text += fmt::format(", period {:.7g} along y", surface.period_y);
  report.text += '\n';
}

void add_counts(const mesh::Mesh& mesh, Report& report) {
  const mesh::Table c2v = mesh::table_of(mesh.c2v), v2v = mesh::table_of(mesh.v2v);
  const std::int64_t boundary = std::ranges::count(mesh::table_of(mesh.e2c).entries, -1);
  std::int64_t unused = 0;
  for (std::int64_t vertex = 0; vertex < v2v.rows; ++vertex) unused += v2v.at(vertex, 0) < 0 ? 1 : 0;
  std::map<int, std::int64_t> polygons;
  for (std::int64_t cell = 0; cell < c2v.rows; ++cell) ++polygons[mesh::count_present(c2v, cell)];

  report.json.update({{"num_vertices", mesh.num_vertices},
                      {"num_edges", mesh.num_edges},
                      {"num_cells", mesh.num_cells},
                      {"num_unused_vertices", unused},
                      {"num_boundary_edges", boundary}});
  std::vector<std::string> kinds;
  for (const auto& [sides, count] : polygons) {
    report.json["cells_by_sides"][std::to_string(sides)] = count;
    kinds.push_back(fmt::format("{} with {} sides", count, sides));
  }
  report.text += fmt::format("vertices    {}{}\nedges       {} ({} on the boundary)\ncells       {} ({})\n",
                             mesh.num_vertices, unused > 0 ? fmt::format(" ({} in no cell)", unused) : "",
                             mesh.num_edges, boundary, mesh.num_cells, fmt::join(kinds, ", "));
}

void add_areas(const mesh::Mesh& mesh, Report& report) {
  const std::vector<double> areas = mesh.cell_area.to_vector<double>();
  const auto [least, greatest] = std::ranges::minmax(areas);
  const double total = std::accumulate(areas.begin(), areas.end(), 0.0);
  report.json["cell_area"] = {{"min", least}, {"max", greatest}, {"sum", total}};
  report.text += fmt::format("cell areas  {:.4g} to {:.4g}, in all {:.6g}\n", least, greatest, total);
}

}  // namespace

std::string report_mesh(const std::string& path, const mesh::Mesh& mesh, bool as_json) {
  Report report{{{"format_version", 1}, {"kind", "mesh"}, {"path", path}, {"convention", mesh.convention}},
                fmt::format("file        {}\nconvention  {}\n", printable(path), mesh.convention)};
  add_surface(mesh.surface, report);
  add_counts(mesh, report);
  add_areas(mesh, report);
  report.json["problems"] = mesh.warnings;
  if (mesh.warnings.empty()) report.text += "problems    none\n";
  for (const std::string& warning : mesh.warnings) report.text += fmt::format("problem     {}\n", printable(warning));
  return report.written(as_json);
}

}  // namespace squall::apps
