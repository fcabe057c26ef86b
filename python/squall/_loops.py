"""Loops inside a program."""

from collections.abc import Callable
from typing import Any, overload

from squall import _core
from squall._core import Field, Sweep
from squall.typing import DimLike, FieldLike


@overload
def scan(dim: DimLike | Sweep, body: Callable[..., FieldLike], init: FieldLike, *inputs: Any) -> Field: ...
@overload
def scan(dim: DimLike | Sweep, body: Callable[..., Any], init: Any, *inputs: Any) -> Any: ...
def scan(dim: DimLike | Sweep, body: Callable[..., Any], init: Any, *inputs: Any) -> Any:
    """Run `carry = body(carry, *inputs)` level by level, and return the carry after each level.

    It runs upward over the range that the inputs share, or downward if `dim` is `downward(K)`. The carry starts as
    `init`, which has no `dim`. It and each input may be a field, a number or a structure of them. `body` may be traced
    more than once, to find the dtype of a carry that starts as a number.
    """
    sweep = dim if isinstance(dim, Sweep) else _core.upward(dim)
    return _core.scan(sweep, body, init, inputs)


@overload
def iterate(
    body: Callable[[Field], FieldLike], init: FieldLike, until: Callable[[Field], FieldLike], max_steps: FieldLike
) -> Field: ...
@overload
def iterate(body: Callable[[Any], Any], init: Any, until: Callable[[Any], FieldLike], max_steps: FieldLike) -> Any: ...
def iterate(body: Callable[[Any], Any], init: Any, until: Callable[[Any], FieldLike], max_steps: FieldLike) -> Any:
    """At each point, repeat `state = body(state)` from `init`, and return the state once `until(state)` holds.

    `until` is asked before each step. After `max_steps` steps, an integer that may differ between points, the state is
    returned as it is. It may be a field, a number or a structure of them.
    """
    return _core.iterate(body, init, until, max_steps)
