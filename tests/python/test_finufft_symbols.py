"""Calls libsquall_finufft and FINUFFT 2.5.1's own library with the same bytes."""

import ctypes
import pathlib
import re
import subprocess

import numpy as np
import pytest
from nufft_support import error, matrix, points, values

import squall as sq
from squall import _core

OURS = pathlib.Path(_core.__file__).parents[2] / "lib" / "libsquall_finufft.so"
Size = ctypes.c_int64


@pytest.fixture(scope="module")
def ours():
    if not OURS.exists():
        pytest.skip("needs the build folder")
    return ctypes.CDLL(OURS)


@pytest.fixture(scope="module")
def theirs():
    return ctypes.CDLL(pathlib.Path(pytest.importorskip("finufft").__file__).with_name("libfinufft.so"))


def call(library, name, *arguments):
    """A name with a trailing underscore is Fortran's."""

    def convert(value):
        if isinstance(value, np.ndarray | sq.Array):
            return ctypes.c_void_p(value.ctypes.data if isinstance(value, np.ndarray) else value._address)
        value = ctypes.c_int(value) if isinstance(value, int) else value
        return ctypes.byref(value) if name.endswith("_") and value is not None else value

    code = ctypes.c_int(-1)
    result = getattr(library, name)(*map(convert, arguments), *([ctypes.byref(code)] if name.endswith("_") else []))
    return code.value if name.endswith("_") else result


def options_of(library, prefix="finufft"):
    options = np.zeros(24, np.int32)
    call(library, f"{prefix}_default_opts", options)
    return options


def test_every_symbol_and_default_is_there(ours, theirs):
    def symbols(library):
        listing = subprocess.run(["nm", "-D", "--defined-only", library._name], capture_output=True, text=True).stdout
        return set(re.findall(r"(?mi) (finufft\w+)$", listing))

    assert len(symbols(theirs)) == 48 and symbols(theirs) <= symbols(ours)
    assert options_of(ours).tolist() == options_of(theirs).tolist()


@pytest.mark.parametrize("suffix", ["", "many", "_", "many_"])
@pytest.mark.parametrize(
    "prefix, dtype, real", [("finufft", np.complex128, ctypes.c_double), ("finufftf", np.complex64, ctypes.c_float)]
)
def test_one_shot_calls(ours, theirs, prefix, dtype, real, suffix):
    batch = [3] if "many" in suffix else []
    for dim in (1, 2, 3):
        x, s, modes = points(dim, 30, dtype), points(dim, 20, dtype, 4), [7, 4, 5][:dim]
        for number in (1, 2, 3):
            results = []
            for library in (ours, theirs):
                c, f = (
                    values(*batch, 30, dtype=dtype),
                    values(*batch, 20 if number == 3 else np.prod(modes), dtype=dtype),
                )
                sizes, options = [Size(20), *s] if number == 3 else map(Size, modes), options_of(library)
                options[0] = dim % 2
                arguments = [*batch, Size(30), *x, c, -1, real(1e-5), *sizes, f, options]
                # The wheel has no Fortran entry points.
                name = f"{prefix}{dim}d{number}{suffix if library is ours else suffix.rstrip('_')}"
                assert call(library, name, *arguments) == 0
                results.append(c if number == 2 else f)
            assert error(*results) < 1e-4


@pytest.mark.parametrize("number", [1, 2, 3])
def test_plans_and_their_adjoints(ours, theirs, number):
    x, s, results = points(2, 30), points(2, 28, seed=4), []
    for library in (ours, theirs):
        plan, c, f = ctypes.c_void_p(), values(2, 30), values(2, 28)
        assert (
            call(
                library,
                "finufft_makeplan",
                number,
                2,
                np.array([7, 4, 1]),
                1,
                2,
                ctypes.c_double(1e-9),
                ctypes.byref(plan),
                None,
            )
            == 0
        )
        assert call(library, "finufft_setpts", plan, Size(30), *x, None, Size(28), *s, None) == 0
        for name in ("finufft_execute", "finufft_execute_adjoint", "finufft_destroy"):
            assert call(library, name, plan, c, f) == 0
        results.append(np.hstack([c, f]))
    assert error(*results) < 1e-8


@pytest.mark.parametrize(
    "number, dim, size, vectors, eps",
    [(4, 1, 8, 1, 1e-6), (1, 4, 8, 1, 1e-6), (1, 1, 8, 0, 1e-6), (1, 1, 8, 1, 1e-17), (1, 3, 10**5, 1, 1e-6)],
)
def test_codes(ours, theirs, number, dim, size, vectors, eps):
    def code_of(library):
        plan, x = ctypes.c_void_p(), np.zeros(1)
        code = call(
            library,
            "finufft_makeplan",
            number,
            dim,
            np.full(4, size),
            1,
            vectors,
            ctypes.c_double(eps),
            ctypes.byref(plan),
            None,
        )
        return code or call(library, "finufft_setpts", plan, Size(1), x, x, x, Size(0), None, None, None)

    assert code_of(ours) == code_of(theirs) != 0


def test_failures_say_why(ours, capfd):
    def run(x, eps, options=None):
        return call(
            ours,
            "finufftf1d1",
            Size(1),
            np.float32([x]),
            np.complex64([1]),
            1,
            ctypes.c_float(eps),
            Size(1),
            np.complex64([0]),
            options,
        )

    assert run(np.nan, 1e-3) == 21 and "x[0] is nan" in capfd.readouterr().err
    assert run(0, 1e-9) == 1 and "meets tolerances down to 1e-06" in capfd.readouterr().err
    allowing = options_of(ours)
    allowing[17] = 1
    assert run(0, 1e-9, allowing) == 0


def test_the_gpus_calls(ours, gpu):
    x, c, stream = points(2, 30), values(30), sq.Stream(gpu)
    on_gpu = [sq.asarray(array, "n").to(gpu) for array in (x[1], x[0], c, values(28), values(28))]
    sq.current_stream(gpu).synchronize()
    plan, options, eps = ctypes.c_void_p(), options_of(ours, "cufinufft"), ctypes.c_double(1e-9)
    options.view(np.uint64)[8] = stream.handle
    assert call(ours, "cufinufft_makeplan", 1, 2, np.array([7, 4, 1]), 1, 1, eps, ctypes.byref(plan), options) == 0
    assert call(ours, "cufinufft_setpts", plan, Size(30), *on_gpu[:2], None, 0, None, None, None) == 0
    assert call(ours, "cufinufft_execute", plan, *on_gpu[2:4]) == 0
    assert call(ours, "cufinufft2d1", Size(30), *on_gpu[:3], 1, eps, Size(7), Size(4), on_gpu[4], options) == 0
    stream.synchronize()
    assert max(error(result, matrix((4, 7), x) @ c) for result in on_gpu[3:]) < 2e-9
    assert call(ours, "cufinufft_execute", plan, c, c) == 21
    assert (call(ours, "cufinufft_destroy", plan), call(ours, "cufinufft_destroy", None)) == (0, 16)
