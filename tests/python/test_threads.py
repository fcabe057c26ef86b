"""The GIL, Ctrl-C, forks and shutdown."""

import concurrent.futures
import os
import signal
import threading
import time

import numpy as np
import pytest
from support import finish, noise, place, run_python, same, slope, slope_of, slowly, start_python

import squall as sq


def test_threads_share_a_program_while_it_is_traced(device):
    traces = []

    @sq.jit
    def shared(u, c):
        traces.append(c)
        time.sleep(0.05)
        return slope(sq.store(u * c))

    def work(seed):
        u = noise(11, 23, seed=seed)
        with sq.Stream(device):
            for c in range(20):
                same(shared(place(u, device), c), slope_of(u * c))

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert len(traces) == 1


def test_threads_keep_their_static_values_apart():
    both_are_hashing = threading.Barrier(2)

    class Option:
        def __init__(self, value):
            self.value, self.hashes = value, 0

        def __hash__(self):
            self.hashes += 1
            if self.hashes == 2:  # the first only checks that it has one
                both_are_hashing.wait(60)
            return self.value

    scale = sq.jit(lambda u, option: u * option.value, static="option")
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        results = pool.map(lambda value: scale(place(np.ones(1)), Option(value)).item(), [2, 3])
    assert list(results) == [2, 3]


def test_python_runs_while_a_kernel_does():
    """Only a thread that ran meanwhile can see the output half written."""
    values = np.zeros((256, 4096), np.float32)
    u = place(values)
    worker = threading.Thread(target=lambda: slowly(u, 4000, out=u))
    worker.start()
    seen = set()
    while worker.is_alive():
        seen.add(np.count_nonzero(values[:, 0]))
    assert seen - {0, 256} and np.all(values == 4000)


def test_python_runs_while_a_compiler_does(tmp_path):
    """The compiler waits for a file that only a running Python thread can make."""
    compiler = tmp_path / "compiler"
    compiler.write_text('#!/bin/sh\ntouch "$0.started"\nuntil [ -e "$0.go" ]; do sleep 0.01; done\nexec g++ "$@"\n')
    compiler.chmod(0o700)
    code = """
        import threading, time
        from support import *
        def answer():
            while not os.path.exists(os.environ["SQUALL_CXX"] + ".started"):
                time.sleep(0.01)
            open(os.environ["SQUALL_CXX"] + ".go", "w").close()
        threading.Thread(target=answer).start()
        print(slope(place(np.ones((1, 1)))).item())
    """
    assert run_python(code, SQUALL_CXX=str(compiler), SQUALL_CACHE_DIR=str(tmp_path / "cache")) == "-1.0\n"


def interrupt(setup, work, send=os.killpg, is_unfinished="True", **variables):
    code = f"""
        import signal
        from support import *
        signal.signal(signal.SIGINT, signal.default_int_handler)
        {setup}
        print("ready", flush=True)
        try:
            {work}
        except KeyboardInterrupt:
            assert {is_unfinished}
            os.environ.pop("SQUALL_CXX", None)
            print("interrupted, then", slope(place(np.ones((1, 1)))).item(), flush=True)
            os._exit(0)
    """
    process = start_python(code, **variables)
    assert process.stdout.readline() == "ready\n"
    time.sleep(1)
    send(process.pid, signal.SIGINT)
    assert finish(process) == "interrupted, then -1.0\n"


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_ctrl_c_ends_a_compiler_and_leaves_nothing_behind(tmp_path, send):
    compiler, work = tmp_path / "compiler", tmp_path / "work"
    compiler.write_text("#!/bin/sh\nsleep 1000\n")
    compiler.chmod(0o700)
    work.mkdir()
    variables = {"SQUALL_CXX": str(compiler), "SQUALL_CACHE_DIR": str(tmp_path / "cache"), "TMPDIR": str(work)}
    interrupt("", "slope(place(np.ones((1, 1))))", send, **variables)
    assert not list(work.iterdir())


def test_ctrl_c_ends_a_long_kernel_on_the_cpu():
    setup = "u = place(np.zeros((20000, 1000), np.float32)); slowly(u, 1, out=u)"
    interrupt(setup, "slowly(u, 30000, out=u)", is_unfinished="np.asarray(u).min() == 1")


def test_ctrl_c_ends_a_wait_for_another_threads_trace():
    setup = (
        "import threading, time; inside = threading.Event(); p = sq.jit(lambda u: inside.set() or time.sleep(1000)); "
        "threading.Thread(target=p, args=[1.0], daemon=True).start(); inside.wait()"
    )
    interrupt(setup, "p(1.0)")


def test_ctrl_c_ends_a_wait_for_the_gpu(gpu):
    setup = "u = place(np.zeros(9, np.float32), 'gpu'); slowly(u, 1, out=u)"
    interrupt(setup, "[slowly(u, 2**27, out=u) for _ in range(500)]; u.to('cpu')")


def test_ctrl_c_ends_a_compilation_for_the_gpu(gpu, tmp_path):
    long_body = "lambda x: functools.reduce(lambda y, n: sq.sin(y) + n, range(20000), x)"
    setup = (
        f"import functools; u = place(noise(9), 'gpu'); p = sq.jit(lambda u: sq.iterate({long_body}, u, sq.isnan, 9))"
    )
    interrupt(setup, "p(u)", SQUALL_CACHE_DIR=str(tmp_path))


def test_a_forked_pool_can_call_programs():
    code = """
        import multiprocessing, warnings
        from support import *
        warnings.simplefilter("ignore", DeprecationWarning)
        u = noise(300, 300)
        slope(place(u))
        with multiprocessing.get_context("fork").Pool(2) as pool:
            for result in pool.map(slope, [place(u)] * 3):
                same(result, slope_of(u))
        print("done")
    """
    assert run_python(code) == "done\n"


def test_the_interpreter_ends_cleanly_amid_work(device):
    code = f"""
        import threading, time
        from support import *
        sq.set_scratch_allocator(lambda size, stream: sq.empty(sq.u8, I.range(0, size), stream.device))
        u = place(noise(30, 30), {device!r})
        stored = sq.jit(lambda u: slope(sq.store(slope(u))))
        kept = stored(u), u.__dlpack__()
        def work():
            while True:
                stored(place(noise(30, 30), {device!r}))
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        def trace(*_):
            while True:
                time.sleep(0.001)
        threading.Thread(target=sq.jit(lambda u: sq.scan(I, trace, 0, u)), args=[u], daemon=True).start()
        time.sleep(0.2)
    """
    assert run_python(code) == ""
