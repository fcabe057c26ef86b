"""`jit`, and the programs that it makes."""

import functools
import inspect
import linecache
import sys
import types
from collections.abc import Callable, Iterable
from typing import Any, overload

from squall import _core
from squall._errors import ArgumentError

Parameter = inspect.Parameter


class Program(_core.Compiled):
    """A function of fields that is compiled at its first call for each kind of arguments, and runs where they live.

    Make one with `jit`. Threads may share it.
    """

    __module__ = "squall"

    def __init__(self, function: Callable[..., Any], static: str | Iterable[str] = (), name: str | None = None) -> None:
        self._function = function
        self._signature = inspect.signature(function)
        self._name = name or _name_of(function)
        self._static = (static,) if isinstance(static, str) else tuple(static)
        self._static_values: dict[object, int] = {}
        parameters = self._signature.parameters
        self._defaults = {key: given.default for key, given in parameters.items() if given.default is not given.empty}
        if "out" in parameters:
            raise ArgumentError(
                f"{self._name}: a parameter cannot be called 'out', which gives a call its outputs. Return the "
                f"results, and call {self._name}(..., out=...)."
            )
        if unknown := [key for key in self._static if key not in parameters]:
            raise ArgumentError(f"{self._name}: static names {unknown[0]!r}, but the parameters are {list(parameters)}")
        kinds = [parameter.kind for parameter in parameters.values()]
        is_plain = set(kinds) <= {Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY}
        super().__init__(
            self._name,
            list(parameters),
            [key in self._static for key in parameters],
            kinds.count(Parameter.POSITIONAL_OR_KEYWORD) if is_plain else None,
        )
        functools.update_wrapper(self, function, updated=())

    def _bind(self, args: tuple[object, ...], kwargs: dict[str, object]) -> list[object]:
        """A value for each parameter."""
        try:
            bound = self._signature.bind(*args, **{key: value for key, value in kwargs.items() if key != "out"})
        except TypeError as error:
            raise TypeError(f"{self._name}: {error}") from None
        bound.apply_defaults()
        return list(bound.arguments.values())

    def _apply(self, values: list[object]) -> object:
        """Call the function with a value for each parameter."""
        bound = self._signature.bind_partial()
        bound.arguments.update(zip(self._signature.parameters, values, strict=True))
        return self._function(*bound.args, **bound.kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else _Method(self, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        # A decorated function has lost its name to the program, so pickle could not find it.
        name = getattr(self, "__qualname__", "")
        found: object = sys.modules.get(self.__module__)
        for step in name.split("."):
            found = getattr(found, step, None)
        return name if found is self else (Program, (self._function, self._static, self._name))

    def __repr__(self) -> str:
        return f"<squall.Program {self._name}{self._signature}>"


class _Method:
    """A program that is a method, with its object."""

    def __init__(self, program: Program, instance: object) -> None:
        self.__func__, self.__self__ = program, instance

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.__func__(self.__self__, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.__func__, name)
        return functools.partial(found, self.__self__) if name in ("explain", "source", "compile", "tune") else found

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickles name this class, so it must stay here.
        return _Method, (self.__func__, self.__self__)


def _name_of(function: object) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    name: str = getattr(function, "__name__", type(function).__name__)
    return "program" if name == "<lambda>" else name


@overload
def jit(function: Callable[..., Any], /, *, static: str | Iterable[str] = (), name: str | None = None) -> Program: ...
@overload
def jit(*, static: str | Iterable[str] = (), name: str | None = None) -> Callable[[Callable[..., Any]], Program]: ...
def jit(
    function: Callable[..., Any] | None = None, /, *, static: str | Iterable[str] = (), name: str | None = None
) -> Program | Callable[[Callable[..., Any]], Program]:
    """Make a program of a function of fields. Use it as `@jit`, `@jit(static="order")` or `jit(function)`.

    The function receives a Field for each array and number, also inside tuples, lists, dicts, named tuples and
    dataclasses, and returns such a structure of fields. It runs once for each structure, dtypes and dimensions; a new
    value of a number compiles nothing.

    Args:
        function: What to compute. Numbers that it captures are frozen when it is traced.
        static: The parameters whose values it receives as they are, as if passed with `as_static`.
        name: What messages and profiles call the program; by default the function's name.
    """
    if function is None:
        return lambda given: Program(given, static, name)
    return Program(function, static, name)


def locate() -> str:
    """The line outside this package that is running, as messages quote it."""
    frame: types.FrameType | None = sys._getframe()
    while frame is not None and str(frame.f_globals.get("__package__")).partition(".")[0] == __package__:
        frame = frame.f_back
    if frame is None:
        return ""
    file, line = frame.f_code.co_filename, frame.f_lineno
    code = linecache.getline(file, line, frame.f_globals).strip()
    text = f"{file}:{line}" + (f": {code}" if code else "")
    return text.encode(errors="replace").decode()
