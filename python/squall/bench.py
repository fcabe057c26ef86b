"""Times and compares your own programs, as `squall bench` does Squall's.

    print(sq.bench.measure(lambda: smooth(u, 0.1), inputs=[u]))
    print(sq.bench.compare(lambda: smooth(u, 0.1), lambda: other(u, 0.1), inputs=[u]))

A `Suite` makes a script with the command's options, reports and `compare`.
"""

import contextlib
import dataclasses
import functools
import inspect
import json
import operator
import os
import pathlib
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from squall import _core, _importing
from squall._array import Array
from squall._core import Comparison, Dim, Result
from squall._errors import ArgumentError, Error

__all__ = ["Comparison", "Result", "Skip", "Suite", "Work", "compare", "measure"]

# By falling name, as checksums take them, these are in the array's own order.
_AXES = [Dim(f"axis{number}") for number in range(-8, 0)]


class Skip(Error):
    """Raised by a case that cannot run here. Reports show it as skipped, with the message."""


@dataclasses.dataclass(frozen=True)
class Work:
    """A call to time, with its data in place. On a GPU it must work on the current stream.

    Args:
        run: The call.
        inputs: What it reads: arrays of any library, Vortex columns, or structures of them. They give the least
            traffic and identify the workload.
        outputs: What it writes; by default what one call before all others returns. They give the checksum.
        check: Says whether the outputs are right, and gets them if it takes an argument. It may return a structure
            of booleans, or raise AssertionError.
        reset: Runs before each call, untimed, to put back what the call overwrites.
        parameters: Whatever else makes this workload what it is, such as "tolerance 1e-5".
        least_bytes: The bytes that a call must read and write; 0 for those of the inputs and outputs.
        is_warm: Leaves data that fits in the caches there from call to call.
    """

    run: Callable[[], object]
    _: dataclasses.KW_ONLY
    inputs: Any = ()
    outputs: Any = None
    check: Callable[..., object] | None = None
    reset: Callable[[], object] | None = None
    parameters: str = ""
    least_bytes: int = 0
    is_warm: bool = False


_Prepare = Callable[[str], Work | Callable[[], object]]


def _arrays_in(value: Any) -> Iterator[Array]:
    if isinstance(value, Mapping):
        value = list(value.values())
    elif dataclasses.is_dataclass(value):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, tuple | list):
        for part in value:
            yield from _arrays_in(part)
    elif hasattr(type(value), "_as_argument"):
        yield value._as_argument()
    elif isinstance(value, Array) or _importing.own_names(value) is not None:
        yield _importing.asarray(value)
    elif value is not None and not isinstance(value, str):
        yield _importing.by_position(value, _AXES[-len(getattr(value, "shape", ())) :])


def _named_like(array: Array, model: Array) -> Array:
    """Lets another library's output be compared with one that has names."""
    is_nameless = all(dim in _AXES for dim in array.dims)
    return _importing.by_position(array, model.ranges) if is_nameless and array.shape == model.shape else array


def _is_true_throughout(answer: Any) -> bool:
    if answer is None:
        raise TypeError("the check returned None. Return whether the result is right, or True after assertions.")
    if isinstance(answer, Mapping | tuple | list | Iterator):
        return all(map(_is_true_throughout, answer.values() if isinstance(answer, Mapping) else answer))
    if isinstance(answer, Array):
        answer = np.asarray(answer.to("cpu"))
    return bool(answer.all() if hasattr(answer, "all") else answer)


def _passes(check: Callable[..., object], outputs: Any) -> bool:
    try:
        inspect.signature(check).bind()
    except TypeError:
        check = functools.partial(check, outputs)
    try:
        return _is_true_throughout(check())
    except AssertionError:
        return False


def _refuse_foreign_modules() -> None:
    """An editable install would have both sides of a comparison time the same code."""
    trees = [pathlib.Path(tree).resolve() for tree in json.loads(os.environ.get("SQUALL_BENCH_TREES", "[]"))]
    for name, module in list(sys.modules.items()) if trees else ():
        file = getattr(module, "__dict__", {}).get("__file__")
        path = pathlib.Path(file if isinstance(file, str) else "/").resolve()
        tree = max(filter(path.is_relative_to, trees), key=lambda own: len(own.parts), default=trees[0])
        if tree != trees[0] and (trees[0] / path.relative_to(tree)).exists():
            raise Error(
                f"{name} is imported from {tree}, not from {trees[0]}. Have the script put its folder on sys.path."
            )


