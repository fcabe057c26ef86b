"""Each construct reaches the C++ graph with its operands in the right places. NumPy is the reference."""

import math
import operator

import numpy as np
import pytest
from support import DTYPES, I, J, K, noise, place, same

import squall as sq


def test_hdiff_gives_numpys_bits(device):
    def laplacian(u):
        return 4 * u - (u(I + 1) + u(I - 1) + u(J + 1) + u(J - 1))

    def flux(u, d):
        full = laplacian(u)(d + 1) - laplacian(u)
        return sq.where(full * (u(d + 1) - u) > 0, 0, full)

    @sq.jit
    def hdiff(u, c):
        fx, fy = flux(u, I), flux(u, J)
        return u - c * (fx - fx(I - 1) + fy - fy(J - 1))

    u = noise(3, 15, 27, dtype=np.float32)
    lap = 4 * u[:, 1:-1, 1:-1] - (u[:, 1:-1, 2:] + u[:, 1:-1, :-2] + u[:, 2:, 1:-1] + u[:, :-2, 1:-1])
    fx, fy = np.diff(lap[:, 1:-1], axis=2), np.diff(lap[:, :, 1:-1], axis=1)
    fx = np.where(fx * np.diff(u[:, 2:-2, 1:-1], axis=2) > 0, 0, fx)
    fy = np.where(fy * np.diff(u[:, 1:-1, 2:-2], axis=1) > 0, 0, fy)
    result = hdiff(place(u, device, (K, J.range(-2, 13), I.range(-2, 25))), 0.025)
    assert result.ranges == (K.range(0, 3), J.range(0, 11), I.range(0, 23))
    same(result, u[:, 2:-2, 2:-2] - 0.025 * (fx[:, :, 1:] - fx[:, :, :-1] + fy[:, 1:] - fy[:, :-1]))


@pytest.mark.parametrize("number", [3, np.int32(3)], ids=["int", "numpy"])
def test_operators_work_on_both_sides(device, number):
    names = "add sub mul truediv floordiv mod and_ or_ xor lshift rshift eq ne lt le gt ge"

    def everything(a, b):
        binary = [getattr(operator, name) for name in names.split()]
        return [-a, +a, ~a, abs(a), *(f(x, y) for f in binary for x, y in [(a, b), (a, number), (number, b)])]

    a, b = noise(23, dtype=np.int32) - 50, noise(23, dtype=np.int32, seed=1) % 7 + 1
    for got, wanted in zip(sq.jit(everything)(place(a, device), place(b, device)), everything(a, b), strict=True):
        same(got, wanted)


def test_functions_and_ufuncs_match_numpy(device):
    alike = "sign floor ceil trunc sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh conj abs "
    alike += "isnan isinf isfinite asin acos atan asinh atanh pow atan2 hypot copysign floor_divide"
    pairs = {name: getattr(np, name) for name in alike.split()} | {
        "round": np.rint,
        "min": np.minimum,
        "max": np.maximum,
    }
    pairs["acosh"] = np.acosh

    def operands(name, a, b):
        return (a + 1 if name == "acosh" else 5 * a - 2 if name in "sign floor ceil trunc round abs" else a, b)[
            : pairs[name].nin
        ]

    @sq.jit
    def both(a, b):
        return {name: (getattr(sq, name)(*operands(name, a, b)), f(*operands(name, a, b))) for name, f in pairs.items()}

    a, b = noise(23), noise(23, seed=1) - 0.5
    for name, results in both(place(a, device), place(b, device)).items():
        for got in results:
            np.testing.assert_allclose(got.to("cpu"), pairs[name](*operands(name, a, b)), rtol=1e-14, err_msg=name)


def test_functions_that_numpy_lacks_or_names_otherwise(device):
    @sq.jit
    def others(a, b):
        z = sq.make_complex(a, b)
        return sq.erf(a), sq.erfc(a), sq.fma(a, b, 2), sq.real(z), sq.imag(z * 2j), sq.arg(z), 2**a, a**b, round(9 * a)

    a, b = noise(11), noise(11, seed=1)
    erf = np.array([math.erf(x) for x in a])
    wanted = erf, 1 - erf, a * b + 2, a, 2 * a, np.arctan2(b, a), 2**a, a**b, np.rint(9 * a)
    for got, values in zip(others(place(a, device), place(b, device)), wanted, strict=True):
        np.testing.assert_allclose(got.to("cpu"), values, rtol=1e-14)


