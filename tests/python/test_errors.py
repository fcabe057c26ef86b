"""Wrong programs and calls: the type of the error, the name in it, and the line that it points at."""

import dataclasses
import math
import traceback

import numpy as np
import pytest
from support import I, J, K, noise, place, same

import squall as sq

U = place(noise(3, 5))


@dataclasses.dataclass
class State:
    h: object
    tracers: dict


def test_a_missing_halo_names_the_argument_and_quotes_the_line():
    @sq.jit
    def step(dt, state):
        safe = sq.periodic(state.tracers["q"][0], I)(I + 3)
        near = state.tracers["q"][0](I + 1)
        far = state.tracers["q"][0](I + 2)
        return safe + near + far

    with pytest.raises(sq.RangeError) as caught:
        step(0.1, State(U, {"q": [U]}), out=sq.empty_like(U))
    first, _, last = str(caught.value).splitlines()
    assert first.startswith(
        "step: argument 'state'.tracers['q'][0] is too small along i: computing [0, 5) reads [0, 7)"
    )
    line = step.__wrapped__.__code__.co_firstlineno + 4
    assert last == f'It is read at {__file__}:{line}: far = state.tracers["q"][0](I + 2)'


@pytest.mark.parametrize(
    ("function", "quoted"),
    [
        (lambda u: u[I.range(0, 2)], "u[I.range(0, 2)]"),
        (lambda u: sq.where(I < 1, u, u[I.range(3, 5)]), "sq.where(I < 1"),
        (lambda u: u + sq.sum(sq.index(K)), "sq.sum(sq.index(K))"),
    ],
)
def test_other_range_errors_quote_their_line(function, quoted):
    with pytest.raises(sq.RangeError) as caught:
        sq.jit(function)(U, out=sq.empty_like(U))
    assert quoted in str(caught.value).splitlines()[-1]


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda u: u if u > 0 else 0, sq.TraceError, "used as a bool.*squall.where"),
        (lambda u: max(u, 0), sq.TraceError, "squall.max"),
        (lambda u: 0 < I < 3, sq.TraceError, "used as a bool"),
        (lambda u: math.sqrt(u), sq.TraceError, "squall.sqrt"),
        (lambda u: range(sq.size(u, I)), sq.TraceError, "Mark the argument static"),
        (lambda u: np.asarray(u), sq.TraceError, "used as a NumPy array"),
        (lambda u: u.__setitem__(u < 0, 0), sq.TraceError, "squall.where"),
        (lambda u: sum(u), sq.TraceError, "squall.sum"),
        (lambda u: sq.clamp(u, 0), TypeError, "expected a Dim or its name, but got 0"),
        (lambda u: np.add.reduce(u), sq.TraceError, "numpy.add.reduce does not work on fields"),
        (lambda u: np.roll(u, 1), sq.TraceError, "numpy.roll does not work on fields"),
        (lambda u: u + U, sq.TraceError, "pass the array as an argument"),
        (lambda u: U + u, sq.TraceError, "pass the array as an argument"),
        (lambda u: np.ones(5) * u, sq.TraceError, "pass the array as an argument"),
        (lambda u: u * np.ones(1), sq.TraceError, "pass the array as an argument"),
        (lambda u: u + "1", TypeError, "unsupported operand"),
        (lambda u: u + 2**64, sq.ArgumentError, "does not fit in 64 bits"),
        (lambda u: u(I + 0.5), TypeError, "a shift must be an integer"),
        (lambda u: u(I + sq.size(u, I)), sq.TraceError, "a shift must be known"),
        (lambda u: u(I + 2**70), sq.RangeError, "beyond"),
        (lambda u: u(K + 1), sq.ArgumentError, r"no argument has that dimension; 'u' has \(j, i\)"),
        (lambda u: u(1), TypeError, "called with shifts"),
        (lambda u: u[1:], TypeError, "indexed with ranges"),
        (lambda u: u[I + 1], TypeError, r"Shift it with u\(I \+ 1\)"),
        (lambda u: sq.mirror(u, I, "edge"), sq.ArgumentError, "about must be 'cell' or 'face'"),
        (lambda u: sq.cast(u, "f32"), TypeError, "such as squall.f32"),
        (lambda u: sq.sum(u, (I, 1)), TypeError, "expected a Dim"),
        (
            lambda u: sq.scan(I, lambda c, x: (c, x), 0, u),
            sq.TraceError,
            "init is a single value, but the body's result is a sequence of 2",
        ),
        (lambda u: sq.scan(I, lambda c, x: {"b": x}, {"a": 0}, u), sq.TraceError, r"\('a',\).*\('b',\)"),
        (lambda u: sq.iterate(lambda x: x, u, lambda x: None, 3), sq.TraceError, "until must return"),
        (lambda u: 1 / 0, ZeroDivisionError, "division"),
    ],
)
def test_a_wrong_program_fails_at_its_own_line(function, error, message):
    with pytest.raises(error, match=message) as caught:
        sq.jit(function)(U)
    lines = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(caught.tb)]
    assert (__file__, function.__code__.co_firstlineno) in lines


