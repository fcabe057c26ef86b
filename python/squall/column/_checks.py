"""Says what is wrong with an argument, where the native module could only list its signatures."""

import numbers
import operator
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from squall._array import Array
from squall._core import Field
from squall._errors import ArgumentError
from squall._importing import asarray, own_names

T = TypeVar("T")

# The field of a dataclass that a program receives as it is.
STATIC: Mapping[str, bool] = {"static": True}


def refusal(noun: str, expected: str, value: object) -> TypeError:
    return TypeError(f"{noun} must be {expected}, but got {reprlib.repr(value)}")


def instance(noun: str, value: T, kind: type) -> T:
    if not isinstance(value, kind):
        raise refusal(noun, f"a {kind.__name__}", value)
    return value


def function(noun: str, value: T) -> T:
    if not callable(value):
        raise refusal(noun, "a function", value)
    return value


def mapping(noun: str, value: T, of: str = "fields") -> T:
    if not isinstance(value, Mapping):
        raise refusal(noun, f"a mapping from names to {of}", value)
    return value


def operand(noun: str, value: T) -> T:
    if not hasattr(value, "__float__") and not isinstance(value, complex):
        raise refusal(noun, "a Field or a number", value)
    return value


def real(noun: str, value: object) -> float:
    if not isinstance(value, numbers.Real):
        raise refusal(noun, "a real number", value)
    return float(value)


def count(noun: str, value: Any) -> int:
    if isinstance(value, Field):
        raise TypeError(f"{noun} must be known while the program is traced, but is a Field. Mark the argument static.")
    if not hasattr(value, "__index__"):
        raise refusal(noun, "an integer", value)
    number = operator.index(value)
    if abs(number) >= 2**31:
        raise ArgumentError(f"{noun} must fit in 32 bits, but is {number}")
    return number


def names(noun: str, value: Iterable[str]) -> tuple[str, ...]:
    if isinstance(value, str):
        raise TypeError(f"{noun} must be a list of names, but is one string. Write [{value!r}].")
    listed = tuple(value) if isinstance(value, Iterable) else None
    if listed is None or not all(isinstance(name, str) for name in listed):
        raise refusal(noun, "a list of names", value)
    return listed


def block_names(noun: str, value: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    listed = list(value) if isinstance(value, Iterable) else None
    if listed is None or not all(isinstance(name, tuple | list) for name in listed):
        raise refusal(noun, "a list of (row, column) tuples", value)
    return listed


def arrays(noun: str, state: Mapping[str, Any]) -> dict[str, Array]:
    """Takes the arrays that a program would."""
    for name, value in mapping(noun, state, "arrays").items():
        is_total = getattr(value, "ndim", None) == 0
        if not isinstance(value, Array) and (isinstance(value, Field) or (own_names(value) is None and not is_total)):
            raise refusal(f"{name!r} in {noun}", "an array with named dimensions, outside a program", value)
    return {name: value if isinstance(value, Array) else asarray(value) for name, value in state.items()}
