"""Arguments, results and outputs, and the other things that a program does."""

import collections
import copy
import dataclasses
import enum
import functools
import inspect
import pickle
import typing

import numpy as np
import pytest
from support import I, J, noise, place, same, slope, slope_of

import squall as sq


class Wind(typing.NamedTuple):
    u: object
    v: object


@dataclasses.dataclass(frozen=True, slots=True)
class State:
    h: object
    wind: Wind
    tracers: dict
    dt: float = 0.5
    order: int = dataclasses.field(default=2, metadata={"static": True})
    name: str = "run"


class Scheme(enum.IntEnum):
    UPWIND = 1
    CENTRED = 2


def counting(function, **options):
    """A program, and a list that grows with each of its traces."""
    traces = []

    @functools.wraps(function)
    def counted(*args, **kwargs):
        traces.append(args)
        return function(*args, **kwargs)

    return sq.jit(counted, **options), traces


@sq.jit
def advance(state):
    for _ in range(state.order):
        tracers = {name: [q + state.dt * state.h for q in qs] for name, qs in state.tracers.items()}
        state = dataclasses.replace(state, wind=Wind(-state.wind.v, state.wind.u), tracers=tracers)
    return state


def make_state(device):
    h, u, v, q = (noise(3, 5, dtype=np.float32, seed=seed) for seed in range(4))
    on_device = [place(x.copy(), device) for x in (h, u, v, q)]
    return State(on_device[0], Wind(*on_device[1:3]), {"rain": [on_device[3]]}, order=3), h, u, v, q


def test_structures_come_back_as_they_went_in(device):
    state, h, u, v, q = make_state(device)
    result = advance(state)
    assert (type(result), type(result.wind), result.dt, result.order, result.name) == (State, Wind, 0.5, 3, "run")
    same(result.wind.u, v)
    same(result.wind.v, -u)
    same(result.tracers["rain"][0], q + 0.5 * h + 0.5 * h + 0.5 * h)
    assert advance(result).tracers["rain"][0].dtype == sq.f32


def test_a_structure_can_be_its_own_output(device):
    state, _, u, v, _ = make_state(device)
    assert advance(state, out=state) is state
    same(state.wind.u, v)
    same(state.wind.v, -u)


def test_outputs_match_by_name_or_else_by_position():
    both = sq.jit(lambda x: {"u": x + 1, "v": x + 2})
    x = noise(5)
    for make in [
        lambda u, v: {"v": v, "u": u},
        Wind,
        lambda u, v: [u, v],
        lambda u, v: collections.OrderedDict(v=v, u=u),
    ]:
        u, v = sq.empty_like(place(x)), sq.empty_like(place(x))
        both(place(x), out=make(u, v))
        same(u, x + 1)
        same(v, x + 2)


def test_an_output_sets_the_range_and_may_overlap(device):
    values = noise(5, 7)
    u = place(values.copy(), device)
    slope(u, out=u[I.range(2, 5)])
    values[:, 2:5] = slope_of(values)[:, 2:5]
    same(u, values)


def test_every_way_to_pass_an_argument_shares_one_trace():
    axpy, traces = counting(lambda x, a=2.0, *, b=1.0: a * x + b)
    x = noise(5)
    same(axpy(place(x)), 2 * x + 1)
    same(axpy(place(x), 3.0, out=None), 3 * x + 1)
    same(axpy(b=5.0, x=place(x)), 2 * x + 5)
    same(axpy(place(x), b=0.5, a=4.0), 4 * x + 0.5)
    assert len(traces) == 1
    assert str(inspect.signature(axpy)) == "(x, a=2.0, *, b=1.0)"


def test_variadic_and_positional_only_parameters():
    @sq.jit
    def mix(x, /, *others, scale=1.0, **named):
        return scale * (x + sum(others)), {name: -field for name, field in named.items()}

    x = noise(5)
    total, negated = mix(place(x), place(x), 1.0, scale=2.0, x=place(x), self=place(x))
    same(total, 2 * (x + (x + 1)))
    same(negated["x"], -x)
    same(negated["self"], -x)


def test_callables_of_every_kind_are_programs():
    @dataclasses.dataclass
    class Model:
        rate: float

        @sq.jit
        def step(self, x):
            return self.rate * x

        def __call__(self, x):
            return x - self.rate

    x = noise(5)
    same(Model(2.0).step(place(x)), 2 * x)
    same(Model(3.0).step(place(x)), 3 * x)
    assert Model(3.0).step.explain(place(x)).program == "step"
    same(sq.jit(Model(2.0))(place(x)), x - 2)
    same(sq.jit(functools.partial(lambda a, x: a * x, 4))(place(x)), 4 * x)


def test_each_static_value_is_traced_once():
    pick, traces = counting(lambda x, option: x, static="option")
    options = [
        1,
        1.0,
        True,
        0.0,
        -0.0,
        float("nan"),
        (1,),
        (1.0,),
        [1],
        {1: 2},
        {True: 2},
        np.float32(1),
        np.float32(-0.0),
        np.float32(0.0),
        len,
        frozenset([1]),
    ]
    for option in options + options:
        pick(place(noise(3)), option)
    assert repr([option for _, option in traces]) == repr(options)


