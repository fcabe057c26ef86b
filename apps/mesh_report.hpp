#pragma once

#include <string>

#include "squall/mesh/mesh.hpp"

namespace squall::apps {

/// What `squall inspect` prints for a mesh. The Python package prints it too, since its command has no NetCDF.
std::string report_mesh(const std::string& path, const mesh::Mesh& mesh, bool as_json);

}  // namespace squall::apps
