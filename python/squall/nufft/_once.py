"""Transforms in one call. They take the precision from the points, and the batch from the data's first axis."""

from collections.abc import Callable
from typing import Any

import numpy as np

from squall._errors import ArgumentError
from squall.nufft import _kinds
from squall.nufft._plan import Plan, Sizes, sizes_of


def transform(
    make_plan: Callable[..., Any],
    nufft_type: int,
    points: tuple[Any, ...],
    data: Any,
    frequencies: tuple[Any, ...],
    n_modes: Sizes | None,
    out: Any,
    eps: float,
    isign: int,
    options: dict[str, Any],
) -> Any:
    dim = len(points)
    shape, rank = _kinds.borrow(data).shape, dim if nufft_type == 2 else 1
    if len(shape) - rank not in (0, 1):
        raise ArgumentError(f"the data has {len(shape)} dimensions, but must have {rank}, or one more for a batch")
    if nufft_type == 1 and n_modes is None and out is None:
        raise ArgumentError("type 1 needs n_modes or out")
    if nufft_type == 1:
        sizes = _kinds.borrow_for_writing(out).shape[-dim:] if n_modes is None else sizes_of(n_modes)
        sizes = sizes * dim if isinstance(n_modes, int | np.integer) else sizes
        if len(sizes) != dim:
            raise ArgumentError(f"the modes have the shape {sizes}, but the transform is {dim}-D")
    else:
        sizes = shape[-dim:] if nufft_type == 2 else (dim,)
    for name in {"dtype", "n_trans"} & options.keys():
        raise TypeError(f"{name} is for plans: a call takes the precision from x, and the batch from the data")
    dtype = np.complex64 if _kinds.borrow(points[0]).dtype == np.float32 else np.complex128
    plan = make_plan(nufft_type, sizes, shape[0] if len(shape) > rank else 1, eps, isign, dtype, **options)
    plan.setpts(*points, *[None] * (3 - dim), *frequencies)
    return plan.execute(data, out)


def nufft1d1(
    x: Any, c: Any, n_modes: Sizes | None = None, out: Any = None, eps: float = 1e-6, isign: int = 1, **options: Any
) -> Any:
    """The modes of strengths at points in 1-D. The keywords are those of `Plan`."""
    return transform(Plan, 1, (x,), c, (), n_modes, out, eps, isign, options)


def nufft1d2(x: Any, f: Any, out: Any = None, eps: float = 1e-6, isign: int = -1, **options: Any) -> Any:
    """The values of modes at points in 1-D. The keywords are those of `Plan`."""
    return transform(Plan, 2, (x,), f, (), None, out, eps, isign, options)


def nufft1d3(x: Any, c: Any, s: Any, out: Any = None, eps: float = 1e-6, isign: int = 1, **options: Any) -> Any:
    """The transform of strengths at points in 1-D, at any frequencies. The keywords are those of `Plan`."""
    return transform(Plan, 3, (x,), c, (s,), None, out, eps, isign, options)


def nufft2d1(
    x: Any,
    y: Any,
    c: Any,
    n_modes: Sizes | None = None,
    out: Any = None,
    eps: float = 1e-6,
    isign: int = 1,
    **options: Any,
) -> Any:
    """The modes of strengths at points in 2-D. The keywords are those of `Plan`."""
    return transform(Plan, 1, (x, y), c, (), n_modes, out, eps, isign, options)


def nufft2d2(x: Any, y: Any, f: Any, out: Any = None, eps: float = 1e-6, isign: int = -1, **options: Any) -> Any:
    """The values of modes at points in 2-D. The keywords are those of `Plan`."""
    return transform(Plan, 2, (x, y), f, (), None, out, eps, isign, options)


def nufft2d3(
    x: Any, y: Any, c: Any, s: Any, t: Any, out: Any = None, eps: float = 1e-6, isign: int = 1, **options: Any
) -> Any:
    """The transform of strengths at points in 2-D, at any frequencies. The keywords are those of `Plan`."""
    return transform(Plan, 3, (x, y), c, (s, t), None, out, eps, isign, options)


def nufft3d1(
    x: Any,
    y: Any,
    z: Any,
    c: Any,
    n_modes: Sizes | None = None,
    out: Any = None,
    eps: float = 1e-6,
    isign: int = 1,
    **options: Any,
) -> Any:
    """The modes of strengths at points in 3-D. The keywords are those of `Plan`."""
    return transform(Plan, 1, (x, y, z), c, (), n_modes, out, eps, isign, options)


def nufft3d2(
    x: Any, y: Any, z: Any, f: Any, out: Any = None, eps: float = 1e-6, isign: int = -1, **options: Any
) -> Any:
    """The values of modes at points in 3-D. The keywords are those of `Plan`."""
    return transform(Plan, 2, (x, y, z), f, (), None, out, eps, isign, options)


def nufft3d3(
    x: Any,
    y: Any,
    z: Any,
    c: Any,
    s: Any,
    t: Any,
    u: Any,
    out: Any = None,
    eps: float = 1e-6,
    isign: int = 1,
    **options: Any,
) -> Any:
    """The transform of strengths at points in 3-D, at any frequencies. The keywords are those of `Plan`."""
    return transform(Plan, 3, (x, y, z), c, (s, t, u), None, out, eps, isign, options)
