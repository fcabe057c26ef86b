"""Where another library's array lies, found without a copy."""

from __future__ import annotations

import contextlib
import dataclasses
import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from squall import _core, _dtypes, _streams
from squall._errors import ArgumentError

# DLPack's numbers for devices, and its names for kinds of dtype.
DLPACK_CPU, DLPACK_CUDA, _DLPACK_PINNED, _DLPACK_MANAGED = 1, 2, 3, 13
_DLPACK_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
_DLPACK_DTYPES: dict[tuple[int, ...], np.dtype[Any]] = {
    (code, 8 * dtype.itemsize, 1): dtype
    for dtype in _dtypes.ALL
    for code, kind in _DLPACK_KINDS.items()
    if dtype.name.rstrip("0123456789") == kind
}


@dataclasses.dataclass
class Memory:
    address: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In elements. Empty if the memory is dense."""
    is_read_only: bool
    owner: object
    device: str = "cpu"
    library: int = 0


def is_instance(data: object, module: str, name: str) -> bool:
    """Asks without importing the module."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def memory_of(data: Any) -> Memory:
    if isinstance(data, np.ndarray):
        return _from_numpy(data)
    if is_instance(data, "torch", "Tensor"):
        return _from_torch(data)
    if is_instance(data, "cupy", "ndarray"):
        memory = _from_interface(data.__cuda_array_interface__, data, data.dtype)
        return dataclasses.replace(memory, device=f"gpu:{data.device.id}", library=_streams.CUPY)
    if is_instance(data, "jax.core", "Tracer"):
        raise TypeError(
            "a value that JAX is tracing has no memory. Call Squall outside jax.jit, or through jax.pure_callback."
        )
    if is_instance(data, "jax", "Array"):
        if data.is_deleted():
            raise ArgumentError("the JAX array has been deleted or donated")
        return dataclasses.replace(_from_dlpack(data), is_read_only=True, library=_streams.JAX)
    if isinstance(data, np.generic):
        return _from_numpy(np.array(data))
    if hasattr(data, "__dlpack__") and hasattr(data, "__dlpack_device__"):
        return _from_dlpack(data)
    if hasattr(data, "__cuda_array_interface__"):
        return _from_cuda_interface(data)
    return _from_anything(data)


def _from_anything(data: Any) -> Memory:
    if isinstance(data, list | tuple | int | float | complex):
        values = np.array(data)
        _refuse_masked_values(data)
        return _from_numpy(values)
    with contextlib.suppress(TypeError):
        return _from_numpy(np.asarray(memoryview(data)))
    if not hasattr(data, "__array__") and not hasattr(data, "__array_interface__"):
        raise TypeError(f"cannot make an Array of a {type(data).__name__}")
    # Dask would drop a mask on the way to NumPy.
    memory = _from_numpy(np.asanyarray(data.compute() if hasattr(data, "__dask_graph__") else data))
    memory.is_read_only |= not hasattr(data, "__array_interface__")
    return memory


def _refuse_masked_values(data: Any) -> None:
    if isinstance(data, list | tuple):
        for part in data:
            if not isinstance(part, int | float):
                _refuse_masked_values(part)
    elif is_instance(data, "numpy.ma", "MaskedArray") and np.ma.is_masked(data):
        raise ArgumentError(
            f"the array has {np.count_nonzero(data.mask)} masked values, which would be read as data. Replace them "
            "first, as in data.filled(numpy.nan)."
        )


def _from_numpy(data: np.ndarray[Any, Any]) -> Memory:
    dtype = _dtypes.ALL[_dtypes.number_of(data.dtype)]
    _refuse_masked_values(data)
    if data.dtype.isnative and data.flags.aligned and _has_whole_strides(data.shape, data.strides, dtype):
        return _from_interface(data.__array_interface__, data, dtype)
    converted = np.array(data, dtype)
    converted.flags.writeable = False
    return _from_interface(converted.__array_interface__, converted, dtype)


