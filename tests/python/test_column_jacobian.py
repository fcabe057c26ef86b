"""Derived Jacobians, against differences of tendencies that are written in NumPy."""

import math

import numpy as np
import pytest
from column_support import (
    COLUMNS,
    DenseGrid,
    assembled,
    close,
    diag,
    differences,
    get,
    places,
    probes,
    put,
    stretched_faces,
    times,
    trace,
)
from support import I, K, noise

import squall as sq
from squall.column import Grid, check_jacobian, jacobian


def state_of(levels=5):
    """On centres, on faces and at the surface."""
    return {"a": 0.5 + noise(COLUMNS, levels), "w": noise(COLUMNS, levels + 1) - 0.5, "s": 1 + noise(COLUMNS)}


def derived(tendency, state, device, start=0, dropped=()):
    program = sq.jit(lambda y, x: jacobian(tendency, y, K, dropped)(x))
    return assembled(program(put(state, device, start), probes(state, device, start)), state)


def widths(tendency, state, dropped=()):
    blocks = trace(lambda y: jacobian(tendency, y, K, dropped).blocks, put(state))
    return {name: band.width for name, band in blocks.items()}


def slopes(functions, x, device):
    """The derivative of each function of a point, from one program."""

    def program(x):
        return {
            name: jacobian(lambda y, f=function: {"x": f(y["x"])}, {"x": x}, K)["x", "x"][0] + 0 * x
            for name, function in functions.items()
        }

    return get(sq.jit(program)(put(x, device)))


