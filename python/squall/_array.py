"""`Array`, and the functions that make and fill one."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
import numpy.typing as npt

from squall import _core, _exporting, _xarray
from squall._core import Dim, Range
from squall._errors import ArgumentError, ExportError
from squall._importing import asarray
from squall._memory import DLPACK_CPU, DLPACK_CUDA
from squall._structures import as_builtin_number
from squall.typing import DimLike, Number

if TYPE_CHECKING:
    import xarray

_Ranges = Range | EllipsisType | slice | tuple[Range | EllipsisType | slice, ...]


class Array(_core.Handle):
    """Memory on one device, with a dtype, and an index range and a stride on each of its named dimensions.

    Make one with `asarray`, `empty` or `empty_like`. Views share its elements. `numpy.asarray`, `cupy.asarray` and each
    library's `from_dlpack` take it without a copy; their axes are in the order of `dims`, and start at 0.
    """

    __slots__ = ("__weakref__", "_loan")
    __module__ = "squall"

    def __init__(self, *_: object, **__: object) -> None:
        raise TypeError("make an Array with squall.asarray, squall.empty or squall.empty_like")

    @property
    def dims(self) -> tuple[Dim, ...]:
        """Its dimensions, in the order of `ranges`."""
        return tuple(range_.dim for range_ in self.ranges)

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of indices on each dimension."""
        return tuple(range_.size for range_ in self.ranges)

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return len(self.ranges)

    def __getitem__(self, ranges: _Ranges) -> Array:
        """A view that keeps its indices: `a[I.range(0, n)]`, or `a[J.range(0, m), I.range(0, n)]`."""
        view: Any = self
        for range_ in ranges if isinstance(ranges, tuple) else (ranges,):
            if isinstance(range_, Range):
                view = _core.view(view, range_)
            elif range_ is not ... and not (isinstance(range_, slice) and range_ == slice(None)):
                raise TypeError(
                    f"an Array is indexed with ranges, as in a[I.range(0, n)], but got {range_!r}. To index by "
                    "position, take numpy.asarray(a) or another library's from_dlpack(a)."
                )
        return cast(Array, view)

    def __setitem__(self, ranges: _Ranges, value: Any) -> None:
        """Fill a view with a number, or copy an array into it. One without names must have the view's shape."""
        view = self[ranges]
        if isinstance(value, int | float | complex | np.generic):
            fill(view, cast(Number, value))
        else:
            copy(
                view, value if isinstance(value, Array) or _xarray.is_data_array(value) else asarray(value, view.ranges)
            )

    def transposed(self, order: Sequence[DimLike]) -> Array:
        """A view with the dimensions listed in another order."""
        return cast(Array, _core.transposed(self, order))

    def to(self, device: str) -> Array:
        """This array if it is on `device` already, else a copy there with the same ranges and memory order."""
        return self if _core.device_name(device) == self.device else self._copy_on(device)

    def _copy_on(self, device: str) -> Array:
        result = empty_like(self, device)
        _core.copy(result, self)
        return result

    def item(self) -> Any:
        """The only element of an array on any device, such as a total, as a Python number. It waits for the device."""
        if self.size != 1:
            raise ArgumentError(f"only an array of one element is a number, but this is {self!r}")
        return np.asarray(self.to("cpu")).item()

    def to_xarray(self, like: xarray.DataArray | None = None) -> xarray.DataArray:
        """A DataArray that shares this array's memory, or that of a copy on the CPU.

        It has the coordinates of the DataArrays that this array came from, or else those of `like`, which is taken to
        start at index 0. They are cut to this array's ranges, and left out if they do not cover them.
        """
        labels = self._labels
        if like is not None:
            if not _xarray.is_data_array(like):
                raise TypeError(f"like must be an xarray.DataArray, but is a {type(like).__name__}")
            labels = _xarray.Labels.of(like, [Dim(name).range(0, 0) for name in _xarray.names_of(like)])
        return cast("xarray.DataArray", _xarray.to_data_array(np.asarray(self.to("cpu")), self.ranges, labels))

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        return operator.index(self.item())

    def __format__(self, specification: str) -> str:
        return format(self.item(), specification) if specification else str(self)

    def __str__(self) -> str:
        return repr(self) if self.ranges else str(self.item())

    def _compare(self, other: Any, relation: Callable[[Any, Any], Any]) -> Any:
        if not isinstance(other, Array | int | float | complex):
            return NotImplemented
        if self.ranges or (isinstance(other, Array) and other.ranges):
            raise TypeError("only an Array without dimensions can be compared. Use a program, or numpy.asarray.")
        return relation(self.item(), other.item() if isinstance(other, Array) else other)

    def __eq__(self, other: object) -> Any:
        return self._compare(other, operator.eq)

    def __lt__(self, other: Array | float) -> Any:
        return self._compare(other, operator.lt)

    def __le__(self, other: Array | float) -> Any:
        return self._compare(other, operator.le)

    def __gt__(self, other: Array | float) -> Any:
        return self._compare(other, operator.gt)

    def __ge__(self, other: Array | float) -> Any:
        return self._compare(other, operator.ge)

    def __hash__(self) -> int:
        return id(self)

    # Python would otherwise iterate by indexing with integers.
    __iter__ = None

    def __repr__(self) -> str:
        ranges = ", ".join(f"{range_.dim.name}: [{range_.begin}, {range_.end})" for range_ in self.ranges)
        marks = ", read-only" * self.is_read_only + ", distributed" * _core.is_distributed(self)
        return f"<squall.Array of {self.dtype} on {self.device}{marks}, ({ranges})>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (np.asarray(self._copy_on("cpu")), self.ranges, self.device, self._labels)

    @property
    def __array_interface__(self) -> dict[str, Any]:
        if self._device_index >= 0:
            raise AttributeError("an Array on a GPU has no __array_interface__")
        interface = _exporting.interface_of(self)
        # Given a null pointer, NumPy would look for a buffer.
        return interface if self.size else {**interface, "data": (self._address or 16, self.is_read_only)}

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if self._device_index >= 0:
            raise TypeError(f"the array is on {self.device}, where NumPy cannot reach it. Copy it with to('cpu').")
        return np.array(self, dtype, copy=copy)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self._device_index < 0:
            raise AttributeError("an Array on the CPU has no __cuda_array_interface__")
        stream, self._loan = _exporting.lend(self)
        return {**_exporting.interface_of(self), "stream": stream}

    def __dlpack_device__(self) -> tuple[int, int]:
        return (DLPACK_CPU, 0) if self._device_index < 0 else (DLPACK_CUDA, self._device_index)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        kind, index = dl_device or self.__dlpack_device__()
        device = "cpu" if kind == DLPACK_CPU else f"gpu:{index}"
        if kind not in (DLPACK_CPU, DLPACK_CUDA) or (device != self.device and copy is False):
            raise ExportError(f"an Array on {self.device} cannot be given to DLPack's device {dl_device} as it is")
        array = self._copy_on(device) if copy else self.to(device)
        return _exporting.to_capsule(array, stream, max_version)


