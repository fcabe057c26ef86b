"""Columns, decoded and compressed."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
import numpy.typing as npt

from squall._array import Array
from squall._core import Dim, VortexColumn, VortexCompressed, VortexType
from squall._errors import ArgumentError, ExportError
from squall._importing import by_position
from squall._memory import DLPACK_CPU, DLPACK_CUDA
from squall._streams import gpu_index
from squall.vortex._foreign import split_nulls
from squall.vortex._values import Value, decoded, encoded, literal_of

_AXES = [Dim("row"), *(Dim(f"item{n}" if n > 1 else "item") for n in range(1, 8))]


class Type:
    """The logical type of a column. `pyarrow.field(type)` and, for a file's schema, `pyarrow.schema` take it.

    Attributes:
        kind: 'null', 'boolean', 'number', 'decimal', 'date', 'time', 'timestamp', 'string', 'binary', 'list',
            'fixed_list', 'structure' or 'unsupported'.
        is_nullable: Whether the file allows nulls, which it need not have.
        dtype: That of `Column.values`, where there are any.
        precision: The digits of a decimal.
        scale: A decimal is its integer times 10^-scale.
        unit: What a date, time or timestamp counts: 'ns', 'us', 'ms', 's' or 'days'.
        zone: A timestamp's time zone, or ''.
        size: The elements in each row of a fixed-size list.
        names: Those of a structure's fields.
        children: The types of a structure's fields, or that of a list's elements.
    """

    __module__ = "squall.vortex"

    def __init__(self, native: VortexType) -> None:
        self._native = native
        self.kind, self.is_nullable, self.dtype = native.kind, native.is_nullable, native.dtype
        self.precision, self.scale, self.size = native.precision, native.scale, native.size
        self.unit, self.zone = native.unit, decoded(native.zone)
        self.names = tuple(map(decoded, native.names))
        self.children = tuple(map(Type, native.children))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        return self._native.describe().decode(errors="replace")

    def __arrow_c_schema__(self) -> object:
        return self._native.to_arrow()


def as_rows(data: Any) -> Array:
    """An array of any library, whose first axis is taken for the rows."""
    return data if isinstance(data, Array) else by_position(data, _AXES)


def refuse_other_options(options: Mapping[str, object]) -> None:
    if unknown := [name for name, value in options.items() if value is not None]:
        raise NotImplementedError(f"unknown options for Arrow: {unknown}")


class _Rows:
    """What both kinds of column tell of themselves."""

    _native: VortexColumn | VortexCompressed

    def __len__(self) -> int:
        return self._native.size

    @property
    def type(self) -> Type:
        """Its logical type."""
        return Type(self._native.type)

    @property
    def device(self) -> str:
        """'cpu' or 'gpu:N'."""
        return self._native.device

    @property
    def null_count(self) -> int:
        """How many rows are null."""
        return self._native.null_count


class Column(_Rows):
    """Decoded rows of one type on one device. Its arrays run along the dimension 'row'.

    Without nulls it passes for its values, in `numpy.asarray` and each library's `from_dlpack`. With them it refuses.
    `pyarrow.array(column)` takes any.
    """

    __module__ = "squall.vortex"
    _native: VortexColumn

    def __init__(self, values: Any, valid: Any = None) -> None:
        """Make one of numbers or booleans, to be written. A dense array is not copied.

        Args:
            values: A vector of any library, or a matrix whose rows become fixed-size lists. A masked array, or a
                column of Arrow, pandas or Polars, brings its own nulls.
            valid: A boolean for each row, which is false for a null.
        """
        if valid is None:
            values, valid = split_nulls(values)
        self._native = VortexColumn(as_rows(values), None if valid is None else as_rows(valid))

    @property
    def has_nulls(self) -> bool:
        """Whether a row is null, or an element of a fixed-size list."""
        return self._native.has_nulls

    @property
    def values(self) -> Array:
        """The values, which are arbitrary under a null. For strings it is all their bytes.

        Fixed-size lists add the dimension 'item'. Decimals of more than 18 digits add 'word', for their two or four
        64-bit words, the lowest first.
        """
        return cast(Array, self._native.values())

    @property
    def valid(self) -> Array:
        """A boolean for each row."""
        return cast(Array, self._native.valid())

    @property
    def offsets(self) -> Array:
        """Row r of a string, binary or list column is `offsets[r]:offsets[r + 1]` of its bytes or elements."""
        return cast(Array, self._native.offsets())

    @property
    def elements(self) -> Column:
        """The elements of a list, of fixed size or not."""
        return column_of(self._native.elements())

    def field(self, name: str) -> Column:
        """A field of a structure. Its rows are null wherever the structure's are."""
        return column_of(self._native.field(encoded(name)))

    def fill_null(self, filler: Value) -> Array:
        """`values`, with `filler` for each null. An integer, decimal or time that the type cannot hold is an error."""
        return cast(Array, self._native.fill_null(literal_of(filler)))

    def to(self, device: str) -> Column:
        """The same rows on `device`."""
        return column_of(self._native.to(device))

    def _as_argument(self) -> object:
        return self._native.plain()

    def __repr__(self) -> str:
        return f"<squall.vortex.Column of {self.type} on {self.device}, {len(self)} rows, {self.null_count} null>"

    def _plain(self) -> Array:
        try:
            return cast(Array, self._native.plain())
        except ArgumentError as error:
            raise ExportError(str(error)) from None

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return self._plain().__array__(dtype, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (DLPACK_CPU, 0) if self.device == "cpu" else (DLPACK_CUDA, gpu_index(self.device))

    def __dlpack__(self, **options: Any) -> Any:
        return self._plain().__dlpack__(**options)

    def __arrow_c_schema__(self) -> object:
        return self._native.type.to_arrow()

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, ...]:
        return self._native.to_arrow(False)

    def __arrow_c_device_array__(self, requested_schema: object = None, **options: object) -> tuple[object, ...]:
        refuse_other_options(options)
        return self._native.to_arrow(True)


def column_of(native: VortexColumn) -> Column:
    column = Column.__new__(Column)
    column._native = native
    return column


class Compressed(_Rows):
    """A column that stays compressed on a device. Make one with `File.load`.

    Without nulls it can be an argument of a program, whose function gets a Field along Dim("row").
    """

    __module__ = "squall.vortex"
    _native: VortexCompressed

    def __init__(self, native: VortexCompressed) -> None:
        self._native = native

    @property
    def bytes(self) -> int:
        """The memory that it holds."""
        return self._native.bytes

    @functools.cached_property
    def valid(self) -> Compressed:
        """A boolean for each row, which is false for a null. It stays compressed."""
        return Compressed(self._native.valid())

    def fill_null(self, filler: Value) -> Compressed:
        """The column with `filler` for each null, still compressed. Each call prepares kernels, so keep it."""
        return Compressed(self._native.fill_null(literal_of(filler)))

    def decode(self) -> Column:
        """A new column. On a GPU this only queues kernels."""
        return column_of(self._native.decode())

    def decode_into(self, values: Any, valid: Any = None) -> None:
        """Fill dense arrays of any library, and allocate nothing. `valid` is needed if there are nulls."""
        self._native.decode_into(as_rows(values), None if valid is None else as_rows(valid))

    def _as_argument(self) -> object:
        return self._native.as_argument()

    def __repr__(self) -> str:
        return f"<squall.vortex.Compressed of {self.type} on {self.device}, {len(self)} rows in {self.bytes} bytes>"
