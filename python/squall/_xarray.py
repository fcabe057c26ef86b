"""The coordinates of DataArrays, on their way from a program's arguments to its results."""

import sys
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from squall._core import Range
from squall._errors import ArgumentError


def is_data_array(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("xarray"), "DataArray", ()))


def names_of(data: Any) -> tuple[str, ...]:
    if not all(isinstance(name, str) for name in data.dims):
        raise TypeError(f"the dimensions of a DataArray must have strings as names, but are {data.dims}")
    return tuple(data.dims)


class Coordinate:
    """An xarray.Variable, and the index at which it starts on each of its dimensions."""

    def __init__(self, variable: Any, begins: dict[str, int]) -> None:
        self.variable = variable
        self.spans = {dim: range(begins[dim], begins[dim] + size) for dim, size in variable.sizes.items()}

    def on(self, spans: dict[str, range]) -> Any:
        """The part at these indices, or None unless it covers them."""
        cuts = {}
        for dim, own in self.spans.items():
            wanted = spans.get(dim)
            if wanted is None or wanted.start < own.start or wanted.stop > own.stop:
                return None
            cuts[dim] = slice(wanted.start - own.start, wanted.stop - own.start)
        return self.variable.isel(cuts)

    def agrees_with(self, other: "Coordinate") -> bool:
        if self.spans.keys() != other.spans.keys():
            return False
        shared = {
            dim: range(max(own.start, other.spans[dim].start), min(own.stop, other.spans[dim].stop))
            for dim, own in self.spans.items()
        }
        return not all(shared.values()) or bool(self.on(shared).broadcast_equals(other.on(shared)))


class Labels:
    """The coordinates of one array. None marks a name on which arguments disagreed."""

    def __init__(self, coordinates: dict[Hashable, Coordinate | None]) -> None:
        self.coordinates = coordinates
        # A time loop meets the same pairs at every step. None stands for this object, which must not keep itself alive.
        self.merged: weakref.WeakKeyDictionary[Labels, Labels | None] = weakref.WeakKeyDictionary()

    @staticmethod
    def of(data: Any, ranges: Sequence[Range]) -> "Labels":
        begins = {range_.dim.name: range_.begin for range_ in ranges}
        return Labels({name: Coordinate(variable, begins) for name, variable in data.coords.variables.items()})

    def __reduce__(self) -> tuple[Any, ...]:
        return Labels, (self.coordinates,)


def merge(first: Labels, second: Labels, describe: Callable[[], str]) -> Labels:
    """Both sets of coordinates. Programs match points by index, so a dimension's own coordinate must agree."""
    if second in first.merged:
        return first.merged[second] or first
    coordinates = dict(first.coordinates)
    for name, new in second.coordinates.items():
        old = coordinates.setdefault(name, new)
        if old is new:
            continue
        if old and new and old.agrees_with(new):
            coordinates[name] = max(old, new, key=lambda coordinate: coordinate.variable.size)
        elif old and new and name in old.spans and name in new.spans:
            raise ArgumentError(
                f"{describe()} has other coordinates along {name} than an earlier argument at the same indices. Squall "
                f"matches points by index: use xarray.align, give ranges to squall.asarray, or drop_vars({name!r})."
            )
        else:
            coordinates[name] = None
    first.merged[second] = None if coordinates == first.coordinates else Labels(coordinates)
    return first.merged[second] or first


def to_data_array(values: np.ndarray[Any, Any], ranges: Sequence[Range], labels: Labels | None) -> Any:
    import xarray

    spans = {range_.dim.name: range(range_.begin, range_.end) for range_ in ranges}
    parts = {name: found.on(spans) for name, found in (labels.coordinates if labels else {}).items() if found}
    return xarray.DataArray(values, {name: part for name, part in parts.items() if part is not None}, tuple(spans))
