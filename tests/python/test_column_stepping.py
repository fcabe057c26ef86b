"""Newton's method and IMEX steps, against the same methods on dense matrices."""

import concurrent.futures

import numpy as np
import pytest
from column_support import COLUMNS, close, dense_solve, differences, flat, get, put, trace, unflat
from support import I, K, noise

import squall as sq
from squall import column

START = {"v": 1 + noise(COLUMNS, 3), "u": 1 + noise(COLUMNS, 3, seed=1)}


def above(x):
    return sq.clamp(x, K)(K + 1) if isinstance(x, sq.Field) else np.hstack([x[:, 1:], x[:, -1:]])


def beside(x):
    return sq.periodic(x, I)(I + 1) if isinstance(x, sq.Field) else np.roll(x, -1, 0)


def residual(y):
    return {"v": y["v"] ** 3 + above(y["u"]) - 5, "u": 4 * y["u"] - y["v"] - 3}


def explicit(y):
    return {"v": beside(y["u"]) - y["v"]}


def implicit(y):
    return {"v": above(y["u"]) - y["v"] * y["v"], "u": -y["v"]}


def by_hand(y):
    matrix = column.BlockMatrix(y, K)
    matrix["v", "v"], matrix["u", "u"] = 3 * y["v"] ** 2, 4
    return matrix


def dense_newton(function, state, iterations, kept=1, keeps_jacobian=False):
    y = state
    for _ in range(iterations):
        matrix = kept * differences(function, state if keeps_jacobian else y)
        y = unflat(flat(y) - dense_solve(matrix, flat(function(y), state)), state)
    return y


@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ({}, {}),
        ({"keeps_jacobian": True, "solver": column.arrowhead(["u"])}, {"keeps_jacobian": True}),
        ({"dropped": [("v", "u")]}, {"kept": np.tri(6)}),
        ({"jacobian": by_hand}, {"kept": np.eye(6)}),
    ],
)
def test_newton(device, options, reference):
    found = sq.jit(lambda y: column.newton(residual, y, K, iterations=2, **options))(put(START, device))
    assert list(found) == list(START)
    close(flat(get(found)), flat(dense_newton(residual, START, 2, **reference)), 1e-9)


@sq.jit
def newton_step(y):
    return column.newton(residual, y, K)


def test_newton_to_a_tolerance(device):
    guess = put({name: value.copy() for name, value in START.items()}, device)
    result = column.converge(newton_step, guess, 1e-10)
    assert result.met_tolerance and result.change <= 1e-10 and 3 < result.steps < 9
    assert list(result.state) == list(START) and np.abs(flat(residual(get(result.state)))).max() < 1e-13
    close(flat(get(guess)), flat(START), 0)

    state, steps, change, met_tolerance = column.converge(newton_step, guess, 1e-10, max_steps=1)
    assert (steps, met_tolerance) == (1, False)
    shares = [abs(x - START[name]).max() / np.abs([x, START[name]]).max() for name, x in get(state).items()]
    assert change == pytest.approx(max(shares))


def test_a_variable_that_vanishes_converges_on_its_scale():
    def halve(y):
        return {"v": y["v"], "u": y["u"] / 2}

    guess = put({"v": START["v"], "u": np.ones_like(START["u"])})
    assert not column.converge(sq.jit(halve), guess, 1e-3).met_tolerance
    result = column.converge(sq.jit(halve), guess, 1e-3, scales={"u": 2})
    assert (result.steps, result.change, result.met_tolerance) == (9, 2**-10, True)


def test_blocks_are_dropped_from_a_given_jacobian_too():
    def step(**options):
        return flat(get(sq.jit(lambda y: column.newton(residual, y, K, dropped=[("v", "u")], **options))(put(START))))

    close(step(jacobian=lambda y: column.jacobian(residual, y, K)), step(), 0)


def test_converge_stops_at_a_value_that_is_not_finite():
    result = column.converge(newton_step, put({**START, "u": np.nan * START["u"]}), 1e-10)
    assert (result.steps, result.met_tolerance) == (1, False)


def test_threads_converge_with_one_program():
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: column.converge(newton_step, put(START), 1e-10), range(8)))
    assert all(result.met_tolerance for result in results)
    assert len({flat(get(result.state)).tobytes() for result in results}) == 1


def rate(tendency, y):
    result = tendency(unflat(y, START))
    return flat({name: result.get(name, 0 * value) for name, value in START.items()})


def runge_kutta(y, time, steps=200):
    def slope(y):
        return rate(explicit, y) + rate(implicit, y)

    h = time / steps
    for _ in range(steps):
        k1 = slope(y)
        k2 = slope(y + h / 2 * k1)
        k3 = slope(y + h / 2 * k2)
        y = y + h / 6 * (k1 + 2 * k2 + 2 * k3 + slope(y + h * k3))
    return y


EULER = column.Tableau([[], [1]], np.array([[0, 0], [0, 1]]), [1, 0], [0, 1])


@sq.jit
def advance(y, time_step, tableau):
    return column.imex_step(explicit, implicit, y, time_step, K, tableau=tableau, iterations=2)


