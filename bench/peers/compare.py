"""Checks and times Squall beside torch.compile and jax.jit on a GPU, or beside NumPy and Numba on the CPU."""

import dataclasses
import functools
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from cases import CASES, Case
from harness import make_parser, print_json
from slices import FORMS

import squall as sq


@dataclasses.dataclass
class Contender:
    library: str
    form: str
    call: Callable[[], Sequence[Any]]
    wait: Callable[[Any], object] = lambda _: None


def squall_on(case: Case, inputs: Sequence[Any]) -> Iterator[Contender]:
    """Squall borrows the very arrays that a peer gets."""
    arrays = [sq.asarray(data, case.ranges_of(given)) for data, given in zip(inputs, case.inputs, strict=True)]
    stream = sq.current_stream(arrays[0].device)
    yield Contender("Squall", "", lambda: case.program(*arrays), lambda _: stream.synchronize())
    out = case.program(*arrays)
    yield Contender("Squall", "out=", lambda: case.program(*arrays, out=out), lambda _: stream.synchronize())


def on_gpu(case: Case, inputs: Sequence[Any]) -> Iterator[Contender]:
    import jax
    import torch

    yield from squall_on(case, inputs)
    jax.config.update("jax_enable_x64", True)
    copies = [jax.numpy.from_dlpack(data) for data in inputs]
    for form, function in FORMS[case.name].items():
        for mode in ("default", "max-autotune-no-cudagraphs"):
            torch.compiler.reset()
            compiled = torch.compile(function, mode=mode, fullgraph=True, dynamic=False)
            call = functools.partial(compiled, torch, *inputs)
            yield Contender("torch.compile", f"{form}, {mode}", call, lambda _: torch.cuda.synchronize())
        jitted = jax.jit(functools.partial(function, jax.numpy))
        yield Contender("jax.jit", form, functools.partial(jitted, *copies), jax.block_until_ready)


def on_cpu(case: Case, inputs: Sequence[Any]) -> Iterator[Contender]:
    from loops import LOOPS

    yield from squall_on(case, inputs)
    form, function = next(iter(FORMS[case.name].items()))
    yield Contender("NumPy", form, functools.partial(function, np, *inputs))
    out = [np.full(case.shape, np.nan, inputs[0].dtype) for _ in range(case.outputs)]

    def loops() -> Sequence[Any]:
        LOOPS[case.name](*out, *inputs)
        return out

    yield Contender("Numba", "out=", loops)


def median_ms(contender: Contender, batch: int, samples: int) -> float:
    times = []
    for _ in range(samples + 1):
        start = time.perf_counter()
        for _ in range(batch - 1):
            contender.call()
        contender.wait(contender.call())
        times.append((time.perf_counter() - start) / batch * 1e3)
    return statistics.median(times[1:])


def compare(case: Case, dtype: np.dtype[Any], is_on_gpu: bool) -> Iterator[dict[str, Any]]:
    inputs: Sequence[Any] = case.make_inputs(dtype)
    xp: Any = np
    if is_on_gpu:
        import torch

        xp, inputs = torch, [torch.from_numpy(data).cuda() for data in inputs]
    reference = next(iter(FORMS[case.name].values()))(xp, *(xp.asarray(data, dtype=xp.float64) for data in inputs))
    tolerance = 1e-5 if dtype == sq.f32 else 1e-12
    for contender in (on_gpu if is_on_gpu else on_cpu)(case, inputs):
        pairs = zip(contender.call(), reference, strict=True)
        is_right = all(
            abs(xp.from_dlpack(got) - wanted).max() <= tolerance * abs(wanted).max() for got, wanted in pairs
        )
        # JAX runs on a stream of its own, so all are timed on the host, in batches that hide the launches.
        ms = median_ms(contender, *((20, 11) if is_on_gpu else (1, 5))) if is_right else None
        yield {"library": contender.library, "form": contender.form, "median_ms": ms, "verified": is_right}


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("filter", nargs="?", default="", help="run only the cases with this text in their names")
    options = parser.parse_args()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    show = functools.partial(print, file=sys.stderr if options.json else sys.stdout, flush=True)

    named = {f"{case.name}/f{8 * dtype.itemsize}": (case, dtype) for case in CASES for dtype in (sq.f32, sq.f64)}
    results: dict[str, list[dict[str, Any]]] = {name: [] for name in named if options.filter in name}
    if not results:
        parser.error(f"no case has {options.filter!r} in its name; they are {', '.join(named)}")
    try:
        for name, runs in results.items():
            show(name)
            for run in compare(*named[name], options.device == "gpu"):
                runs.append(run)
                ms, ours = run["median_ms"], runs[0]["median_ms"]
                outcome = "WRONG RESULT" if ms is None else f"{ms:10.3f} ms" + (f"{ms / ours:8.2f}" if ours else "")
                show(f"  {run['library']:15}{run['form']:40}{outcome}")
    except ModuleNotFoundError as error:
        parser.exit(1, f"{error}. A GPU needs PyTorch and JAX with CUDA, and the CPU needs Numba.\n")
    if options.json:
        print_json(device=options.device, cases=results)
    return 0 if all(run["verified"] for runs in results.values() for run in runs) else 1


if __name__ == "__main__":
    sys.exit(main())
