"""Solvers, against numpy.linalg.solve and iterations on dense matrices."""

import gc
import pickle
import weakref

import numpy as np
import pytest
from column_support import COLUMNS, close, dense_band, dense_solve, flat, get, places, put, times, trace
from support import I, J, K, noise

import squall as sq
from squall import column
from squall.column import Band, BlockMatrix, Preconditioner, Solver

TRIDIAGONAL, UP, DOWN = [-1, 0, 1], [0, 1], [-1, 0]
# The offsets of each block. "w" is on faces, and "s" at the surface.
ONE = {"aa": [-2, -1, 0, 1, 2, 3]}
APART = {"aa": TRIDIAGONAL, "ww": UP, "ss": [0]}
TRIANGULAR = {"aa": UP, "wa": DOWN, "ww": TRIDIAGONAL}
ARROW = {"aa": [0], "bb": [0], "aw": UP, "bw": UP, "wa": DOWN, "wb": DOWN, "ww": TRIDIAGONAL}
FULL = {"aa": TRIDIAGONAL, "aw": UP, "wa": DOWN, "ww": TRIDIAGONAL}
SURFACE = {"aa": TRIDIAGONAL, "as": [0], "sa": [0, -1], "ss": [0]}


class System:
    """Random and diagonally dominant."""

    def __init__(self, structure, levels=5, dtype=sq.f64):
        shapes = {"w": (COLUMNS, levels + 1), "a": (COLUMNS, levels), "b": (COLUMNS, levels), "s": (COLUMNS,)}
        random = np.random.default_rng(levels)
        self.right = {name: random.random(shape, dtype) for name, shape in shapes.items() if 2 * name in structure}
        self.at, size = places(self.right), flat(self.right).shape[1]
        self.blocks, self.dense = {}, np.zeros((COLUMNS, size, size))
        for name, offsets in structure.items():
            row, col = name
            self.blocks[name] = {
                d: random.random(shapes[row], dtype) - 0.5 + 4 * (row == col and d == 0) for d in offsets
            }
            block = self.dense[:, self.at[row], self.at[col]]
            if row == "s":
                for level, values in self.blocks[name].items():
                    block[:, 0, level] += values
            elif col == "s":
                block[:, :, 0] = self.blocks[name][0]
            else:
                block[:] = dense_band(self.blocks[name], block.shape[2])

    def solved(self, solver, device, start=0):
        solution = solve_blocks(put(self.blocks, device, start), put(self.right, device, start), solver)
        assert list(solution) == list(self.right)
        return flat(get(solution))

    def part(self, is_kept):
        """The entries for which `is_kept(row variable, column variable, is on the main diagonal)` holds."""
        names = [name for name, value in self.right.items() for _ in range(value[0].size)]
        return self.dense * [[is_kept(r, c, i == j) for j, c in enumerate(names)] for i, r in enumerate(names)]


def matrix_of(blocks, variables):
    matrix = BlockMatrix(variables, K)
    for (row, col), diagonals in blocks.items():
        matrix[row, col] = Band(K, variables[row], variables[col], diagonals)
    return matrix


@sq.jit
def solve_blocks(blocks, right, solver):
    return column.solve(matrix_of(blocks, right), right, solver)


def iterated(matrix, near, right, iterations):
    x = np.zeros_like(right)
    for _ in range(iterations):
        x = x + dense_solve(near, right - times(matrix, x))
    return x


@pytest.mark.parametrize(
    ("structure", "solver", "levels"),
    [
        (ONE, column.banded_lu(), 7),
        (ONE, Solver(), 2),
        (APART, column.block_diagonal(), 5),
        (TRIANGULAR, column.block_triangular(["a"], of_rest=column.banded_lu()), 5),
        (ARROW, column.arrowhead({"a", "b"}), 5),
        (ARROW, Solver(), 1),
        (FULL, column.block_banded_lu(), 5),
        (FULL, Solver(), 1),
        (SURFACE, Solver(), 3),
    ],
)
def test_exact_solvers(device, structure, solver, levels):
    system = System(structure, levels)
    close(system.solved(solver, device, start=levels - 5), dense_solve(system.dense, flat(system.right)))


