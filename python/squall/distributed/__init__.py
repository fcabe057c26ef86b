"""Arrays and meshes that are shared out over the ranks of an mpi4py communicator.

A distributed array is an `Array` with the global ranges, of which each rank holds the indices that it owns. Programs
take it as it is, and fetch the halos that they read. All ranks make the same calls, in the same order.
"""

from squall.distributed._arrays import (
    all_ranks,
    distribute,
    empty,
    from_local,
    gather,
    is_distributed,
    local,
    scatter,
)
from squall.distributed._decomposition import Decomposition, Partition, partition
from squall.distributed._exchange import Exchange
from squall.distributed._mpi import Communicator, from_mpi

__all__ = [
    "Communicator",
    "Decomposition",
    "Exchange",
    "Partition",
    "all_ranks",
    "distribute",
    "empty",
    "from_local",
    "from_mpi",
    "gather",
    "is_distributed",
    "local",
    "partition",
    "scatter",
]
