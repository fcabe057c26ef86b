"""The `squall` command: runs the native program that comes with the package."""

import importlib.util
import os
import signal
import sys

from squall import _core, _libraries


def _is_vortex(path: str) -> bool:
    return _core.is_vortex_file(os.fsencode(path))


def _inspect(arguments: list[str]) -> None:
    import argparse

    from squall import Error
    from squall.mesh import _files

    parser = argparse.ArgumentParser("squall inspect", description="Show what a mesh or Vortex file holds")
    parser.add_argument("file", help="an ICON, MPAS, UGRID or Vortex file")
    parser.add_argument("--json", action="store_true", help="report as JSON")
    options = parser.parse_args(arguments)
    try:
        sys.stdout.buffer.write(_files.report(options.file, options.json))
    except Error as error:
        sys.exit(f"squall: {error}")


def main() -> None:
    # Python ignores it, which the program would inherit.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # A wheel's program has no NetCDF. Without netCDF4 either, the program says what to install.
    if sys.argv[1:2] == ["inspect"] and importlib.util.find_spec("netCDF4") and not any(map(_is_vortex, sys.argv[2:])):
        _inspect(sys.argv[2:])
        return
    program = os.path.join(os.path.dirname(_core.__file__), "bin", "squall")
    folders = [os.environ.get("SQUALL_CUDA_LIBRARY_PATH", ""), *_libraries.wheel_folders()]
    environment = {"SQUALL_PYTHON": sys.executable, **os.environ, "SQUALL_CUDA_LIBRARY_PATH": ":".join(folders)}
    os.execve(program, ["squall", *sys.argv[1:]], environment)


if __name__ == "__main__":
    main()
