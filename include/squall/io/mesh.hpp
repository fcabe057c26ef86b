// Meshes, and fields on them, in files.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "squall/io/netcdf.hpp"
#include "squall/io/plot.hpp"
#include "squall/mesh/mesh.hpp"
#include "squall/mesh/renumber.hpp"

namespace squall::mesh {

/// Reads an ICON, MPAS or UGRID file, and keeps its numbering. What had to be mended is listed in the mesh's
/// `warnings`, and printed. Throws FileError if the vertices or the cells are broken.
Mesh read(const std::filesystem::path& path);

/// The zones that an ICON file addresses as ranges of indices, for `renumber`. Other files have none.
Zones read_zones(const std::filesystem::path& path);

}  // namespace squall::mesh

namespace squall::io {

/// Reads a variable that lies on `mesh`, and calls that dimension `Vertex`, `Edge` or `Cell`.
Variable read_netcdf(const std::filesystem::path& path, const std::string& name, const mesh::Mesh& mesh);

/// Writes a mesh, and variables on any device, as UGRID. If it fails, an older file is left as it was.
void write_ugrid(const std::filesystem::path& path, const mesh::Mesh& mesh,
                 const std::vector<Variable>& variables = {});

/// Draws a field on `Vertex`, `Edge` or `Cell` over longitude and latitude, or x and y. Its other dimensions must have
/// length 1. NaN is grey, and what the mesh does not cover is white.
void write_png(const std::filesystem::path& path, const Array& field, const mesh::Mesh& mesh, const Plot& plot = {});

}  // namespace squall::io
