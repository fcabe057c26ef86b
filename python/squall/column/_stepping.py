"""Newton's method, and implicit-explicit Runge-Kutta steps."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from squall import _core
from squall._array import Array
from squall._core import BlockMatrix, Field
from squall.column import _checks
from squall.column._solvers import AUTOMATIC, Solver, native
from squall.typing import DimLike, FieldLike, StateLike, Tendency


def _options(
    state: StateLike,
    iterations: int,
    solver: Solver,
    dropped: Iterable[tuple[str, str]],
    jacobian: Callable[[dict[str, Field]], BlockMatrix] | None,
    keeps_jacobian: bool,
) -> _core.NativeNewton:
    if isinstance(jacobian, BlockMatrix):
        raise TypeError("jacobian must be a function of the state, but is a BlockMatrix. Write lambda state: matrix.")
    return _core.NativeNewton(
        state,
        _checks.count("iterations", iterations),
        native(_checks.instance("solver", solver, Solver)),
        _checks.block_names("dropped", dropped),
        None if jacobian is None else _checks.function("jacobian", jacobian),
        bool(keeps_jacobian),
    )


def newton(
    residual: Tendency,
    guess: StateLike,
    dim: DimLike,
    *,
    iterations: int = 1,
    solver: Solver = AUTOMATIC,
    dropped: Iterable[tuple[str, str]] = (),
    jacobian: Callable[[dict[str, Field]], BlockMatrix] | None = None,
    keeps_jacobian: bool = False,
) -> dict[str, Field]:
    """Move `guess` towards a zero of `residual`, by a fixed number of iterations. `converge` goes to a tolerance.

    Args:
        residual: A function of the state that keeps columns apart.
        guess: Where to start.
        dim: The dimension of the levels.
        iterations: How many to make. They are unrolled.
        solver: Solves with the Jacobian.
        dropped: The blocks that the Jacobian leaves out.
        jacobian: Gives the Jacobian of the residual at a state, in place of the derived one.
        keeps_jacobian: Whether later iterations use the Jacobian of the first.
    """
    options = _options(_checks.mapping("the guess", guess), iterations, solver, dropped, jacobian, keeps_jacobian)
    return _core.column_newton(_checks.function("the residual", residual), guess, dim, options)


class Converged(NamedTuple):
    """What `converge` returns.

    `change` is that of the last step: the largest change of a variable, as a share of that variable's size.
    """

    state: dict[str, Array]
    steps: int
    change: float
    met_tolerance: bool


def converge(
    step: Callable[[dict[str, Array]], Mapping[str, Any]],
    guess: Mapping[str, Any],
    tolerance: float,
    max_steps: int = 20,
    scales: Mapping[str, float] | None = None,
) -> Converged:
    """Outside a program, repeat `state = step(state)` until the change is at most `tolerance`.

    It also stops after `max_steps`, or once the change is not finite, and neither is an error. With a program that
    calls `newton`, this is Newton's method to a tolerance. It waits for the device after each step.

    A variable's size is its largest value, or its entry in `scales` if that is more. One whose solution is 0 needs one.
    """
    _checks.function("the step", step)
    given = {} if scales is None else _checks.mapping("scales", scales, "numbers")
    names = _checks.names("the keys of scales", given)
    return Converged(
        *_core.column_converge(
            lambda state: _checks.arrays("the result of the step", step(state)),
            _checks.arrays("the guess", guess),
            _checks.real("the tolerance", tolerance),
            _checks.count("max_steps", max_steps),
            {name: _checks.real(f"the scale of {name!r}", given[name]) for name in names},
        )
    )


@dataclasses.dataclass(frozen=True)
class Tableau:
    """The coefficients of an IMEX Runge-Kutta scheme. A program that gets one as an argument receives it as it is.

    The explicit matrix is strictly lower triangular, and the implicit one lower triangular. Rows may leave out their
    trailing zeros.
    """

    __module__ = "squall.column"

    explicit_matrix: Sequence[Sequence[float]] = dataclasses.field(metadata=_checks.STATIC)
    implicit_matrix: Sequence[Sequence[float]] = dataclasses.field(metadata=_checks.STATIC)
    explicit_weights: Sequence[float] = dataclasses.field(metadata=_checks.STATIC)
    implicit_weights: Sequence[float] = dataclasses.field(metadata=_checks.STATIC)

    def __post_init__(self) -> None:
        for name, given in vars(self).items():
            is_matrix = name.endswith("matrix")
            try:
                value = tuple(tuple(map(float, row)) for row in given) if is_matrix else tuple(map(float, given))
            except (TypeError, ValueError):
                raise _checks.refusal(name, "rows of numbers" if is_matrix else "a list of numbers", given) from None
            object.__setattr__(self, name, value)


def ars222() -> Tableau:
    """The scheme of Ascher, Ruuth and Spiteri of second order, with two implicit stages."""
    return Tableau(*_core.column_ars222())


def ars343() -> Tableau:
    """The scheme of Ascher, Ruuth and Spiteri of third order, with three implicit stages."""
    return Tableau(*_core.column_ars343())


_ARS343 = ars343()


def imex_step(
    explicit_tendency: Tendency,
    implicit_tendency: Tendency,
    state: StateLike,
    time_step: FieldLike,
    dim: DimLike,
    *,
    tableau: Tableau = _ARS343,
    iterations: int = 1,
    solver: Solver = AUTOMATIC,
    dropped: Iterable[tuple[str, str]] = (),
    jacobian: Callable[[dict[str, Field]], BlockMatrix] | None = None,
    keeps_jacobian: bool = False,
    after_solve: Callable[[dict[str, Field], Field], StateLike] | None = None,
) -> dict[str, Field]:
    """The state one `time_step` later. Each implicit stage is solved by Newton's method.

    Args:
        explicit_tendency: Any function of the state. A variable that it leaves out gets zero.
        implicit_tendency: The same, but it has to keep columns apart.
        state: Where to start.
        time_step: A number, or a field without `dim`.
        dim: The dimension of the levels.
        tableau: The scheme; by default `ars343()`.
        iterations: Of Newton's method, in each stage.
        solver: Solves with `tau * jacobian - 1`, where `tau` is the stage's implicit step.
        dropped: The blocks that the Jacobian leaves out.
        jacobian: Gives the Jacobian of the implicit tendency at a state, in place of the derived one.
        keeps_jacobian: Whether a stage's later iterations use the Jacobian of its first.
        after_solve: Gets the state after each implicit solve, and `tau`. It returns the variables that it changes.
    """
    options = _options(_checks.mapping("the state", state), iterations, solver, dropped, jacobian, keeps_jacobian)
    return _core.column_imex_step(
        _checks.function("the explicit tendency", explicit_tendency),
        _checks.function("the implicit tendency", implicit_tendency),
        state,
        _checks.operand("the time step", time_step),
        dim,
        dataclasses.astuple(_checks.instance("tableau", tableau, Tableau)),
        options,
        None if after_solve is None else _checks.function("after_solve", after_solve),
    )


Converged.__module__ = "squall.column"
