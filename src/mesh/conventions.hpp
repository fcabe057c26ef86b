// From a file in any convention to a mesh. A convention only says where things are; the reading is shared.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mesh/dataset.hpp"
#include "squall/mesh/mesh.hpp"
#include "squall/mesh/renumber.hpp"

namespace squall::mesh {

/// In metres, for files that give no radius. It is the one that ICON and MPAS-Atmosphere use.
inline constexpr double earth_radius = 6371229;

/// The variables that hold some points: longitude and latitude, or x, y and on a sphere z. None if `names` is empty.
struct Coordinates {
  std::vector<std::string> names{};
  bool are_angles = false;
};

/// Names of variables and dimensions. Any but `vertices` and `c2v` may be empty, or missing from the file.
struct Layout {
  std::string convention;
  Surface surface{};
  Coordinates vertices{}, centres{};
  /// For angles without units.
  bool prefers_radians = false;

  std::string c2v{}, c2e{}, c2c{}, e2v{}, e2c{}, v2e{}, v2c{}, v2v{};
  /// The number of sides of each cell. The slots after those may hold anything.
  std::string sides{};
  std::string edge_dim{}, cell_dim{};
  /// For tables whose dimensions do not tell.
  bool slots_come_first = false;
  /// The first index, if the convention fixes it for all tables.
  std::optional<int> base{};
  /// Whether the index after the last stands for an absent neighbour.
  bool has_dummy_element = false;

  std::string vertex_area{}, cell_area{}, edge_length{}, dual_edge_length{};
  std::vector<std::string> warnings{};
};

// Each gives nothing for a file in another convention.
std::optional<Layout> find_icon(const Dataset& dataset);
std::optional<Layout> find_mpas(const Dataset& dataset);
std::optional<Layout> find_ugrid(const Dataset& dataset);

/// Only ICON has them.
Zones find_zones(const Dataset& dataset);

/// The first choice whose variables are all in the file, or else none.
Coordinates first_present(const Dataset& dataset, const std::vector<Coordinates>& choices);

/// Detects the convention. Throws FileError, to which the caller adds the file's name.
Mesh read_dataset(const Dataset& dataset);

}  // namespace squall::mesh
