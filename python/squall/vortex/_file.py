"""Opening and reading."""

from __future__ import annotations

import mmap
import operator
import os
import threading
from collections.abc import Sequence
from typing import Any, BinaryIO, Protocol

import numpy as np

from squall import _core
from squall._core import VortexBatches, VortexFile, VortexLimits, VortexReadOptions
from squall._errors import ArgumentError
from squall.vortex._column import Compressed, Type
from squall.vortex._filter import Filter
from squall.vortex._foreign import pyarrow_for
from squall.vortex._table import Table, table_of
from squall.vortex._values import encoded

_Rows = range | slice | tuple[int, int]


class Source(Protocol):
    """Bytes that are kept anywhere, such as in an object store."""

    @property
    def size(self) -> int:
        """How many there are."""

    def read_at(self, offset: int, length: int, /) -> bytes:
        """Exactly `length` of them. Several threads call it at once."""


class _Seeking:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._lock = file, threading.Lock()
        file.seek(0, os.SEEK_END)
        self.size = file.tell()
        self.name = getattr(file, "name", "the file object")

    def read_at(self, offset: int, length: int) -> bytes:
        parts = []
        with self._lock:
            self._file.seek(offset)
            while length > 0 and (part := self._file.read(length)):
                parts.append(part)
                length -= len(part)
        return b"".join(parts)


class Batches:
    """An iterator of Tables. Make one with `File.batches`. Libraries that take a stream of Arrow's take it too."""

    __module__ = "squall.vortex"

    def __init__(self, native: VortexBatches, no_rows: Table) -> None:
        self._native, self._no_rows, self._lock = native, no_rows, threading.Lock()

    def __iter__(self) -> Batches:
        return self

    def __next__(self) -> Table:
        with self._lock:
            named = self._native.next()
        if named is None:
            raise StopIteration
        return table_of(named)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        pa = pyarrow_for("a stream of batches")
        schema = pa.record_batch(self._no_rows).schema
        batches = (pa.record_batch(table.to("cpu")) for table in self)
        return pa.RecordBatchReader.from_batches(schema, batches).__arrow_c_stream__(requested_schema)


def _names_of(columns: str | Sequence[str] | None) -> list[bytes]:
    if columns is None:
        return []
    names = [encoded(name) for name in ([columns] if isinstance(columns, str) else columns)]
    if not names:
        raise ArgumentError("columns is empty. Name at least one, or pass None for all.")
    return names


class File:
    """An open file. Make one with `open`. Threads may share it, and a `with` block closes it."""

    __module__ = "squall.vortex"

    def __init__(self, native: VortexFile) -> None:
        self._open: VortexFile | None = native

    @property
    def _native(self) -> VortexFile:
        if (native := self._open) is None:
            raise ArgumentError("the file is closed")
        return native

    def close(self) -> None:
        """Let go of the source. What was read stays, and batches that were begun go on."""
        self._open = None

    def __enter__(self) -> File:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def schema(self) -> Type:
        """A structure with a field for each column. A file that holds no structure has the one column 'values'."""
        return Type(self._native.schema)

    @property
    def num_rows(self) -> int:
        """The length of each column."""
        return self._native.num_rows

    def _options(self, rows: _Rows | None, filter: Filter | None, device: str) -> VortexReadOptions:
        if filter is not None and not isinstance(filter, Filter):
            raise TypeError(f"filter must be made as in col('x') > 0, but is {filter!r}")
        if isinstance(rows, slice):
            rows = range(self.num_rows)[rows]
            rows = range(rows.start, max(rows.start, rows.stop), rows.step)
        if isinstance(rows, range):
            if rows.step != 1:
                raise ArgumentError(f"rows must have a step of 1, but has {rows.step}")
            rows = (rows.start, rows.stop)
        if rows is not None and not (isinstance(rows, tuple) and len(rows) == 2):
            raise TypeError(f"rows must be a range, a slice or a tuple (begin, end), but is {rows!r}")
        ends = None if rows is None else (operator.index(rows[0]), operator.index(rows[1]))
        return VortexReadOptions(ends, (Filter() if filter is None else filter)._native, device)

    def read(
        self,
        columns: str | Sequence[str] | None = None,
        *,
        rows: _Rows | None = None,
        filter: Filter | None = None,
        device: str = "cpu",
    ) -> Table:
        """Decode columns.

        Args:
            columns: Their names. By default all.
            rows: `range(begin, end)` or `(begin, end)`, which the file must have, or a slice, which is cut to it.
            filter: Chooses among those rows, as in `col("depth") > 200`. Its columns need not be read.
            device: 'cpu', 'gpu' or 'gpu:N'.
        """
        return table_of(self._native.read(_names_of(columns), self._options(rows, filter, device)))

    def batches(
        self,
        max_rows: int,
        columns: str | Sequence[str] | None = None,
        *,
        rows: _Rows | None = None,
        filter: Filter | None = None,
        device: str = "cpu",
    ) -> Batches:
        """What `read` gives, in tables of 1 to `max_rows` rows, for files that are larger than memory."""
        native = self._native.batches(operator.index(max_rows), _names_of(columns), self._options(rows, filter, device))
        return Batches(native, self.read(columns, rows=(0, 0)))

    def load(self, column: str, device: str = "cpu", *, rows: _Rows | None = None) -> Compressed:
        """Bring a column of booleans, numbers, decimals or times to a device and check it, but leave it compressed."""
        return Compressed(self._native.load(encoded(column), self._options(rows, None, device)))

    def __repr__(self) -> str:
        if self._open is None:
            return "<squall.vortex.File, closed>"
        return f"<squall.vortex.File of {self.num_rows} rows, {self.schema}>"


def open(
    source: str | os.PathLike[str] | bytes | bytearray | memoryview | mmap.mmap | BinaryIO | Source,
    *,
    max_depth: int = VortexLimits().max_depth,
    max_decoded_bytes: int = VortexLimits().max_decoded_bytes,
) -> File:
    """Read the footer of a Vortex file.

    Args:
        source: A path; the file's bytes, which are not copied and must not change; a binary file object that can seek;
            or a Source.
        max_depth: How deeply types, layouts and encodings may each nest, up to 256.
        max_decoded_bytes: What one read, batch or load may allocate for decoded values, intermediate ones included. A
            filter may take as much again for the rows that it tests.
    """
    limits = VortexLimits()
    limits.max_depth, limits.max_decoded_bytes = operator.index(max_depth), operator.index(max_decoded_bytes)
    given: Any = source
    if isinstance(given, str | os.PathLike):
        return File(_core.vortex_open_path(os.fsencode(given), limits))
    try:
        memory = np.frombuffer(memoryview(given), np.uint8)
    except TypeError:
        pass
    else:
        return File(_core.vortex_open_memory(memory.ctypes.data, memory.size, memory, limits))
    # pyarrow's files have a read_at too, with its arguments the other way round.
    if hasattr(given, "seek") and hasattr(given, "read"):
        given = _Seeking(given)
    if not hasattr(given, "read_at") or not hasattr(given, "size"):
        raise TypeError(f"expected a path, bytes, a file object or a Source, but got a {type(given).__name__}")
    name = encoded(str(getattr(given, "name", "the source")))
    return File(_core.vortex_open_source(given.size, lambda *place: bytes(given.read_at(*place)), name, limits))


Source.__module__ = "squall.vortex"
