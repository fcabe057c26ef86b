"""Solvers and preconditioners, as plain values that can be compared, pickled and collected."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Any, cast, overload

from squall import _core
from squall._core import Band, BlockMatrix, Field, Range
from squall.column import _checks
from squall.typing import DimLike, FieldLike, StateLike, Tendency


@dataclasses.dataclass(frozen=True)
class _Recipe:
    """A call that makes a native solver or preconditioner. Either is a function of the matrix."""

    name: str
    arguments: tuple[object, ...]

    def build(self) -> Any:
        return getattr(_core, f"column_{self.name}")(*map(native, self.arguments))

    def __call__(self, matrix: BlockMatrix) -> Any:
        return self.build()(_checks.instance("the matrix", matrix, BlockMatrix))

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(map(repr, self.arguments))})"


class _Weights(tuple[tuple[str, FieldLike], ...]):
    """The items of a mapping, so that a solver with numbers for weights can be hashed."""

    def __repr__(self) -> str:
        return repr(dict(self))


@dataclasses.dataclass(frozen=True)
class Solver:
    """A way to solve with a BlockMatrix. It may be made anywhere, used in many programs, and passed to one.

    `Solver()` picks an exact method from the matrix's structure. `Solver(method)` is one of your own:
    `method(matrix)` returns the function from a right-hand side to the solution. `is_exact` says that only rounding
    keeps it from the solution, which saves iterations some work. No built-in solver pivots, and one that cannot take a
    matrix raises a TraceError that names the blocks.
    """

    __module__ = "squall.column"

    method: Callable[[BlockMatrix], Tendency] | None = dataclasses.field(default=None, metadata=_checks.STATIC)
    is_exact: bool = dataclasses.field(default=False, metadata=_checks.STATIC)

    def __post_init__(self) -> None:
        if self.method is not None:
            _checks.function("a solver's method", self.method)
        object.__setattr__(self, "is_exact", self._native().is_exact)

    def _native(self) -> _core.NativeSolver:
        if isinstance(self.method, _Recipe):
            return cast(_core.NativeSolver, self.method.build())
        return _core.NativeSolver() if self.method is None else _core.NativeSolver(self.method, bool(self.is_exact))

    def factor(self, matrix: BlockMatrix) -> Callable[[StateLike], dict[str, Field]]:
        """The function that solves for a right-hand side. In that and in its result, a missing variable is zero."""
        inverse = native(self)(_checks.instance("the matrix", matrix, BlockMatrix))
        return lambda right: inverse(_checks.mapping("the right-hand side", right))

    def __repr__(self) -> str:
        return repr(self.method) if isinstance(self.method, _Recipe) else f"Solver({self.method or ''})"


AUTOMATIC = Solver()


@dataclasses.dataclass(frozen=True)
class Preconditioner:
    """`approximate(matrix)` gives a matrix near that one, and `solver` solves with it."""

    __module__ = "squall.column"

    approximate: Callable[[BlockMatrix], BlockMatrix] = dataclasses.field(metadata=_checks.STATIC)
    solver: Solver = AUTOMATIC

    def __post_init__(self) -> None:
        _checks.function("approximate", self.approximate)
        _checks.instance("solver", self.solver, Solver)

    def __repr__(self) -> str:
        if isinstance(self.approximate, _Recipe) and self.solver.method == _Recipe("solver_of", (self.approximate,)):
            return repr(self.approximate)
        return f"Preconditioner({self.approximate!r}, {self.solver!r})"


def native(value: object) -> Any:
    """What the native module takes for an argument of a recipe."""
    if isinstance(value, Solver):
        return value._native()
    if isinstance(value, Preconditioner):
        return _core.NativePreconditioner(value.approximate, native(value.solver))
    if isinstance(value, _Recipe):
        return value.build()
    return dict(value) if isinstance(value, _Weights) else value


_CHECKS: dict[str, Callable[[str, Any], object]] = {
    "first": _checks.names,
    "iterations": _checks.count,
    "matrix": lambda noun, value: _checks.instance(noun, value, BlockMatrix).copy(),
    "weights": lambda noun, value: _Weights(_checks.mapping(noun, value).items()),
    **dict.fromkeys(
        ["each", "of_first", "of_rest", "solver"], lambda noun, value: _checks.instance(noun, value, Solver)
    ),
    **dict.fromkeys(["other", "preconditioner"], lambda noun, value: _checks.instance(noun, value, Preconditioner)),
}


def _recipe(name: str, **arguments: object) -> _Recipe:
    return _Recipe(name, tuple(_CHECKS[key](f"{name}: {key}", value) for key, value in arguments.items()))


def _preconditioner(name: str, **arguments: object) -> Preconditioner:
    recipe = _recipe(name, **arguments)
    return Preconditioner(recipe, Solver(_Recipe("solver_of", (recipe,))))


@overload
def solve(matrix: BlockMatrix, right: StateLike, solver: Solver = ...) -> dict[str, Field]: ...
@overload
def solve(matrix: Band, right: FieldLike) -> Field: ...
def solve(
    matrix: BlockMatrix | Band, right: StateLike | FieldLike, solver: Solver = AUTOMATIC
) -> dict[str, Field] | Field:
    """The x with `matrix(x) == right`: a field for a Band, and a state with every variable for a BlockMatrix.

    A variable that `right` lacks is zero there. Without a solver, an exact one is picked from the structure.
    """
    _checks.instance("solver", solver, Solver)
    if isinstance(matrix, BlockMatrix):
        return _core.column_solve(
            matrix, _checks.mapping("the right-hand side", cast(StateLike, right)), native(solver)
        )
    if not isinstance(matrix, Band):
        raise _checks.refusal("the matrix", "a Band or a BlockMatrix", matrix)
    if solver != AUTOMATIC:
        raise TypeError("a Band is always solved by LU. To choose a solver, put it in a BlockMatrix.")
    return _core.column_solve_band(matrix, _checks.operand("the right-hand side", cast(FieldLike, right)))


def banded_lu() -> Solver:
    """For one variable, with a band of any width."""
    return Solver(_recipe("banded_lu"))


def block_banded_lu() -> Solver:
    """For any blocks. It eliminates all variables together, level by level."""
    return Solver(_recipe("block_banded_lu"))


def block_diagonal(each: Solver = AUTOMATIC) -> Solver:
    """For variables that are not coupled."""
    return Solver(_recipe("block_diagonal", each=each))


def block_triangular(first: Iterable[str], of_first: Solver = AUTOMATIC, of_rest: Solver = AUTOMATIC) -> Solver:
    """For a matrix in which the variables `first` do not depend on the rest."""
    return Solver(_recipe("block_triangular", first=first, of_first=of_first, of_rest=of_rest))


def arrowhead(first: Iterable[str], of_rest: Solver = AUTOMATIC) -> Solver:
    """For a matrix that is diagonal in the variables `first`. They are eliminated, which leaves the rest banded."""
    return Solver(_recipe("arrowhead", first=first, of_rest=of_rest))


def stationary(preconditioner: Preconditioner, iterations: int) -> Solver:
    """Repeats `x += M^-1 (right - matrix(x))` from zero, for the preconditioner M."""
    return Solver(_recipe("stationary", preconditioner=preconditioner, iterations=iterations))


def schur_reduction(
    first: Iterable[str], preconditioner: Preconditioner, iterations: int, of_first: Solver = AUTOMATIC
) -> Solver:
    """Eliminates the variables `first`. What that leaves is dense, and is solved by stationary iteration.

    The preconditioner is made from what `arrowhead_part` would leave.
    """
    return Solver(
        _recipe("schur_reduction", first=first, preconditioner=preconditioner, iterations=iterations, of_first=of_first)
    )


def approximate_arrowhead(
    first: Iterable[str], iterations: int = 1, of_first: Solver = AUTOMATIC, of_rest: Solver = AUTOMATIC
) -> Solver:
    """Schur reduction, preconditioned by all that `arrowhead_part` would leave."""
    return Solver(
        _recipe("approximate_arrowhead", first=first, iterations=iterations, of_first=of_first, of_rest=of_rest)
    )


def main_diagonal() -> Preconditioner:
    """The main diagonal of each variable's own block."""
    return _preconditioner("main_diagonal")


