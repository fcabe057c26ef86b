"""The `squall` command: runs the native program that comes with the package."""

import os
import signal
import sys

from squall import _core, _libraries


def main() -> None:
    program = os.path.join(os.path.dirname(_core.__file__), "bin", "squall")
    folders = [os.environ.get("SQUALL_CUDA_LIBRARY_PATH", ""), *_libraries.wheel_folders()]
    # Python ignores it, which the program would inherit.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(program, ["squall", *sys.argv[1:]], {**os.environ, "SQUALL_CUDA_LIBRARY_PATH": ":".join(folders)})


if __name__ == "__main__":
    main()
