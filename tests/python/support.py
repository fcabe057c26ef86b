import os
import pathlib
import subprocess
import sys
import textwrap

import numpy as np

import squall as sq

I, J, K = sq.dims("i j k")
ROOT = pathlib.Path(__file__).parents[2]
DTYPES = [
    sq.boolean,
    sq.i8,
    sq.i16,
    sq.i32,
    sq.i64,
    sq.u8,
    sq.u16,
    sq.u32,
    sq.u64,
    sq.f16,
    sq.f32,
    sq.f64,
    sq.c64,
    sq.c128,
]


def noise(*shape, dtype=np.float64, seed=0):
    """Values that vary along every axis."""
    random, dtype = np.random.default_rng([seed, *shape]), np.dtype(dtype)
    values = random.random(shape)
    if dtype.kind == "c":
        values = values + 1j * random.random(shape)
    return np.asarray(values > 0.5 if dtype.kind == "b" else values * 100 if dtype.kind in "iu" else values, dtype)


def place(values, device="cpu", dims=None):
    """An Array on the last of k, j and i."""
    return sq.asarray(values, (K, J, I)[3 - values.ndim :] if dims is None else dims).to(device)


def same(array, wanted):
    np.testing.assert_array_equal(np.asarray(array.to("cpu")), wanted, strict=True)


@sq.jit
def slope(u):
    """Tells every order and direction of two axes apart."""
    u = sq.periodic(sq.periodic(u, I), J)
    return u(I + 1) - 2 * u(J - 1)


def slope_of(values):
    return np.roll(values, -1, -1) - 2 * np.roll(values, 1, -2)


@sq.jit
def slowly(u, steps):
    """`u + steps`, by as many dependent additions. u must hold whole numbers."""
    return sq.iterate(lambda x: x + 1, u, lambda x: x < 0, steps)


def start_python(code, **variables):
    """Runs code in a new interpreter, which can import this module."""
    path = os.pathsep.join([str(pathlib.Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    return subprocess.Popen(
        [sys.executable, "-c", textwrap.dedent(code)],
        env={**os.environ, "PYTHONPATH": path, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def finish(process):
    try:
        output, _ = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == 0, output
    return output


def run_python(code, **variables):
    return finish(start_python(code, **variables))
