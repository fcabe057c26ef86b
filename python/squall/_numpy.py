"""NumPy's functions on fields. NumPy's scalars also come this way when they stand left of an operator."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from squall import _core
from squall._core import Field
from squall._errors import TraceError

# The operator if the field is on the left, and the one if it is on the right.
_COMPARISONS = {
    "equal": ("eq", "eq"),
    "not_equal": ("ne", "ne"),
    "less": ("lt", "gt"),
    "less_equal": ("le", "ge"),
    "greater": ("gt", "lt"),
    "greater_equal": ("ge", "le"),
}
_OPERATORS = {
    **_COMPARISONS,
    "add": ("add", "radd"),
    "subtract": ("sub", "rsub"),
    "multiply": ("mul", "rmul"),
    "divide": ("truediv", "rtruediv"),
    "remainder": ("mod", "rmod"),
    "bitwise_and": ("and", "rand"),
    "bitwise_or": ("or", "ror"),
    "bitwise_xor": ("xor", "rxor"),
    "left_shift": ("lshift", "rlshift"),
    "right_shift": ("rshift", "rrshift"),
}

_SAME_NAMES = (
    "cbrt ceil copysign cos cosh exp exp2 expm1 floor floor_divide hypot isfinite isinf isnan log log10 log1p log2 "
    "sign sin sinh sqrt tan tanh trunc"
)

_FUNCTIONS: dict[str, Callable[..., Field]] = {
    **{name: getattr(_core, name) for name in _SAME_NAMES.split()},
    **{f"arc{name}": getattr(_core, f"a{name}") for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
    "absolute": _core.abs,
    "conjugate": _core.conj,
    "maximum": _core.max,
    "minimum": _core.min,
    "power": _core.pow,
    "rint": _core.round,
    "square": lambda x: x * x,
    "negative": lambda x: -x,
    "positive": lambda x: +x,
    "invert": lambda x: ~x,
    "fabs": _core.abs,
    **dict.fromkeys(["deg2rad", "radians"], lambda x: x * (np.pi / 180)),
    **dict.fromkeys(["rad2deg", "degrees"], lambda x: x * (180 / np.pi)),
    "logical_not": lambda x: x == 0,
    "logical_and": lambda a, b: _truth(a) & _truth(b),
    "logical_or": lambda a, b: _truth(a) | _truth(b),
    "logical_xor": lambda a, b: _truth(a) ^ _truth(b),
}


def _truth(value: Any) -> Field:
    return _core.cast(value, np.bool_)


def _refusal(name: str) -> TraceError:
    return TraceError(
        f"numpy.{name} does not work on fields. Write it with Squall's functions: sum, min and max reduce along named "
        "dimensions, scan accumulates, and periodic(u, I)(I + 1) rolls."
    )


def apply_function(function: Any, args: tuple[Any, ...], kwargs: dict[str, object]) -> Field:
    if function is np.where and len(args) == 3:
        return _core.where(*args)
    if function is np.clip and len(args) == 3 and not kwargs:
        field, low, high = args
        field = field if low is None else _core.max(field, low)
        return cast(Field, field if high is None else _core.min(field, high))
    raise _refusal(function.__name__)


def apply_ufunc(args: tuple[Any, ...], options: dict[str, object]) -> Any:
    ufunc, method, *operands = args
    name = ufunc.__name__
    if method != "__call__" or options or (name not in _OPERATORS and name not in _FUNCTIONS):
        raise _refusal(
            name + ("" if method == "__call__" else f".{method}") + "".join(f" with {key}" for key in options)
        )
    # NumPy hands over its scalars as arrays when it compares.
    if name in _COMPARISONS and isinstance(operands[0], np.ndarray) and operands[0].ndim == 0:
        operands[0] = operands[0][()]
    if name in _FUNCTIONS:
        return _FUNCTIONS[name](*operands)
    side = 0 if isinstance(operands[0], Field) else 1
    return getattr(operands[side], f"__{_OPERATORS[name][side]}__")(operands[1 - side])
