"""New numbers for a mesh's elements."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from squall import _core
from squall._array import Array
from squall.mesh._generators import with_dims
from squall.mesh._mesh import Cell, Edge, Mesh, Vertex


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


def _renumbering(result: Any) -> Renumbering:
    return Renumbering(result[0], *(Permutation(*pair) for pair in result[1:]))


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
    orders = with_dims(vertex_order, Vertex), with_dims(edge_order, Edge), with_dims(cell_order, Cell)
    return _renumbering(_core.mesh_permute(mesh, *orders))


Permutation.__module__ = Renumbering.__module__ = "squall.mesh"