def test_every_dtype_goes_in_and_out(device):
    @sq.jit
    def reverse(fields):
        assert [field.dtype for field in fields] == DTYPES
        return [sq.take(field, I, sq.last(field, I) - sq.index(I))[I.range(0, 7)] for field in fields]

    values = [noise(7, dtype=dtype) for dtype in DTYPES]
    for got, given in zip(reverse([place(x, device) for x in values]), values, strict=True):
        same(got, given[::-1])


@pytest.mark.parametrize("number", [0.1, 3, True, 2j, np.float64(0.1), np.float32(0.1), np.uint8(3), np.True_, 2**63])
def test_numbers_are_weak(number):
    u = noise(5, dtype=np.float32)
    wanted = u * (number.item() if isinstance(number, np.generic) else number)
    same(sq.jit(lambda u, c: u * c)(place(u), number), wanted)
    same(sq.jit(lambda u: number * u)(place(u)), wanted)


def test_edge_rules(device):
    @sq.jit
    def extended(u):
        rules = [sq.periodic(u, I), sq.clamp(u, "i"), sq.pad(u, I, 9), sq.mirror(u, I, "cell"), sq.mirror(u, I, "face")]
        return [field[I.range(-2, 7)] for field in [*rules, sq.mirror(u, I, about="face", parity="odd")]]

    u = noise(5)
    wanted = [np.pad(u, 2, "wrap"), np.pad(u, 2, "edge"), np.pad(u, 2, constant_values=9), np.pad(u, 2, "reflect")]
    wanted += [np.pad(u, 2, "symmetric"), np.pad(u, 2, "symmetric") * [-1, -1, 1, 1, 1, 1, 1, -1, -1]]
    for got, values in zip(extended(place(u, device)), wanted, strict=True):
        same(got, values)


def test_regions_give_faces_from_centres(device):
    @sq.jit
    def faces(u):
        inner = sq.where(sq.last(u, K) + 1 == K, u(K - 1), (u + u(K - 1)) / 2)
        return sq.where(K == sq.first(u, K), u, inner)

    u = noise(6, 3, 5)
    same(faces(place(u, device)), np.concatenate([u[:1], (u[1:] + u[:-1]) / 2, u[-1:]]))


def test_regions_combine_and_serve_as_fields():
    @sq.jit
    def masked(u, n):
        box = (I >= 1) & ~(n <= I) & ((J < 1) | (J != np.int64(2))) & (J > -1) & (I <= 9)
        assert isinstance(box, sq.Region) and not isinstance(box & (u > 0), sq.Region)
        return sq.where(box, u, -1), box * u, box & (u > 0.5)

    u = noise(4, 7)
    j, i = np.indices(u.shape)
    box = (i >= 1) & (i < 5) & (j != 2)
    for got, wanted in zip(masked(place(u), 5), [np.where(box, u, -1), box * u, box & (u > 0.5)], strict=True):
        same(got, wanted)


def test_ranges_shifts_and_renaming():
    @sq.jit
    def parts(u):
        assert u.dims == (J, I) and u.has(J) and not u.has(K) and repr(u) == "<Field of f64 on (j, i)>"
        inner = u[J.range(1, 3), I.range(sq.first(u, I) + 1, sq.size(u, I) - 1)]
        return inner, u(I + 2 - 1, np.int64(1) + J), u(I), sq.rename(u, J, K), sq.cast(sq.store(u), "float32")

    u = noise(4, 7)
    inner, moved, unmoved, renamed, narrow = parts(place(u))
    assert (inner.ranges, moved.ranges) == ((J.range(1, 3), I.range(1, 6)), (J.range(-1, 3), I.range(-1, 6)))
    same(inner, u[1:3, 1:6])
    same(unmoved, u)
    same(renamed.transposed((K, I)), u)
    same(narrow, u.astype(np.float32))


