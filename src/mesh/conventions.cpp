#include "mesh/conventions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "mesh/dataset_checks.hpp"
#include "mesh/dataset_geometry.hpp"
#include "mesh/dataset_tables.hpp"

namespace squall::mesh {
namespace {

Layout find_layout(const Dataset& dataset) {
  // Files that were converted to UGRID keep other conventions' names and attributes.
  for (const auto find : {find_ugrid, find_icon, find_mpas}) {
    if (std::optional<Layout> layout = find(dataset)) return *layout;
  }
  const auto lies_on_mesh = [](const Header& variable) {
    return !variable.attributes.text("mesh").empty() || variable.attributes.text("CDI_grid_type") == "unstructured" ||
           std::ranges::any_of(variable.ranges, [](const Range& range) { return range.dim.name() == "nCells"; });
  };
  const auto field = std::ranges::find_if(dataset.variables, lies_on_mesh);
  throw FileError(
      "it has no UGRID mesh_topology, no vertex_of_cell (ICON) and no verticesOnCell (MPAS)" +
      (field == dataset.variables.end() ? "" : fmt::format(". Its {} lies on a mesh from another file.", field->name)));
}

class MeshReader {
 public:
  explicit MeshReader(const Dataset& dataset)
      : dataset_(dataset),
        layout_(find_layout(dataset)),
        warnings_(layout_.warnings),
        tables_(dataset, layout_, warnings_) {}

  Mesh read() {
    Description description{.surface = layout_.surface};
    const Rows first_coordinate = list_of(dataset_, layout_.vertices.names[0], vertices_);
    vertices_.dim = first_coordinate.dim().name();
    vertices_.count = first_coordinate.count();
    description.c2v = tables_.read_cells(vertices_);
    description.vertices = read_points(dataset_, layout_, layout_.vertices, vertices_);
    read_edges(description);
    read_geometry(description);
    const Table edges = description.e2v;
    Mesh mesh = assemble_in_files_terms(std::move(description));
    check_tables(mesh, edges);
    mesh.convention = layout_.convention;
    mesh.warnings.clear();
    for (const std::string& warning : warnings_) {
      if (std::ranges::count(mesh.warnings, warning) == 0) mesh.warnings.push_back(warning);
    }
    return mesh;
  }

 private:
  const Elements& cells() const { return tables_.cells(); }

  void warn(const std::string& name, std::string_view reason) {
    warnings_.push_back(fmt::format("{} is inconsistent, and was rebuilt: {}", name, reason));
  }

  /// What `read` gives for an optional variable, or nothing if that is missing or bad.
  template <class Read>
  std::invoke_result_t<Read> attempt(const std::string& name, Read read) {
    if (dataset_.find(name) == nullptr) return {};
    try {
      return read();
    } catch (const BadVariable& error) {
      warn(name, error.what());
      return {};
    }
  }

  Table optional_table(const std::string& name, const Elements& from, const Elements& to) {
    return attempt(name, [&] { return tables_.read(name, from, to); });
  }

  void warn_of_rows(const std::string& name, const Elements& from, const std::vector<std::int64_t>& rows) {
    warn(name, fmt::format("it contradicts {} for {} of the {} {}; first, {}", layout_.c2v, rows.size(), from.count,
                           from.noun, tables_.rows_of(name, from).quote(rows[0])));
  }

  Table edges_by_cells(const Table& c2v) {
    const Elements edges{"edges", "", edges_.count > 0 ? edges_.count : std::ssize(c2v.entries)};
    try {
      Table e2v = edges_of_cells(c2v, tables_.read(layout_.c2e, cells(), edges));
      e2v.name = layout_.c2e;
      return e2v;
    } catch (const BadVariable&) {
      return {};  // `check_tables` reports it
    }
  }

  /// The edges of the cells also tell the edges' numbers, which saves them if the edges' own table is of no use.
  void read_edges(Description& description) {
    Table& e2v = description.e2v;
    e2v = optional_table(layout_.e2v, edges_, vertices_);
    edges_.count = e2v.rows;
    Table implied = edges_by_cells(description.c2v);
    if (!e2v.is_given()) {
      e2v = std::move(implied);
    } else if (implied.rows == e2v.rows) {
      const std::vector<std::int64_t> wrong = differing_rows(e2v, implied);
      if (!wrong.empty() && !have_same_edges(e2v, implied)) {
        warn_of_rows(layout_.e2v, edges_, wrong);
        for (const std::int64_t edge : wrong) std::copy_n(&implied.at(edge, 0), 2, &e2v.at(edge, 0));
      }
    }
    edges_.count = e2v.rows;
    if (e2v.is_given()) description.e2c = optional_table(layout_.e2c, edges_, cells());
  }

