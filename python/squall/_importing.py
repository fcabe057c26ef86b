"""`asarray`: other libraries' arrays as Squall's, without a copy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from squall import _core, _xarray
from squall._core import Dim, Range
from squall._errors import ArgumentError
from squall._memory import Memory, memory_of

if TYPE_CHECKING:
    from squall._array import Array


def dims(*names: str) -> tuple[Dim, ...]:
    """Make a tuple of dimensions from names between spaces or commas: `I, J, K = dims("i j k")`."""
    return tuple(map(Dim, " ".join(names).replace(",", " ").split()))


def own_names(data: Any) -> tuple[str, ...] | None:
    """The names of the dimensions of a variable of xarray or netCDF4."""
    names = getattr(data, "dims", None) or getattr(data, "dimensions", None)
    return names if isinstance(names, tuple) and all(isinstance(name, str) for name in names) else None


def asarray(data: Any, dims: Dim | Range | str | Sequence[Dim | Range | str] | None = None) -> Array:
    """Name the dimensions of an array of NumPy, CuPy, PyTorch, JAX or xarray, without a copy.

    Anything else with DLPack, the CUDA array interface or NumPy's protocols works too. The result shares the memory,
    with any strides, and keeps it alive until the kernels that use it are done.

    Host data that is big-endian, unaligned, or computed on request is copied. That copy is read-only, so that no result
    is lost in it. An array with masked values is refused.

    Args:
        data: The array. A number or nested lists make a new one.
        dims: For each axis a Dim, a name, or a Range that gives its indices, as in `I.range(-2, n + 2)` for a halo. One
            string holds names between spaces. A DataArray or an Array has its own, which these only put in order.
    """
    wanted = None if dims is None else _axes_of(dims)
    if isinstance(data, _core.Handle):
        return _arranged(cast("Array", data), wanted)
    if not _xarray.is_data_array(data):
        names = own_names(data) if wanted is None else None
        return _borrow(memory_of(data), _axes_of(names) if names else wanted)
    given = {_dim_of(axis).name: axis for axis in wanted or ()}
    is_loaded = _xarray.is_loaded(data)
    memory = memory_of(data.data)
    memory.is_read_only |= not is_loaded
    array = _borrow(memory, [given.get(name) or Dim(name) for name in _xarray.names_of(data)])
    array._labels = _xarray.Labels.of(data, array.ranges)
    return _arranged(array, wanted)


def by_position(data: Any, axes: Sequence[Dim | Range]) -> Array:
    """`asarray` with the first of `axes`, as many as are needed, whatever names the data has."""
    memory = memory_of(data)
    return _borrow(memory, list(axes[: len(memory.shape)]))


def as_table(data: Any, rows: Dim, to: Dim, slot: Dim | None) -> Array:
    """What a Connectivity is made from."""
    if isinstance(data, np.ma.MaskedArray) and data.dtype.kind in "iu":
        data = np.where(np.ma.getmaskarray(data), np.int64(-1), np.asarray(data, np.int64))
    if isinstance(data, _core.Handle) or own_names(data) is not None:
        return asarray(data, None if slot is None else (rows, slot))
    return asarray(data, (rows, Dim(f"{rows.name}_to_{to.name}") if slot is None else slot))


def _axes_of(given: Any) -> list[Dim | Range]:
    if isinstance(given, str):
        return list(dims(given))
    axes = list(given) if isinstance(given, tuple | list) else [given]
    if not all(isinstance(axis, Dim | Range | str) for axis in axes):
        raise TypeError(f"dims must be a tuple of dimensions, names or ranges, such as (J, I), but is {given!r}")
    return [Dim(axis) if isinstance(axis, str) else axis for axis in axes]


def _dim_of(axis: Dim | Range) -> Dim:
    return axis.dim if isinstance(axis, Range) else axis


def _arranged(array: Array, axes: list[Dim | Range] | None) -> Array:
    if axes is None:
        return array
    if len(axes) != array.ndim or not all(axis in array.ranges or axis in array.dims for axis in axes):
        raise ArgumentError(
            f"{array!r} has dimensions of its own, which dims can only put in order, but dims is {axes}"
        )
    return array.transposed([_dim_of(axis) for axis in axes])


def _borrow(memory: Memory, axes: list[Dim | Range] | None) -> Array:
    if len(axes or ()) != len(memory.shape):
        raise ArgumentError(
            f"the array has the shape {memory.shape}, so it needs {len(memory.shape)} dimensions, but "
            + (f"{len(axes)} were given" if axes is not None else "none were given, as in asarray(data, (J, I))")
        )
    ranges = []
    for axis, size in zip(axes or (), memory.shape, strict=True):
        ranges.append(axis if isinstance(axis, Range) else axis.range(0, size))
        if isinstance(axis, Range) and axis.size != size:
            raise ArgumentError(f"{axis!r} has {axis.size} indices, but the array has {size} along that axis")
    array = _core.borrow(
        memory.address,
        memory.dtype,
        ranges,
        memory.strides,
        memory.device,
        memory.is_read_only,
        memory.owner,
        memory.library,
    )
    return cast("Array", array)