def _restore(values: np.ndarray[Any, Any], ranges: tuple[Range, ...], device: str, labels: object) -> Array:
    """Pickles name this function, so its name and parameters stay."""
    array = asarray(values, ranges)
    if labels is not None:
        array._labels = labels
    return array.to(device)


def empty(
    dtype: npt.DTypeLike,
    ranges: Range | Sequence[Range],
    device: str = "cpu",
    padding: Literal["none", "aligned_rows"] = "none",
) -> Array:
    """Allocate an array with unset elements. The last dimension is the fastest in memory.

    Args:
        dtype: Such as `squall.f32` or `numpy.float32`.
        ranges: The indices on each dimension, as in `(J.range(0, m), I.range(-2, n + 2))`.
        device: 'cpu', 'gpu' or 'gpu:N'.
        padding: 'aligned_rows' puts index 0 of every row on a 128-byte boundary, which allows the widest accesses.
    """
    listed: list[Any] = list(ranges) if isinstance(ranges, tuple | list) else [ranges]
    if not all(isinstance(range_, Range) for range_ in listed):
        raise TypeError(f"ranges must be a tuple such as (J.range(0, m), I.range(0, n)), but is {ranges!r}")
    if padding not in ("none", "aligned_rows"):
        raise ArgumentError(f"padding must be 'none' or 'aligned_rows', but is {padding!r}")
    return cast(Array, _core.empty(dtype, listed, device, padding == "aligned_rows"))


def _named(array: Any, role: str) -> Array:
    if not isinstance(array, Array) and not _xarray.is_data_array(array):
        raise TypeError(f"{role} must be an Array or a DataArray, but is a {type(array).__name__}. See squall.asarray.")
    return asarray(array)


def empty_like(model: Array | xarray.DataArray, device: str | None = None) -> Array:
    """Allocate a dense array like `model`: in dtype, ranges, memory order, coordinates and, by default, device."""
    array = _named(model, "the model")
    return cast(Array, _core.empty_like(array, array.device if device is None else device))


def copy(destination: Array | xarray.DataArray, source: Array | xarray.DataArray) -> None:
    """Copy the ranges of `destination` from `source`, between any devices and layouts.

    Dimensions match by name, and the arrays may overlap. If either is on the CPU, the copy is finished on return.
    """
    target, origin = _named(destination, "the destination"), _named(source, "the source")
    if target._labels and origin._labels:
        _xarray.merge(target._labels, origin._labels, lambda: "copy: the source")
    _core.copy(target, origin)


def fill(destination: Array | xarray.DataArray, value: Number) -> None:
    """Set every element to `value`, cast to the array's dtype."""
    number = value if type(value) is bool else as_builtin_number(value)
    if number is None:
        raise TypeError(f"fill needs a number, but got a {type(value).__name__}. Use squall.copy for an array.")
    _core.fill(_named(destination, "the destination"), number)
