"""Filters, and the values in them."""

from __future__ import annotations

import datetime
import decimal
from typing import NoReturn

import numpy as np

from squall._core import VortexFilter, VortexLiteral
from squall._errors import ArgumentError

Value = bool | int | float | str | bytes | decimal.Decimal | datetime.date | datetime.time | np.generic

_NANOSECONDS = {"W": 604800 * 10**9, "D": 86400 * 10**9, "h": 3600 * 10**9, "m": 60 * 10**9, "s": 10**9}
_NANOSECONDS |= {"ms": 10**6, "us": 10**3, "ns": 1}


def encoded(text: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"a name must be a str, but is {text!r}")
    return text.encode(errors="surrogateescape")


def decoded(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


def _nanoseconds_of(value: datetime.date | datetime.time | np.datetime64) -> int:
    if isinstance(value, np.datetime64):
        unit, count = np.datetime_data(value.dtype)
        if unit in ("Y", "M"):
            value, unit, count = value.astype("datetime64[D]"), "D", 1
        if unit not in _NANOSECONDS or np.isnat(value):
            raise ArgumentError(f"{value!r} is no time that a column can hold")
        return int(value.astype(np.int64)) * count * _NANOSECONDS[unit]
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date(1970, 1, 1), value, None)
    elif not isinstance(value, datetime.datetime):
        value = datetime.datetime.combine(value, datetime.time())
    since = value - datetime.datetime(1970, 1, 1, tzinfo=None if value.utcoffset() is None else datetime.timezone.utc)
    # pandas' timestamps are datetimes with nanoseconds.
    return since // datetime.timedelta(microseconds=1) * 1000 + int(getattr(value, "nanosecond", 0))


def literal_of(value: Value) -> VortexLiteral:
    if isinstance(value, datetime.date | datetime.time | np.datetime64):
        return VortexLiteral.time(*divmod(_nanoseconds_of(value), 10**9), isinstance(value, datetime.time))
    if isinstance(value, int | np.integer | np.bool_) and not isinstance(value, np.timedelta64):
        return VortexLiteral.integer(str(int(value)))
    if isinstance(value, float | np.floating):
        return VortexLiteral.real(float(value))
    if isinstance(value, decimal.Decimal):
        return VortexLiteral.decimal(str(value)) if value.is_finite() else VortexLiteral.real(float(value))
    if isinstance(value, str | bytes):
        return VortexLiteral.text(encoded(value) if isinstance(value, str) else value)
    raise TypeError(f"expected a number, a string, bytes, a Decimal, a date or a time, but got {value!r}")


class Filter:
    """A condition on rows. Compare a `col` with a value, and join the results with `&` and `|`.

    A null passes no comparison, and a NaN only `!=`. Strings compare by their bytes. It can have up to 4,096
    comparisons.
    """

    __module__ = "squall.vortex"

    def __init__(self) -> None:
        """Pass every row."""
        self._native = VortexFilter()

    def __and__(self, other: Filter) -> Filter:
        return _filter_of(self._native.both(other._native)) if isinstance(other, Filter) else NotImplemented

    def __or__(self, other: Filter) -> Filter:
        return _filter_of(self._native.either(other._native)) if isinstance(other, Filter) else NotImplemented

    def __bool__(self) -> NoReturn:
        raise TypeError("join filters with & and |, not with `and`, `or` or a chain: (col('x') > 0) & (col('x') < 9)")


def _filter_of(native: VortexFilter) -> Filter:
    made = Filter()
    made._native = native
    return made


class ColumnName:
    """A column's name, to be compared with a value. Make one with `col`."""

    __module__ = "squall.vortex"
    # NumPy's scalars would otherwise make an array of it.
    __array_ufunc__ = None

    def __init__(self, name: str) -> None:
        self._name = encoded(name)

    def _compare(self, relation: str, value: Value) -> Filter:
        return _filter_of(VortexFilter.compare(self._name, relation, literal_of(value)))

    def __eq__(self, value: Value) -> Filter:  # type: ignore[override]
        return self._compare("==", value)

    def __ne__(self, value: Value) -> Filter:  # type: ignore[override]
        return self._compare("!=", value)

    def __lt__(self, value: Value) -> Filter:
        return self._compare("<", value)

    def __le__(self, value: Value) -> Filter:
        return self._compare("<=", value)

    def __gt__(self, value: Value) -> Filter:
        return self._compare(">", value)

    def __ge__(self, value: Value) -> Filter:
        return self._compare(">=", value)


def col(name: str) -> ColumnName:
    """Start a filter, as in `(col("depth") > 200) & (col("name") == "Argo")`.

    Comparisons are exact: no value is rounded to the column's type. A datetime without a zone counts as UTC.
    """
    return ColumnName(name)
