import os
import pathlib

import pytest

# The tests keep their kernels apart from the user's. Idle OpenMP threads would spin beside the other tests.
os.environ.setdefault("SQUALL_CACHE_DIR", str(pathlib.Path(__file__).parents[2] / "build" / "kernels"))
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("MPLBACKEND", "agg")

import squall as sq


@pytest.fixture
def gpu():
    if sq.gpu_count() == 0:
        pytest.skip("needs a GPU")
    return "gpu:0"


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    return request.getfixturevalue("gpu") if request.param == "gpu" else "cpu"


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


@pytest.fixture
def jax():
    return pytest.importorskip("jax")
