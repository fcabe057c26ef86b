"""The cases as whole-array code, for NumPy, PyTorch and JAX. `xp` is the library.

Where there are several ways to write one, all are here: compilers differ in which they fuse better.
"""

from collections.abc import Callable
from typing import Any

from cases import CORIOLIS, GRAVITY, SECOND_DERIVATIVE, TIME_STEP

Values = Any
At = Callable[[int, int], Values]


def hdiff_in_stages(xp: Any, u: Values, c: Values) -> tuple[Values, ...]:
    lap = 4 * u[:, 1:-1, 1:-1] - (u[:, 1:-1, 2:] + u[:, 1:-1, :-2] + u[:, 2:, 1:-1] + u[:, :-2, 1:-1])
    fx = lap[:, 1:-1, 1:] - lap[:, 1:-1, :-1]
    fx = xp.where(fx * (u[:, 2:-2, 2:-1] - u[:, 2:-2, 1:-2]) > 0, 0, fx)
    fy = lap[:, 1:, 1:-1] - lap[:, :-1, 1:-1]
    fy = xp.where(fy * (u[:, 2:-1, 2:-2] - u[:, 1:-2, 2:-2]) > 0, 0, fy)
    return (u[:, 2:-2, 2:-2] - c * (fx[:, :, 1:] - fx[:, :, :-1] + fy[:, 1:] - fy[:, :-1]),)


def window(array: Values, halo: int) -> At:
    """The interior of an array with a halo along its last two axes, shifted along them."""
    nj, ni = array.shape[-2:]
    return lambda i, j: array[..., halo + j : nj - halo + j, halo + i : ni - halo + i]


def hdiff_inlined(xp: Any, u: Values, c: Values) -> tuple[Values, ...]:
    at = window(u, 2)

    def lap(i: int, j: int) -> Values:
        return 4 * at(i, j) - (at(i + 1, j) + at(i - 1, j) + at(i, j + 1) + at(i, j - 1))

    def flux(i: int, j: int, next_i: int, next_j: int) -> Values:
        full = lap(next_i, next_j) - lap(i, j)
        return xp.where(full * (at(next_i, next_j) - at(i, j)) > 0, 0, full)

    return (at(0, 0) - c * (flux(0, 0, 1, 0) - flux(-1, 0, 0, 0) + flux(0, 0, 0, 1) - flux(0, -1, 0, 0)),)


def wave(xp: Any, u: Values, previous: Values, courant: Values) -> tuple[Values, ...]:
    def at(i: int, j: int, k: int) -> Values:
        return window(u[4 + k : u.shape[0] - 4 + k], 4)(i, j)

    curvature = 3 * SECOND_DERIVATIVE[0] * at(0, 0, 0)
    for d in range(1, 5):
        ring = at(d, 0, 0) + at(-d, 0, 0) + at(0, d, 0) + at(0, -d, 0) + at(0, 0, d) + at(0, 0, -d)
        curvature = curvature + SECOND_DERIVATIVE[d] * ring
    return (2 * at(0, 0, 0) - previous + courant * curvature,)


def shallow_water_in_stages(xp: Any, h: Values, u: Values, v: Values) -> tuple[Values, ...]:
    x, y = 1, 0

    def at(field: Values, axis: int, offset: int) -> Values:
        return xp.roll(field, -offset, axis)

    def mean(field: Values, axis: int, offset: int) -> Values:
        return 0.5 * (field + at(field, axis, offset))

    on_faces = mean(h, x, -1)
    east, north = on_faces * u, mean(h, y, -1) * v
    vorticity = (CORIOLIS + (v - at(v, x, -1)) - (u - at(u, y, -1))) / mean(on_faces, y, -1)
    energy = GRAVITY * h + 0.5 * (mean(u * u, x, 1) + mean(v * v, y, 1))
    return (
        h - TIME_STEP * (at(east, x, 1) - east + at(north, y, 1) - north),
        u + TIME_STEP * (mean(vorticity, y, 1) * mean(mean(north, x, -1), y, 1) - (energy - at(energy, x, -1))),
        v - TIME_STEP * (mean(vorticity, x, 1) * mean(mean(east, y, -1), x, 1) + (energy - at(energy, y, -1))),
    )


def _shallow_water_from(h: At, u: At, v: At) -> tuple[Values, ...]:
    def east(i: int, j: int) -> Values:
        return 0.5 * (h(i, j) + h(i - 1, j)) * u(i, j)

    def north(i: int, j: int) -> Values:
        return 0.5 * (h(i, j) + h(i, j - 1)) * v(i, j)

    def vorticity(i: int, j: int) -> Values:
        depth = 0.25 * (h(i, j) + h(i - 1, j) + h(i, j - 1) + h(i - 1, j - 1))
        return (CORIOLIS + (v(i, j) - v(i - 1, j)) - (u(i, j) - u(i, j - 1))) / depth

    def energy(i: int, j: int) -> Values:
        return GRAVITY * h(i, j) + 0.25 * (u(i, j) ** 2 + u(i + 1, j) ** 2 + v(i, j) ** 2 + v(i, j + 1) ** 2)

    corner, centre = vorticity(0, 0), energy(0, 0)
    turn_u = (corner + vorticity(0, 1)) * (north(0, 0) + north(-1, 0) + north(0, 1) + north(-1, 1)) * 0.125
    turn_v = (corner + vorticity(1, 0)) * (east(0, 0) + east(0, -1) + east(1, 0) + east(1, -1)) * 0.125
    return (
        h(0, 0) - TIME_STEP * (east(1, 0) - east(0, 0) + north(0, 1) - north(0, 0)),
        u(0, 0) + TIME_STEP * (turn_u - (centre - energy(-1, 0))),
        v(0, 0) - TIME_STEP * (turn_v + (centre - energy(0, -1))),
    )


def shallow_water_inlined(xp: Any, h: Values, u: Values, v: Values) -> tuple[Values, ...]:
    def rolled(field: Values) -> At:
        return lambda i, j: xp.roll(field, (-j, -i), (0, 1))

    return _shallow_water_from(rolled(h), rolled(u), rolled(v))


def shallow_water_padded(xp: Any, h: Values, u: Values, v: Values) -> tuple[Values, ...]:
    def padded(field: Values) -> At:
        field = xp.concatenate([field[-1:], field, field[:1]], 0)
        return window(xp.concatenate([field[:, -1:], field, field[:, :1]], 1), 1)

    return _shallow_water_from(padded(h), padded(u), padded(v))


# The first of each is how one would write it for NumPy.
FORMS: dict[str, dict[str, Callable[..., tuple[Values, ...]]]] = {
    "hdiff": {"in stages": hdiff_in_stages, "inlined": hdiff_inlined},
    "wave": {"inlined": wave},
    "shallow-water": {
        "in stages": shallow_water_in_stages,
        "inlined": shallow_water_inlined,
        "padded": shallow_water_padded,
    },
}
