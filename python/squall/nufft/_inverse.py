"""From samples back to modes."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from squall import _core
from squall._array import Array, empty_like
from squall._errors import ArgumentError
from squall.nufft import _kinds, _plan


class Normal:
    """`A^H W A`, for the type 2 transform A with these options and a diagonal W. Call it with modes.

    It is a convolution, so a call costs two FFTs of twice the size however many points there are.

    Args:
        n_modes: The shape of the modes.
        points: The coordinates, one array for each axis. They set the precision.
        weights: Real numbers, one for each point. Without them W is the identity.
        n_trans, eps, isign, modeord, nthreads: As for `Plan`.
    """

    __module__ = "squall.nufft"

    def __init__(
        self,
        n_modes: _plan.Sizes,
        points: Sequence[Any],
        weights: Any = None,
        n_trans: int = 1,
        eps: float = 1e-6,
        isign: int | None = None,
        *,
        modeord: int = 0,
        nthreads: int | None = None,
    ) -> None:
        self._n_modes, self._n_trans = _plan.sizes_of(n_modes), n_trans
        if len(points) != len(self._n_modes) or len(points) == 0:
            raise ArgumentError(
                f"Normal: n_modes has {len(self._n_modes)} sizes, but points has {len(points)} arrays. "
                "Pass a tuple with an array for each axis, such as (x,)."
            )
        arrays = [_kinds.borrow(axis) for axis in points]
        self._dtype = np.dtype(np.complex64 if arrays[0].dtype == np.float32 else np.complex128)
        options = _plan.options_of(n_trans, eps, isign, self._dtype, modeord, nthreads=nthreads)
        self._native = _core.NufftNormal(
            self._n_modes, arrays, None if weights is None else _kinds.borrow(weights), options
        )

    def __call__(self, modes: Any, out: Any = None) -> Any:
        return _plan.apply(
            self._native.apply, modes, out, len(self._n_modes), self._n_modes, self._n_trans, self._dtype
        )


@dataclasses.dataclass(frozen=True)
class Solution:
    """What `solve` found."""

    x: Any
    iterations: int
    residual: float
    """Its norm, as a share of the right-hand side's."""
    converged: bool


def solve(
    op: Callable[[Any], Any],
    rhs: Any,
    *,
    regularisation: float = 0,
    regulariser: Callable[[Any], Any] | None = None,
    tolerance: float = 1e-6,
    max_iterations: int = 100,
    start: Any = None,
) -> Solution:
    """Solve `op(x) + regularisation * regulariser(x) = rhs` by conjugate gradients.

    Args:
        op: A Hermitian, positive semi-definite map, such as a `Normal`. It takes and returns arrays like `rhs`, and
            must neither change nor keep its argument.
        rhs: Real or complex, of any shape.
        regularisation: The weight of the regulariser.
        regulariser: Another such map, by default the identity.
        tolerance: Of the residual's norm, as a share of that of `rhs`.
        max_iterations: Running out of them is no error; see `converged`.
        start: A first guess, by default zero.
    """
    given = _kinds.borrow(rhs)
    if isinstance(op, Normal) and given.dtype != op._dtype:
        raise ArgumentError(
            f"solve: rhs holds {given.dtype}, but the operator gives {op._dtype}. It must be modes, such as those "
            "that execute_adjoint makes of the weighted samples."
        )

    def writing(name: str, function: Callable[[Any], Any]) -> Callable[[Array, Array], object]:
        def run(x: Array, out: Array) -> None:
            result = function(_kinds.view_like(rhs, x))
            try:
                _kinds.assign(out, result)
            except (ArgumentError, TypeError) as error:
                raise ArgumentError(f"solve: {name} must return an array like rhs: {error}") from None

        return function if isinstance(function, Normal) else run

    guess = None
    if start is not None:
        try:
            _kinds.assign(guess := empty_like(given), start)
        except (ArgumentError, TypeError) as error:
            raise ArgumentError(f"solve: start must be an array like rhs: {error}") from None
    x, iterations, residual, converged = _core.conjugate_gradients(
        writing("op", op),
        given,
        regularisation,
        None if regulariser is None else writing("regulariser", regulariser),
        tolerance,
        _plan.whole_number("max_iterations", max_iterations),
        guess,
    )
    return Solution(_kinds.view_like(rhs, cast(Array, x)), iterations, residual, converged)


Solution.__module__ = "squall.nufft"
