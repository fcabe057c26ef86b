"""Times what Squall costs on the host: repeated calls from Python, and the compilation of a C++ user's file."""

import dataclasses
import importlib.util
import pathlib
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator

import numpy as np
from cases import CASES
from harness import make_parser, print_json
from slices import hdiff_in_stages

import squall as sq

ROOT = pathlib.Path(__file__).resolve().parents[2]


def median_us(call: Callable[[], object], stream: sq.Stream) -> float:
    """Batches are short, so that the device's queue never fills and makes the host wait."""
    batch, times = 200, []
    for _ in range(101):
        stream.synchronize()
        start = time.perf_counter()
        for _ in range(batch):
            call()
        times.append((time.perf_counter() - start) / batch * 1e6)
    return statistics.median(times)


def time_calls(device: str) -> Iterator[tuple[str, float]]:
    case = dataclasses.replace(CASES[0], shape=(1, 4, 16))
    host, hdiff, stream = case.make_inputs(sq.f32), case.program, sq.current_stream(device)
    ranges = [case.ranges_of(given) for given in case.inputs]
    u, c = (sq.asarray(data, axes).to(device) for data, axes in zip(host, ranges, strict=True))
    out = hdiff(u, c)
    np.testing.assert_array_equal(out[0].to("cpu"), hdiff_in_stages(np, *host)[0])
    yield "a call with out=", median_us(lambda: hdiff(u, c, out=out), stream)
    yield "a call that returns a new array", median_us(lambda: hdiff(u, c), stream)
    yield "a call by keywords, with out=", median_us(lambda: hdiff(u=u, c=c, out=out), stream)
    if device == "cpu":
        yield "asarray of a NumPy array", median_us(lambda: sq.asarray(host[0], ranges[0]), stream)
    elif importlib.util.find_spec("torch"):
        import torch

        tensors = [torch.from_numpy(data).cuda() for data in host]
        yield "a call with out=, once PyTorch is in use", median_us(lambda: hdiff(u, c, out=out), stream)
        u, c = map(sq.asarray, tensors, ranges)
        yield "a call with out=, on borrowed tensors", median_us(lambda: hdiff(u, c, out=out), stream)
        yield "asarray of a tensor", median_us(lambda: sq.asarray(tensors[0], ranges[0]), stream)
        yield "torch.from_dlpack of an Array", median_us(lambda: torch.from_dlpack(out[0]), stream)


def time_compilers() -> Iterator[tuple[str, float]]:
    for compiler in filter(shutil.which, ("g++", "clang++")):
        command = [compiler, "-std=c++20", "-O2", "-Iinclude", "-c", "tests/install/consumer.cpp", "-o", "/dev/null"]
        times = []
        for _ in range(3):
            start = time.perf_counter()
            subprocess.run(command, cwd=ROOT, check=True)
            times.append((time.perf_counter() - start) * 1e6)
        yield f"{compiler} -O2 on a file with hdiff", statistics.median(times)


def main() -> None:
    parser = make_parser(__doc__)
    options = parser.parse_args()
    times = dict([*time_calls(options.device), *time_compilers()])
    if options.json:
        print_json(device=options.device, median_us=times)
    else:
        for name, us in times.items():
            print(f"{name:45}" + (f"{us:8.2f} us" if us < 1e4 else f"{us / 1e6:8.2f} s"))


if __name__ == "__main__":
    main()
