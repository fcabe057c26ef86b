"""Named columns, and writing them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

from squall import _core
from squall._core import VortexColumn
from squall._errors import ArgumentError
from squall.vortex._column import Column, column_of, refuse_other_options
from squall.vortex._foreign import named_columns
from squall.vortex._values import decoded, encoded

_Named = list[tuple[bytes, VortexColumn]]


class Table:
    """Named columns of one length. `table[name]` is a Column, and `pyarrow.table(table)` takes them all."""

    __module__ = "squall.vortex"

    def __init__(self, columns: Mapping[str, Any]) -> None:
        """Make one of Columns, or of anything that makes one. A table of pyarrow, pandas or Polars will do too."""
        self._named: _Named = []
        for name, values in named_columns(columns):
            try:
                self._named.append((encoded(name), (values if isinstance(values, Column) else Column(values))._native))
            except (TypeError, ArgumentError) as error:
                raise type(error)(f"column {name!r}: {error}") from None
        _core.vortex_check_table(self._named)

    @property
    def num_rows(self) -> int:
        """The length of each column."""
        return self._named[0][1].size if self._named else 0

    @property
    def names(self) -> tuple[str, ...]:
        """Those of the columns."""
        return tuple(decoded(name) for name, _ in self._named)

    @property
    def columns(self) -> tuple[Column, ...]:
        """In the order of `names`."""
        return tuple(column_of(native) for _, native in self._named)

    def __getitem__(self, name: str) -> Column:
        wanted = encoded(name)
        for own, native in self._named:
            if own == wanted:
                return column_of(native)
        raise KeyError(f"there is no column {name!r} among {self.names}")

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def keys(self) -> tuple[str, ...]:
        """The names, so that `dict(table)` works."""
        return self.names

    def items(self) -> Iterator[tuple[str, Column]]:
        """Each name with its column."""
        return zip(self.names, self.columns, strict=True)

    def to(self, device: str) -> Table:
        """The same columns on `device`."""
        return table_of([(name, native.to(device)) for name, native in self._named])

    def __repr__(self) -> str:
        columns = ", ".join(f"{name!r}: {column.type}" for name, column in self.items())
        return f"<squall.vortex.Table of {self.num_rows} rows, {{{columns}}}>"

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _core.vortex_to_arrow_stream(self._named)

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, ...]:
        return _core.vortex_to_arrow(self._named, False)

    def __arrow_c_device_array__(self, requested_schema: object = None, **options: object) -> tuple[object, ...]:
        refuse_other_options(options)
        return _core.vortex_to_arrow(self._named, True)


def table_of(named: _Named) -> Table:
    table = Table.__new__(Table)
    table._named = named
    return table


def write(path: str | os.PathLike[str], table: Table | Mapping[str, Any]) -> None:
    """Store a Table, or a mapping that makes one. Readers of `path` find the old file or the whole new one.

    Columns hold booleans, numbers, or fixed-size lists of them. Those read from a file may also hold times, and
    decimals of up to 18 digits.
    """
    _core.vortex_write(os.fsencode(path), (table if isinstance(table, Table) else Table(table))._named)
