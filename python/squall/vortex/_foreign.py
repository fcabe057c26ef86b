"""Columns and tables of other libraries, each of which keeps nulls in its own way."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from squall._errors import ArgumentError
from squall._memory import is_instance


def pyarrow_for(purpose: str) -> Any:
    try:
        return importlib.import_module("pyarrow")
    except ImportError:
        raise ImportError(f"{purpose} needs pyarrow: pip install pyarrow") from None


def _split_masked(values: Any) -> tuple[Any, Any]:
    mask = np.ma.getmaskarray(values)
    rows = mask.any(axis=tuple(range(1, mask.ndim)))
    if mask.ndim > 1 and not mask[rows].all():
        raise ArgumentError("a masked matrix must have whole rows masked")
    return values.data, ~rows


def _split_arrow(values: Any) -> tuple[Any, Any]:
    pa = pyarrow_for("taking a column that may have nulls")
    if not isinstance(values, pa.Array):
        is_stream = hasattr(values, "__arrow_c_stream__") and not is_instance(values, "pandas", "Series")
        values = (pa.chunked_array if is_stream else pa.array)(values)
    if isinstance(values, pa.ChunkedArray):
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    is_matrix = pa.types.is_fixed_size_list(values.type)
    numbers = values.flatten() if is_matrix else values.drop_null() if values.null_count else values
    if not any(test(numbers.type) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)):
        raise ArgumentError(f"it holds {values.type}, but only booleans, numbers and fixed-size lists of them will do")
    if numbers.null_count:
        raise ArgumentError("a fixed-size list must have whole rows null, not single elements")
    row = (values.type.list_size,) if is_matrix else ()
    stored = numbers.to_numpy(zero_copy_only=False).reshape(len(values) - values.null_count, *row)
    if values.null_count == 0:
        return stored, None
    valid = values.is_valid().to_numpy(zero_copy_only=False)
    spread = np.zeros((len(values), *row), stored.dtype)
    spread[valid] = stored
    return spread, valid


def split_nulls(values: Any) -> tuple[Any, Any]:
    """Plain values, and which rows are valid, or None. Asked for an array, pandas and Polars would make nulls NaN."""
    if is_instance(values, "numpy.ma", "MaskedArray"):
        return _split_masked(values)
    if isinstance(getattr(values, "dtype", None), np.dtype):
        return values, None
    is_of_pandas = type(values).__module__.partition(".")[0] == "pandas" and hasattr(values, "dtype")
    if is_of_pandas or hasattr(values, "__arrow_c_array__") or hasattr(values, "__arrow_c_stream__"):
        return _split_arrow(values)
    return values, None


def named_columns(table: Any) -> Iterable[tuple[str, Any]]:
    if hasattr(table, "items"):
        return list(table.items())
    if not hasattr(table, "__arrow_c_stream__"):
        raise TypeError(f"expected a mapping from names to arrays, but got a {type(table).__name__}")
    table = pyarrow_for("taking a table through Arrow").table(table)
    return zip(table.column_names, table.columns, strict=True)
