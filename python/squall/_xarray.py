"""The coordinates of DataArrays, on their way from a program's arguments to its results."""

import sys
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from squall._core import Dim, Range
from squall._errors import ArgumentError


def is_data_array(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("xarray"), "DataArray", ()))


def names_of(data: Any) -> tuple[str, ...]:
    if not all(isinstance(name, str) for name in data.dims):
        raise TypeError(f"the dimensions of a DataArray must have strings as names, but are {data.dims}")
    return tuple(data.dims)


def is_loaded(data: Any) -> bool:
    """If not, its values are read into an array that the file's Dataset may never see again."""
    return bool(getattr(data.variable, "_in_memory", True))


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
        self.restricted: dict[tuple[Dim, ...], Labels | None] = {}

    @staticmethod
    def of(data: Any, ranges: Sequence[Range]) -> "Labels":
        begins = {range_.dim.name: range_.begin for range_ in ranges}
        return Labels({name: Coordinate(variable, begins) for name, variable in data.coords.variables.items()})

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickles name this class, so it must stay here.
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
        is_old_an_index, is_new_an_index = (found is not None and name in found.spans for found in (old, new))
        if old and new and old.agrees_with(new):
            coordinates[name] = max(old, new, key=lambda coordinate: coordinate.variable.size)
        elif is_old_an_index and is_new_an_index:
            raise ArgumentError(
                f"{describe()} has other coordinates along {name} than an earlier argument at the same indices. Squall "
                f"matches points by index: use xarray.align, give ranges to squall.asarray, or drop_vars({name!r})."
            )
        elif not is_old_an_index:
            coordinates[name] = new if is_new_an_index else None
    first.merged[second] = None if coordinates == first.coordinates else Labels(coordinates)
    return first.merged[second] or first


def give(array: Any, labels: Labels) -> None:
    """Give a result those coordinates that lie along its dimensions."""
    dims = array.dims
    if dims not in labels.restricted:
        kept = {name: found for name, found in labels.coordinates.items() if not found or set(found.spans) <= set(dims)}
        labels.restricted[dims] = None if kept == labels.coordinates else Labels(kept)
    array._labels = labels.restricted[dims] or labels


def to_data_array(values: np.ndarray[Any, Any], ranges: Sequence[Range], labels: Labels | None) -> Any:
    import xarray

    spans = {range_.dim.name: range(range_.begin, range_.end) for range_ in ranges}
    coordinates = labels.coordinates if labels else {}
    # A scalar coordinate cannot have the name of a dimension.
    parts = {
        name: found.on(spans) for name, found in coordinates.items() if found and (found.spans or name not in spans)
    }
    return xarray.DataArray(values, {name: part for name, part in parts.items() if part is not None}, tuple(spans))
