// Where on a mesh a field lies.
#pragma once

#include <optional>

#include "squall/io/mesh.hpp"

namespace squall::io {

struct Location {
  /// All vertices, edges or cells.
  Range range;
  /// UGRID's word: "node", "edge" or "face".
  std::string word;
};

/// Nothing if the array has none of the mesh's dimensions. Throws if it has several, or does not cover its one exactly.
std::optional<Location> location_of(const Array& field, const mesh::Mesh& mesh);

}  // namespace squall::io
