"""The command, the search for NVIDIA's libraries, and what editors see."""

import importlib
import inspect
import json
import pathlib
import re
import subprocess
import sys

import pytest
from support import ROOT, run_python

import squall as sq
from squall import _core


def test_the_command_reports_the_packages_version():
    report = subprocess.run([sys.executable, "-m", "squall", "info", "--json"], check=True, capture_output=True).stdout
    assert json.loads(report)["version"] == sq.__version__
    assert (
        subprocess.run([sys.executable, "-m", "squall", "nonsense"], capture_output=True, check=False).returncode != 0
    )


def test_importing_loads_no_other_array_library_and_nothing_of_cuda():
    code = """
        import sys, squall
        maps = open("/proc/self/maps").read()
        print([name for name in ("torch", "jax", "cupy", "xarray") if name in sys.modules], end=" ")
        print([name for name in ("libnvrtc", "libcufft", "libcuda") if name in maps])
    """
    assert run_python(code) == "[] []\n"


@pytest.mark.skipif(_core.cuda_major_version() != 13, reason="needs a build with CUDA 13")
def test_nvidias_wheels_come_before_a_toolkit(tmp_path):
    folder = tmp_path / "nvidia" / "cu13" / "lib"
    folder.mkdir(parents=True)
    source = """
        extern "C" int nvrtcVersion(int* major, int* minor) { *major = 13, *minor = 77; return 0; }
        extern "C" int cufftGetVersion(int* version) { *version = 12900; return 0; }
    """
    for name in ["libnvrtc.so.13", "libcufft.so.12"]:
        subprocess.run(
            ["g++", "-shared", "-fPIC", "-xc++", "-", "-o", folder / name], input=source.encode(), check=True
        )
    code = f"""
        import sys
        sys.path.insert(0, {str(tmp_path)!r})
        from squall import _core, __main__
        print(_core.compiler_version(), _core.fft_version(), flush=True)
        sys.argv[1:] = ["info"]
        __main__.main()
    """
    output = run_python(code)
    assert (output.count("NVRTC 13.77"), output.count("cuFFT 12.9")) == (2, 2)


def test_everything_public_has_a_docstring():
    public = {name: getattr(sq, name) for name in sq.__all__}
    for owner in [
        sq.Array,
        sq.Program,
        sq.Stream,
        sq.Field,
        sq.Dim,
        sq.Range,
        sq.Explanation,
        sq.Tuning,
        sq.bench.Comparison,
        sq.bench.Result,
        sq.bench.Suite,
        sq.column,
        sq.distributed,
        sq.distributed.Communicator,
        sq.distributed.Decomposition,
        sq.distributed.Exchange,
        sq.nufft,
        sq.nufft.Plan,
        sq.vortex,
        sq.vortex.Column,
        sq.vortex.Compressed,
        sq.vortex.File,
        sq.vortex.Table,
    ]:
        public |= {f"{owner}.{name}": getattr(owner, name) for name in dir(owner) if not name.startswith("_")}
    # The docstring of a native function starts with its signature.
    texts = {name: re.sub(r"(?m)^\w+\(.*->.*$", "", inspect.getdoc(value) or "") for name, value in public.items()}
    assert [name for name, text in texts.items() if not text.strip()] == []


@pytest.mark.parametrize(
    "name", ["", ".bench", ".column", ".compat", ".compat.cufinufft", ".distributed", ".mesh", ".nufft", ".vortex"]
)
def test_modules_offer_only_what_they_list_and_pickles_name_no_private_one(name):
    module = importlib.import_module("squall" + name)
    own = {key: value for key, value in vars(module).items() if getattr(value, "__module__", "").startswith("squall")}
    strays = {key for key in own if key[0] != "_" and key not in module.__all__ and key not in sq.__all__}
    assert strays <= {"get_array_ptr"}  # cufinufft has it
    classes = [own[key] for key in module.__all__ if isinstance(own.get(key), type)]
    assert [kind for kind in classes if "._" in kind.__module__ and kind.__module__ != "squall._core"] == []


def test_python_has_every_function_of_the_language():
    headers = "".join(path.read_text() for path in (ROOT / "include" / "squall" / "graph").glob("*.hpp"))
    names = set(re.findall(r"(?m)^Field (\w+)\(", headers))
    assert len(names) > 60 and names - set(sq.__all__) == set()


def test_the_stub_declares_what_the_module_has():
    stub = pathlib.Path(_core.__file__).with_name("_core.pyi")
    if not stub.exists():
        pytest.skip("a sanitized build has no stub")
    declared = set(re.findall(r"(?m)^(?:def|class) (\w+)", stub.read_text()))
    assert declared == {name for name in dir(_core) if not name.startswith("_")}
