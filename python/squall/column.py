"""Functions along the columns of a field, for use inside programs."""

from squall._core import solve_tridiagonal

__all__ = ["solve_tridiagonal"]
