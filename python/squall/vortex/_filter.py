"""Filters."""

from __future__ import annotations

from typing import NoReturn

from squall._core import VortexFilter
from squall.vortex._values import Value, encoded, literal_of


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
