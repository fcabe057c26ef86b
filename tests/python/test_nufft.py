import copy
import pathlib

import numpy as np
import pytest
from nufft_support import error, matrix, points, to_numpy, values

import squall as sq
from squall import nufft

SHAPE = (9, 6)


@pytest.fixture(params=["numpy", "squall", "squall-gpu", "jax", "torch", "torch-gpu", "cupy"])
def convert(request):
    library, _, place = request.param.partition("-")
    device = request.getfixturevalue("gpu") if place else "cpu"
    if library == "squall":
        return lambda array: sq.asarray(array, list("abc"[: array.ndim])).to(device)
    if library == "numpy":
        return np.asarray
    module = request.getfixturevalue(library)
    if library == "torch":
        return lambda array: module.as_tensor(array, device="cuda" if place else "cpu")
    return getattr(module, "numpy", module).asarray


def test_results_are_of_the_datas_kind(convert):
    x, c = points(2, 40, np.complex64), values(3, 40, dtype=np.complex64)
    plan = nufft.Plan(1, SHAPE, 3, 1e-5, dtype="complex64")
    plan.setpts(*map(convert, x))
    modes = plan.execute(convert(c))
    assert type(modes) is type(convert(c))
    assert error(modes, (c @ matrix(SHAPE, x).T).reshape(3, *SHAPE)) < 2e-5
    assert error(plan.execute_adjoint(modes), to_numpy(modes).reshape(3, -1) @ matrix(SHAPE, x, -1)) < 2e-5


def test_the_inverse_with_coil_sensitivities(convert):
    x, maps, truth = points(2, 90, np.complex64), values(3, *SHAPE, dtype=np.complex64), values(*SHAPE, seed=5)
    encoding = np.vstack([matrix(SHAPE, x, -1).T * coil.ravel() for coil in maps])
    rhs = encoding.conj().T @ encoding @ truth.ravel()
    normal = nufft.Normal(SHAPE, [convert(axis) for axis in x], n_trans=3)

    def sense(image):
        assert type(image) is type(convert(maps))
        return convert((maps.conj() * to_numpy(normal(convert(maps * to_numpy(image))))).sum(0))

    solution = nufft.solve(sense, convert(np.complex64(rhs).reshape(SHAPE)), regularisation=40, tolerance=1e-5)
    wanted = np.linalg.solve(encoding.conj().T @ encoding + 40 * np.eye(truth.size), rhs)
    assert solution.converged and error(solution.x, wanted.reshape(SHAPE)) < 1e-3


