"""The cases, with the grids and data ranges of `squall bench`, and Squall's programs for them."""

import dataclasses
from typing import Any

import numpy as np

import squall as sq

I, J, K = sq.dims("i j k")

TIME_STEP, GRAVITY, CORIOLIS = 0.05, 9.81, 0.3
# Of eighth order, by distance from the centre.
SECOND_DERIVATIVE = (-205 / 72, 8 / 5, -1 / 5, 8 / 315, -1 / 560)


def laplacian(u: sq.Field) -> sq.Field:
    return 4 * u - (u(I + 1) + u(I - 1) + u(J + 1) + u(J - 1))


def limited_flux(u: sq.Field, d: sq.Dim) -> sq.Field:
    lap = laplacian(u)
    flux = lap(d + 1) - lap
    return sq.where(flux * (u(d + 1) - u) > 0, 0, flux)


@sq.jit
def hdiff(u: sq.Field, c: sq.Field) -> tuple[sq.Field]:
    fx, fy = limited_flux(u, I), limited_flux(u, J)
    return (u - c * (fx - fx(I - 1) + fy - fy(J - 1)),)


@sq.jit
def wave(u: sq.Field, previous: sq.Field, courant: sq.Field) -> tuple[sq.Field]:
    curvature = 3 * SECOND_DERIVATIVE[0] * u
    for d in range(1, 5):
        curvature += SECOND_DERIVATIVE[d] * (u(I + d) + u(I - d) + u(J + d) + u(J - d) + u(K + d) + u(K - d))
    return (2 * u - previous + courant * curvature,)


def mean(field: sq.Field, to: sq.Shift) -> sq.Field:
    return 0.5 * (field + field(to))


@sq.jit
def shallow_water(h: sq.Field, u: sq.Field, v: sq.Field, dt: Any = TIME_STEP) -> tuple[sq.Field, ...]:
    h, u, v = (sq.periodic(sq.periodic(field, I), J) for field in (h, u, v))
    east, north = mean(h, I - 1) * u, mean(h, J - 1) * v
    vorticity = (CORIOLIS + (v - v(I - 1)) - (u - u(J - 1))) / mean(mean(h, I - 1), J - 1)
    energy = GRAVITY * h + 0.5 * (mean(u * u, I + 1) + mean(v * v, J + 1))
    return (
        h - dt * (east(I + 1) - east + north(J + 1) - north),
        u + dt * (mean(vorticity, J + 1) * mean(mean(north, I - 1), J + 1) - (energy - energy(I - 1))),
        v - dt * (mean(vorticity, I + 1) * mean(mean(east, J - 1), I + 1) + (energy - energy(J - 1))),
    )


@dataclasses.dataclass(frozen=True)
class Input:
    low: float
    high: float
    halo: tuple[int, ...] = (0, 0, 0)


@dataclasses.dataclass(frozen=True)
class Case:
    name: str
    shape: tuple[int, ...]
    inputs: tuple[Input, ...]
    program: sq.Program
    outputs: int = 1

    def ranges_of(self, given: Input) -> list[sq.Range]:
        axes = zip((K, J, I)[-len(self.shape) :], self.shape, given.halo, strict=False)
        return [dim.range(-halo, size + halo) for dim, size, halo in axes]

    def make_inputs(self, dtype: np.dtype[Any]) -> list[np.ndarray[Any, Any]]:
        random = np.random.default_rng(1)
        return [
            given.low + (given.high - given.low) * random.random([axis.size for axis in self.ranges_of(given)], dtype)
            for given in self.inputs
        ]


CASES = (
    Case("hdiff", (80, 1024, 1024), (Input(0, 1, (0, 2, 2)), Input(0, 0.05)), hdiff),
    Case("wave", (320, 512, 512), (Input(-1, 1, (4, 4, 4)), Input(-1, 1), Input(0.05, 0.15)), wave),
    Case("shallow-water", (8192, 10240), (Input(1, 2), Input(-1, 1), Input(-1, 1)), shallow_water, 3),
)