def _prepared(prepare: _Prepare, device: str) -> Work:
    work = _native(prepare(device))
    _refuse_foreign_modules()
    return work


def _native(given: Work | Callable[[], object], **fields: Any) -> Work:
    """With its arrays as Squall's, in flat lists, and a check that gives a bool."""
    work = dataclasses.replace(given, **fields) if isinstance(given, Work) else Work(given, **fields)
    if not callable(work.run):
        raise TypeError(f"expected a Work or a function to time, as in lambda: step(u), but got {work.run!r}")
    outputs, check = work.outputs, work.check
    if outputs is None:
        if work.reset is not None:
            work.reset()
        outputs = work.run()
        if outputs is None:
            raise ArgumentError("the function returns nothing, so name the arrays that it writes in outputs")
    return dataclasses.replace(
        work,
        inputs=list(_arrays_in(work.inputs)),
        outputs=list(_arrays_in(outputs)),
        check=None if check is None else lambda: _passes(check, outputs),
        parameters=str(work.parameters),
        least_bytes=operator.index(work.least_bytes),
        is_warm=bool(work.is_warm),
    )


def measure(
    work: Work | Callable[[], object],
    *,
    seconds: float | None = None,
    threshold: float | None = None,
    confidence: float = 0.99,
    peak_gb_per_s: float | None = None,
    **fields: Any,
) -> Result:
    """Check and time a call.

    Args:
        work: A Work, or its function.
        seconds: Sampling ends after about this long, tight or not; by default 2, or 10 for slow calls.
        threshold: The least change that matters, as a share; by default 0.02 on a GPU and 0.05 on a CPU.
        confidence: Of the interval.
        peak_gb_per_s: The memory's peak. By default a GPU's own, and on a CPU four times what a copy moves.
        fields: Those of Work, such as inputs.
    """
    return _core.measure_work(_native(work, **fields), (seconds, threshold, confidence, peak_gb_per_s))


def compare(
    base: Work | Callable[[], object],
    head: Work | Callable[[], object],
    *,
    seconds: float | None = None,
    threshold: float | None = None,
    confidence: float = 0.99,
    peak_gb_per_s: float | None = None,
    **fields: Any,
) -> Comparison:
    """Time two calls in turns, and compare their outputs' bits.

    The options are those of `measure`, but time is up after 30 seconds. Fields of Work apply to both.
    """
    settings = (seconds, threshold, confidence, peak_gb_per_s)
    first, second = _native(base, **fields), _native(head, **fields)
    for own, other in (first.outputs, second.outputs), (second.outputs, first.outputs):
        for number, (array, model) in enumerate(zip(own, other, strict=False)):
            own[number] = _named_like(array, model)
    return _core.compare_works(first, second, settings)


class Suite:
    """Named cases, which make a script with the options and reports of `squall bench`."""

    def __init__(self) -> None:
        self._entries: dict[tuple[str, str | None], _Prepare] = {}

    def add(self, name: str, prepare: _Prepare) -> "Suite":
        """Add a case. `prepare(device)` makes its data, with the same values in every process, and returns its Work."""
        return self._add(name, None, prepare)

    def add_peer(self, name: str, peer: str, prepare: _Prepare) -> "Suite":
        """Add another way to do the case `name`, which reports show beside it."""
        if (name, None) not in self._entries:
            raise ArgumentError(f"there is no case {name!r} for the peer {peer!r}")
        return self._add(name, peer, prepare)

    def main(self, arguments: Sequence[str] | None = None) -> NoReturn:
        """Do what the command line, or `arguments`, asks for, and exit with its status."""
        os.environ.setdefault("SQUALL_PYTHON", sys.executable)
        words = [sys.argv[0], *(sys.argv[1:] if arguments is None else arguments)]
        entries = [
            (name, peer, functools.partial(_prepared, prepare)) for (name, peer), prepare in self._entries.items()
        ]
        sys.stdout.flush()
        with contextlib.redirect_stdout(sys.stderr if "--json" in words else sys.stdout):
            sys.exit(_core.run_suite(entries, [os.fsencode(word) for word in words]))

    def _add(self, name: str, peer: str | None, prepare: _Prepare) -> "Suite":
        own = name if peer is None else peer
        if not isinstance(own, str) or not own or not callable(prepare):
            raise ArgumentError("a case needs a name and a function")
        if (name, peer) in self._entries:
            raise ArgumentError(f"the name {own!r} is taken")
        self._entries[name, peer] = prepare
        return self
