"""Gradients in PyTorch."""

import functools
import importlib
from typing import Any

from squall._errors import ArgumentError
from squall.nufft._plan import Plan


@functools.cache
def _function() -> Any:
    def forward(context: Any, data: Any, plan: Plan, is_adjoint: bool) -> Any:
        context.call = plan, plan._shapes, is_adjoint, data.is_complex()
        return plan._apply(data.detach(), None, is_adjoint)

    def backward(context: Any, gradient: Any) -> tuple[Any, None, None]:
        plan, shapes, is_adjoint, is_complex = context.call
        if plan._shapes is not shapes:
            raise ArgumentError("the plan has got new points since this result was computed, so its gradient is lost")
        result = _function().apply(gradient, plan, not is_adjoint)
        return result if is_complex else result.real, None, None

    base = importlib.import_module("torch").autograd.Function
    return type("Nufft", (base,), {"forward": staticmethod(forward), "backward": staticmethod(backward)})


def differentiable(plan: Plan, data: Any, adjoint: bool = False) -> Any:
    """`plan.execute(data)`, or its adjoint, for a PyTorch tensor that may require a gradient, of any order.

    There are none for the coordinates. The plan must keep its points until the gradient has been computed.
    """
    if not hasattr(data, "requires_grad"):
        raise TypeError(f"differentiable takes a PyTorch tensor, but got a {type(data).__name__}")
    return _function().apply(data, plan, bool(adjoint))
