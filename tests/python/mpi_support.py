import os
import pathlib
import shutil
import subprocess
import sys
import textwrap

import pytest
from support import ROOT

import squall as sq

COMMAND = pathlib.Path(sq._core.__file__).parent / "bin" / "squall"
# Tests may run as root, on fewer cores than ranks, and beside each other.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_mpi_yield_when_idle": "1",
}

needs_mpi = pytest.mark.skipif(shutil.which("mpirun") is None, reason="needs mpirun")


def launch(ranks, *words, check=True):
    """Runs a command on some ranks, or without a launcher on None. A job that hangs fails the test."""
    launcher = [] if ranks is None else ["mpirun", "--bind-to", "none", "-n", str(ranks)]
    done = subprocess.run(
        [*launcher, *map(str, words)],
        env=os.environ | OPEN_MPI,
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=550,
        check=False,
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def run_script(ranks, code, *arguments, check=True):
    pytest.importorskip("mpi4py")
    start = """
        import sys
        import numpy as np, pytest, squall as sq
        from mpi4py import MPI
        from squall import distributed
        I, J, K = sq.dims("i j k")
        world = MPI.COMM_WORLD
    """
    return launch(ranks, sys.executable, "-c", textwrap.dedent(start) + textwrap.dedent(code), *arguments, check=check)