def nested_in_itself():
    items = [U]
    items.append(items)
    return items


@sq.jit
def scale(u, factor=1):
    return {"a": u * factor, "b": u}


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: scale(), TypeError, "scale: missing a required argument: 'u'"),
        (lambda: scale(U, 1, 2), TypeError, "scale: too many"),
        (lambda: scale(U, u=U), TypeError, "scale: multiple values for argument 'u'"),
        (lambda: scale(U, fact=1), TypeError, "scale: .*'fact'"),
        (lambda: scale(noise(3, 5)), TypeError, "argument 'u' is a ndarray, whose dimensions have no names"),
        (lambda: scale(U, State(U, {"q": {1}})), TypeError, r"argument 'factor'.tracers\['q'\] is a set"),
        (lambda: scale(U, sq.as_static([{1}])), TypeError, r"argument 'factor'\[0\] is static, so it must be hashable"),
        (lambda: scale(sq.as_static(U)), TypeError, "argument 'u' is static, but is a"),
        (lambda: scale(nested_in_itself()), sq.ArgumentError, "scale: argument 'u' contains itself"),
        (lambda: scale(U, 10**30), sq.ArgumentError, "scale: argument 'factor': an integer does not fit"),
        (lambda: scale(place(noise(3, dtype=np.uint8)), 300), sq.ArgumentError, "argument 'factor': the number 300"),
        (lambda: scale(U, out=U), sq.ArgumentError, "output 'out' is a single value, but the result is a structure"),
        (lambda: scale(U, out={"a": U, "c": U}), sq.ArgumentError, r"\('a', 'c'\).*\('a', 'b'\)"),
        (lambda: scale(U, out={"a": U, "b": U}), sq.ArgumentError, r"'out'\['a'\] and output 'out'\['b'\] overlap"),
        (lambda: scale(U, out=[U, 1.0]), sq.ArgumentError, r"output 'out'\[1\] is a number"),
        (lambda: scale(U, out=[U, None]), sq.ArgumentError, r"output 'out'\[1\] is None"),
        (lambda: scale(U, out=[U, sq.empty(sq.f32, U.ranges)]), sq.ArgumentError, r"'out'\[1\] holds f32"),
        (lambda: sq.jit(lambda u: None)(U), sq.TraceError, "returns no field"),
        (lambda: sq.jit(lambda u: (u, U))(U), sq.TraceError, "pass the array as an argument"),
        (lambda: sq.jit(lambda u: scale(u, U))(U), sq.TraceError, "pass the array as an argument"),
        (lambda: sq.jit(lambda u: scale(u, out=U))(U), sq.TraceError, "takes no 'out'"),
        (lambda: sq.jit(lambda u: scale.explain(u))(U), sq.TraceError, "argument 'u' is a Field"),
        (lambda: sq.jit(lambda u, out: u), sq.ArgumentError, "cannot be called 'out'"),
        (lambda: sq.jit(lambda u: u, static="n"), sq.ArgumentError, "static names 'n'"),
        (lambda: sq.jit(3), TypeError, "not a callable"),
        (lambda: sq.sqrt(2.0), sq.TraceError, "outside its program"),
        (lambda: sq.Array(), TypeError, "asarray"),
        (lambda: sq.Field(), TypeError, "no constructor"),
        (lambda: sq.Dim(""), sq.ArgumentError, "needs a name"),
        (lambda: I.range(3, 1), sq.RangeError, "ends before it begins"),
        (lambda: U[I.range(0, 9)], sq.RangeError, "cannot view"),
        (lambda: U[0], TypeError, "indexed with ranges"),
        (lambda: U.range(K), sq.ArgumentError, "no dimension k"),
        (lambda: U.item(), sq.ArgumentError, "one element"),
        (lambda: U == 0, TypeError, "without dimensions can be compared"),
        (lambda: list(U), TypeError, "not iterable"),
        (lambda: U.to("cpu\udc80"), sq.ArgumentError, "unknown device"),
        (lambda: U.to("cpu\0x"), sq.ArgumentError, "unknown device"),
        (lambda: U.to("tpu"), sq.ArgumentError, "unknown device 'tpu'"),
        (lambda: U.to("gpu:99"), sq.DeviceError, "cannot use gpu:99"),
        (lambda: sq.empty(sq.f32, (3, 5)), TypeError, "ranges must be"),
        (lambda: sq.empty(sq.f64, [I.range(0, 2**25), J.range(0, 2**25)]), MemoryError, "cannot allocate"),
        (lambda: sq.fill(U, U), TypeError, "needs a number"),
        (lambda: sq.set_scratch_allocator("jax"), sq.ArgumentError, "'torch', 'cupy'"),
    ],
)
def test_a_wrong_call_is_refused_and_writes_nothing(call, error, message):
    with pytest.raises(error, match=message):
        call()
    same(U, noise(3, 5))