def test_single_precision_stays_single(device):
    system = System(FULL, 4, sq.f32)
    found = system.solved(Solver(), device)
    close(found, dense_solve(system.dense, flat(system.right)), 1e-6)
    assert found.dtype == sq.f32


@pytest.mark.parametrize(
    ("preconditioner", "weight"),
    [
        (column.main_diagonal(), lambda r, c, is_main: is_main),
        (column.arrowhead_part(["a"]), lambda r, c, is_main: is_main or r + c != "aa"),
        (column.weighted(column.diagonal_blocks(), {"w": 1.5}), lambda r, c, _: (r == c) * (1.5 if r == "w" else 1)),
        (Preconditioner(lambda matrix: matrix + 1, column.block_banded_lu()), None),
    ],
)
def test_stationary_iteration(device, preconditioner, weight):
    system = System(FULL, 3)
    near = system.part(weight) if weight else system.dense + np.eye(7)
    wanted = iterated(system.dense, near, flat(system.right), 2)
    close(system.solved(column.stationary(preconditioner, 2), device), wanted)


@pytest.mark.parametrize(
    ("solver", "kept"),
    [
        (column.approximate_arrowhead(["a"], 2), 1),
        (column.schur_reduction(["a"], column.main_diagonal(), 2), np.eye(5)),
    ],
)
def test_schur_reduction(device, solver, kept):
    system = System(FULL, 4)
    (ww, wa), (aw, aa) = ([system.dense[:, system.at[row], system.at[col]] for col in "wa"] for row in "wa")
    exact, near = ww - wa @ np.linalg.solve(aa, aw), ww - wa @ np.linalg.solve(aa * np.eye(4), aw)
    w = iterated(exact, near * kept, system.right["w"] - times(wa, dense_solve(aa, system.right["a"])), 2)
    close(system.solved(solver, device), np.hstack([w, dense_solve(aa, system.right["a"] - times(aw, w))]))


def test_a_solver_of_the_users_nests_and_factors_serve_several_right_hand_sides(device):
    system, seen = System(TRIANGULAR), []

    def by_band(matrix):
        (name,) = matrix.variables
        seen.append(name)
        return lambda right: {key: column.solve(matrix[name, name], value) for key, value in right.items()}

    @sq.jit
    def program(blocks, right):
        matrix = matrix_of(blocks, right)
        given = column.given_matrix(matrix, column.block_triangular(["a"], Solver(by_band), Solver(by_band)))
        # The preconditioner keeps the matrix as it was.
        del matrix["w", "a"]
        inverse = column.stationary(given, 1).factor(matrix)
        return inverse(right), inverse({"a": right["a"]})

    whole, partial = program(put(system.blocks, device), put(system.right, device))
    close(flat(get(whole)), dense_solve(system.dense, flat(system.right)))
    close(flat(get(partial), "wa"), dense_solve(system.dense, flat({**system.right, "w": 0 * system.right["w"]})))
    assert sorted(seen) == ["a", "w"]


def test_a_singular_column_is_found_and_spoils_no_other(device):
    main, right = 3 + noise(2, 3, 4), noise(2, 3, 4, seed=1)
    main[1, 0, :2] = 1

    @sq.jit
    def program(main, right):
        solution = {"x": column.solve(Band(K, main, main, {-1: 1, 0: main, 1: 1}), right)}
        return solution, column.is_singular(solution, K)

    solution, marks = program(*(sq.asarray(values, (J, I.range(5, 8), K)).to(device) for values in (main, right)))
    (found,) = column.find_singular(solution, K)
    assert set(found) == {J.range(1, 2), I.range(5, 6)} and solution["x"][found].shape == (1, 1, 4)
    is_good = ~get(marks, J, I)
    assert np.argwhere(~is_good).tolist() == [[1, 0]]
    dense = main[..., None] * np.eye(4) + np.eye(4, k=1) + np.eye(4, k=-1)
    close(get(solution["x"], J, I, K)[is_good], dense_solve(dense[is_good], right[is_good]))


