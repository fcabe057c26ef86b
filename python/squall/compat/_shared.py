"""What FINUFFT's two Python packages have in common."""

import contextlib
import inspect
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from squall import _core, _errors, nufft
from squall.nufft import _kinds, _once

VERSION = "2.5.1"


@contextlib.contextmanager
def failing_as(kind: type[Exception]) -> Iterator[None]:
    """Gives Squall's errors the type that scripts catch."""
    try:
        yield
    except _errors.Error as error:
        raise kind(str(error)) from error


class CompatiblePlan:
    def __init__(
        self,
        nufft_type: int,
        n_modes: Any,
        n_trans: int,
        eps: float,
        isign: int | None,
        dtype: np.dtype[Any],
        modeord: int,
        spreads_only: bool,
        upsampfac: float,
        nthreads: int = 0,
    ) -> None:
        is_single = dtype == np.complex64
        if not eps >= np.finfo(dtype).eps:
            warnings.warn(
                f"eps tolerance too small: {_core.describe_tolerances(eps, is_single)}", Warning, stacklevel=3
            )
        spreads_only = spreads_only and nufft_type != 3
        if 0 != upsampfac <= 1 and not spreads_only:
            raise RuntimeError(f"upsampfac must be above 1, or 0, but is {upsampfac}")
        with failing_as(RuntimeError):
            self._squall = nufft.Plan(
                nufft_type,
                np.asarray(n_modes, np.int64).ravel(),
                n_trans,
                max(eps, _core.least_tolerance(is_single)),
                isign,
                dtype,
                modeord=int(bool(modeord)),
                # It shapes the results only of spreading alone. Otherwise it is a hint, and the plan knows better.
                upsampfac=min(max(upsampfac, 1.25), 2) if spreads_only and upsampfac else None,
                spreadinterponly=spreads_only,
                nthreads=nthreads,
            )

    @property
    def type(self) -> int:
        return self._squall.type

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._squall.dtype

    @property
    def dim(self) -> int:
        return self._squall.dim or 0

    @property
    def n_modes(self) -> tuple[int, ...]:
        return self._squall.n_modes or (1,) * self.dim

    @property
    def n_trans(self) -> int:
        return self._squall.n_trans

    def execute(self, data: Any, out: Any = None) -> Any:
        """Transform `data` into `out` or a new array."""
        return self._apply(data, out, False)

    def execute_adjoint(self, data: Any, out: Any = None) -> Any:
        """Apply the conjugate transpose."""
        return self._apply(data, out, True)

    def _apply(self, data: Any, out: Any, is_adjoint: bool) -> Any:
        self._check_dtypes(False, data=data, out=out)
        with failing_as(RuntimeError):
            return self._squall._apply(data, out, is_adjoint)

    @classmethod
    def _check_one_shot(cls, x: Any) -> None:
        """Refuses the first coordinate of a call without a plan, if its package would."""

    def _check_dtypes(self, is_real: bool, **arrays: Any) -> None:
        wanted = np.finfo(self.dtype).dtype if is_real else self.dtype
        for name, array in arrays.items():
            if array is not None and (given := dtype_of(array)) != wanted:
                raise TypeError(
                    f"Argument `{name}` does not have the correct dtype: it holds {given}, but the plan takes {wanted}"
                )

    def _set_points(self, x: Any, y: Any, z: Any, s: Any, t: Any, u: Any) -> None:
        """Coordinates that the plan has no use for are ignored."""
        unused = [None] * (3 - self.dim)
        arrays = [x, y, z][: self.dim] + unused + ([s, t, u][: self.dim] + unused if self.type == 3 else [])
        self._check_dtypes(True, **dict(zip("xyzstu", arrays, strict=False)))
        with failing_as(RuntimeError):
            self._squall.setpts(*arrays)


def dtype_of(array: Any) -> np.dtype[Any]:
    dtype = getattr(array, "dtype", None)
    return dtype if isinstance(dtype, np.dtype) else _kinds.borrow(array).dtype


def one_shot(plan: type[CompatiblePlan], dim: int, nufft_type: int, data_name: str) -> Callable[..., Any]:
    """A function such as `nufft2d1`, with the parameters' names that its package has."""
    coordinates, frequencies = "xyz"[:dim], "stu"[:dim] if nufft_type == 3 else ""
    defaults = {"n_modes": None} if nufft_type == 1 else {}
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature(
        [
            *(inspect.Parameter(name, kind) for name in (*coordinates, data_name, *frequencies)),
            *(
                inspect.Parameter(name, kind, default=value)
                for name, value in {**defaults, "out": None, "eps": 1e-6, "isign": -1 if nufft_type == 2 else 1}.items()
            ),
            inspect.Parameter("kwargs", inspect.Parameter.VAR_KEYWORD),
        ]
    )

    def function(*args: Any, **kwargs: Any) -> Any:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        given = bound.arguments
        plan._check_one_shot(given["x"])
        with failing_as(RuntimeError):
            return _once.transform(
                plan,
                nufft_type,
                tuple(given[name] for name in coordinates),
                given[data_name],
                tuple(given[name] for name in frequencies),
                given.get("n_modes"),
                given["out"],
                given["eps"],
                given["isign"],
                given["kwargs"],
            )

    function.__dict__["__signature__"] = signature
    function.__name__ = function.__qualname__ = f"nufft{dim}d{nufft_type}"
    function.__module__ = plan.__module__
    function.__doc__ = (
        f"A transform of type {nufft_type} in {dim}-D, in one call. Further keywords are those of `Plan`."
    )
    return function
