import inspect

import numpy as np
import pytest
from nufft_support import error, matrix, points, values
from support import run_python

from squall.compat import cufinufft, finufft


def test_signatures_are_finuffts():
    peer = pytest.importorskip("finufft")
    assert sorted(finufft.__all__) == sorted(peer.__all__)
    for name in set(peer.__all__) - {"Plan"}:
        assert inspect.signature(getattr(finufft, name)) == inspect.signature(getattr(peer, name))


@pytest.mark.parametrize(
    "script",
    [
        lambda m, x, c: m.nufft2d1(*x, c=c, n_modes=7, debug=0, upsampfac=1.25, nthreads=1, modeord=1),
        lambda m, x, c: m.nufft1d1(x[0], c[None], out=np.empty((1, 8), complex)),
        lambda m, x, c: m.nufft2d2(*x, f=c.reshape(4, 5), isign=1),
        lambda m, x, c: m.nufft1d3(x[0], c, s=x[1]),
        lambda m, x, c: m.nufft1d1(x[0], np.complex64(c), 8),
        lambda m, x, c: m.nufft1d1(x[0], c.real.copy(), 8),
        lambda m, x, c: m.nufft1d1(x[0], c[:7], 8),
        lambda m, x, c: m.nufft1d1(x[0], c),
        lambda m, x, c: m.nufft2d1(x[0], x[1][:3], c, 8),
        lambda m, x, c: m.nufft2d1(*x, c, (8,)),
        lambda m, x, c: m.Plan(4, (8,)),
        lambda m, x, c: m.Plan(1, (2, 2, 2, 2)),
        lambda m, x, c: m.Plan(1, (8,), dtype="float32"),
        lambda m, x, c: m.Plan(1, (8,), upsampfac=0.5),
        lambda m, x, c: np.array([*m.Plan(2, np.array([8.0, 3.0])).n_modes, m.Plan(3, 2).dim]) * 1.0,
    ],
)
def test_scripts_end_as_with_finufft(script):
    def outcome(module):
        try:
            return script(module, points(2, 20), values(20))
        except Exception as failure:
            return type(failure)

    got, wanted = outcome(finufft), outcome(pytest.importorskip("finufft"))
    assert got is wanted if isinstance(wanted, type) else error(got, wanted) < 1e-5


def test_too_small_a_tolerance_and_unknown_options_are_warnings():
    x, c = points(1, 20), values(20)
    with pytest.warns(Warning, match="eps tolerance too small.*meets tolerances down to 1e-12"):
        assert error(finufft.nufft1d1(*x, c, 9, eps=1e-20), matrix((9,), x) @ c) < 1e-14
    with pytest.warns(Warning, match="no option 'colour'"):
        finufft.Plan(1, 8, colour=1)


def test_cufinufft_has_its_own_defaults_and_errors():
    plan = cufinufft.Plan(1, (8, 4), gpu_method=3)
    assert plan.dtype == np.complex64
    with pytest.raises(TypeError, match="Invalid option 'colour'"):
        cufinufft.Plan(1, 8, colour=1)
    with pytest.raises(ValueError, match="Only dimensions"):
        cufinufft.Plan(3, 4)
    with pytest.raises(TypeError, match="correct dtype"):
        plan.setpts(*points(2, 5))
    with pytest.raises(TypeError, match="2 vectors of one length"):
        plan.setpts(*points(3, 5, np.complex64))


def test_cufinufft_on_a_stream_of_the_callers(cupy):
    x, f, stream = points(2, 50, np.complex64), values(2, 6, 5, dtype=np.complex64), cupy.cuda.Stream(non_blocking=True)
    plan = cufinufft.Plan(2, (6, 5), 2, gpu_stream=stream.ptr)
    plan.setpts(*map(cupy.asarray, x))
    wanted = f.reshape(2, -1) @ matrix((6, 5), x, -1)
    with stream:
        assert error(plan.execute(cupy.asarray(f)), wanted) < 2e-6
    assert error(plan.execute(cupy.asarray(f[None]), cupy.empty((1, 2, 50), f.dtype))[0], wanted) < 2e-6
    plan.setpts(*map(cupy.asarray, x))
    del stream, plan
    assert error(cufinufft.nufft2d2(*map(cupy.asarray, x), data=cupy.asarray(f)), wanted) < 2e-6


@pytest.mark.parametrize("backend", ["finufft", "cufinufft"])
def test_mri_nufft_runs_on_the_installed_names(backend, request):
    pytest.importorskip("mrinufft")
    if backend == "cufinufft":
        request.getfixturevalue("cupy")
    run_python(
        f"""
        import sys, numpy as np, squall.compat
        squall.compat.install()
        import mrinufft
        from nufft_support import error, matrix, points, values

        x, maps = points(2, 900, np.complex64), values(4, 20, 16, dtype=np.complex64)
        image = values(20, 16, dtype=np.complex64, seed=4)
        make = mrinufft.get_operator({backend!r})
        operator = make(np.column_stack(x), (20, 16), n_coils=4, smaps=maps, n_trans=2, squeeze_dims=True)
        encoding = matrix((20, 16), x, -1) / operator.norm_factor
        samples = operator.op(image)
        assert error(samples, (maps * image).reshape(4, -1) @ encoding) < 1e-5
        wanted = (maps.conj() * (samples @ encoding.conj().T).reshape(maps.shape)).sum(0)
        assert error(operator.adj_op(samples), wanted) < 1e-5

        spokes = mrinufft.initialize_2D_radial(40, 32).astype(np.float32)
        density = make(spokes, (32, 32), density={{"name": "pipe", "backend": {backend!r}}}).density.reshape(40, 32)
        assert density[:, 24].mean() > 3 * density[:, 2].mean() > 0
        assert sys.modules[{backend!r}].__name__.startswith("squall")
        """.replace("import sys,", f"import sys; sys.path += {[str(request.path.parent)]}; import")
    )


def test_installing_too_late_is_refused():
    pytest.importorskip("finufft")
    from squall import compat

    with pytest.raises(ImportError, match="imported already"):
        compat.install()