@pytest.mark.parametrize("solver", [Solver(), column.block_banded_lu()])
def test_variables_that_are_not_coupled_keep_their_columns_and_dtypes(solver):
    @sq.jit
    def solve(y):
        matrix = BlockMatrix(y, K)
        for name, x in y.items():
            matrix[name, name] = Band(K, x, x, {-1: 1, 0: 4, 1: 2})
        return column.solve(matrix, y, solver)

    right = {"a": noise(2, 3).astype(np.float32), "u": noise(3, 3, seed=1)}
    dense = 4 * np.eye(3) + np.eye(3, k=-1) + 2 * np.eye(3, k=1)
    for name, x in solve({name: sq.asarray(side, (I, K)) for name, side in right.items()}).items():
        assert (x.shape, x.dtype) == (right[name].shape, right[name].dtype)
        assert np.allclose(np.asarray(x) @ dense.T, right[name], atol=1e-6)


@pytest.mark.parametrize(
    ("solver", "error", "words"),
    [
        (column.banded_lu(), sq.TraceError, "one variable"),
        (column.block_diagonal(), sq.TraceError, r"a\W+w"),
        (column.block_triangular(["w"]), sq.TraceError, r"w\W+a"),
        (column.arrowhead(["a"]), sq.TraceError, r"a\W+a\b"),
        (column.arrowhead(["rho"]), sq.Error, "rho"),
        (Solver(lambda matrix: None), TypeError, "must return a function"),
        (Solver(lambda matrix: list), TypeError, "result of a solver's inverse must be a mapping"),
        (column.stationary(Preconditioner(lambda matrix: 1), 1), TypeError, "must return a BlockMatrix"),
        ("lu", TypeError, "solver must be a Solver"),
    ],
)
def test_a_solver_refuses_what_it_cannot_take(solver, error, words):
    with pytest.raises(error, match=words):
        System(FULL).solved(solver, "cpu")


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda a: column.arrowhead("rho"), TypeError, r"first must be a list of names.*\['rho'\]"),
        (lambda a: column.block_triangular([1]), TypeError, "first must be a list of names"),
        (lambda a: column.block_diagonal(column.banded_lu), TypeError, "each must be a Solver"),
        (lambda a: column.stationary(column.banded_lu(), 2), TypeError, "must be a Preconditioner"),
        (lambda a: column.stationary(column.main_diagonal(), 2.5), TypeError, "iterations must be an integer"),
        (lambda a: column.stationary(column.main_diagonal(), a), TypeError, "static"),
        (lambda a: column.stationary(column.main_diagonal(), -1), sq.ArgumentError, "iteration"),
        (lambda a: column.solve(column.diagonal(a, K), {"a": a}), TypeError, "a Field or a number"),
        (lambda a: column.solve(column.diagonal(a, K), a, column.banded_lu()), TypeError, "put it in a BlockMatrix"),
        (lambda a: column.solve(BlockMatrix({"a": a}, K), a), TypeError, "must be a mapping"),
        (lambda a: column.solve(a, a), TypeError, "a Band or a BlockMatrix"),
        (lambda a: column.find_singular({"a": a}, K), TypeError, "outside a program"),
    ],
)
def test_mistakes_with_solvers(mistake, error, words):
    with pytest.raises(error, match=words):
        trace(mistake, put(noise(COLUMNS, 4)))


def test_solvers_are_values():
    def make(iterations):
        return column.schur_reduction(["a"], column.weighted(column.main_diagonal(), {"w": 2}), iterations)

    assert len({make(1), make(1), make(2), pickle.loads(pickle.dumps(make(2)))}) == 2
    assert repr(make(2)) == "schur_reduction(('a',), weighted(main_diagonal(), {'w': 2}), 2, Solver())"


def test_a_cycle_through_a_solver_is_collected():
    class Model:
        def method(self, matrix):
            return dict

    model = Model()
    model.solver = column.block_diagonal(Solver(model.method))
    assert trace(lambda y, s: list(s.factor(BlockMatrix(y, K) - 1)(y)), put(System(ONE).right), model.solver) == ["a"]
    reference = weakref.ref(model)
    del model
    gc.collect()
    assert reference() is None
