"""The interfaces of other libraries, so that their users' scripts run on Squall."""

import sys

from squall._core import gpu_count
from squall.compat import cufinufft, finufft

__all__ = ["cufinufft", "finufft", "install"]


def install() -> None:
    """Make `import finufft` and `import cufinufft` give Squall's, for packages that import them. Call it before those.

    `cufinufft` is left out without a GPU, since packages take its presence to mean that there is one.
    """
    for module in (finufft, cufinufft) if gpu_count() > 0 else (finufft,):
        name = module.__name__.rpartition(".")[2]
        if sys.modules.setdefault(name, module) is not module:
            raise ImportError(
                f"{name} has been imported already. Call squall.compat.install() before anything imports it."
            )
        for alias, private in module.SUBMODULES.items():
            sys.modules[f"{name}.{alias}"] = private
            setattr(module, alias, private)
