"""The interface of the package `finufft`, with its defaults, keywords and kinds of error."""

import warnings
from typing import Any

import numpy as np

from squall.compat import _shared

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
    "debug",
    "spread_debug",
    "showwarn",
    "fftw",
    "spread_sort",
    "spread_kerevalmeth",
    "spread_kerpad",
    "spread_thread",
    "maxbatchsize",
    "spread_nthr_atomic",
    "spread_max_sp_size",
    "spread_kerformula",
}


class Plan(_shared.CompatiblePlan):
    """As `squall.nufft.Plan`. It honours `modeord`, `spreadinterponly` and `nthreads`; the rest are hints."""

    def __init__(
        self,
        nufft_type: int,
        n_modes_or_dim: Any,
        n_trans: int = 1,
        eps: float = 1e-6,
        isign: int | None = None,
        dtype: Any = "complex128",
        *,
        modeord: int = 0,
        spreadinterponly: int = 0,
        upsampfac: float = 0,
        nthreads: int = 0,
        allow_eps_too_small: int = 0,
        **hints: Any,
    ) -> None:
        for name in sorted(hints.keys() - _HINTS):
            if name.startswith(("fftw_lock", "fftw_unlock")):
                raise TypeError(f"Invalid option '{name}': FFTW's locks cannot be set from Python")
            warnings.warn(f"finufft has no option '{name}'", Warning, stacklevel=2)
        if np.dtype(dtype) not in (np.complex64, np.complex128):
            raise RuntimeError(f"dtype must be complex64 or complex128, but is {np.dtype(dtype)}")
        eps = max(eps, float(np.finfo(dtype).eps)) if allow_eps_too_small else eps
        super().__init__(
            nufft_type,
            n_modes_or_dim,
            n_trans,
            eps,
            isign,
            np.dtype(dtype),
            modeord,
            bool(spreadinterponly),
            upsampfac,
            nthreads,
        )

    @property
    def n_modes(self) -> tuple[int, ...]:
        """Last axis first, as that package has them."""
        return super().n_modes[::-1]

    def setpts(self, x: Any = None, y: Any = None, z: Any = None, s: Any = None, t: Any = None, u: Any = None) -> None:
        """Sort the points, and for type 3 the frequencies."""
        self._set_points(x, y, z, s, t, u)

    @classmethod
    def _check_one_shot(cls, x: Any) -> None:
        if (dtype := _shared.dtype_of(x)) not in (np.float32, np.float64):
            raise RuntimeError(f"x must hold float32 or float64, but holds {dtype}")


nufft1d1 = _shared.one_shot(Plan, 1, 1, "c")
nufft1d2 = _shared.one_shot(Plan, 1, 2, "f")
nufft1d3 = _shared.one_shot(Plan, 1, 3, "c")
nufft2d1 = _shared.one_shot(Plan, 2, 1, "c")
nufft2d2 = _shared.one_shot(Plan, 2, 2, "f")
nufft2d3 = _shared.one_shot(Plan, 2, 3, "c")
nufft3d1 = _shared.one_shot(Plan, 3, 1, "c")
nufft3d2 = _shared.one_shot(Plan, 3, 2, "f")
nufft3d3 = _shared.one_shot(Plan, 3, 3, "c")
