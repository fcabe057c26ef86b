"""The ranks, and the messages between them. Importing mpi4py's MPI starts MPI, so that is left to the caller."""

import os
import sys
from collections.abc import Callable
from types import TracebackType
from typing import Any, NoReturn

import numpy as np

from squall import _core
from squall._errors import ArgumentError, Error

_Messages = list[tuple[int, int, int]]


class _Post:
    """What the library asks of MPI, on a copy of the caller's communicator."""

    def __init__(self, mpi: Any, given: Any) -> None:
        self._mpi = mpi
        self._own = given.Dup()
        node = self._own.Split_type(mpi.COMM_TYPE_SHARED)
        self.place = (given.rank, given.size, node.rank, node.size)
        node.Free()
        self.library = os.fsencode(mpi.__file__)

    def __del__(self) -> None:
        if hasattr(self, "_own") and not self._mpi.Is_finalized():
            self._own.Free()

    def _require_running(self) -> None:
        if self._mpi.Is_finalized():
            raise Error("this call needs MPI, but MPI.Finalize has been called")

    def post(self, receives: _Messages, sends: _Messages) -> Callable[[], None]:
        self._require_running()
        at, byte = self._mpi.buffer.fromaddress, self._mpi.BYTE
        requests = [self._own.Irecv((at(address, count), byte), rank, 0) for rank, address, count in receives]
        requests += [self._own.Isend((at(address, count), byte), rank, 0) for rank, address, count in sends]

        def wait() -> None:
            self._require_running()
            self._mpi.Request.Waitall(requests)

        return wait

    def all_to_all(self, numbers: list[int]) -> list[int]:
        self._require_running()
        received = np.empty(len(numbers), np.int64)
        self._own.Alltoall(np.array(numbers, np.int64), received)
        return [int(number) for number in received]

    def progress(self) -> None:
        self._require_running()
        # No message has this tag, and a probe that finds one may do nothing else.
        self._own.Iprobe(tag=1)

    def abort(self) -> None:
        if not self._mpi.Is_finalized():
            self._own.Abort(1)


class _EndAllRanks:
    """A `sys.excepthook`. Python would go on to finalise MPI, which waits for ranks that wait for this one."""

    is_installed = False

    def __init__(self, mpi: Any) -> None:
        self._mpi = mpi
        self._earlier = sys.excepthook

    def __call__(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        try:
            self._earlier(kind, error, trace)
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            if not self._mpi.Is_finalized():
                self._mpi.COMM_WORLD.Abort(1)


class Communicator:
    """The ranks that work together. `from_mpi` makes one."""

    __module__ = "squall.distributed"

    def __init__(self, native: _core.Ranks) -> None:
        if not isinstance(native, _core.Ranks):
            raise TypeError("make a Communicator with squall.distributed.from_mpi")
        self._native = native

    @property
    def rank(self) -> int:
        """This process's number, from 0."""
        return self._native.rank

    @property
    def size(self) -> int:
        """The number of ranks."""
        return self._native.size

    @property
    def device(self) -> str:
        """The GPU for this rank, or 'cpu' if there is none. The ranks on a node take its GPUs in turn."""
        return self._native.device()

    @property
    def is_gpu_aware(self) -> bool:
        """Whether messages go straight from a GPU's memory, and not through pinned host memory."""
        return self._native.is_gpu_aware

    def abort(self, message: str) -> NoReturn:
        """Print the rank and the message to standard error, and end all ranks with the status 1."""
        sys.stdout.flush()
        self._native.abort(message)
        raise AssertionError

    def __repr__(self) -> str:
        return f"<squall.distributed.Communicator, rank {self.rank} of {self.size}>"


def from_mpi(communicator: Any) -> Communicator:
    """Work on a copy of an mpi4py communicator, whose ranks all call this together.

    From then on, an exception that nothing catches on one rank ends all ranks, after its traceback is printed.
    Whatever takes a Communicator also takes mpi4py's, and calls this.
    """
    if isinstance(communicator, Communicator):
        return communicator
    mpi: Any = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(communicator, mpi.Comm):
        raise TypeError(f"expected an mpi4py communicator, such as MPI.COMM_WORLD, but got {communicator!r}")
    if not hasattr(mpi, "buffer"):
        raise Error("squall.distributed needs mpi4py 4 or later")
    if not mpi.Is_initialized() or mpi.Is_finalized():
        raise ArgumentError("MPI is not running. Call MPI.Init first; Squall never does.")
    if communicator == mpi.COMM_NULL:
        raise ArgumentError("the communicator is MPI.COMM_NULL")
    if communicator.Is_inter():
        raise ArgumentError("the communicator is between two groups, but must be within one")
    if mpi.COMM_WORLD.size > 1 and not _EndAllRanks.is_installed:
        sys.excepthook, _EndAllRanks.is_installed = _EndAllRanks(mpi), True
    return Communicator(_core.Ranks(_Post(mpi, communicator)))