def diagonal_blocks(each: Solver = AUTOMATIC) -> Preconditioner:
    """The matrix without the blocks that couple variables."""
    return _preconditioner("diagonal_blocks", each=each)


def arrowhead_part(first: Iterable[str], of_rest: Solver = AUTOMATIC) -> Preconditioner:
    """The matrix with only the main diagonal of its part in the variables `first`."""
    return _preconditioner("arrowhead_part", first=first, of_rest=of_rest)


def weighted(other: Preconditioner, weights: StateLike) -> Preconditioner:
    """Another preconditioner, with each variable's rows scaled. A missing weight is 1."""
    return _preconditioner("weighted", other=other, weights=weights)


def given_matrix(matrix: BlockMatrix, solver: Solver = AUTOMATIC) -> Preconditioner:
    """`matrix` as it is now, whatever the one to solve with. It serves only in the program that made the matrix."""
    return _preconditioner("given_matrix", matrix=matrix, solver=solver)


def is_singular(solution: StateLike, dim: DimLike) -> Field:
    """Whether a column of a solution has a value that is not finite, as a zero pivot causes."""
    return _core.column_is_singular(_checks.mapping("the solution", solution), dim)


def find_singular(solution: Mapping[str, Any], dim: DimLike) -> list[tuple[Range, ...]]:
    """The columns of a solution outside a program that have a value that is not finite. It waits for the device.

    Each is a range of one index on every other dimension, so `array[column]` is a view of it.
    """
    return [tuple(column) for column in _core.column_find_singular(_checks.arrays("the solution", solution), dim)]
