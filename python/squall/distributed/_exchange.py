"""Halos of a decomposition that the model owns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from squall import _core
from squall._array import Array
from squall._core import Range
from squall.distributed._arguments import Ranges, all_named, listed, named
from squall.distributed._mpi import from_mpi


class Exchange:
    """Fills the halos of ordinary arrays. Each neighbour gets one message for all of them.

    All ranks make it together, with arrays of the same dtypes and dimensions in the same order. The constructor is for
    blocks in any arrangement. What no rank holds is left as it is.

    Args:
        communicator: A Communicator, or mpi4py's.
        arrays: With global indices. All that lies outside `own` is halo, corners too.
        own: This rank's block.
        periodic: The ranges that repeat.
    """

    __module__ = "squall.distributed"

    def __init__(self, communicator: Any, arrays: Array | Sequence[Array], own: Ranges, periodic: Ranges = ()) -> None:
        self._arrays = self._started = all_named(arrays)
        self._native = _core.Halos.of_blocks(
            from_mpi(communicator)._native, self._arrays, listed(own), listed(periodic)
        )

    @classmethod
    def of_elements(cls, communicator: Any, arrays: Array | Sequence[Array], numbers: Array, own: Range) -> Exchange:
        """For one kind of element of a mesh, with the global number of each local one. All outside `own` are halo."""
        made = cls.__new__(cls)
        made._arrays = made._started = all_named(arrays)
        made._native = _core.Halos.of_elements(from_mpi(communicator)._native, made._arrays, named(numbers), own)
        return made

    def start(self, arrays: Array | Sequence[Array] | None = None) -> None:
        """Read what the neighbours need, and send it. Until `wait`, the arrays may be used anywhere but in their halos.

        Other arrays must have the dtypes, ranges and device of those that it was made with.
        """
        given = self._arrays if arrays is None else all_named(arrays)
        self._native.start(given)
        self._started = given

    def wait(self) -> None:
        """Fill the halos. On a GPU that is queued on the current stream."""
        self._native.wait(self._started)
        self._started = self._arrays

    @property
    def messages(self) -> int:
        """How many this rank sends in one exchange."""
        return self._native.messages

    @property
    def bytes(self) -> int:
        """How many this rank sends in one exchange."""
        return self._native.bytes
