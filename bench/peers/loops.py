# mypy: allow-untyped-decorators
"""The cases as fused loops for Numba, threaded over rows and written so that the inner loops vectorise.

Constants take the arrays' dtype, since Numba would otherwise compute f32 cases in f64.
"""

from collections.abc import Callable
from typing import Any

import numba
from cases import CORIOLIS, GRAVITY, SECOND_DERIVATIVE, TIME_STEP

Values = Any
kernel = numba.njit(parallel=True, fastmath=True, error_model="numpy")
inline = numba.njit(inline="always", fastmath=True, error_model="numpy")


@inline
def _laplacian(u: Values, j: int, i: int) -> Values:
    return u.dtype.type(4) * u[j, i] - (u[j, i + 1] + u[j, i - 1] + u[j + 1, i] + u[j - 1, i])


@inline
def _flux(u: Values, j: int, i: int, next_j: int, next_i: int) -> Values:
    flux = _laplacian(u, next_j, next_i) - _laplacian(u, j, i)
    zero = u.dtype.type(0)
    return zero if flux * (u[next_j, next_i] - u[j, i]) > zero else flux


@kernel
def hdiff(out: Values, u: Values, c: Values) -> None:
    for k in numba.prange(c.shape[0]):
        for j in range(c.shape[1]):
            rows = u[k, j : j + 5]
            for i in range(c.shape[2]):
                along_i = _flux(rows, 2, i + 2, 2, i + 3) - _flux(rows, 2, i + 1, 2, i + 2)
                along_j = _flux(rows, 2, i + 2, 3, i + 2) - _flux(rows, 1, i + 2, 2, i + 2)
                out[k, j, i] = rows[2, i + 2] - c[k, j, i] * (along_i + along_j)


@inline
def _ring(u: Values, k: int, j: int, i: int, d: int) -> Values:
    around = u[k, j, i + d] + u[k, j, i - d] + u[k, j + d, i] + u[k, j - d, i] + u[k + d, j, i] + u[k - d, j, i]
    return u.dtype.type(SECOND_DERIVATIVE[d]) * around


@kernel
def wave(out: Values, u: Values, previous: Values, courant: Values) -> None:
    for k in numba.prange(out.shape[0]):
        for j in range(out.shape[1]):
            for i in range(out.shape[2]):
                z, y, x = numba.int64(k) + 4, j + 4, i + 4
                rings = _ring(u, z, y, x, 1) + _ring(u, z, y, x, 2) + _ring(u, z, y, x, 3) + _ring(u, z, y, x, 4)
                curvature = u.dtype.type(3 * SECOND_DERIVATIVE[0]) * u[z, y, x] + rings
                out[k, j, i] = u[z, y, x] + u[z, y, x] - previous[k, j, i] + courant[k, j, i] * curvature


@inline
def _vorticity(h: Values, u: Values, v: Values, j: int, south: int, i: int, west: int) -> Values:
    depth = h.dtype.type(0.25) * (h[j, i] + h[j, west] + h[south, i] + h[south, west])
    return (h.dtype.type(CORIOLIS) + (v[j, i] - v[j, west]) - (u[j, i] - u[south, i])) / depth


@inline
def _energy(h: Values, u: Values, v: Values, j: int, north: int, i: int, east: int) -> Values:
    squares = u[j, i] * u[j, i] + u[j, east] * u[j, east] + v[j, i] * v[j, i] + v[north, i] * v[north, i]
    return h.dtype.type(GRAVITY) * h[j, i] + h.dtype.type(0.25) * squares


@inline
def _step_at(h: Values, u: Values, v: Values, s: int, j: int, n: int, w: int, i: int, e: int) -> tuple[Values, ...]:
    """s, n, w and e are the indices of the neighbours. The fluxes here are doubled."""
    real = h.dtype.type
    west, east = (h[j, i] + h[j, w]) * u[j, i], (h[j, e] + h[j, i]) * u[j, e]
    south, north = (h[j, i] + h[s, i]) * v[j, i], (h[n, i] + h[j, i]) * v[n, i]
    across_u = south + north + (h[j, w] + h[s, w]) * v[j, w] + (h[n, w] + h[j, w]) * v[n, w]
    across_v = west + east + (h[s, i] + h[s, w]) * u[s, i] + (h[s, e] + h[s, i]) * u[s, e]
    corner, centre = _vorticity(h, u, v, j, s, i, w), _energy(h, u, v, j, n, i, e)
    turn_u = (corner + _vorticity(h, u, v, n, j, i, w)) * across_u * real(1 / 16)
    turn_v = (corner + _vorticity(h, u, v, j, s, e, i)) * across_v * real(1 / 16)
    return (
        h[j, i] - real(TIME_STEP / 2) * (east - west + north - south),
        u[j, i] + real(TIME_STEP) * (turn_u - (centre - _energy(h, u, v, j, n, w, i))),
        v[j, i] - real(TIME_STEP) * (turn_v + (centre - _energy(h, u, v, s, j, i, e))),
    )


@kernel
def shallow_water(new_h: Values, new_u: Values, new_v: Values, h: Values, u: Values, v: Values) -> None:
    nj, ni = h.shape
    for row in numba.prange(nj):
        j = numba.int64(row)
        s, n = (j - 1) % nj, (j + 1) % nj
        for w in range(ni - 2):
            new_h[j, w + 1], new_u[j, w + 1], new_v[j, w + 1] = _step_at(h, u, v, s, j, n, w, w + 1, w + 2)
        for i in (0, ni - 1):
            new_h[j, i], new_u[j, i], new_v[j, i] = _step_at(h, u, v, s, j, n, (i - 1) % ni, i, (i + 1) % ni)


LOOPS: dict[str, Callable[..., None]] = {"hdiff": hdiff, "wave": wave, "shallow-water": shallow_water}
