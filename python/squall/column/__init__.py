"""Implicit columns: banded matrices, Jacobians derived from a tendency, solvers, and IMEX steps.

All of it is for use inside programs, but for `converge` and `find_singular`. Solvers, preconditioners and tableaux may
be made anywhere. A state is a mapping from the names of variables to fields, and a block is named by (row, column).
"""

from squall._core import Band, BlockMatrix, Grid, custom_derivative, diagonal, frozen, solve_tridiagonal
from squall.column._jacobian import check_jacobian, jacobian
from squall.column._solvers import (
    Preconditioner,
    Solver,
    approximate_arrowhead,
    arrowhead,
    arrowhead_part,
    banded_lu,
    block_banded_lu,
    block_diagonal,
    block_triangular,
    diagonal_blocks,
    find_singular,
    given_matrix,
    is_singular,
    main_diagonal,
    schur_reduction,
    solve,
    stationary,
    weighted,
)
from squall.column._stepping import Converged, Tableau, ars222, ars343, converge, imex_step, newton

__all__ = [
    "Band",
    "BlockMatrix",
    "Converged",
    "Grid",
    "Preconditioner",
    "Solver",
    "Tableau",
    "approximate_arrowhead",
    "arrowhead",
    "arrowhead_part",
    "ars222",
    "ars343",
    "banded_lu",
    "block_banded_lu",
    "block_diagonal",
    "block_triangular",
    "check_jacobian",
    "converge",
    "custom_derivative",
    "diagonal",
    "diagonal_blocks",
    "find_singular",
    "frozen",
    "given_matrix",
    "imex_step",
    "is_singular",
    "jacobian",
    "main_diagonal",
    "newton",
    "schur_reduction",
    "solve",
    "solve_tridiagonal",
    "stationary",
    "weighted",
]
