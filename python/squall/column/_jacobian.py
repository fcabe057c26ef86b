"""Jacobians by differentiating a tendency's graph."""

from collections.abc import Iterable

from squall import _core
from squall._core import BlockMatrix, Field
from squall.column import _checks
from squall.typing import DimLike, StateLike, Tendency


def jacobian(
    tendency: Tendency, state: StateLike, dim: DimLike, dropped: Iterable[tuple[str, str]] = ()
) -> BlockMatrix:
    """The derivative of `tendency` at `state`, without the blocks `dropped`.

    The tendency gives a field for some or all variables, on at least their levels; a missing one is zero. Fields that
    it captures are constants. A term that couples columns or is dense along `dim` is a TraceError that names its
    block, unless the term is `frozen` or the block is dropped.
    """
    return _core.column_jacobian(
        _checks.function("the tendency", tendency),
        _checks.mapping("the state", state),
        dim,
        _checks.block_names("dropped", dropped),
    )


def check_jacobian(matrix: BlockMatrix, tendency: Tendency, state: StateLike) -> dict[str, dict[str, Field]]:
    """Compare a matrix with central differences of `tendency` at `state`, which should be in f64.

    `result[row][column]` is the largest difference in that block, as a share of the block's largest entry.
    """
    return _core.column_check_jacobian(
        _checks.instance("the matrix", matrix, BlockMatrix),
        _checks.function("the tendency", tendency),
        _checks.mapping("the state", state),
    )
