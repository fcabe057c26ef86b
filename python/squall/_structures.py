"""Tells the native tree walker what it has found, where that is not a built-in type."""

import dataclasses
import enum
import functools
import numbers
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

import numpy as np

from squall import _core
from squall._errors import ArgumentError
from squall._importing import asarray, own_names

T = TypeVar("T")

# The reals and complex numbers that an f64 or a c128 holds exactly.
INEXACT_TYPES = (float, complex, np.float16, np.float32, np.complex64)


@dataclasses.dataclass(frozen=True)
class Static(Generic[T]):
    """What `as_static` returns."""

    value: T


def as_static(value: T) -> Static[T]:
    """Pass a value to a program's function as it is, so that it can drive an `if` or a loop.

    It may be anything hashable, or a structure of such values. Each new value is traced and compiled. Strings, enums,
    None, dimensions, ranges, shifts and dtypes are always static.
    """
    return Static(value)


class Kind(enum.IntEnum):
    """As in tree.hpp."""

    NUMBER = 1
    FIELD = 2
    FIXED = 4
    TUPLE = 5
    LIST = 6
    DICT = 7
    NAMED_TUPLE = 8
    DATACLASS = 9
    MARKED = 10
    OTHER = 11


# The first that fits counts: an IntEnum is also a number, and so, for NumPy, is a time span.
_KINDS: tuple[tuple[Kind, tuple[type, ...]], ...] = (
    (Kind.FIELD, (_core.Field,)),
    (Kind.MARKED, (Static,)),
    (Kind.FIXED, (str, bytes, enum.Enum, type(None), _core.Dim, _core.Range, _core.Shift, np.dtype, type)),
    (Kind.OTHER, (np.timedelta64,)),
    (Kind.NUMBER, (numbers.Complex, np.bool_)),
    (Kind.TUPLE, (tuple,)),
    (Kind.LIST, (list,)),
    (Kind.DICT, (Mapping,)),
)


class Layout:
    """How the values of one class are taken apart and put together."""

    def __init__(self, of: Any) -> None:
        self.type = of
        self.kind = int(next((kind for kind, bases in _KINDS if issubclass(of, bases)), Kind.OTHER))
        self.names: tuple[str, ...] = ()
        self._static_names: set[str] = set()
        if self.kind == Kind.TUPLE and hasattr(of, "_fields"):
            self.kind, self.names = int(Kind.NAMED_TUPLE), tuple(of._fields)
        elif self.kind in (Kind.OTHER, Kind.DICT) and dataclasses.is_dataclass(of):
            fields = dataclasses.fields(of)
            self.kind, self.names = int(Kind.DATACLASS), tuple(field.name for field in fields)
            self._static_names = {field.name for field in fields if field.metadata.get("static")}

    def contents(self, value: Any) -> list[object]:
        if self.kind != Kind.DATACLASS:
            return [value[key] for key in value] if self.kind == Kind.DICT else list(value)
        try:
            return [
                Static(getattr(value, name)) if name in self._static_names else getattr(value, name)
                for name in self.names
            ]
        except AttributeError as error:
            raise TypeError(f"a field of a dataclass has no value: {error}") from None

    def build(self, contents: list[object]) -> object:
        # A constructor may check or convert what it is given, which suits neither fields nor a second pass.
        if self.kind == Kind.NAMED_TUPLE:
            return tuple.__new__(self.type, contents)
        value = object.__new__(self.type)
        for name, content in zip(self.names, contents, strict=False):
            object.__setattr__(value, name, content)
        return value


layout_of = functools.lru_cache(maxsize=1024)(Layout)


def container_key(value: object) -> object:
    """A static container may hold more than its contents show, so its own equality counts too, if it can be hashed."""
    try:
        hash(value)
    except TypeError:
        return type(value)
    return tuple if type(value) is tuple else value


def named_items(value: object) -> list[tuple[object, object]] | None:
    """None for anything but a mapping."""
    return list(value.items()) if isinstance(value, Mapping) else None


def as_builtin_number(value: Any) -> bool | int | float | complex | None:
    """None for an array."""
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, np.timedelta64 | np.datetime64):
        raise TypeError(f"{value!r} is not a number. Divide it by a unit, such as numpy.timedelta64(1, 's').")
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        try:
            return float(value)
        except OverflowError:
            raise ArgumentError(f"a {type(value).__name__} is too large for an f64") from None
    if isinstance(value, numbers.Complex):
        return complex(value)
    if not _is_array(value):
        raise TypeError(f"expected a Field or a number, but got {value!r}")
    return None


def _is_array(value: object) -> bool:
    return any(hasattr(type(value), name) for name in ("__dlpack__", "__array__", "__cuda_array_interface__"))


def as_leaf(value: Any, is_static: bool, describe: Callable[[], str]) -> object:
    """What stands in a tree for a value that is neither a structure nor a number: itself if static, else an Array."""
    kind = type(value).__name__
    is_column = hasattr(type(value), "_as_argument")
    if is_static:
        if (is_column or _is_array(value)) and not isinstance(value, np.generic):
            raise TypeError(f"{describe()} is static, but is a {kind}, whose values are not known while tracing")
        try:
            hash(value)
        except TypeError:
            raise TypeError(f"{describe()} is static, so it must be hashable, but is a {kind}") from None
        return value
    if is_column:
        try:
            return value._as_argument()
        except ArgumentError as error:
            raise ArgumentError(f"{describe()}: {error}") from None
    if not _is_array(value):
        raise TypeError(
            f"{describe()} is a {kind}, but must be an array, a number, a Connectivity, a string, an enum, None, "
            "a Dim, or a tuple, list, dict, named tuple or dataclass of these. Mark anything else with "
            "squall.as_static."
        )
    if own_names(value) is None and getattr(value, "ndim", None) != 0:
        raise TypeError(
            f"{describe()} is a {kind}, whose dimensions have no names. Name them with squall.asarray(array, (J, I)), "
            "which copies nothing."
        )
    try:
        return asarray(value)
    except TypeError as error:
        raise TypeError(f"{describe()}: {error}") from None
    except ArgumentError as error:
        raise ArgumentError(f"{describe()}: {error}") from None