def test_a_field_does_not_outlive_its_trace():
    kept = []
    sq.jit(lambda u: kept.append(u) or u)(U)
    assert repr(kept[0]) == "<Field outside its program>"
    for use in [lambda: kept[0] + 1, lambda: sq.jit(lambda u: u + kept[0])(U), lambda: scale(kept[0])]:
        with pytest.raises(sq.TraceError, match="outside its program"):
            use()


def test_a_program_works_after_its_function_has_failed():
    failures = [KeyboardInterrupt]

    @sq.jit
    def flaky(u):
        if failures:
            sq.scan(I, lambda carry, x: (_ for _ in ()).throw(failures.pop()), 0, u)
        return u + 1

    with pytest.raises(KeyboardInterrupt):
        flaky(U)
    same(flaky(U), noise(3, 5) + 1)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_objects_that_skipped_their_constructor_are_refused():
    array, program, field = (kind.__new__(kind) for kind in (sq.Array, sq.Program, sq.Field))
    for use in [
        lambda: scale(array),
        lambda: program(U),
        lambda: scale(field),
        lambda: array.dtype,
        lambda: U[sq.Range.__new__(sq.Range)],
    ]:
        with pytest.raises(TypeError):
            use()


def test_arrays_on_two_devices_are_named(gpu):
    with pytest.raises(sq.ArgumentError, match="argument 'u' is on gpu:0, but argument 'factor' is on cpu"):
        scale(U.to(gpu), U)


def test_each_error_is_a_builtin_one_too():
    assert issubclass(sq.RangeError, ValueError) and issubclass(sq.TraceError, TypeError)
    assert issubclass(sq.MemoryError, MemoryError) and issubclass(sq.MemoryError, sq.Error)