  void read_geometry(Description& description) {
    if (!layout_.centres.names.empty()) {
      try {
        description.cell_centres = read_points(dataset_, layout_, layout_.centres, cells());
      } catch (const BadVariable& error) {
        warnings_.push_back(fmt::format("the cells' centres were replaced by centroids: {}", error.what()));
      }
    }
    const auto measures = [&](const std::string& name, const Elements& elements) {
      return attempt(name, [&] { return read_measures(dataset_, name, elements); });
    };
    description.vertex_area = measures(layout_.vertex_area, vertices_);
    description.cell_area = measures(layout_.cell_area, cells());
    if (!description.e2v.is_given()) return;
    description.edge_length = measures(layout_.edge_length, edges_);
    description.dual_edge_length = measures(layout_.dual_edge_length, edges_);
  }

  /// `assemble` knows neither the file's names for the geometry nor its base.
  Mesh assemble_in_files_terms(Description description) {
    const std::string counting = " (rows and indices counted from 0)";
    Mesh mesh;
    try {
      mesh = assemble(std::move(description));
    } catch (const ArgumentError& error) {
      const std::string message = error.what();
      throw FileError(message + (message.starts_with(layout_.c2v) ? counting : ""));
    }
    const std::pair<std::string_view, std::string> names[] = {
        {"vertex_area", layout_.vertex_area},
        {"cell_area", layout_.cell_area},
        {"edge_length", layout_.edge_length},
        {"dual_edge_length", layout_.dual_edge_length},
        {"the cells' centres", fmt::format("the cells' centres ({})", fmt::join(layout_.centres.names, ", "))}};
    for (std::string warning : mesh.warnings) {
      const auto* named =
          std::ranges::find_if(names, [&](const auto& name) { return warning.starts_with(name.first); });
      if (named != std::end(names)) warning.replace(0, named->first.size(), named->second);
      warnings_.push_back(warning + (warning.find(": row ") != std::string::npos ? counting : ""));
    }
    return mesh;
  }

  void check(const std::string& name, const Connectivity& derived, const Elements& from, const Elements& to,
             const Excuse& excuse = {}) {
    const Table given = optional_table(name, from, to);
    if (!given.is_given()) return;
    const std::vector<std::int64_t> wrong = differing_rows(given, table_of(derived), excuse);
    if (!wrong.empty()) warn_of_rows(name, from, wrong);
  }

  void check_tables(const Mesh& mesh, const Table& given_edges) {
    const Table e2v = table_of(mesh.e2v), e2c = table_of(mesh.e2c);
    std::vector<bool> is_outer(mesh.num_vertices);
    for (std::int64_t edge = 0; edge < e2v.rows; ++edge) {
      if (is_boundary(e2c, edge)) is_outer[e2v.at(edge, 0)] = is_outer[e2v.at(edge, 1)] = true;
    }
    const Surface& surface = mesh.surface;
    if (surface.radius + surface.period_x + surface.period_y == 0 && std::ranges::count(is_outer, true) == 0) {
      throw FileError(fmt::format("the mesh is closed, but {} are neither marked as angles nor given periods",
                                  fmt::join(layout_.vertices.names, " and ")));
    }
    edges_.count = mesh.num_edges;
    if (given_edges.entries == e2v.entries) {
      check(layout_.c2e, mesh.c2e, cells(), edges_);
      check(layout_.v2e, mesh.v2e, vertices_, edges_);
    } else {
      warn_of_new_edges(given_edges.is_given());
    }
    check(layout_.c2c, mesh.c2c, cells(), cells());
    check(layout_.v2c, mesh.v2c, vertices_, cells());
    // Cropping keeps the neighbours across edges that it cuts away.
    check(layout_.v2v, mesh.v2v, vertices_, vertices_,
          [&](std::int64_t vertex, std::int32_t other) { return is_outer[vertex] && is_outer[other]; });
  }

  void warn_of_new_edges(bool was_given) {
    std::vector<std::string> lost;
    for (const std::string& name : {layout_.c2e, layout_.v2e, was_given ? "" : layout_.e2c}) {
      if (dataset_.find(name) != nullptr) lost.push_back(name);
    }
    if (lost.empty() && dataset_.find(layout_.e2v) == nullptr) return;
    warnings_.push_back("the edges have new numbers, so the file's fields on edges do not fit" +
                        (lost.empty() ? "" : fmt::format("; rebuilt for that reason: {}", fmt::join(lost, ", "))));
  }

  const Dataset& dataset_;
  const Layout layout_;
  std::vector<std::string> warnings_;
  TableReader tables_;
  Elements vertices_{"vertices"}, edges_{"edges", layout_.edge_dim};
};

}  // namespace

Coordinates first_present(const Dataset& dataset, const std::vector<Coordinates>& choices) {
  for (const Coordinates& choice : choices) {
    if (std::ranges::all_of(choice.names, [&](const std::string& name) { return dataset.find(name) != nullptr; }))
      return choice;
  }
  return {};
}

Mesh read_dataset(const Dataset& dataset) { return MeshReader(dataset).read(); }

}  // namespace squall::mesh