SAME_NAMES = "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh"
SMOOTH = {
    **{name: (getattr(sq, name), getattr(np, name)) for name in SAME_NAMES.split()},
    **{
        f"a{name}": (getattr(sq, f"a{name}"), getattr(np, f"arc{name}"))
        for name in ["sin", "cos", "tan", "sinh", "tanh"]
    },
    "erf": (sq.erf, np.vectorize(math.erf)),
    "erfc": (sq.erfc, np.vectorize(math.erfc)),
    "fma": (lambda x: sq.fma(x, x * x, 3 * x), lambda x: x**3 + 3 * x),
    "store": (lambda x: sq.store(x * x) * sq.recompute(x + 1), lambda x: x * x * (x + 1)),
}
# NumPy's functions take fields too.
SMOOTH |= {
    name: (function, function)
    for name, function in {
        "acosh": lambda x: np.arccosh(1 + x),
        "atan2": lambda x: np.arctan2(x * x, 0.5 - x),
        "hypot": lambda x: np.hypot(x * x, 1 - 3 * x),
        "quotient": lambda x: -(x + 1) / (x * x + 2) + 1 / x,
        "powers": lambda x: x**2.5 + 2**x + x**x + (-x) ** 3 + x**-2,
        "abs": lambda x: abs(x - 0.5),
        "copysign": lambda x: np.copysign(x * x - 0.16, x - 0.6),
        "remainder": lambda x: (7 * x) % (1 + x),
        "steps": lambda x: x * (np.floor(4 * x) + np.ceil(4 * x) + np.trunc(4 * x) + np.rint(4 * x) + x // 0.25),
        "sign": lambda x: x * np.sign(x - 0.5) + x * (x > 0.3),
        "clip": lambda x: np.clip(x * x, 0.1, x / 2 + 0.1),
    }.items()
}


@pytest.mark.parametrize(("dtype", "tolerance"), [(sq.f64, 1e-8), (sq.f32, 2e-5)])
def test_every_maths_function(device, dtype, tolerance):
    x = np.array([[0.15, 0.22, 0.35, 0.45], [0.55, 0.65, 0.72, 0.85]], dtype)
    for name, found in slopes({name: pair[0] for name, pair in SMOOTH.items()}, x, device).items():
        f, at, h = SMOOTH[name][1], x.astype(float), 1e-4
        close(found, (8 * (f(at + h) - f(at - h)) - (f(at + 2 * h) - f(at - 2 * h))) / (12 * h), tolerance, name)
        assert found.dtype == dtype, name


def test_an_untaken_branch_and_a_zero_tangent_give_exactly_zero(device):
    root, only_above = [0, 0, 0.5, 0.25], [0, 0, 1, 0.25]
    cases = {
        "root": (lambda q: sq.sqrt(sq.max(q, 0)), root),
        "swapped root": (lambda q: sq.sqrt(sq.max(0, q)), root),
        "root of min": (lambda q: sq.sqrt(-sq.min(-q, 0)), root),
        "power": (lambda q: sq.max(q, 0) ** 0.5, root),
        "root inside where": (lambda q: sq.where(q > 0, sq.sqrt(q), 0), root),
        "where inside root": (lambda q: sq.sqrt(sq.where(q > 0, q, 0)), root),
        "log": (lambda q: sq.where(q > 0, sq.log(q), 7), only_above),
        "quotient": (lambda q: sq.where(q == 0, q, 1 / q), [-0.25, 1, -1, -1 / 16]),
        "fall speed": (lambda q: q * sq.sqrt(sq.max(q, 0)), [0, 0, 1.5, 3]),
        "square": (lambda q: q**2, [-4, 0, 2, 8]),
        "power 0": (lambda q: q**0 + q**1, [1, 1, 1, 1]),
        "power of 0": (lambda q: 0.0 ** (q + 3), [0, 0, 0, 0]),
        "infinite constant": (lambda q: sq.min(q, 2 / sq.frozen(abs(q))), [1, 1, 1, 0]),
        "ties": (lambda q: sq.max(q, 0) + abs(q - 1), [-1, -0.5, 1, 2]),
        "loop without steps": (lambda q: sq.iterate(lambda t: t * q, 3 * q, lambda t: t < 5, 1), [3, 3, 3, 24]),
        "integer": (lambda q: q * sq.cast(q, sq.i8), [-2, 0, 1, 4]),
        "cast": (lambda q: sq.cast(q * q, sq.f32), [-4, 0, 2, 8]),
    }
    found = slopes({name: case[0] for name, case in cases.items()}, np.array([[-2.0, 0, 1, 4]]), device)
    for name, case in cases.items():
        close(found[name][0], np.array(case[1]), 1e-15, name)


def test_frozen_and_custom_derivatives(device):
    x = 0.5 + noise(COLUMNS, 4)
    cases = {
        "frozen": (lambda x: sq.frozen(x * x) * x, x * x),
        "all frozen": (sq.frozen, 0 * x),
        "given": (lambda x: sq.custom_derivative(sq.floor(x), [(x, 3 * x)]), 3 * x),
        "chained": (lambda x: sq.custom_derivative(x, [(x * x, x), (sq.exp(x), 2)]) ** 2, 4 * x * (x * x + np.exp(x))),
        "borrowed": (lambda x: sq.custom_derivative(sq.exp(x), [(x**3, 1)]), 3 * x * x),
        "none": (lambda x: sq.custom_derivative(x, []) * x, x),
        "frozen outside": (lambda x: sq.frozen(sq.custom_derivative(x, [(x, 5)])) + x, 1 + 0 * x),
    }
    found = slopes({name: case[0] for name, case in cases.items()}, x, device)
    for name, case in cases.items():
        close(found[name], case[1], what=name)
    values = sq.jit(lambda x: sq.column.frozen(x) + sq.column.custom_derivative(x, [(x, np.nan)]))(put(x, device))
    close(get(values), 2 * x, 0)


def test_what_the_tendency_captures_is_constant_even_if_it_is_the_state(device):
    state = {"a": state_of()["a"]}

    @sq.jit
    def program(a, x):
        return jacobian(lambda y: {"a": a * a * y["a"] + y["b"] ** 2}, {"a": a, "b": a}, K)(x)["a"]

    found = program(put(state["a"], device), probes(state, device))
    close(assembled({"a": found}, state), diag(state["a"] ** 2))


def edges(y):
    a, w, s = y["a"], y["w"], y["s"]
    reach = sq.mirror(a * a, K, "cell")(K - 2) + sq.mirror(a, K, "face", "odd")(K + 2) * sq.clamp(a, K)(K + 1)
    return {"a": a * reach + sq.pad(a, K, s * s)(K - 1), "w": w * sq.clamp(a, K)(K - 1) + sq.pad(w, K, 3)(K + 2) ** 2}


def edges_in_numpy(y):
    a, w, s = y["a"], y["w"], y["s"][:, None]
    clamped = np.pad(a, [(0, 0), (1, 1)], "edge")
    reach = np.hstack([a[:, 2:0:-1], a[:, :-2]]) ** 2 + np.hstack([a[:, 2:], -a[:, :-3:-1]]) * clamped[:, 2:]
    padded = np.pad(w[:, 2:], [(0, 0), (0, 2)], constant_values=3)
    return {"a": a * reach + np.hstack([s * s, a[:, :-1]]), "w": w * clamped[:, :-1] + padded**2}


def regions(y):
    a, w = y["a"], y["w"]
    low, high = sq.first(w, K), sq.last(w, K)
    inner = sq.pad(w[K.range(low + 1, high)] ** 2, K, 0)
    return {
        "a": a * inner(K + 1) + sq.where(K == low, a(K + 1) * w, sq.index(K) * a(K - 1)),
        "w": sq.where((K == low) | (K == high), -w, a * a(K - 1)),
    }


def regions_in_numpy(y, start):
    a, w = y["a"], y["w"]
    index = np.arange(start + 1, start + a.shape[1])
    inner = np.pad(w[:, 1:-1] ** 2, [(0, 0), (0, 1)])
    return {
        "a": a * inner + np.hstack([a[:, 1:2] * w[:, :1], index * a[:, :-1]]),
        "w": np.hstack([-w[:, :1], a[:, 1:] * a[:, :-1], -w[:, -1:]]),
    }


def surface(y):
    a, w, s = y["a"], y["w"], y["s"]
    lowest, second = sq.take(a, K, sq.first(a, K)), sq.take(a, K, sq.first(a, K) + 1)
    flux = (s**4 - lowest) * lowest
    return {
        "a": sq.where(K == sq.first(a, K), flux, 0) - a,
        "w": w * s,
        "s": -flux + second * sq.take(w, K, sq.last(w, K)),
    }


def surface_in_numpy(y):
    a, w, s = y["a"], y["w"], y["s"]
    flux = (s**4 - a[:, 0]) * a[:, 0]
    return {
        "a": np.outer(flux, np.arange(a.shape[1]) == 0) - a,
        "w": w * s[:, None],
        "s": -flux + a[:, min(1, a.shape[1] - 1)] * w[:, -1],
    }


@pytest.mark.parametrize(
    ("tendency", "reference", "levels", "start"),
    [
        (edges, edges_in_numpy, 6, 0),
        (edges, edges_in_numpy, 3, -2),
        (regions, lambda y: regions_in_numpy(y, 3), 5, 3),
        (regions, lambda y: regions_in_numpy(y, -1), 2, -1),
        (surface, surface_in_numpy, 4, 2),
        (surface, surface_in_numpy, 1, 0),
    ],
)
def test_the_ends_of_a_column(device, tendency, reference, levels, start):
    state = state_of(levels)
    close(derived(tendency, state, device, start), differences(reference, state), 1e-9)


def model(grid, y):
    a, w = y["a"], y["w"]
    mixing = grid.divergence(grid.to_faces(a * a) * grid.gradient(a))
    return {
        "a": mixing - grid.divergence(grid.upwind(w)(a)) + grid.open_divergence(grid.from_above(a**1.5)),
        "w": -grid.gradient(sq.log(a) + grid.to_centres(w * w)) / grid.to_faces(a),
    }


def model_in_numpy(grid, y):
    a, w = y["a"], y["w"]
    flux = times(grid.to_faces, a * a) * times(grid.gradient, a) - times(grid.upwind(w), a)
    return {
        "a": times(grid.divergence, flux) + times(grid.open_divergence @ grid.from_above, a**1.5),
        "w": -times(grid.gradient, np.log(a) + times(grid.to_centres, w * w)) / times(grid.to_faces, a),
    }


def test_one_program_serves_any_number_of_levels(device):
    traces = []

    @sq.jit
    def program(z, y, x):
        traces.append(jacobian(lambda y: model(Grid(z, K), y), y, K))
        return traces[-1](x)

    for levels in [4, 1, 2, 3, 9]:
        z, state = stretched_faces(levels), state_of(levels)
        found = assembled(program(put(z, device), put(state, device), probes(state, device)), state)
        close(found, differences(lambda y, z=z: model_in_numpy(DenseGrid(z), y), state), 1e-9, levels)
    # Only columns so short that they lack some diagonals may need a trace of their own.
    assert len(traces) <= 3
    found = {name: band.width for name, band in traces[0].blocks.items()}
    assert found == {("a", "a"): 3, ("a", "w"): 2, ("w", "a"): 2, ("w", "w"): 3}


def test_a_limited_flux_in_single_precision(device):
    z, state = stretched_faces(7).astype(sq.f32), {name: x.astype(sq.f32) for name, x in state_of(7).items()}

    @sq.jit
    def program(z, y, x, time_step):
        grid = Grid(z, K)
        return jacobian(lambda y: {"a": grid.divergence(grid.van_leer(y["w"], y["a"], time_step))}, y, K)(x)

    grid = DenseGrid(z.astype(float))
    found = assembled(program(put(z, device), put(state, device), probes(state, device), 0.3), state)
    close(found, differences(lambda y: {"a": times(grid.divergence, grid.van_leer(y["w"], y["a"], 0.3))}, state), 1e-5)
    assert found.dtype == sq.f32


def test_saturation_adjustment_by_iterate(device):
    """The temperature solves `t - 2 max(q - exp(t) / 4, 0) = e`. Some points are saturated, and some are not."""
    state = {"e": noise(COLUMNS, 5), "q": noise(COLUMNS, 5, seed=1)}

    def residual(t, y):
        return t - 2 * np.maximum(y["q"] - np.exp(t) / 4, 0) - y["e"]

    def improved(t, y):
        return t - residual(t, y) / np.where(y["q"] > np.exp(t) / 4, 1 + np.exp(t) / 2, 1)

    def tendency(y):
        t = sq.iterate(lambda t: improved(t, y), y["e"], lambda t: abs(residual(t, y)) < 1e-14, 30)
        return {"e": t * sq.clamp(t, K)(K + 1)}

    def reference(y):
        t = y["e"]
        for _ in range(30):
            t = improved(t, y)
        return {"e": t * np.hstack([t[:, 1:], t[:, -1:]])}

    assert 3 < np.sum(state["q"] > np.exp(state["e"]) / 4) < 12
    close(derived(tendency, state, device), differences(reference, state), 1e-8)


def test_dropped_and_replaced_blocks(device):
    z, state = stretched_faces(4), state_of(4)

    @sq.jit
    def program(z, y, x):
        grid = Grid(z, K)
        matrix = jacobian(lambda y: model(grid, y), y, K, dropped={("a", "a"), ("w", "a")})
        assert list(matrix.blocks) == [("a", "w"), ("w", "w")]
        matrix["w", "a"] = -grid.gradient
        return matrix(x)

    grid, at = DenseGrid(z), places(state)
    wanted = differences(lambda y: model_in_numpy(grid, y), state)
    wanted[:, at["a"], at["a"]], wanted[:, at["w"], at["a"]] = 0, -grid.gradient
    close(assembled(program(put(z, device), put(state, device), probes(state, device)), state), wanted, 1e-9)


def test_the_checker_finds_the_block_that_is_wrong(device):
    @sq.jit
    def program(z, y):
        def tendency(y):
            return {"a": y["a"] * y["a"], "w": Grid(z, K).gradient(y["a"]) - y["w"]}

        matrix = jacobian(tendency, y, K, [("w", "w")])
        matrix["w", "a"] *= 0.9
        return check_jacobian(matrix, tendency, y)

    errors = program(put(stretched_faces(5), device), put({name: state_of()[name] for name in "aw"}, device))
    errors = {(row, column): float(error) for row in errors for column, error in errors[row].items()}
    assert errors.pop(("w", "a")) == pytest.approx(1 / 9, 1e-4) and errors.pop(("w", "w")) == pytest.approx(1, 1e-4)
    assert len(errors) == 2 and all(error < 1e-6 for error in errors.values())


NOT_BANDED = {
    "shift across columns": lambda a: sq.periodic(a, I)(I + 1),
    "sum across columns": lambda a: sq.sum(a, I),
    "take across columns": lambda a: sq.take(a, I, 0),
    "scan across columns": lambda a: sq.scan(I, lambda total, x: total + x, 0.0, a),
    "sum": lambda a: sq.sum(a, K),
    "max": lambda a: sq.max(a, K),
    "scan": lambda a: sq.scan(K, lambda total, x: total + x, 0.0, a),
    "solve": lambda a: sq.column.solve_tridiagonal(-1, 4, -1, a, K),
    "periodic": lambda a: sq.periodic(a, K)(K + 1),
    "lowest level everywhere": lambda a: sq.take(a, K, sq.first(a, K)),
    "computed level": lambda a: sq.take(a, K, sq.cast(3 * a, sq.i32)),
}


@pytest.mark.parametrize("term", NOT_BANDED.values(), ids=NOT_BANDED)
def test_a_term_that_is_not_banded_is_refused_by_name_unless_frozen_or_dropped(term):
    state = {"heat": noise(COLUMNS, 5), "rain": noise(COLUMNS, 5, seed=1)}

    def tendency(y, mark=lambda x: x):
        return {"heat": y["heat"] * mark(term(y["rain"])), "rain": -y["rain"]}

    with pytest.raises(sq.TraceError, match=r"heat\W+rain"):
        widths(tendency, state)
    diagonals = {("heat", "heat"): 1, ("rain", "rain"): 1}
    assert widths(tendency, state, [("heat", "rain")]) == diagonals
    assert widths(lambda y: tendency(y, sq.frozen), state) == diagonals
    assert widths(lambda y: tendency(y, lambda x: x > 0), state) == diagonals


def test_a_program_serves_as_a_tendency_and_sees_the_states_order():
    @sq.jit
    def tendency(y):
        assert list(y) == ["a", "w", "s"]
        return {"w": y["s"] * y["w"], "a": 0}

    assert widths(tendency, state_of()) == {("w", "s"): 1, ("w", "w"): 1}


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda y: jacobian(lambda y: y["a"], y, K), TypeError, "result of the tendency must be a mapping"),
        (lambda y: jacobian(lambda y: None, y, K), TypeError, "mapping from names to fields, but got None"),
        (lambda y: jacobian(lambda y: {"a": None}, y, K), TypeError, "'a' in the result of the tendency"),
        (lambda y: jacobian(lambda y: {"rho": y["a"]}, y, K), sq.Error, "rho"),
        (lambda y: jacobian(y, dict, K), TypeError, "the tendency must be a function"),
        (lambda y: jacobian(dict, y["a"], K), TypeError, "the state must be a mapping"),
        (lambda y: jacobian(dict, y, K, ("a", "w")), TypeError, r"list of \(row, column\) tuples"),
        (lambda y: jacobian(dict, y, K, "aw"), TypeError, r"list of \(row, column\) tuples"),
        (lambda y: jacobian(dict, y, K, [("a", "w", "s")]), TypeError, "two strings"),
        (lambda y: jacobian(dict, y, K, [("a", "rho")]), sq.ArgumentError, "rho"),
        (lambda y: sq.custom_derivative(y["a"], (y["a"], 1)), TypeError, r"list of \(field, slope\) tuples"),
    ],
)
def test_mistakes_with_jacobians(mistake, error, words):
    with pytest.raises(error, match=words):
        trace(mistake, put(state_of()))


def test_arrays_are_refused_outside_a_program():
    with pytest.raises(sq.TraceError, match="inside a function given to jit"):
        jacobian(dict, put(state_of()), K)
