"""The exceptions. Each is also the built-in one that Python code would expect."""

import builtins


class Error(Exception):
    """The base of Squall's errors. The library stays usable after any of them."""

    __module__ = "squall"


class ArgumentError(Error, ValueError):
    """An argument has the wrong dtype, dimensions, device or value."""

    __module__ = "squall"


class RangeError(Error, ValueError):
    """An index range does not cover what is read from it."""

    __module__ = "squall"


class TraceError(Error, TypeError):
    """A traced function does something that the language does not allow."""

    __module__ = "squall"


class DeviceError(Error, RuntimeError):
    """A device is missing or has failed."""

    __module__ = "squall"


class MemoryError(Error, builtins.MemoryError):
    """An allocation failed."""

    __module__ = "squall"


class CompileError(Error, RuntimeError):
    """A kernel could not be compiled or loaded."""

    __module__ = "squall"


class FileError(Error, OSError):
    """A file could not be read or written."""

    __module__ = "squall"


class ExportError(ArgumentError, BufferError):
    """DLPack's consumers expect a BufferError."""
