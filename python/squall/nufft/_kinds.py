"""Arrays of any library by position, and results of the same library."""

import sys
from typing import Any

import numpy as np

from squall import _importing, _xarray
from squall._array import Array
from squall._core import Dim
from squall._errors import ArgumentError

_AXES = tuple(Dim(f"axis{number}") for number in range(8))


def borrow(data: Any) -> Array:
    if isinstance(data, Array) or _xarray.is_data_array(data):
        return _importing.asarray(data)
    return _importing.by_position(data, _AXES)


def borrow_for_writing(out: Any) -> Array:
    """Refuses what would be converted, since the results would then go to a copy."""
    if isinstance(out, list | tuple | int | float | complex | np.generic):
        raise TypeError(f"out must be an array, but is a {type(out).__name__}")
    array = borrow(out)
    if array.is_read_only and isinstance(out, np.ndarray) and out.flags.writeable:
        raise ArgumentError("out must be in the machine's byte order, with strides that are whole elements")
    return array


def _library_of(data: Any) -> str:
    """Subclasses, such as a parameter of a model, count as the library that they derive from."""
    names = [kind.__module__.partition(".")[0] for kind in type(data).__mro__]
    known = ("squall", "numpy", "torch", "cupy", "jax", "jaxlib", "numba", "numba_cuda", "pycuda")
    return next((name for name in names if name in known), "")


def empty_like(model: Any, device: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
    """A new array from the model's own allocator, or None if its library has none that can be written to."""
    library = _library_of(model)
    if library == "numpy":
        return np.empty(shape, dtype)
    if library == "torch":
        return model.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype.name))
    if library == "cupy":
        with model.device:
            return sys.modules["cupy"].empty(shape, dtype)
    if library == "pycuda":
        return sys.modules["pycuda.gpuarray"].empty(shape, dtype)
    if library.startswith("numba") and device != "cpu":
        return sys.modules["numba.cuda"].device_array(shape, dtype)
    return None


def view_like(model: Any, array: Array) -> Any:
    """The array as one of the model's library, or of NumPy or Squall if that is unknown."""
    library = _library_of(model)
    if library == "squall":
        return array
    if library == "torch":
        return sys.modules["torch"].from_dlpack(array)
    if library == "cupy":
        return sys.modules["cupy"].asarray(array)
    if library.startswith("jax"):
        return sys.modules["jax.numpy"].from_dlpack(array)
    return np.asarray(array) if array.device == "cpu" else array


def assign(target: Array, value: Any) -> None:
    """Copies by position."""
    source = borrow(value)
    if (source.shape, source.dtype) != (target.shape, target.dtype):
        raise ArgumentError(
            f"expected {target.dtype} of the shape {target.shape}, but got {source.dtype} of the shape {source.shape}"
        )
    target[...] = (
        source
        if set(source.ranges) == set(target.ranges) and isinstance(value, Array)
        else (_importing.by_position(value, target.ranges))
    )
