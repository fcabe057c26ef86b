"""Band, Grid and BlockMatrix, against dense matrices."""

import types

import numpy as np
import pytest
from column_support import (
    COLUMNS,
    DenseGrid,
    assembled,
    close,
    dense_band,
    diag,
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
from squall.column import Band, BlockMatrix, Grid, diagonal

FROM_CENTRES, FROM_FACES = ["to_faces", "gradient", "from_above"], ["to_centres", "divergence", "open_divergence"]
LENGTHS = ["faces", "centres", "thickness", "face_thickness"]


def centres(levels=5, seed=0):
    return noise(COLUMNS, levels, seed=seed) - 0.5


def faces(levels=5, seed=0):
    return centres(levels + 1, seed)


@sq.jit
def operators(z, x, w):
    grid = Grid(z, K)
    return {
        **{name: getattr(grid, name) for name in LENGTHS},
        **{name: getattr(grid, name)(x) for name in FROM_CENTRES},
        **{name: getattr(grid, name) @ w for name in FROM_FACES},
        "upwind": grid.upwind(w)(x),
        "van_leer": grid.van_leer(w, x, 0.3),
    }


@pytest.mark.parametrize(("levels", "start", "dtype"), [(1, 0, sq.f64), (2, 4, sq.f64), (7, -3, sq.f32)])
def test_a_grid_has_the_operators_and_their_boundary_rows(device, levels, start, dtype):
    z, x, w = (values.astype(dtype) for values in (stretched_faces(levels), centres(levels), faces(levels)))
    dense = DenseGrid(z.astype(float))
    wanted = {
        **{name: getattr(dense, name) for name in LENGTHS},
        **{name: times(getattr(dense, name), x) for name in FROM_CENTRES},
        **{name: times(getattr(dense, name), w) for name in FROM_FACES},
        "upwind": times(dense.upwind(w), x),
        "van_leer": dense.van_leer(w, x, 0.3),
    }
    for name, found in operators(*(put(values, device, start) for values in (z, x, w))).items():
        close(get(found), wanted[name], 20 * np.finfo(dtype).eps, name)
        assert found.dtype == dtype and K.range(start, start + wanted[name].shape[1]) in found.ranges, name


@pytest.mark.parametrize("levels", [3, 7])
def test_upwinding_of_third_order(device, levels):
    z, x, w = stretched_faces(levels), centres(levels), faces(levels)
    found = sq.jit(lambda z, x, w: Grid(z, K).upwind3(w)(x))(*(put(values, device, 2) for values in (z, x, w)))
    close(get(found), times(DenseGrid(z).upwind3(w), x))


def test_the_algebra_of_bands(device):
    z, x, c, m = stretched_faces(5), centres(), centres(seed=1), faces(seed=2)

    @sq.jit
    def products(z, x, c, m):
        grid = Grid(z, K)
        a, b = grid.divergence @ diagonal(m, K) @ grid.gradient, grid.to_centres * grid.from_above
        assert (a.width, b.width, (a @ b).width, (a + b).width, Band(K, x, x).width) == (3, 2, 4, 3, 0)
        matrices = [a + b, a - b, a @ b, -a, c * a, a * c, a + c, c - a, np.float32(2) * a - 1, np.int64(1) + a * 3]
        return [matrix(x) for matrix in matrices]

    grid, one = DenseGrid(z), np.eye(5)
    a, b, d = grid.divergence @ diag(m) @ grid.gradient, grid.to_centres @ grid.from_above, diag(c)
    wanted = [a + b, a - b, a @ b, -a, d @ a, a @ d, a + d, d - a, 2 * a - one, one + 3 * a]
    found = products(*(put(values, device) for values in (z, x, c, m)))
    for number, (product, matrix) in enumerate(zip(found, wanted, strict=True)):
        close(get(product), times(matrix, x), what=number)


def test_a_band_never_reads_an_entry_outside_the_matrix(device):
    x, diagonals = centres(), {d: faces(seed=d + 9) for d in (-2, 0, 1)}
    diagonals[-2][:, :2] = diagonals[0][:, 5:] = diagonals[1][:, 4:] = np.nan

    @sq.jit
    def parts(x, diagonals):
        band = Band(K, diagonals[0], x, diagonals)
        assert (band.dim, band.width, list(band.diagonals)) == (K, 4, [-2, 0, 1])
        return band(x), band[-2], band[-1], band[1]

    product, *found = parts(put(x, device), put(diagonals, device))
    close(get(product), times(dense_band(diagonals, 5), x))
    for values, wanted in zip(found, [diagonals[-2], np.zeros(6), diagonals[1]], strict=True):
        assert np.all(get(values) == np.nan_to_num(wanted)) and get(values).shape[-1] == 6


def test_the_algebra_of_block_matrices(device):
    z, state = stretched_faces(4), {"w": faces(4), "a": centres(4), "s": noise(COLUMNS)}

    @sq.jit
    def products(z, state, x, tau):
        grid, m = Grid(z, K), BlockMatrix(types.MappingProxyType(state), "k")
        m["w", "a"], m["a", "w"], m["a", "a"], m["s", "s"] = grid.gradient, grid.divergence, state["a"], 2
        m["s", "a"] = Band(K, state["s"], state["a"], {0: state["s"], -1: 3})
        m["w", "s"] = Band(K, state["w"], state["s"], {0: state["w"]})
        m["a", "a"] -= 1
        other = m.copy()
        del other["a", "w"], other["s", "a"]
        assert ("a", "w") in m and ("a", "w") not in other and other["a", "w"].width == 0
        assert m.blocks.keys() - other.blocks.keys() == {("a", "w"), ("s", "a")} and m.variables.keys() == state.keys()
        assert list(m(x)) == list(x)
        return m(x), (tau * m - 1) @ x, (m @ other + np.float64(2) * -other)(x), m({"a": x["a"]})

    grid, at, m = DenseGrid(z), places(state), np.zeros((COLUMNS, 10, 10))
    m[:, at["w"], at["a"]], m[:, at["a"], at["w"]] = grid.gradient, grid.divergence
    m[:, at["a"], at["a"]], m[:, 9, 9] = diag(state["a"] - 1), 2
    m[:, 9, 5], m[:, 9, 8], m[:, at["w"], 9] = state["s"], 3, state["w"]
    other, only_a = m.copy(), np.zeros(10)
    other[:, at["a"], at["w"]], other[:, 9, at["a"]], only_a[at["a"]] = 0, 0, 1
    wanted = [m, 0.25 * m - np.eye(10), m @ other - 2 * other, m * only_a]
    found = products(put(z, device), put(state, device), probes(state, device), 0.25)
    for number, (probed, matrices) in enumerate(zip(found, wanted, strict=True)):
        close(assembled(probed, state), matrices, what=number)


def test_matrices_describe_themselves():
    def describe(z):
        grid = Grid(z, K)
        m = BlockMatrix({"a": grid.centres, "w": z}, K)
        m["w", "a"] = grid.gradient
        return repr(grid.gradient), repr(m)

    band, matrix = trace(describe, put(faces()))
    assert (band, matrix) == ("<Band of width 2 along k>", "<BlockMatrix along k with widths {(w, a): 2}>")


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda g, m: g.gradient + g.divergence, sq.TraceError, "cannot add a band"),
        (lambda g, m: g.gradient @ g.gradient, sq.TraceError, r"rows on \[0, 6\) and columns on \[0, 5\)"),
        (lambda g, m: g.gradient - 1, sq.TraceError, "not square"),
        (lambda g, m: m.__setitem__(("a", "w"), g.gradient), sq.TraceError, r"block \(a, w\) needs"),
        (lambda g, m: g.centres * m, sq.ArgumentError, "vary along k"),
        (lambda g, m: m + BlockMatrix({"a": g.centres}, K), sq.Error, r"of \(a, w\) along k and one of \(a\)"),
        (lambda g, m: m["a", "rho"], sq.ArgumentError, "rho"),
        (lambda g, m: m({"rho": g.centres}), sq.ArgumentError, "rho"),
        (lambda g, m: m["aw"], TypeError, r"\(row, column\), but got 'aw'"),
        (lambda g, m: "a" in m, TypeError, r"\(row, column\)"),
        (lambda g, m: m.__setitem__(("a", "a"), None), TypeError, "a Band, a Field or a number"),
        (lambda g, m: m @ g.centres, TypeError, "mapping from names to fields"),
        (lambda g, m: m * g.gradient, TypeError, "unsupported operand"),
        (lambda g, m: BlockMatrix({1: g.centres}, K), TypeError, "must be strings"),
        (lambda g, m: BlockMatrix({"a": [g.centres]}, K), TypeError, "'a' in variables must be a Field"),
        (lambda g, m: Band(K, g.faces, g.faces, [1, 2]), TypeError, "mapping from offsets"),
        (lambda g, m: Band(K, g.faces, g.faces, {0.5: 1}), TypeError, "offset .* integer"),
        (lambda g, m: np.ones(6) * g.gradient, sq.TraceError, "pass the array as an argument"),
        (lambda g, m: list(g.gradient), TypeError, "not iterable"),
    ],
)
def test_mistakes_with_matrices(mistake, error, words):
    def make(z):
        grid = Grid(z, K)
        return mistake(grid, BlockMatrix({"a": grid.centres, "w": z}, K))

    with pytest.raises(error, match=words):
        trace(make, put(faces()))


def test_a_band_does_not_outlive_its_program():
    band = trace(lambda z: Grid(z, K).gradient, put(faces()))
    with pytest.raises(sq.TraceError):
        trace(band, put(centres()))


def test_a_range_error_quotes_the_users_line():
    def short(y):
        return sq.column.imex_step(lambda y: {"a": y["a"](I + 1)}, lambda y: {}, y, 0.1, K)

    state = {"a": put(centres())}
    with pytest.raises(sq.RangeError) as caught:
        sq.jit(short)(state, out=state)
    assert "test_column_matrices.py" in str(caught.value)
