// A squall.mesh.Mesh is a dataclass, so that programs take it apart like any other.
#pragma once

#include "bindings.hpp"
#include "squall/mesh/mesh.hpp"

namespace squall::python {

/// A new squall.mesh.Mesh, which shares the tables and arrays.
nb::object wrap_mesh(const mesh::Mesh& mesh);

/// The way back. Throws TypeError for anything but a Mesh outside a program.
mesh::Mesh mesh_of(nb::handle value);

}  // namespace squall::python
