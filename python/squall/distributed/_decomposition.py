"""Who owns what."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, cast

from squall import _core
from squall._array import Array
from squall._core import Dim
from squall.distributed._arguments import Ranges, all_named, listed
from squall.distributed._mpi import Communicator, from_mpi
from squall.mesh import Mesh
from squall.typing import DimLike


class Decomposition:
    """Which rank owns which indices of some dimensions, which are then called split.

    All ranks make one together, from the same arguments. The constructor cuts a grid into blocks, whose sizes along a
    dimension differ by 1 at most.

    Args:
        communicator: A Communicator, or mpi4py's.
        ranges: Of the 1 to 3 dimensions to split.
        parts: A count for each, where 0 leaves the choice to Squall, which makes the cut surface least.
    """

    __module__ = "squall.distributed"

    def __init__(self, communicator: Any, ranges: Ranges, parts: Sequence[int] = ()) -> None:
        self._communicator = from_mpi(communicator)
        self._native = _core.Split.of_blocks(self._communicator._native, listed(ranges), list(parts))

    @classmethod
    def _of(cls, communicator: Communicator, native: _core.Split) -> Decomposition:
        made = cls.__new__(cls)
        made._communicator, made._native = communicator, native
        return made

    @classmethod
    def from_cuts(cls, communicator: Any, cuts: Mapping[DimLike, Sequence[int]]) -> Decomposition:
        """Blocks of any sizes: along each dimension, part n has the indices from bound n up to bound n + 1."""
        ranks = from_mpi(communicator)
        return cls._of(
            ranks, _core.Split.from_cuts(ranks._native, [(dim, list(bounds)) for dim, bounds in cuts.items()])
        )

    @classmethod
    def from_owners(cls, communicator: Any, owners: Array | Sequence[Array]) -> Decomposition:
        """Elements of a mesh. Each array lies on one dimension, and has the rank that owns each of its indices."""
        ranks = from_mpi(communicator)
        return cls._of(ranks, _core.Split.from_owners(ranks._native, all_named(owners)))

    @property
    def communicator(self) -> Communicator:
        """Its ranks."""
        return self._communicator

    @property
    def dims(self) -> tuple[Dim, ...]:
        """The split dimensions. Ranks are numbered over the blocks with the last one fastest."""
        return tuple(self._native.dims())

    def parts(self, dim: DimLike) -> int:
        """The number of parts along a split dimension."""
        return self._native.parts(dim)

    def own_indices(self, dim: DimLike) -> Array:
        """The global index at each local index of this rank, as i64 on the CPU. In a block the two are equal."""
        return cast(Array, self._native.own_indices(dim))

    def __repr__(self) -> str:
        parts = ", ".join(f"{dim.name} in {self.parts(dim)}" for dim in self.dims)
        return f"<squall.distributed.Decomposition of {parts}>"


class Partition(NamedTuple):
    """A decomposition of Vertex, Edge and Cell, and the mesh with its geometry distributed by that."""

    decomposition: Decomposition
    mesh: Mesh


def partition(communicator: Any, mesh: Mesh) -> Partition:
    """Cut a mesh that every rank has into parts with about as many cells, by METIS. Its elements keep their numbers."""
    ranks = from_mpi(communicator)
    native, spread = _core.partition(ranks._native, mesh)
    return Partition(Decomposition._of(ranks, native), cast(Mesh, spread))


Partition.__module__ = "squall.distributed"
