"""The forms in which arguments may be given."""

from collections.abc import Sequence
from typing import Any

from squall._array import Array
from squall._core import Range
from squall._importing import asarray, own_names

Ranges = Range | Sequence[Range]


def listed(ranges: Ranges) -> list[Range]:
    given: list[Any] = list(ranges) if isinstance(ranges, tuple | list) else [ranges]
    for range_ in given:
        if not isinstance(range_, Range):
            raise TypeError(f"expected ranges, such as (J.range(0, m), I.range(0, n)), but got {range_!r}")
    return given


def named(data: Any) -> Array:
    if isinstance(data, Array):
        return data
    if own_names(data) is None:
        advice = " Name its dimensions with squall.asarray." if hasattr(data, "shape") else ""
        raise TypeError(f"expected one Array, but got a {type(data).__name__}.{advice}")
    return asarray(data)


def all_named(arrays: Array | Sequence[Array]) -> list[Array]:
    return [named(array) for array in (arrays if isinstance(arrays, tuple | list) else [arrays])]
