"""Meshes of regular shapes, and from arrays."""

from typing import Any, cast

from squall import _core
from squall._array import Array
from squall._core import Dim
from squall._importing import asarray, own_names
from squall.mesh._mesh import Cell, Mesh, Surface, Vertex, Xyz


def with_dims(data: Any, *dims: Dim) -> Array:
    return data if isinstance(data, Array) else asarray(data, dims if own_names(data) is None else None)


def from_cells(cell_vertices: Any, positions: Any, surface: Surface | None = None) -> Mesh:
    """A mesh from your own arrays.

    Args:
        cell_vertices: Integers on (Cell, slot), padded with -1. Cells may run either way round.
        positions: On (Vertex, Xyz). On a plane, z may be left out.
        surface: A plane without periods, unless it is given.
    """
    surface = surface or Surface()
    cells, points = with_dims(cell_vertices, Cell, Dim("c2v")), with_dims(positions, Vertex, Xyz)
    return cast(Mesh, _core.mesh_from_cells(cells, points, surface.radius, surface.period_x, surface.period_y))


def icosahedral(n: int, radius: float = 1.0) -> Mesh:
    """An icosahedron with each edge cut into `n` equal arcs: an orthogonal mesh of 20 n^2 triangles."""
    return cast(Mesh, _core.mesh_icosahedral(n, radius))


def cubed_sphere(n: int, radius: float = 1.0) -> Mesh:
    """An equiangular cubed sphere of 6 n^2 quadrilaterals."""
    return cast(Mesh, _core.mesh_cubed_sphere(n, radius))


def lattice(
    nx: int, ny: int, *, quads: bool = False, periodic_x: bool = False, periodic_y: bool = False, spacing: float = 1.0
) -> Mesh:
    """A plane of `nx` by `ny` vertices, with each square cut from (i + 1, j) to (i, j + 1) unless `quads` is set.

    Vertices and cells are numbered row by row with x fastest. So are the edges: first those along x, then those along
    y, then the diagonals.
    """
    return cast(Mesh, _core.mesh_lattice(nx, ny, quads, periodic_x, periodic_y, spacing))
