"""Streams, and the choice of one for each piece of work."""

import functools
import sys
import threading
from collections.abc import Callable
from typing import Any

from squall import _core
from squall._core import Queue

# The libraries whose memory needs special care, as bits. The first two have a current stream.
TORCH, CUPY, JAX = 1, 2, 4

# CUDA's other spellings of the default stream. The per-thread one is ordered with it by CUDA.
DEFAULT_HANDLES = (0, 1, 2)


class Stream:
    """An ordered queue of work on a GPU. Inside `with stream:`, this thread's calls on that device run on it.

    CPU calls finish before they return, so a stream on the CPU does nothing.
    """

    __module__ = "squall"

    def __init__(self, device: str = "gpu") -> None:
        """Create a stream that does not synchronise with CUDA's default one."""
        self._queue = Queue.create(device)

    @classmethod
    def borrow(cls, stream: Any, device: str | None = None) -> "Stream":
        """Wrap a stream of PyTorch or CuPy, or any object with `__cuda_stream__`, and keep it alive.

        An integer is a `cudaStream_t`, which must outlive the arrays and programs used on it. `device` is by default
        the stream's own if it tells it, and else the first GPU.
        """
        if hasattr(stream, "__cuda_stream__"):
            handle = stream.__cuda_stream__()[1]
        else:
            handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
        if not isinstance(handle, int) or not 0 <= handle < 2**64:
            raise TypeError(f"expected a stream of PyTorch or CuPy, or a cudaStream_t as an int, but got {stream!r}")
        index = max(getattr(stream, "device_index", getattr(stream, "device_id", 0)), 0)
        return wrap(Queue.borrow(handle, device or f"gpu:{index}", stream))

    @property
    def device(self) -> str:
        """'cpu' or 'gpu:N'."""
        return self._queue.device

    @property
    def handle(self) -> int:
        """The `cudaStream_t`."""
        return self._queue.handle

    def synchronize(self) -> None:
        """Wait for all work queued so far."""
        self._queue.synchronize()

    def wait_for(self, other: "Stream") -> None:
        """Make work queued from now on wait for what `other` holds so far. On one GPU, the host does not wait."""
        self._queue.wait_for((other if isinstance(other, Stream) else Stream.borrow(other))._queue)

    def __enter__(self) -> "Stream":
        _thread.scopes.append(self._queue)
        return self

    def __exit__(self, *_: object) -> None:
        # Generators and coroutines may leave their blocks in any order.
        scopes = _thread.scopes
        if self._queue in scopes:
            del scopes[-1 - scopes[::-1].index(self._queue)]

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle

    def __repr__(self) -> str:
        return f"<squall.Stream {self.handle:#x} on {self.device}>"


def wrap(queue: Queue) -> Stream:
    stream = object.__new__(Stream)
    stream._queue = queue
    return stream


class _Thread(threading.local):
    def __init__(self) -> None:
        self.scopes: list[Queue] = []


_thread = _Thread()


@functools.lru_cache(maxsize=256)
def borrowed_queue(handle: int, device: int) -> Queue:
    return Queue.borrow(0 if handle in DEFAULT_HANDLES else handle, f"gpu:{device}", None)


_torch_handle_on: Callable[[int], int] | None = None


def _torch_queue(device: int) -> Queue | None:
    """PyTorch's current stream, unless that is the default one."""
    global _torch_handle_on
    if _torch_handle_on is None:
        try:
            torch = sys.modules["torch"]
            if not torch.cuda.is_initialized():
                return None
        except (KeyError, AttributeError):
            return None
        # The public call builds an object, which takes as long as a launch.
        _torch_handle_on = getattr(torch._C, "_cuda_getCurrentRawStream", None) or (
            lambda index: torch.cuda.current_stream(index).cuda_stream
        )
    handle = _torch_handle_on(device)
    return None if handle in DEFAULT_HANDLES else borrowed_queue(handle, device)


def _cupy_queue(device: int) -> Queue | None:
    """CuPy's current stream, unless that is the default one."""
    try:
        stream = sys.modules["cupy"].cuda.get_current_stream(device)
    except (KeyError, AttributeError):
        return None
    return None if stream.ptr in DEFAULT_HANDLES else Queue.borrow(stream.ptr, f"gpu:{device}", stream)


def followed_queue(device: int) -> Queue | None:
    """The stream that PyTorch or CuPy has made current, unless that is the default one."""
    modules = sys.modules
    try:
        return (_torch_queue(device) if "torch" in modules else None) or (
            _cupy_queue(device) if "cupy" in modules else None
        )
    except (IndexError, RuntimeError):
        borrowed_queue(0, device)  # If the GPU is not there, this raises the error that says why.
        raise


def choose(device: int, libraries: int) -> list[Queue]:
    """The stream for work on arrays of `libraries`, and then the others that it must follow and precede.

    An empty list stands for the default stream alone.
    """
    scopes = _thread.scopes
    if not scopes and not libraries:
        followed = followed_queue(device)
        return [followed] if followed else []
    shared = [_torch_queue(device)] if libraries & TORCH else []
    if libraries & CUPY:
        shared.append(_cupy_queue(device))
    own = [queue for queue in reversed(scopes) if queue.device_index == device] if scopes else []
    first = next(filter(None, own + shared), None) or followed_queue(device)
    return [first, *(queue or borrowed_queue(0, device) for queue in shared if queue is not first)] if first else []


def current_queue(device: int, libraries: int = 0) -> Queue:
    return (choose(device, libraries) or [borrowed_queue(0, device)])[0]


def gpu_index(device: str) -> int:
    """CUDA's number for 'gpu:N'."""
    return int(device.removeprefix("gpu:"))


def current_stream(device: str = "gpu") -> Stream:
    """The stream that this thread's calls on `device` run on.

    It is that of the innermost `with stream:`, or else the current one of PyTorch or CuPy, or else CUDA's default.
    """
    name = _core.device_name(device)
    return Stream(name) if name == "cpu" else wrap(current_queue(gpu_index(name)))
