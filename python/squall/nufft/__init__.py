"""Non-uniform FFTs, with FINUFFT's conventions: x belongs to the first axis of the modes.

They take arrays of NumPy, CuPy, PyTorch, JAX or Squall, run where those live, and give results of the same kind.
"""

from squall.nufft._autograd import differentiable
from squall.nufft._inverse import Normal, Solution, solve
from squall.nufft._once import nufft1d1, nufft1d2, nufft1d3, nufft2d1, nufft2d2, nufft2d3, nufft3d1, nufft3d2, nufft3d3
from squall.nufft._plan import Details, Plan

__all__ = [
    "Details",
    "Normal",
    "Plan",
    "Solution",
    "differentiable",
    "nufft1d1",
    "nufft1d2",
    "nufft1d3",
    "nufft2d1",
    "nufft2d2",
    "nufft2d3",
    "nufft3d1",
    "nufft3d2",
    "nufft3d3",
    "solve",
]
