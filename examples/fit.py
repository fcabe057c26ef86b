"""Fits scattered samples on the sphere to a grid of latitudes and longitudes, and smooths that.

From the compressed columns to the finished map, the data stays on one device. Writing it needs xarray and Matplotlib.
"""

import argparse
import math

import matplotlib.pyplot as plt
import xarray as xr

import squall as sq
from squall import Field, Range, nufft

X, Y, NODE, LATITUDE, LONGITUDE = sq.dims("x y node latitude longitude")


@sq.jit
def angles(latitude: Field, longitude: Field) -> tuple[Field, Field]:
    """The transform is periodic, so a fifth of its period is left free, for the way round from pole to pole."""
    return sq.cast(latitude, sq.f64) * math.radians(1.6), sq.cast(longitude, sq.f64) * math.radians(1)


@sq.jit
def locate(latitude: Field, longitude: Field) -> tuple[Field, Field, Field]:
    """Where the samples lie, and how many of those places are not on the sphere."""
    x, y = angles(latitude, longitude)
    return x, y, sq.sum(~((abs(sq.cast(latitude, sq.f64)) <= 90) & sq.isfinite(y)))


@sq.jit
def weigh(given: Field, valid: Field) -> tuple[Field, Field, Field, Field]:
    """A missing value has no weight. Without their mean, the others need no penalty to stay level in gaps."""
    real_value = sq.cast(given, sq.f64)
    is_known = valid & sq.isfinite(real_value)
    value, count = sq.where(is_known, real_value, 0), sq.sum(is_known)
    weight, mean = sq.cast(is_known, sq.f64) / count, sq.sum(value) / count
    return weight, sq.cast(weight * (value - mean), sq.c128), mean, count


@sq.jit
def roughness(modes: Field) -> Field:
    """The squared gradient, which decides where samples do not."""
    across, along = (sq.index(dim) - sq.size(modes, dim) // 2 for dim in (X, Y))
    return modes * (across**2 + along**2)


@sq.jit
def node_angles(rows: Range, columns: Range) -> tuple[Field, Field]:
    node, width = sq.index(NODE)[NODE.range(0, rows.size * columns.size)], columns.size
    x, y = angles(90 - node // width * (360 / width), node % width * (360 / width) - 180)
    return x, y


@sq.jit
def smooth_map(nodes: Field, level: Field, rows: Range, columns: Range) -> Field:
    """Weights of 1, 2, 1 along both axes."""
    node = sq.index(LATITUDE) * columns.size + sq.index(LONGITUDE)
    around = sq.periodic(sq.take(sq.real(nodes), NODE, node)[rows][columns], LONGITUDE)
    along = sq.clamp((around(LONGITUDE - 1) + 2 * around + around(LONGITUDE + 1)) / 4, LATITUDE)
    return (along(LATITUDE - 1) + 2 * along + along(LATITUDE + 1)) / 4 + level


def load(file: sq.vortex.File, name: str, device: str, may_be_null: bool = False) -> sq.vortex.Compressed:
    column = file.load(name, device)
    if column.type.kind != "number":
        raise sq.ArgumentError(f"column '{name}' is {column.type}, but must be integers or reals")
    if column.null_count > 0 and not may_be_null:
        raise sq.ArgumentError(f"{column.null_count} rows have no {name}")
    return column


def fit(path: str, column: str, modes: int, longitudes: int, penalty: float, device: str, output: str) -> None:
    if column in ("latitude", "longitude"):
        raise sq.ArgumentError("the values must be another column than latitude and longitude")
    if min(modes, longitudes) < 2:
        raise sq.ArgumentError("--modes and --longitudes must be at least 2")
    with sq.vortex.open(path) as file:
        values = load(file, column, device, may_be_null=True)
        x, y, astray = locate(load(file, "latitude", device), load(file, "longitude", device))
    weights, strengths, mean, known = weigh(values.fill_null(0), values.valid)
    if count := astray.item():
        raise sq.ArgumentError(f"{count} rows have a latitude outside -90 to 90, or a longitude that is not finite")
    if not (samples := known.item()):
        raise sq.ArgumentError(f"column '{column}' has no values")

    shape = (modes * 5 // 8, modes)
    plan = nufft.Plan(2, shape)
    plan.setpts(x, y)
    solution = nufft.solve(
        nufft.Normal(shape, (x, y), weights),
        plan.execute_adjoint(strengths),
        regularisation=penalty,
        regulariser=roughness,
        tolerance=1e-5,
        max_iterations=500,
    )

    rows, columns = LATITUDE.range(0, longitudes // 2 + 1), LONGITUDE.range(0, longitudes)
    nodes = NODE.range(0, rows.size * columns.size)
    plan.setpts(*node_angles(rows, columns, out=tuple(sq.empty(sq.f64, nodes, device) for _ in "xy")))
    fitted = plan.execute(solution.x, out=sq.empty(sq.c128, nodes, device))
    smoothed = smooth_map(fitted, mean, rows, columns)

    step = 360 / longitudes
    result: xr.DataArray = smoothed.to("cpu").to_xarray().rename(column)
    result["latitude"] = ("latitude", [90 - step * n for n in range(rows.size)], {"units": "degrees_north"})
    result["longitude"] = ("longitude", [step * n - 180 for n in range(columns.size)], {"units": "degrees_east"})
    result.to_netcdf(f"{output}.nc")
    result.plot.imshow(size=4, aspect=2)
    plt.savefig(f"{output}.png")
    print(
        f"{samples} samples on {values.device}, {solution.iterations} iterations, "
        f"residual {solution.residual:.1e}: {output}.nc and {output}.png"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Fits scattered samples on the sphere to a grid")
    parser.add_argument("path", help="a Vortex file with the columns latitude and longitude, in degrees")
    parser.add_argument("column", nargs="?", default="value", help="the values to fit")
    parser.add_argument("--modes", type=int, default=160, help="Fourier modes along the equator")
    parser.add_argument("--longitudes", type=int, default=480, help="points of the grid along the equator")
    parser.add_argument("--penalty", type=float, default=1e-7, help="the weight of the squared gradient")
    parser.add_argument("--device", default=sq.best_device(), help="cpu, gpu or gpu:N")
    parser.add_argument("--output", default="fitted", help="the two files' name, without .nc and .png")
    try:
        fit(**vars(parser.parse_args()))
    except (sq.Error, OSError) as error:
        parser.exit(1, f"fit: {error}\n")


if __name__ == "__main__":
    main()
