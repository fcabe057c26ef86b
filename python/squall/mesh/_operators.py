"""Finite-volume operators."""

from squall import _core
from squall._core import Field
from squall.mesh._mesh import Mesh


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