def _has_whole_strides(shape: Sequence[int], strides: Sequence[int], dtype: np.dtype[Any]) -> bool:
    return all(size <= 1 or stride % dtype.itemsize == 0 for size, stride in zip(shape, strides, strict=False))


def _from_interface(interface: Mapping[str, Any], owner: object, dtype: np.dtype[Any]) -> Memory:
    _dtypes.number_of(dtype)
    shape, strides = tuple(interface["shape"]), interface.get("strides") or ()
    address, is_read_only = interface["data"]
    if not dtype.isnative:
        raise TypeError(f"the array is big-endian ({dtype.str}), and on a GPU. Convert it to {dtype.newbyteorder()}.")
    if not _has_whole_strides(shape, strides, dtype):
        raise ArgumentError(f"the array is unaligned: its strides of {strides} bytes are not whole {dtype}s. Copy it.")
    strides = tuple(stride // dtype.itemsize for stride in strides)
    return Memory(address if math.prod(shape) else 0, dtype, shape, strides, bool(is_read_only), owner)


def _from_cuda_interface(data: Any) -> Memory:
    interface = data.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise ArgumentError("the array is masked, and its masked values would be read as data")
    memory = _from_interface(interface, data, np.dtype(interface["typestr"]))
    device = _core.gpu_holding(memory.address)
    if interface.get("stream") is not None:
        _streams.current_queue(device).wait_for(_streams.borrowed_queue(interface["stream"], device))
    return dataclasses.replace(memory, device=f"gpu:{device}")


def _from_torch(tensor: Any) -> Memory:
    if tensor.requires_grad:
        raise ArgumentError("the tensor requires a gradient, which Squall would not give it. Pass tensor.detach().")
    if tensor.is_conj() or tensor.is_neg():
        # Its memory holds other values than it shows.
        return dataclasses.replace(_from_torch(tensor.resolve_conj().resolve_neg()), is_read_only=True)
    if tensor.is_cpu:
        # Unlike DLPack, this keeps PyTorch from moving the memory in a resize.
        with contextlib.suppress(TypeError, RuntimeError):
            return _from_numpy(tensor.numpy())
    if not tensor.is_cuda:
        return _from_dlpack(tensor)
    with sys.modules["torch"].cuda.device(tensor.device):
        return _from_dlpack(tensor, _streams.TORCH)


def _from_dlpack(data: Any, library: int = 0) -> Memory:
    """The current stream of a `library` is followed in every call, so it need not be waited for here."""
    try:
        kind, index = data.__dlpack_device__()
        if kind not in (DLPACK_CPU, DLPACK_CUDA, _DLPACK_PINNED, _DLPACK_MANAGED):
            raise BufferError(f"it is on DLPack's device type {kind}, which is neither a CPU nor an NVIDIA GPU")
        is_on_gpu = kind in (DLPACK_CUDA, _DLPACK_MANAGED)
        options = {"stream": -1 if library else _streams.current_queue(index).handle or 1} if is_on_gpu else {}
        try:
            capsule = data.__dlpack__(max_version=(1, 1), **options)
        except TypeError:
            capsule = data.__dlpack__(**options)
    except (BufferError, RuntimeError, ValueError) as error:
        raise ArgumentError(f"cannot use this {type(data).__name__}: {error}") from error
    tensor = _core.Tensor(capsule)
    if tensor.dtype not in _DLPACK_DTYPES:
        code, bits, _ = tensor.dtype
        raise _dtypes.unsupported(getattr(data, "dtype", f"{_DLPACK_KINDS.get(code, 'float')}{bits}"))
    dtype, device = _DLPACK_DTYPES[tensor.dtype], f"gpu:{index}" if is_on_gpu else "cpu"
    return Memory(tensor.address, dtype, tensor.shape, tensor.strides, tensor.is_read_only, tensor, device, library)
