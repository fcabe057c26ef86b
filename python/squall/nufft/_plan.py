"""`Plan`."""

import dataclasses
import operator
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, SupportsIndex

import numpy as np
import numpy.typing as npt

from squall import _core, _dtypes
from squall._array import Array
from squall._errors import ArgumentError
from squall.nufft import _kinds

Sizes = SupportsIndex | Sequence[SupportsIndex] | npt.NDArray[np.integer[Any]]


@dataclasses.dataclass(frozen=True)
class Details:
    """What a plan has chosen for its points. For type 3, it is that of the grid onto which the sources are spread."""

    width: int
    upsampfac: float
    grid: tuple[int, ...]
    method: str
    held_bytes: int
    """What the plan holds for its points."""
    scratch_bytes: int
    """The most that one call needs besides."""


def whole_number(name: str, value: Any, bits: int = 32) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, but is {value!r}") from None
    if abs(number) >= 2 ** (bits - 1):
        raise ArgumentError(f"{name} is {number}, which is too large")
    return number


def sizes_of(n_modes: Any) -> tuple[int, ...]:
    sizes = n_modes if isinstance(n_modes, tuple | list) or np.ndim(n_modes) == 1 else [n_modes]
    return tuple(whole_number("each of n_modes", size, 64) for size in sizes)


def complex_dtype(dtype: npt.DTypeLike) -> np.dtype[Any]:
    found = _dtypes.ALL[_dtypes.number_of(dtype)]
    if found.kind != "c":
        raise ArgumentError(f"dtype must be complex64 or complex128, but is {found}")
    return found


def options_of(
    n_trans: int,
    eps: float,
    isign: float | None,
    dtype: np.dtype[Any],
    modeord: int = 0,
    upsampfac: float | None = None,
    spreadinterponly: bool = False,
    nthreads: int | None = None,
) -> _core.NufftOptions:
    return _core.NufftOptions(
        whole_number("n_trans", n_trans),
        float(eps),
        0 if isign is None else 1 if isign >= 0 else -1,
        dtype == np.complex64,
        whole_number("modeord", modeord),
        float(upsampfac or 0),
        bool(spreadinterponly),
        whole_number("nthreads", nthreads or 0),
    )


def apply(
    run: Callable[[Array, Array | None], Any],
    data: Any,
    out: Any,
    rank: int,
    shape: tuple[int, ...] | None,
    n_trans: int,
    dtype: np.dtype[Any],
) -> Any:
    """Runs a map from vectors of `rank` dimensions to those of `shape`, with a result of the data's kind."""
    given = _kinds.borrow(data)
    if out is None and shape is not None:
        out = _kinds.empty_like(data, given.device, (n_trans, *shape) if given.ndim > rank else shape, dtype)
    if out is None:
        return _kinds.view_like(data, run(given, None))
    run(given, _kinds.borrow_for_writing(out))
    return out


