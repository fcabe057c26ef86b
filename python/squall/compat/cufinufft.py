"""The interface of the package `cufinufft`, with its defaults, keywords and kinds of error."""

import contextlib
import math
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from squall import _streams
from squall.compat import _shared
from squall.nufft import _kinds

__all__ = [
    "Plan",
    "nufft1d1",
    "nufft1d2",
    "nufft1d3",
    "nufft2d1",
    "nufft2d2",
    "nufft2d3",
    "nufft3d1",
    "nufft3d2",
    "nufft3d3",
]
__version__ = _shared.VERSION

_HINTS = {
    "gpu_method",
    "gpu_sort",
    "gpu_binsizex",
    "gpu_binsizey",
    "gpu_binsizez",
    "gpu_obinsizex",
    "gpu_obinsizey",
    "gpu_obinsizez",
    "gpu_maxsubprobsize",
    "gpu_kerevalmeth",
    "gpu_maxbatchsize",
    "gpu_np",
    "debug",
}


def get_array_ptr(array: Any) -> int:
    """The address of a GPU array's first element. mri-nufft calls it."""
    return int(array.__cuda_array_interface__["data"][0])


class Plan(_shared.CompatiblePlan):
    """As `squall.nufft.Plan`. It honours `modeord`, `gpu_spreadinterponly` and `gpu_stream`; the rest are hints."""

    def __init__(
        self,
        nufft_type: int,
        n_modes: Any,
        n_trans: int = 1,
        eps: float = 1e-6,
        isign: int | None = None,
        dtype: Any = "complex64",
        *,
        modeord: int = 0,
        gpu_spreadinterponly: int = 0,
        upsampfac: float = 0,
        gpu_device_id: int = 0,
        gpu_stream: Any = None,
        **hints: Any,
    ) -> None:
        if unknown := sorted(hints.keys() - _HINTS):
            raise TypeError(f"Invalid option '{unknown[0]}'")
        if np.dtype(dtype) not in (np.complex64, np.complex128):
            raise TypeError(f"Expected complex64 or complex128, but dtype is {np.dtype(dtype)}")
        if np.ravel(n_modes).tolist() not in ([1], [2], [3]) if nufft_type == 3 else np.size(n_modes) not in (1, 2, 3):
            raise ValueError(f"Only dimensions 1, 2, and 3 are possible, but n_modes is {n_modes!r}")
        super().__init__(
            nufft_type, n_modes, n_trans, eps, isign, np.dtype(dtype), modeord, bool(gpu_spreadinterponly), upsampfac
        )
        self._handle = getattr(gpu_stream, "value", gpu_stream)  # of a ctypes pointer
        self._device = f"gpu:{gpu_device_id}"
        self._own_stream: _streams.Stream | None = None
        self._plan = None  # mri-nufft passes it to `_setpts`

    @contextlib.contextmanager
    def _ordered(self) -> Iterator[None]:
        """Orders work with `gpu_stream`. No memory may remember that, since nothing keeps a bare handle alive."""
        if self._handle in (None, *_streams.DEFAULT_HANDLES):
            yield
            return
        given = _streams.Stream.borrow(self._handle, self._device)
        if given.handle == _streams.current_stream(given.device).handle:
            yield
            return
        own = self._own_stream = self._own_stream or _streams.Stream(given.device)
        own.wait_for(given)
        with own:
            yield
        given.wait_for(own)

    def setpts(self, x: Any, y: Any = None, z: Any = None, s: Any = None, t: Any = None, u: Any = None) -> None:
        """Sort the points, and for type 3 the frequencies."""
        shapes = [None if axis is None else tuple(axis.shape) for axis in (x, y, z)]
        if len(x.shape) != 1 or shapes != [shapes[0]] * self.dim + [None] * (3 - self.dim):
            raise TypeError(
                f"A {self.dim}-D plan takes {self.dim} vectors of one length, but x, y and z have the shapes {shapes}"
            )
        with self._ordered():
            self._set_points(x, y, z, s, t, u)

    def _setpts(self, _: object, count: int, *rest: Any) -> int:
        """The C function, which mri-nufft calls with addresses. Its first coordinate belongs to the last axis."""

        def arrays(size: int, addresses: tuple[Any, ...]) -> list[Any]:
            common = {"version": 3, "shape": (size,), "typestr": np.finfo(self.dtype).dtype.str}
            given = [
                types.SimpleNamespace(__cuda_array_interface__={**common, "data": (address, True)})
                for address in reversed(addresses)
                if address is not None
            ]
            return given + [None] * (3 - len(given))

        with self._ordered():
            self._set_points(*arrays(count, rest[:3]), *arrays(rest[3], rest[4:]))
        return 0

    def _apply(self, data: Any, out: Any, is_adjoint: bool) -> Any:
        """`data` and `out` may have any shape of the right size."""
        self._check_dtypes(False, data=data, out=out)
        shapes = self._squall._shapes
        if shapes is None:
            raise RuntimeError("the plan has no points. Call setpts first.")
        taken, given = shapes[is_adjoint], shapes[not is_adjoint]
        batch = tuple(data.shape)[: -len(taken)]
        if math.prod(data.shape) != self.n_trans * math.prod(taken):
            raise TypeError(f"Argument `data` must be of shape {(self.n_trans, *taken)}")
        if out is not None and math.prod(out.shape) != self.n_trans * math.prod(given):
            raise TypeError(f"Argument `out` must be of shape {batch + given}")
        with self._ordered(), _shared.failing_as(RuntimeError):
            source = data if _fits(data, self.n_trans, taken) else data.reshape((self.n_trans, *taken))
            if out is None:
                result = self._squall._apply(source, None, is_adjoint)
                return (
                    result.reshape(batch + given) if source is not data and math.prod(batch) == self.n_trans else result
                )
            target = out if _fits(out, self.n_trans, given) else out.reshape((self.n_trans, *given))
            if target is not out and _kinds.borrow(target)._address != _kinds.borrow(out)._address:
                raise TypeError(f"Argument `out` must be contiguous, or of shape {(self.n_trans, *given)}")
            self._squall._apply(source, target, is_adjoint)
            return out


def _fits(array: Any, n_trans: int, vector: tuple[int, ...]) -> bool:
    return tuple(array.shape) in (vector, (n_trans, *vector))


nufft1d1 = _shared.one_shot(Plan, 1, 1, "data")
nufft1d2 = _shared.one_shot(Plan, 1, 2, "data")
nufft1d3 = _shared.one_shot(Plan, 1, 3, "data")
nufft2d1 = _shared.one_shot(Plan, 2, 1, "data")
nufft2d2 = _shared.one_shot(Plan, 2, 2, "data")
nufft2d3 = _shared.one_shot(Plan, 2, 3, "data")
nufft3d1 = _shared.one_shot(Plan, 3, 1, "data")
nufft3d2 = _shared.one_shot(Plan, 3, 2, "data")
nufft3d3 = _shared.one_shot(Plan, 3, 3, "data")