def test_scan_carries_structures_in_both_directions(device):
    @sq.jit
    def sweeps(w):
        def keep_highest(carry, level):
            return {
                "at": sq.where(level["w"] > carry["best"], sq.index(K), carry["at"]),
                "best": sq.max(carry["best"], level["w"]),
            }

        total = sq.scan(sq.downward(K), lambda carry, a, b: carry + a * b, 0, w, 2)
        return total, sq.scan(K, keep_highest, {"best": -math.inf, "at": -1}, {"w": w})

    w = noise(13, 3, 5, dtype=np.float32)
    total, highest = sweeps(place(w, device))
    same(total, np.cumsum(2 * w[::-1], 0)[::-1])
    same(highest["best"], np.maximum.accumulate(w))
    same(highest["at"][K.range(12, 13)], w.argmax(0, keepdims=True))


def test_iterate_counts_collatz_steps(device):
    @sq.jit
    def steps(n):
        def step(state):
            x, count = state
            return sq.where(x % 2 == 0, x // 2, 3 * x + 1), count + 1

        return sq.iterate(step, (n, 0), until=lambda state: state[0] == 1, max_steps=100)[1]

    # OEIS A006577, where 27 needs 111 steps.
    same(steps(place(np.array([1, 2, 3, 6, 7, 9, 27]), device)), np.array([0, 1, 7, 8, 16, 19, 100]))


def test_take_looks_up_a_table(device):
    table, rows, columns = noise(4, 7), noise(9, dtype=np.int32) % 4, noise(9, dtype=np.int64, seed=1) % 7
    look_up = sq.jit(lambda table, j, i: sq.take(table, (J, I), (j, i)))
    same(look_up(place(table, device), place(rows, device, K), place(columns, device, K)), table[rows, columns])


def test_reductions(device):
    @sq.jit
    def reduced(u):
        flags = [sq.any(u > 90, K), sq.all(u > 5, [J, I]), sq.any(u < 0), sq.all(u >= 0)]
        return (
            sq.sum(u),
            sq.sum(u, K),
            sq.sum(u, (I, J), sq.f64),
            sq.prod(u % 3 + 1, "j"),
            sq.min(u),
            sq.max(u, J),
            *flags,
        )

    u = noise(5, 3, 7, dtype=np.int32)
    wanted = [u.sum(), u.sum(0), u.sum((1, 2), np.float64), (u % 3 + 1).prod(1), u.min(), u.max(1)]
    wanted += [(u > 90).any(0), (u > 5).all((1, 2)), np.False_, np.True_]
    for got, values in zip(reduced(place(u, device)), wanted, strict=True):
        same(got, values)


def test_tridiagonal_matches_a_dense_solve(device):
    lower, upper, right = (noise(9, 4, seed=seed) for seed in range(3))
    solve = sq.jit(lambda a, c, d: sq.column.solve_tridiagonal(a, 3, c, d, J))
    got = np.asarray(solve(*(place(x, device) for x in (lower, upper, right))).to("cpu"))
    for i in range(4):
        matrix = 3 * np.eye(9) + np.diag(lower[1:, i], -1) + np.diag(upper[:-1, i], 1)
        np.testing.assert_allclose(got[:, i], np.linalg.solve(matrix, right[:, i]), rtol=1e-12)


def test_dims_and_ranges_are_values():
    assert sq.dims("i, j") == sq.dims("i", "j") == (sq.Dim("i"), J)
    assert len({I, sq.Dim("i"), I.range(0, 2), sq.Range("i", 0, 2), I + 1, I + 2 - 1}) == 3
    assert K not in [1, None, "i", I] and "k" in {K}
    assert repr([I, I.range(-2, 3), I - 1]) == "[Dim('i'), Dim('i').range(-2, 3), Dim('i') + -1]"


def test_numpy_code_runs_on_fields():
    def function(a, b):
        logic = np.logical_and(a > 0.5, b), np.logical_or(a > 0.9, False), np.logical_xor(a, b > 0.5), np.logical_not(a)
        return np.where(a > b, a, 0), np.clip(a, 0.2, b), np.clip(a, None, 0.5), np.deg2rad(a), np.degrees(a), *logic

    a, b = noise(23), noise(23, seed=1)
    for got, wanted in zip(sq.jit(function)(place(a), place(b)), function(a, b), strict=True):
        same(got, wanted)