class Plan:
    """A non-uniform FFT of one type and size, for many calls. It runs where its points live. Threads may share it.

    Type 1 is `f[k] = sum_j c[j] exp(±i k·x[j])`, type 2 is `c[j] = sum_k f[k] exp(±i k·x[j])`, and type 3 is
    `f[k] = sum_j c[j] exp(±i s[k]·x[j])`.

    Args:
        nufft_type: 1, 2 or 3.
        n_modes_or_dim: The shape of the modes. For type 3 it is the dimension, which may be left out.
        n_trans: How many vectors share the points. They lie along a first axis, which may be left out if it is 1.
        eps: The relative l2 error to aim for.
        isign: The sign of the exponent: by default -1 for type 2, and +1 otherwise.
        dtype: complex64 or complex128. Coordinates have the matching real dtype.
        modeord: 0 for modes that rise from -(N // 2), and 1 for those of an FFT, which start at 0.
        upsampfac: How much finer than the modes the grid is at least, from 1.25 to 2. By default the plan chooses.
        spreadinterponly: Makes type 1 only spread onto, and type 2 only interpolate from, nodes at -pi + 2 pi i / N.
        nthreads: The most threads to use on the CPU.
    """

    __module__ = "squall.nufft"

    def __init__(
        self,
        nufft_type: int,
        n_modes_or_dim: Sizes | None = None,
        n_trans: int = 1,
        eps: float = 1e-6,
        isign: int | None = None,
        dtype: npt.DTypeLike = "complex128",
        *,
        modeord: int = 0,
        upsampfac: float | None = None,
        spreadinterponly: bool = False,
        nthreads: int | None = None,
    ) -> None:
        self._type = whole_number("the type", nufft_type)
        self._dtype = complex_dtype(dtype)
        self._n_trans = whole_number("n_trans", n_trans)
        sizes = () if n_modes_or_dim is None else sizes_of(n_modes_or_dim)
        if self._type == 3 and sizes not in ((), (1,), (2,), (3,)):
            raise ArgumentError(f"type 3 takes its dimension, 1, 2 or 3, but got {n_modes_or_dim!r}")
        self._dim = len(sizes) if self._type != 3 else sizes[0] if sizes else None
        self._n_modes = None if self._type == 3 else sizes
        options = options_of(n_trans, eps, isign, self._dtype, modeord, upsampfac, spreadinterponly, nthreads)
        self._native = _core.NufftPlan(self._type, self._n_modes or (), options)
        # Of one vector that `execute` takes and gives. Each `setpts` makes a new tuple.
        self._shapes: tuple[tuple[int, ...], tuple[int, ...]] | None = None

    @property
    def type(self) -> int:
        """1, 2 or 3."""
        return self._type

    @property
    def dtype(self) -> np.dtype[Any]:
        """complex64 or complex128."""
        return self._dtype

    @property
    def dim(self) -> int | None:
        """The number of coordinates, unless a plan of type 3 leaves that to its points."""
        return self._dim

    @property
    def n_modes(self) -> tuple[int, ...] | None:
        """The shape of the modes, or None for type 3."""
        return self._n_modes

    @property
    def n_trans(self) -> int:
        """How many vectors share the points."""
        return self._n_trans

    def setpts(self, x: Any, y: Any = None, z: Any = None, s: Any = None, t: Any = None, u: Any = None) -> None:
        """Sort the points, and for type 3 the frequencies s, t and u. It waits for the device, and keeps no array.

        If a coordinate is not finite or memory runs out, the plan is left without points.
        """
        arrays = [None if given is None else _kinds.borrow(given) for given in (x, y, z, s, t, u)]
        count = sum(array is not None for array in arrays[:3])
        if self._type == 3 and self._dim not in (None, count):
            raise ArgumentError(f"setpts: the plan is {self._dim}-D, but the points have {count} coordinates")
        self._native.setpts(arrays)
        points, frequencies = (() if array is None else array.shape for array in arrays[::3])
        others = frequencies if self._n_modes is None else self._n_modes
        self._shapes = (others, points) if self._type == 2 else (points, others)

    def execute(self, data: Any, out: Any = None) -> Any:
        """Transform `data`, which may be real, into `out` or a new array of its kind. Any strides and overlap work."""
        return self._apply(data, out, False)

    def execute_adjoint(self, data: Any, out: Any = None) -> Any:
        """Apply the conjugate transpose: from what `execute` gives to what it takes."""
        return self._apply(data, out, True)

    def details(self) -> Details:
        """The window, grid and method that the plan has chosen for its points, and its memory."""
        own = self._native.details()
        return Details(own.width, own.upsampfac, tuple(own.grid), own.method, own.held_bytes, own.scratch_bytes)

    def release_scratch(self) -> None:
        """Free the scratch memory of calls, also any that a CUDA graph has captured."""
        self._native.release_scratch()

    def _apply(self, data: Any, out: Any, is_adjoint: bool) -> Any:
        shapes = self._shapes
        rank, shape = (len(shapes[is_adjoint]), shapes[not is_adjoint]) if shapes else (0, None)
        return apply(
            lambda given, target: self._native.execute(given, target, is_adjoint),
            data,
            out,
            rank,
            shape,
            self._n_trans,
            self._dtype,
        )

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Plan cannot be copied or pickled. Make another, and give it the points.")

    def __repr__(self) -> str:
        modes = "" if self._n_modes is None else f" with modes {self._n_modes}"
        return f"<squall.nufft.Plan of type {self._type}{modes}, for {self._n_trans} of {self._dtype}>"


Details.__module__ = "squall.nufft"
