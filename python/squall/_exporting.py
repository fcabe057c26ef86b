"""Squall's arrays as other libraries', without a copy."""

import contextlib
from typing import Any, cast

from squall import _core, _streams
from squall._core import Handle, Queue
from squall._errors import DeviceError, ExportError


def interface_of(array: Handle) -> dict[str, Any]:
    """What NumPy's array interface and CUDA's have in common."""
    dtype = array.dtype
    return {
        "version": 3,
        "shape": tuple(range_.size for range_ in array.ranges),
        "strides": tuple(stride * dtype.itemsize for stride in array.strides),
        "typestr": dtype.str,
        "data": (array._address, array.is_read_only),
    }


def settle(array: Handle) -> Queue:
    """The current stream, which from now on follows all earlier work on a GPU array."""
    queue, *others = _streams.choose(array._device_index, array._library) or [
        _streams.borrowed_queue(0, array._device_index)
    ]
    for other in others:
        queue.wait_for(other)
    queue.adopt(array)
    return queue


class _Loan:
    """Keeps a GPU array for a consumer. PyTorch and CuPy let go of memory while their kernels still use it."""

    def __init__(self, array: Handle, consumer: int) -> None:
        self._array = array
        # Only a stream that is known to stay alive can be remembered.
        device = array._device_index
        known = (_streams.followed_queue(device), _streams.borrowed_queue(0, device))
        self._queue = next((queue for queue in known if queue and queue.handle == consumer), None)

    def __del__(self) -> None:
        # It fails in a forked child, across a capture and at exit, where nothing more is freed for another's use.
        with contextlib.suppress(DeviceError, AttributeError, TypeError):
            for queue in (self._queue, _streams.followed_queue(self._array._device_index)):
                if queue:
                    queue.adopt(self._array)


def lend(array: Handle) -> tuple[int, object]:
    """For the CUDA array interface: the stream that consumers are taken to use, and what to keep until they let go."""
    device = array._device_index
    queue = _streams.followed_queue(device) or _streams.borrowed_queue(0, device)
    queue.wait_for(settle(array))
    # A view, since the array itself will hold the loan.
    view = _core.transposed(array, [range_.dim for range_ in array.ranges])
    return queue.handle or 1, _Loan(cast(Handle, view), queue.handle)


def to_capsule(array: Handle, stream: int | None, max_version: tuple[int, int] | None) -> Any:
    # JAX itself hands out its arrays unmarked, and some versions take them back only so.
    if array.is_read_only and array._library != _streams.JAX and (max_version is None or max_version[0] < 1):
        raise ExportError(
            "a read-only Array needs DLPack 1.0, since earlier versions cannot mark it so. Copy it first."
        )
    owner: object = array
    if array._device_index >= 0 and stream != -1:
        consumer = _streams.borrowed_queue(stream or 0, array._device_index)
        consumer.wait_for(settle(array))
        owner = _Loan(array, consumer.handle)
    return _core.export(array, owner).__dlpack__(max_version=max_version)
