"""Into distributed arrays, and out of them."""

from typing import Any, Final, cast

import numpy.typing as npt

from squall import _core
from squall._array import Array
from squall.distributed._arguments import Ranges, listed, named
from squall.distributed._decomposition import Decomposition

all_ranks: Final = -1


def _native(decomposition: Decomposition) -> _core.Split:
    if not isinstance(decomposition, Decomposition):
        raise TypeError(f"expected a Decomposition, but got a {type(decomposition).__name__}")
    return decomposition._native


def empty(dtype: npt.DTypeLike, ranges: Ranges, decomposition: Decomposition, device: str = "cpu") -> Array:
    """Allocate this rank's part of an array on the global `ranges`. The last dimension is the fastest in memory."""
    return cast(Array, _core.spread_empty(dtype, listed(ranges), _native(decomposition), device))


def distribute(whole: Any, decomposition: Decomposition) -> Array:
    """Copy this rank's part of an Array or DataArray that every rank has, on the same device. It sends nothing."""
    return cast(Array, _core.distribute(named(whole), _native(decomposition)))


def scatter(whole: Any, decomposition: Decomposition, root: int = 0) -> Array:
    """Deal out an array that only `root` has, to the CPU of each rank. The others' `whole` is ignored."""
    split = _native(decomposition)
    is_given = decomposition.communicator.rank == root and whole is not None
    return cast(Array, _core.scatter([named(whole)] if is_given else [], split, root))


def gather(array: Array, root: int = 0) -> Array | None:
    """Collect an array on the CPU of `root`, or of `all_ranks`. Other ranks get None, unless it is not distributed."""
    return cast(Array | None, _core.gather(named(array), root))


def local(array: Array) -> Array:
    """A view of this rank's part. A block keeps its global indices; a mesh's elements count from 0."""
    return cast(Array, _core.local(named(array)))


def from_local(part: Array, ranges: Ranges, decomposition: Decomposition) -> Array:
    """The array on `ranges` of which `part` holds this rank's indices, without a copy.

    `part` may have more. On a mesh it starts with this rank's elements, in the order of `own_indices`.
    """
    return cast(Array, _core.from_local(named(part), listed(ranges), _native(decomposition)))


def is_distributed(array: Array) -> bool:
    """Whether each rank has only a part of it."""
    return _core.is_distributed(named(array))
