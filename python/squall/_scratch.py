"""Scratch memory from another library's pool."""

import importlib
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from squall import _core, _streams
from squall._errors import ArgumentError, MemoryError
from squall._importing import asarray
from squall._streams import Stream, gpu_index

Allocator = Callable[[int, Stream], Any]


def _from_torch(torch: Any, size: int, stream: Stream) -> object:
    device = torch.device(stream.device.replace("gpu", "cuda"))
    queue = torch.cuda.ExternalStream(stream.handle, device) if stream.handle else torch.cuda.default_stream(device)
    try:
        with torch.cuda.stream(queue):
            return torch.empty(size, dtype=torch.uint8, device=device)
    except torch.cuda.OutOfMemoryError as error:
        raise MemoryError(f"PyTorch could not give scratch memory: {error}") from None


def _from_cupy(cupy: Any, size: int, stream: Stream) -> object:
    with cupy.cuda.Device(gpu_index(stream.device)):
        if not stream.handle:
            queue = cupy.cuda.Stream.null
        elif hasattr(cupy.cuda.Stream, "from_external"):
            queue = cupy.cuda.Stream.from_external(stream)
        else:
            queue = cupy.cuda.ExternalStream(stream.handle)
        with queue:
            return cupy.empty(size, cupy.uint8)


def _pool_of(library: str) -> Allocator:
    allocate = {"torch": _from_torch, "cupy": _from_cupy}.get(library)
    if allocate is None:
        raise ArgumentError(f"the scratch allocator must be 'torch', 'cupy', a function or None, but is {library!r}")
    try:
        module = importlib.import_module(library)
    except ImportError as error:
        raise ArgumentError(f"cannot take scratch memory from {library}: {error}") from error
    return lambda size, stream: np.empty(size, np.uint8) if stream.device == "cpu" else allocate(module, size, stream)


def _take_block(allocator: Allocator, size: int, queue: _core.Queue) -> tuple[int, object] | None:
    """The address of a block, and what keeps it alive."""
    stream = _streams.wrap(queue)
    block = allocator(size, stream)
    if block is None:
        return None
    array = asarray(block, None if isinstance(block, _core.Handle) else "bytes")
    given = array.size * array.dtype.itemsize
    if array.device != stream.device or array.is_read_only or array.strides != (1,) or given < size:
        raise ArgumentError(
            f"the scratch allocator was asked for {size} dense, writable bytes on {stream.device}, but gave {array!r}"
        )
    return array._address, array


def set_scratch_allocator(allocator: Literal["torch", "cupy"] | Allocator | None) -> None:
    """Make the whole process take new scratch memory from another pool.

    Args:
        allocator: 'torch' or 'cupy' for that library's pool on GPUs, or None for Squall's own. A function
            `allocator(size, stream)` returns an array of one dimension and at least `size` bytes on `stream.device`,
            which work on `stream` may use. It is dropped once its kernels have finished.
    """
    if allocator is None:
        return _core.set_scratch_allocator(None)
    function = allocator if callable(allocator) else _pool_of(str(allocator))
    _core.set_scratch_allocator(lambda size, queue: _take_block(function, size, queue))
