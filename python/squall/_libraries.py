"""Finds the folders into which NVIDIA's wheels put NVRTC and cuFFT."""

import os
import sys

from squall import _core


def wheel_folders() -> list[str]:
    major = _core.cuda_major_version()
    # From CUDA 13 on, the wheels share one folder.
    packages = [f"cu{major}"] if major >= 13 else ["cuda_nvrtc", "cufft"]
    folders = (
        os.path.abspath(os.path.join(root, "nvidia", package, "lib"))
        for root in sys.path
        if isinstance(root, str)
        for package in packages
    )
    return [folder for folder in dict.fromkeys(folders) if os.path.isdir(folder)]


def register_wheels() -> None:
    for folder in wheel_folders():
        _core.add_library_folder(os.fsencode(folder))