@pytest.mark.parametrize(("tableau", "order"), [(EULER, 1), (column.ars222(), 2), (column.ars343(), 3)])
def test_the_order_of_a_scheme(device, tableau, order):
    exact, errors = runge_kutta(flat(START), 0.5), []
    for steps in (32, 64):
        y = put(START, device)
        for _ in range(steps):
            y = advance(y, 0.5 / steps, tableau)
        errors.append(np.abs(flat(get(y)) - exact).max())
    assert np.log2(errors[0] / errors[1]) == pytest.approx(order, abs=0.15)


def test_a_step_with_a_given_jacobian_and_a_correction(device):
    def near(y):
        matrix = column.BlockMatrix(y, K)
        matrix["v", "v"] = -2 * y["v"]
        return matrix

    @sq.jit
    def step(y, dt):
        options = {"iterations": 2, "jacobian": near, "after_solve": lambda y, tau: {"u": y["u"] + tau * y["v"]}}
        return column.imex_step(explicit, implicit, y, dt, K, tableau=EULER, **options)

    known = flat(START) + 0.25 * rate(explicit, flat(START))
    solved = dense_newton(
        lambda y: unflat(known + 0.25 * rate(implicit, flat(y)) - flat(y), START), unflat(known, START), 2, np.eye(6)
    )
    solved["u"] = solved["u"] + 0.25 * solved["v"]
    found = step(put({name: value.astype(sq.f32) for name, value in START.items()}, device), 0.25)
    close(flat(get(found)), flat(solved), 1e-6)
    assert {value.dtype for value in found.values()} == {np.dtype(sq.f32)}


def step_with(y, **options):
    return column.imex_step(explicit, implicit, y, 0.1, K, **options)


@pytest.mark.parametrize(
    "use",
    [
        lambda y, fail: column.jacobian(fail, y, K),
        lambda y, fail: column.check_jacobian(by_hand(y), fail, y),
        lambda y, fail: column.newton(residual, y, K, jacobian=fail),
        lambda y, fail: column.solve(by_hand(y), y, column.block_diagonal(column.Solver(fail))),
        lambda y, fail: column.solve(by_hand(y), y, column.stationary(column.Preconditioner(fail), 1)),
        lambda y, fail: column.imex_step(fail, implicit, y, 0.1, K),
        lambda y, fail: step_with(y, after_solve=fail),
        None,
    ],
)
def test_an_exception_of_the_users_passes_through(use):
    error = sq.TraceError("mine")

    def fail(*_):
        raise error

    with pytest.raises(sq.TraceError) as caught:
        trace(lambda y: use(y, fail), put(START)) if use else column.converge(fail, put(START), 0.1)
    assert caught.value is error and error.args == ("mine",)


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda y: column.imex_step(implicit, explicit, y, 0.1, K), sq.TraceError, r"v\W+u"),
        (lambda y: column.imex_step(None, implicit, y, 0.1, K), TypeError, "explicit tendency must be a function"),
        (lambda y: column.imex_step(explicit, list, y, 0.1, K), TypeError, "result of the implicit tendency"),
        (lambda y: column.imex_step(explicit, implicit, y, None, K), TypeError, "time step must be a Field"),
        (lambda y: step_with(y, tableau=column.ars222), TypeError, "must be a Tableau"),
        (lambda y: step_with(y, tableau=column.Tableau([[1]], [[1]], [1], [1])), sq.ArgumentError, "triangular"),
        (lambda y: column.Tableau([0, 1], [[1]], [1], [1]), TypeError, "explicit_matrix must be rows of numbers"),
        (lambda y: step_with(y, jacobian=by_hand(y)), TypeError, "jacobian must be a function of the state"),
        (lambda y: step_with(y, jacobian=dict), TypeError, "must return a BlockMatrix"),
        (lambda y: step_with(y, after_solve=lambda y, tau: None), TypeError, "result of after_solve"),
        (lambda y: column.newton(residual, y, K, iterations=-1), sq.ArgumentError, "iteration"),
        (lambda y: column.converge(newton_step, y, 0.1), TypeError, "outside a program"),
        (lambda y: column.converge(list, put(START), 0.1), TypeError, "result of the step must be a mapping"),
        (lambda y: column.converge(newton_step, START, 0.1), TypeError, "named dimensions"),
        (lambda y: column.converge(dict, put(START), 0.1, scales={"x": 1}), sq.ArgumentError, "scale for 'x'"),
        (lambda y: column.converge(dict, put(START), 0.1, scales={"u": -1}), sq.ArgumentError, "finite scales"),
        (lambda y: column.converge(dict, put(START), 0.1, scales={"u": "1"}), TypeError, "scale of 'u'"),
        (lambda y: step_with({**y, "v": sq.cast(y["v"], sq.i32)}), sq.TraceError, "'v', but that variable is i32"),
    ],
)
def test_mistakes_with_steppers(mistake, error, words):
    with pytest.raises(error, match=words):
        trace(mistake, put(START))
