"""The types of a mesh."""

import dataclasses
from typing import Any, TypeAlias

from squall._array import Array
from squall._core import Connectivity, Dim

Vertex, Edge, Cell = Dim("vertex"), Dim("edge"), Dim("cell")
Xyz = Dim("xyz")

# An Array outside a program, and a Field inside.
Values: TypeAlias = Any


@dataclasses.dataclass(frozen=True)
class Surface:
    """A sphere about the origin, or with a radius of 0 the plane z = 0, which repeats along each axis with a period."""

    radius: float = 0.0
    period_x: float = 0.0
    period_y: float = 0.0


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Mesh:
    """Tables and geometry of a mesh of polygons. A program takes it whole, and its function sees fields for the arrays.

    Each table has a slot named after it, and runs anticlockwise around its cell or vertex. Positions and normals are
    on (Xyz, element). A normal points from the side of `e2c[0]` to that of `e2c[1]`. A sign is 1 where it leaves the
    cell or runs anticlockwise around the vertex, and else -1. `warnings` tells what was wrong and has been mended.
    """

    c2v: Connectivity
    c2e: Connectivity
    c2c: Connectivity
    e2v: Connectivity
    e2c: Connectivity
    v2e: Connectivity
    v2c: Connectivity
    v2v: Connectivity
    vertex_position: Values
    edge_position: Values
    cell_position: Values
    vertex_area: Values
    cell_area: Values
    edge_length: Values
    dual_edge_length: Values
    edge_normal: Values
    c2e_sign: Values
    v2e_sign: Values
    is_orthogonal: bool = dataclasses.field(metadata={"static": True})
    num_vertices: int
    num_edges: int
    num_cells: int
    surface: Surface
    convention: str
    warnings: tuple[str, ...]
    # The operators' weights, as in mesh.hpp.
    _stencil: Connectivity
    _interpolation: Values
    _share: Values
    _tangent: Values
    _turn: Values
    _across: Values
    _along: Values
    _inverse_across: Values
    _period: Values
    _curvature: Values

    def to(self, device: str) -> "Mesh":
        """The same mesh with its geometry on `device`."""
        moved: dict[str, Any] = {name: part.to(device) for name, part in vars(self).items() if isinstance(part, Array)}
        return dataclasses.replace(self, **moved)

    def __repr__(self) -> str:
        return f"<Mesh of {self.num_vertices} vertices, {self.num_edges} edges and {self.num_cells} cells>"


def make_mesh(parts: dict[str, Any], surface: tuple[float, float, float], warnings: list[bytes]) -> Mesh:
    """For the native module."""
    return Mesh(**parts, surface=Surface(*surface), warnings=tuple(text.decode(errors="replace") for text in warnings))


Surface.__module__ = Mesh.__module__ = "squall.mesh"