def test_a_normal_operator_with_a_regulariser_and_a_start():
    x, rhs, weights, penalties = points(1, 30), values(12), np.linspace(1, 2, 30), np.arange(12.0)
    system = matrix((12,), x) * weights @ matrix((12,), x, -1).T + 0.5 * np.diag(penalties)
    arguments = {"regularisation": 0.5, "regulariser": lambda f: penalties * f, "tolerance": 1e-10}
    normal = nufft.Normal(12, x, weights, eps=1e-12)
    assert error(nufft.solve(normal, rhs, **arguments).x, np.linalg.solve(system, rhs)) < 1e-8
    assert nufft.solve(normal, rhs, start=np.linalg.solve(system, rhs), **arguments).iterations == 0
    with pytest.raises(sq.ArgumentError, match="op must return an array like rhs"):
        nufft.solve(lambda f: f[:3], rhs)
    with pytest.raises(ZeroDivisionError):
        nufft.solve(lambda f: 1 // 0, rhs)


@pytest.mark.parametrize("dtype, eps", [(np.complex64, 1e-4), (np.complex128, 1e-11)])
@pytest.mark.parametrize("shape", [(101,), (30, 17), (8, 13, 10)])
@pytest.mark.parametrize("options", [{}, {"isign": -1, "modeord": 1}, {"isign": 0}])
def test_one_shot_calls_agree_with_finufft(shape, dtype, eps, options):
    finufft = pytest.importorskip("finufft")
    dim = len(shape)
    x, s, c = points(dim, 300, dtype), points(dim, 200, dtype, 3, 9), values(2, 300, dtype=dtype)
    for number, arguments in {1: (*x, c, shape), 2: (*x, values(*shape, dtype=dtype)), 3: (*x, c, *s)}.items():
        name = f"nufft{dim}d{number}"
        wanted = getattr(finufft, name)(*arguments, eps=eps / 20, **options)
        got = getattr(nufft, name)(*arguments, eps=eps, **options)
        assert got.dtype == dtype and error(got, wanted) < 2 * eps


def test_columns_real_data_and_strided_outputs():
    x, c, out = np.column_stack(points(2, 25)), values(25).real, np.zeros((12, 9), complex)
    view = out[::2].T
    assert nufft.nufft2d1(*x.T, c, out=view, eps=1e-9) is view
    assert error(view, (matrix(SHAPE, x.T) @ c).reshape(SHAPE)) < 2e-9 and not out[1::2].any()


def test_one_shot_calls_in_a_loop_take_no_more_memory():
    def resident_after(calls):
        for call in range(calls):
            nufft.nufft2d1(*points(2, 3000 + call), values(3000 + call), (64, 64), eps=1e-2, nthreads=1)
        return int(pathlib.Path("/proc/self/statm").read_text().split()[1]) * 4096

    if "libasan" in pathlib.Path("/proc/self/maps").read_text():
        pytest.skip("the sanitizer keeps freed memory")
    assert -resident_after(50) + resident_after(300) < 8 << 20


def test_a_plan_tells_its_choices():
    plan = nufft.Plan(2, (100, 40), eps=1e-4, upsampfac=1.5)
    plan.setpts(*points(2, 5))
    assert (plan.type, plan.dim, plan.n_modes, plan.n_trans, plan.dtype) == (2, 2, (100, 40), 1, np.complex128)
    assert plan.details().grid == (150, 60) and plan.details().upsampfac == 1.5


@pytest.mark.parametrize(
    "call, kind, words",
    [
        (lambda: nufft.Plan(1, 8.5), TypeError, "n_modes must be an integer"),
        (lambda: nufft.Plan(1, 2**70), sq.ArgumentError, "too large"),
        (lambda: nufft.Plan(1, 8, dtype=float), sq.ArgumentError, "complex64 or complex128"),
        (lambda: nufft.Plan(1, 8, eps=1e-9, dtype="complex64"), sq.ArgumentError, "Double precision meets"),
        (lambda: nufft.Plan(3, (8, 8)), sq.ArgumentError, "takes its dimension"),
        (lambda: nufft.Plan(3, 2).setpts(np.ones(3), s=np.ones(3)), sq.ArgumentError, "is 2-D"),
        (lambda: nufft.Plan(1, 8).execute(np.ones(3)), sq.ArgumentError, "Call setpts first"),
        (lambda: nufft.nufft1d1(np.ones(3), np.ones(3)), sq.ArgumentError, "n_modes or out"),
        (lambda: nufft.nufft1d1(np.array([1, np.nan]), np.ones(2), 4), sq.ArgumentError, r"x\[1\] is nan"),
        (
            lambda: nufft.nufft1d1(np.ones(3), np.ones(4), 4),
            sq.ArgumentError,
            r"shape \(4,\), but the plan takes \(3,\)",
        ),
        (lambda: nufft.nufft1d3(np.array([0, 1e9]), np.ones(2), np.array([0, 1e9])), MemoryError, "split or narrow"),
        (lambda: nufft.nufft1d3(np.array([0, 1e-298]), np.ones(2), np.array([0, 1e299])), sq.ArgumentError, "Rescale"),
        (lambda: nufft.nufft2d1(*points(2, 3), np.ones(3), (8,)), sq.ArgumentError, "transform is 2-D"),
        (lambda: nufft.nufft1d1(np.ones(3), np.ones(3), out=[0j] * 8), TypeError, "out must be an array"),
        (lambda: nufft.nufft1d1(np.ones(3), np.ones(3), 8, 1e-9), TypeError, "out must be an array"),
        (lambda: nufft.nufft1d1(np.ones(3), np.ones(3), out=np.zeros(8, ">c16")), sq.ArgumentError, "byte order"),
        (lambda: nufft.nufft1d1(np.ones(3), np.ones(3), 8, dtype=complex), TypeError, "dtype is for plans"),
        (lambda: copy.copy(nufft.Plan(1, 8)), TypeError, "cannot be copied"),
        (lambda: nufft.Normal(4, [np.ones(2)], np.array([1, np.nan])), sq.ArgumentError, "weights must be finite"),
        (lambda: nufft.solve(nufft.Normal(4, [np.ones(2)]), np.ones(4)), sq.ArgumentError, "rhs holds float64"),
        (lambda: nufft.solve(lambda x: x, np.ones(4), start=np.ones(3)), sq.ArgumentError, "start must be"),
    ],
)
def test_errors_name_their_cause(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


@pytest.mark.parametrize(
    "number, adjoint, is_real", [(1, False, False), (2, False, True), (2, True, False), (3, False, False)]
)
def test_gradients_match_finite_differences(torch, device, number, adjoint, is_real):
    place = "cpu" if device == "cpu" else "cuda"
    plan = nufft.Plan(number, 2 if number == 3 else (3, 2), eps=1e-12)
    x = [torch.as_tensor(axis, device=place) for axis in points(2, 5)]
    plan.setpts(*x, None, *(x if number == 3 else []))
    data = values(*((3, 2) if number == 2 and not adjoint else (5,)))
    data = torch.tensor(data.real if is_real else data, device=place, requires_grad=True)
    assert torch.autograd.gradcheck(lambda given: nufft.differentiable(plan, given, adjoint), [data])
    assert torch.autograd.gradgradcheck(lambda given: nufft.differentiable(plan, given, adjoint).abs() ** 2, [data])
    result = nufft.differentiable(plan, data, adjoint)
    plan.setpts(*x, None, *(x if number == 3 else []))
    with pytest.raises(sq.ArgumentError, match="new points"):
        result.abs().sum().backward()
