#pragma once

#include <string>
#include <vector>

#include "mesh/assemble.hpp"

namespace squall::mesh {

/// What lies around each vertex, anticlockwise. Cell k lies between the neighbours k and k + 1, and is absent where
/// the mesh has a gap. The two tables are equally wide.
struct Fans {
  Table v2v, v2c;
};

/// Needs tidy cells. A cell that is flat or folded over its neighbours is made to run as they do, with a warning.
/// Throws if an edge is in more than two cells.
Fans find_fans(Description& description, std::vector<std::string>& warnings);

}  // namespace squall::mesh
