#pragma once

#include "squall/io/mesh.hpp"

namespace squall::io {

/// `mesh::read`, without printing the warnings.
mesh::Mesh read_mesh_quietly(const std::filesystem::path& path);

}  // namespace squall::io
