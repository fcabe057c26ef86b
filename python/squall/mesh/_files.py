"""Mesh files. The conventions are the C++ library's; this only hands it a file's variables."""

from __future__ import annotations

import contextlib
import importlib
import math
import os
import pathlib
import threading
import warnings
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import numpy.typing as npt

from squall import _core
from squall._errors import FileError

if TYPE_CHECKING:
    import xarray

    from squall.mesh import Mesh

    Source = str | os.PathLike[str] | xarray.Dataset

# libnetcdf is not thread-safe, and netCDF4 calls it without the GIL.
_lock = threading.RLock()


def _sort_attributes(attributes: Mapping[Any, Any]) -> tuple[dict[str, str], dict[str, list[float]]]:
    texts, numbers = {}, {}
    for name, value in attributes.items():
        if isinstance(value, str | bytes):
            texts[str(name)] = (value if isinstance(value, bytes) else value.encode(errors="replace")).decode(
                errors="replace"
            )
        elif isinstance(value, int | float | np.generic | np.ndarray) and np.asarray(value).dtype.kind in "biuf":
            numbers[str(name)] = np.asarray(value, np.float64).ravel().tolist()
    return texts, numbers


class _Dataset:
    """What the native module reads a file through."""

    def __init__(self, attributes: Mapping[Any, Any]) -> None:
        self.attributes = _sort_attributes(attributes)
        self.headers: list[tuple[Any, ...]] = []
        self._variables: list[Any] = []

    def add(self, name: object, variable: Any, dims: tuple[object, ...], attributes: Mapping[Any, Any]) -> None:
        holds_numbers = isinstance(variable.dtype, np.dtype) and variable.dtype.kind in "iuf"
        size = variable.dtype.itemsize if holds_numbers else 0
        shape = list(zip(map(str, dims), variable.shape, strict=True))
        self.headers.append((str(name), shape, _sort_attributes(attributes), size))
        self._variables.append(variable)

    def read(self, number: int, box: list[tuple[int, int]]) -> npt.NDArray[np.float64]:
        try:
            values = self._variables[number][tuple(slice(*ends) for ends in box)]
            return np.ascontiguousarray(values, np.float64).ravel()
        except (OSError, RuntimeError) as error:
            raise FileError(f"{self.headers[number][0]}: {error}") from error


def _least_classic_size(file: Any) -> int:
    """The bytes of the header and the values, by the grammar of the classic formats."""
    count = 8 if file.data_model == "NETCDF3_64BIT_DATA" else 4
    offset = 4 if file.data_model == "NETCDF3_CLASSIC" else 8

    def counted(size: int) -> int:
        return count + size + -size % 4

    def listed(owner: Any) -> int:
        values = {name: owner.getncattr(name, encoding="latin-1") for name in owner.ncattrs()}
        sizes = {name: len(value) if isinstance(value, str | bytes) else value.nbytes for name, value in values.items()}
        return 4 + count + sum(counted(len(name)) + 4 + counted(size) for name, size in sizes.items())

    total = 12 + 3 * count + listed(file) + sum(counted(len(name)) + count for name in file.dimensions)
    for name, variable in file.variables.items():
        total += counted(len(name)) + count * (variable.ndim + 2) + 4 + offset + listed(variable)
        total += math.prod(variable.shape) * variable.dtype.itemsize
    return total


@contextlib.contextmanager
def _open_file(path: str) -> Iterator[_Dataset]:
    try:
        library = importlib.import_module("netCDF4")
    except ImportError as error:
        raise FileError("that needs the package netCDF4. Run `pip install netCDF4`.") from error
    with _lock:
        try:
            # An existing file under its canonical name cannot be taken for a URL.
            found = pathlib.Path(path).resolve(strict=True)
            file = library.Dataset(found)
        except (OSError, RuntimeError, ValueError) as error:
            raise FileError(getattr(error, "strerror", None) or str(error)) from error
        with file:
            # libnetcdf would read zeros from what is missing.
            size = found.stat().st_size
            if file.data_model.startswith("NETCDF3") and size < (needed := _least_classic_size(file)):
                raise FileError(f"the file is cut short: it has {size} bytes, but its header describes {needed}")
            file.set_auto_maskandscale(False)
            dataset = _Dataset(file.__dict__)
            for name, variable in file.variables.items():
                dataset.add(name, variable, variable.dimensions, variable.__dict__)
            yield dataset


def _from_xarray(source: xarray.Dataset) -> _Dataset:
    dataset = _Dataset(source.attrs)
    for name, variable in source.variables.items():
        # decode_coords="all" moves this one. The rest of the encoding has been applied to the values.
        moved = {key: value for key, value in variable.encoding.items() if key == "node_coordinates"}
        dataset.add(name, variable, variable.dims, {**moved, **variable.attrs})
    return dataset


def _name_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    if not all(hasattr(source, name) for name in ("variables", "attrs", "encoding")):
        raise TypeError(f"a mesh is read from a path or an xarray Dataset, not from {type(source).__name__}")
    return str(source.encoding.get("source", "the dataset"))


@contextlib.contextmanager
def _open(source: Source, what: str) -> Iterator[_Dataset]:
    name = _name_of(source)
    try:
        if isinstance(source, str | os.PathLike):
            with _open_file(name) as dataset:
                yield dataset
        else:
            yield _from_xarray(source)
    except FileError as error:
        raise FileError(f"cannot read {what} from {name}: {error}") from error.__cause__


def read(source: Source) -> Mesh:
    """Reads an ICON, MPAS or UGRID mesh from a path or an xarray Dataset, and keeps its numbering.

    What had to be mended is warned of, and listed in the mesh's `warnings`. Broken vertices or cells raise FileError.
    A path needs the package netCDF4.
    """
    with _open(source, "a mesh") as dataset:
        mesh = cast("Mesh", _core.read_mesh(dataset))
    for warning in mesh.warnings:
        warnings.warn(f"{_name_of(source)}: {warning}", stacklevel=2)
    return mesh


def read_zones(source: Source) -> dict[str, list[int]]:
    """The zones that an ICON file addresses as ranges of indices, for `renumber(mesh, **zones)`."""
    with _open(source, "zones") as dataset:
        return dict(zip(("vertices", "edges", "cells"), _core.read_zones(dataset), strict=True))


def report(path: str, as_json: bool) -> bytes:
    """What `squall inspect` prints."""
    with _open(path, "a mesh") as dataset:
        return _core.report_mesh(dataset, os.fsencode(path), as_json)
