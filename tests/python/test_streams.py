"""Order and lifetime on a GPU. Each test keeps a stream busy, so that a missing wait gives a wrong value."""

import contextlib
import gc
import time
import weakref

import numpy as np
import pytest
from support import I, J, noise, place, same, slope, slope_of, slowly

import squall as sq

# About a tenth of a second of dependent additions, which an f32 still counts exactly.
STEPS = 2**23
N = 1000

increment = sq.jit(lambda u: u + 1)


class Torch:
    def __init__(self, torch):
        self.module, self.use, self.new_stream = torch, torch.cuda.stream, torch.cuda.Stream

    def zeros(self):
        return self.module.zeros(N, device="cuda")

    def stall(self):
        self.module.cuda._sleep(200_000_000)


class Cupy:
    def __init__(self, cupy):
        self.module, self.use, self.new_stream = (
            cupy,
            lambda stream: stream,
            lambda: cupy.cuda.Stream(non_blocking=True),
        )
        source = 'extern "C" __global__ void stall() { for (auto t = clock64(); clock64() - t < 200000000;); }'
        self.kernel = cupy.RawKernel(source, "stall")

    def zeros(self):
        return self.module.zeros(N, np.float32)

    def stall(self):
        self.kernel((1,), (1,), ())


@pytest.fixture(params=[Torch, Cupy])
def library(request, gpu):
    """Everything is compiled and loaded beforehand, since that would wait for the device."""
    library = request.param(request.getfixturevalue(request.param.__name__.lower()))
    x = library.zeros()
    library.stall()
    x += 1
    assert float((x + 0).sum()) == N
    ours = sq.asarray(x, I)
    for _ in range(2):
        assert np.all(np.asarray(increment(slowly(ours, 1)).to("cpu")) == 3)
    slowly(ours, 1, out=ours), increment(ours, out=ours), increment(ours, out=sq.empty_like(ours))
    sq.current_stream().synchronize()
    return library


def holds(array, value):
    same(array, np.full(N, value, np.float32))


def test_a_call_follows_the_stream_that_made_its_argument(library):
    with library.use(library.new_stream()):
        x = library.zeros()
        library.stall()
        x += 5
        ours = sq.asarray(x, I)
    holds(increment(ours), 6)