def test_some_values_are_always_static():
    pick, traces = counting(lambda x, option: x)
    options = ["a", "b", b"a", None, Scheme.UPWIND, Scheme.CENTRED, I, J, I + 1, I.range(0, 2), sq.f32, np.float32]
    for option in [*options, *options, sq.as_static(3), sq.as_static(3)]:
        pick(place(noise(3)), option)
    assert repr([option for _, option in traces]) == repr([*options, 3])


def test_the_order_of_keys_is_kept():
    first = sq.jit(lambda fields: next(iter(fields.values())) + 0)
    a, b = noise(3), noise(3, seed=1)
    same(first({"a": place(a), "b": place(b)}), a)
    same(first({"b": place(b), "a": place(a)}), b)


def test_a_program_is_inlined_in_another():
    scaled = sq.jit(lambda x, by, power: x * by(I + 1) ** power, static="power")
    gain = sq.jit(lambda a: a + 1)
    outer = sq.jit(lambda u: slope(scaled(u, gain(2), power=2)))
    u = noise(5, 7)
    same(outer(place(u)), slope_of(u * 9))
    assert len(outer.explain(place(u)).kernels) == 1


def test_arrays_without_dimensions_need_no_names():
    same(sq.jit(lambda u, c: u * c)(place(noise(3)), np.array(2.0)), 2 * noise(3))


def test_what_comes_from_numbers_alone_stays_a_number(device):
    @sq.jit
    def step(z, u, time, count, dt):
        return u + time, time + dt, count + 1, count < 1, z * 2j, 7, sq.cast(dt, sq.f64), dt * sq.size(u, I)

    u = place(noise(5, dtype=np.float32), device)
    for count in range(2):
        u, *numbers, strong, sized = step(1 + 3j, u, 0.25, count, 0.5)
        assert repr(numbers) == repr([0.75, count + 1, count < 1, -6 + 2j, 7])
        assert (u.dtype, strong.dtype, sized.item()) == (sq.f32, sq.f64, 2.5)


def test_a_total_behaves_as_a_number(device):
    total = sq.jit(lambda u: sq.sum(u))(place(np.array([1, 2]), device))
    assert (f"{total} {total:.1f}", list(range(total))) == ("3 3.0", [0, 1, 2])
    assert total == 3 == total.to("cpu") and 2 < total <= 3 and total != 4 and not total > 3


def test_a_number_in_an_output_cannot_change():
    keep = sq.jit(lambda u, dt: (u + dt, dt))
    u = place(noise(3))
    keep(u, 0.5, out=(u, 0.5))
    with pytest.raises(sq.ArgumentError, match="cannot change in place"):
        keep(u, 0.25, out=(u, 0.5))
    same(u, noise(3) + 0.5)


def test_static_objects_go_in_and_come_out_as_they_are():
    @dataclasses.dataclass(frozen=True)
    class Grid:
        n: int

        def __post_init__(self):
            object.__setattr__(self, "dx", 1 / self.n)

    scale = sq.jit(lambda u, grid, notes: (u * grid.dx, sq.as_static(notes)), static=("grid", "notes"))
    for n in [4, 8, 4]:
        notes = ["a"]
        result, returned = scale(place(noise(3)), Grid(n), notes)
        same(result, noise(3) / n)
        assert returned is notes


def test_looking_inside(device):
    @sq.jit(name="twice")
    def program(u):
        return slope(sq.store(slope(u)))

    values = noise(11, 23)
    u, out = place(values, device), place(values.copy(), device)
    explanation = program.explain(u, out=out)
    assert (explanation.program, explanation.device, len(explanation.stored)) == ("twice", device, 1)
    assert sum(kernel.bytes_written for kernel in explanation.kernels) == 2 * values.nbytes
    assert explanation.kernels[0].name in str(explanation) and explanation.kernels[0].name in program.source(u)
    assert program.compile(u=u) is None and program.scratch_bytes() == 0
    tuning = program.tune(u, out=out)
    assert 0 < tuning.best_ms <= tuning.default_ms
    same(out, values)
    same(program(u), slope_of(slope_of(values)))
    assert program.scratch_bytes() >= values.nbytes
    program.release_scratch()
    assert program.scratch_bytes() == 0


def plain(u):
    return u + 1


def test_programs_and_arrays_can_be_pickled(device):
    u = place(noise(5, 7).T, device, (I.range(-2, 5), J))
    assert pickle.loads(pickle.dumps(slope)) is slope
    for program, array in [pickle.loads(pickle.dumps((sq.jit(plain), u))), copy.deepcopy((sq.jit(plain), u))]:
        assert (array.ranges, array.device) == (u.ranges, device)
        same(program(array, out=array), noise(5, 7).T + 1)
    same(u, noise(5, 7).T)


def test_a_program_in_a_cycle_is_collected():
    import gc
    import weakref

    def make():
        program = sq.jit(lambda u: u + 1 if program else u)
        program(place(noise(3)))
        return weakref.ref(program)

    reference = make()
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize("name", ["a b", 'x"); /* \n', "höhe", "\\"])
def test_names_stay_text(name):
    dim = sq.Dim(name)
    program = sq.jit(lambda fields: sq.periodic(fields[name], dim)(dim + 1), name=name)
    same(program({name: sq.asarray(noise(5), [dim])}), np.roll(noise(5), -1))
