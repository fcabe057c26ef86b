"""Meshes of polygons on a sphere or a plane, and finite-volume operators on them.

The operators are for use inside programs. Each goes by whether its field is on Vertex, Edge or Cell, keeps its other
dimensions, and computes in its precision. A vector has the dimension Xyz.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from squall import _core
from squall._array import Array
from squall._core import Dim, Field
from squall._importing import asarray, own_names
from squall.mesh._files import read, read_zones
from squall.mesh._mesh import Cell, Edge, Mesh, Surface, Vertex, Xyz

__all__ = [
    "Cell",
    "Edge",
    "Mesh",
    "Permutation",
    "Renumbering",
    "Surface",
    "Vertex",
    "Xyz",
    "cubed_sphere",
    "curl",
    "divergence",
    "from_cells",
    "gradient",
    "icosahedral",
    "laplacian",
    "lattice",
    "normal_gradient",
    "permute",
    "read",
    "read_zones",
    "renumber",
]


class Permutation(NamedTuple):
    """`take(f, Vertex, order)` carries a field to the new mesh, and `take(f, Vertex, inverse)` carries one back."""

    order: Array
    inverse: Array


class Renumbering(NamedTuple):
    """A mesh with new numbers, and how they follow from the old."""

    mesh: Mesh
    vertices: Permutation
    edges: Permutation
    cells: Permutation


def _named(data: Any, *dims: Dim) -> Array:
    return data if isinstance(data, Array) else asarray(data, dims if own_names(data) is None else None)


def _renumbering(result: Any) -> Renumbering:
    return Renumbering(result[0], *(Permutation(*pair) for pair in result[1:]))


def from_cells(cell_vertices: Any, positions: Any, surface: Surface | None = None) -> Mesh:
    """A mesh from your own arrays.

    Args:
        cell_vertices: Integers on (Cell, slot), padded with -1. Cells may run either way round.
        positions: On (Vertex, Xyz). On a plane, z may be left out.
        surface: A plane without periods, unless it is given.
    """
    surface = surface or Surface()
    cells, points = _named(cell_vertices, Cell, Dim("c2v")), _named(positions, Vertex, Xyz)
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


def renumber(
    mesh: Mesh, *, vertices: Sequence[int] = (), edges: Sequence[int] = (), cells: Sequence[int] = ()
) -> Renumbering:
    """Order all elements along one Hilbert curve, so that neighbours are near in memory.

    `vertices`, `edges` and `cells` list the indices at which one zone ends and the next begins. No element leaves its
    zone. Slots and signs stay as they are, so programs give the same bits in new places.
    """
    return _renumbering(_core.mesh_renumber(mesh, list(vertices), list(edges), list(cells)))


def permute(mesh: Mesh, vertex_order: Any, edge_order: Any, cell_order: Any) -> Renumbering:
    """Apply given orders, each of which holds the old number of each new element."""
    orders = _named(vertex_order, Vertex), _named(edge_order, Edge), _named(cell_order, Cell)
    return _renumbering(_core.mesh_permute(mesh, *orders))


def gradient(scalar: Field, mesh: Mesh) -> Field:
    """From a scalar on vertices or cells to a tangent vector at the same place."""
    return _core.mesh_gradient(scalar, mesh)


def normal_gradient(scalar: Field, mesh: Mesh) -> Field:
    """From a scalar on cells to its derivative along the normal of each edge, which is 0 on the boundary."""
    return _core.mesh_normal_gradient(scalar, mesh)


def divergence(flow: Field, mesh: Mesh) -> Field:
    """From normal components on edges to cells, or from a vector on vertices or cells to the same place."""
    return _core.mesh_divergence(flow, mesh)


def curl(flow: Field, mesh: Mesh) -> Field:
    """The upward component of the curl.

    From normal components on edges to vertices, where it is 0 on the boundary, or from a vector on vertices or cells
    to the same place.
    """
    return _core.mesh_curl(flow, mesh)


def laplacian(scalar: Field, mesh: Mesh) -> Field:
    """From a scalar on vertices or cells to the same place, with no flux through the boundary."""
    return _core.mesh_laplacian(scalar, mesh)