@pytest.mark.parametrize("is_default", [False, True])
@pytest.mark.parametrize("has_own_stream", [False, True])
def test_an_array_that_is_wrapped_once_stays_in_order(library, has_own_stream, is_default):
    x = library.zeros()
    ours = sq.asarray(x, I)
    sq.current_stream().synchronize()
    with (
        contextlib.nullcontext() if is_default else library.use(library.new_stream()),
        sq.Stream() if has_own_stream else contextlib.nullcontext(),
    ):
        library.stall()
        x += 5
        slowly(ours, STEPS // 8, out=ours)
        x += 1
        assert float(x[7]) == STEPS // 8 + 6


def test_an_array_that_is_exported_once_stays_in_order(library):
    ours = place(np.zeros(N, np.float32), "gpu")
    theirs = library.module.from_dlpack(ours)
    with library.use(stream := library.new_stream()):
        assert sq.current_stream().handle == sq.Stream.borrow(stream).handle != 0
        library.stall()
        theirs += 5
        slowly(ours, STEPS, out=ours)
        assert float(theirs[7]) == STEPS + 5
    assert sq.current_stream().handle == 0


@pytest.mark.parametrize("convert", ["from_dlpack", "asarray"])
def test_a_consumer_waits_for_the_stream_of_a_result(library, convert):
    with sq.Stream():
        result = slowly(place(np.zeros(N, np.float32), "gpu"), STEPS)
    with library.use(library.new_stream()):
        assert float(getattr(library.module, convert)(result)[7]) == STEPS


@pytest.mark.parametrize("convert", ["from_dlpack", "asarray"])
def test_a_result_is_not_reused_while_its_consumer_reads_it(library, convert):
    zeros = place(np.zeros(N, np.float32), "gpu")
    theirs = getattr(library.module, convert)(increment(zeros))
    sq.current_stream().synchronize()
    with library.use(stream := library.new_stream()):
        library.stall()
        kept = theirs + 0
        del theirs
    others = [slowly(zeros, 9) for _ in range(4)]
    with library.use(stream):
        assert float(kept[7]) == 1
    holds(others[0], 9)


def test_borrowed_memory_outlives_its_kernels_without_stopping_the_host(library, torch):
    x = library.zeros()
    ours = sq.asarray(x, I)
    with sq.Stream() as stream:
        # PyTorch takes longer to start than the kernels run.
        is_idle = torch.cuda.ExternalStream(stream.handle).query
        assert is_idle()
        result = slowly(place(np.zeros(N, np.float32), "gpu"), STEPS)
        increment(ours, out=result)
        del x, ours
        assert not is_idle()
    overwriters = [library.zeros() for _ in range(8)]
    for overwriter in overwriters:
        overwriter += 9
    holds(result, 1)


class Interface:
    def __init__(self, array, stream):
        self.array, self.__cuda_array_interface__ = array, {**array.__cuda_array_interface__, "stream": stream.ptr}


def test_an_owner_is_dropped_after_its_kernels_with_no_further_call(cupy):
    library = Cupy(cupy)
    with (stream := library.new_stream()):
        x = library.zeros()
        library.stall()
        x += 5
    owner = Interface(x, stream)
    reference = weakref.ref(owner)
    result = slowly(sq.asarray(owner, I), STEPS)
    del owner, x
    assert reference() is not None
    deadline = time.monotonic() + 60
    while reference() is not None and time.monotonic() < deadline:
        time.sleep(0.01)
    assert reference() is None
    holds(result, STEPS + 5)


def test_a_host_that_runs_ahead_keeps_a_bounded_amount_alive(torch, gpu):
    gibibyte, out = 2**28, sq.empty(sq.f32, I.range(0, N), gpu)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    for _ in range(30):
        slowly(sq.asarray(torch.zeros(gibibyte, device="cuda"), I), STEPS // 8, out=out)
    allowed = torch.cuda.get_device_properties(0).total_memory / 16 + 3 * 2**30
    assert torch.cuda.max_memory_allocated() - before < allowed
    sq.current_stream().synchronize()
    torch.cuda.empty_cache()


def test_an_array_keeps_a_cupy_stream_alive(cupy):
    with cupy.cuda.Stream(non_blocking=True):
        result = slowly(place(np.zeros(N, np.float32), "gpu"), STEPS)
    gc.collect()
    holds(result, STEPS)


def test_arrays_of_two_libraries_on_two_streams(torch, cupy):
    first, second = Torch(torch), Cupy(cupy)
    add = sq.jit(lambda a, b: a + b)
    for _ in range(2):
        with first.use(first.new_stream()), second.use(second.new_stream()):
            x, y = first.zeros(), second.zeros()
            a, b = sq.asarray(x, I), sq.asarray(y, I)
            second.stall()
            y += 2
            x += 1
            add(a, b, out=a)
            slowly(a, STEPS, out=b)
            assert float(y[7]) == STEPS + 3


def test_jax_is_waited_for_and_waits(jax, gpu):
    count = jax.jit(lambda x: jax.lax.fori_loop(0, 20000, lambda _, y: y + 1, x))
    for _ in range(2):
        with sq.Stream():
            result = slowly(sq.asarray(count(jax.numpy.zeros(N)), I), STEPS)
        assert (jax.numpy.from_dlpack(result) + 1)[7] == STEPS + 20001


def test_calls_are_captured_in_a_torch_graph(torch, gpu):
    twice = sq.jit(lambda u: slope(sq.store(slope(u))))
    x, y = torch.tensor(noise(11, 23), device="cuda"), torch.zeros(11, 23, dtype=torch.float64, device="cuda")
    u = sq.asarray(x, (J, I))
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        x *= 2
        twice(u, out=sq.asarray(y, (J, I)))
    graph.replay()
    graph.replay()
    np.testing.assert_array_equal(y.cpu(), slope_of(slope_of(4 * noise(11, 23))))


def test_a_torch_graph_captures_calls_on_cupys_memory(torch, cupy):
    theirs = cupy.zeros(N, np.float32)
    ours = sq.asarray(theirs, I)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        increment(ours, out=ours)
    for _ in range(3):
        graph.replay()
    holds(ours, 3)


def test_scopes_nest_and_streams_wait_for_each_other(device):
    outer, inner = sq.Stream(device), sq.Stream(device)
    with outer:
        with inner:
            assert sq.current_stream(device).handle == inner.handle
            result = slowly(place(np.zeros(N, np.float32), device), 1000)
        assert sq.current_stream(device).handle == outer.handle
        outer.wait_for(inner)
        holds(result, 1000)
    assert sq.current_stream(device).handle == 0


@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_a_missing_gpu_is_a_device_error_whichever_library_is_in_use(request, gpu, library):
    module = request.getfixturevalue(library)
    module.zeros(1, **({"device": "cuda"} if library == "torch" else {}))
    for use in (lambda: sq.empty(sq.f32, I.range(0, 1), "gpu:99"), lambda: sq.current_stream("gpu:99")):
        with pytest.raises(sq.DeviceError, match="cannot use gpu:99"):
            use()
