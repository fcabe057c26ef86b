#include "io/mesh_fields.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/memory.hpp"
#include "core/shape.hpp"
#include "mesh/dataset.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::io {
namespace {

std::array<Location, 3> locations_of(const mesh::Mesh& mesh) {
  if (mesh.num_cells == 0) throw ArgumentError("the mesh is empty");
  return {{{mesh::Vertex.range(0, mesh.num_vertices), "node"},
           {mesh::Edge.range(0, mesh.num_edges), "edge"},
           {mesh::Cell.range(0, mesh.num_cells), "face"}}};
}

/// The location that a file's name for a dimension suggests, if any.
std::string word_for(Dim dim) {
  const std::string name = mesh::lower_case(std::string(dim.name()));
  for (const auto& [part, word] : {std::pair{"nod", "node"},
                                   {"vertex", "node"},
                                   {"vertices", "node"},
                                   {"edg", "edge"},
                                   {"face", "face"},
                                   {"cell", "face"},
                                   {"elem", "face"}}) {
    if (name.find(part) != std::string::npos && name.find("interface") == std::string::npos) return word;
  }
  return "";
}

/// The position of the dimension that lies on the mesh, and its new range. Sizes decide, and names break ties.
std::pair<std::size_t, Range> match(const Variable& variable, const mesh::Mesh& mesh) {
  const auto ranges = variable.values.ranges();
  const std::string declared = variable.text("location");
  const bool is_declared = declared == "node" || declared == "edge" || declared == "face";
  std::vector<std::pair<std::size_t, Range>> fitting, named;
  for (const Location& location : locations_of(mesh)) {
    for (std::size_t position = 0; position < ranges.size(); ++position) {
      if (ranges[position].size() != location.range.size() || (is_declared && declared != location.word)) continue;
      fitting.emplace_back(position, location.range);
      if (word_for(ranges[position].dim) == location.word) named.push_back(fitting.back());
    }
  }
  if (fitting.size() == 1) return fitting[0];
  if (named.size() == 1) return named[0];
  throw ArgumentError(fmt::format("'{}' is on {}{}, which {} a mesh of {} vertices, {} edges and {} cells",
                                  variable.name, core::describe(ranges), is_declared ? " at each " + declared : "",
                                  fitting.empty() ? "does not fit" : "in several ways fits", mesh.num_vertices,
                                  mesh.num_edges, mesh.num_cells));
}

}  // namespace

std::optional<Location> location_of(const Array& field, const mesh::Mesh& mesh) {
  std::optional<Location> found;
  for (const Location& location : locations_of(mesh)) {
    if (!field.has(location.range.dim)) continue;
    if (found || field.range(location.range.dim) != location.range) {
      throw ArgumentError(fmt::format("a field on {} does not lie on just the {} vertices, {} edges or {} cells",
                                      core::describe(field.ranges()), mesh.num_vertices, mesh.num_edges,
                                      mesh.num_cells));
    }
    found = location;
  }
  return found;
}

Variable read_netcdf(const std::filesystem::path& path, const std::string& name, const mesh::Mesh& mesh) {
  Variable variable = read_netcdf(path, name);
  const Array stored = variable.values;
  std::vector<Range> ranges(stored.ranges().begin(), stored.ranges().end());
  try {
    const auto [position, range] = match(variable, mesh);
    std::erase_if(variable.coordinates,
                  [dim = ranges[position].dim](const Variable& coordinate) { return coordinate.name == dim.name(); });
    ranges[position] = range;
    variable.values = detail::borrow(core::ArrayAccess::data(stored), stored.dtype(), false, ranges,
                                     {.owner = std::make_shared<Array>(stored)});
  } catch (Error& error) {
    error.add_context(path.string());
    throw;
  }
  return variable;
}

}  // namespace squall::io
