"""Meshes of polygons on a sphere or a plane, and finite-volume operators on them.

The operators are for use inside programs. Each goes by whether its field is on Vertex, Edge or Cell, keeps its other
dimensions, and computes in its precision. A vector has the dimension Xyz.
"""

from squall.mesh._files import read, read_zones
from squall.mesh._generators import cubed_sphere, from_cells, icosahedral, lattice
from squall.mesh._mesh import Cell, Edge, Mesh, Surface, Vertex, Xyz
from squall.mesh._operators import curl, divergence, gradient, laplacian, normal_gradient
from squall.mesh._renumbering import Permutation, Renumbering, permute, renumber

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
