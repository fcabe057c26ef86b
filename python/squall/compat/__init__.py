"""The interfaces of other libraries, so that their users' scripts run on Squall."""

import sys

from squall import _core
from squall.compat import cufinufft, finufft

__all__ = ["cufinufft", "finufft", "install"]

# Other packages import from these parts of the originals.
_SUBMODULES = {"finufft": ("_interfaces",), "cufinufft": ("_plan", "_simple", "_compat")}


def install() -> None:
    """Make `import finufft` and `import cufinufft` give Squall's, for packages that import them. Call it before those.

    `cufinufft` is left out without a GPU, since packages take its presence to mean that there is one.
    """
    for module in (finufft, cufinufft) if _core.gpu_count() > 0 else (finufft,):
        name = module.__name__.rpartition(".")[2]
        if sys.modules.setdefault(name, module) is not module:
            raise ImportError(
                f"{name} has been imported already. Call squall.compat.install() before anything imports it."
            )
        for alias in _SUBMODULES[name]:
            sys.modules[f"{name}.{alias}"] = module
            setattr(module, alias, module)
