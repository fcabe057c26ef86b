import weakref

import numpy as np
import pytest
from support import noise, place, same, slope, slope_of

import squall as sq

VALUES = noise(211, 223)


@pytest.fixture
def twice():
    yield sq.jit(lambda u: slope(sq.store(slope(u))))
    sq.set_scratch_allocator(None)


@pytest.mark.parametrize("has_own_stream", [False, True])
@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_scratch_comes_from_another_librarys_pool(request, twice, gpu, name, has_own_stream):
    library = request.getfixturevalue(name)
    used = library.cuda.memory_allocated if name == "torch" else library.get_default_memory_pool().used_bytes
    sq.set_scratch_allocator(name)
    with sq.Stream() if has_own_stream else sq.current_stream():
        sq.current_stream().synchronize()
        before = used()
        same(twice(place(VALUES, gpu)), slope_of(slope_of(VALUES)))
        assert used() - before >= twice.scratch_bytes() >= VALUES.nbytes
        twice.release_scratch()
        assert used() == before
    same(twice(place(VALUES)), slope_of(slope_of(VALUES)))


def test_a_function_gives_scratch_once_and_gets_it_back(twice):
    blocks = []

    def allocate(size, stream):
        assert stream.device == "cpu"
        block = np.full(size, 255, np.uint8)
        blocks.append(weakref.ref(block))
        return block

    sq.set_scratch_allocator(allocate)
    for _ in range(2):
        same(twice(place(VALUES)), slope_of(slope_of(VALUES)))
    assert len(blocks) == 1 and np.any(blocks[0]() != 255)
    twice.release_scratch()
    assert blocks[0]() is None


@pytest.mark.parametrize(
    ("allocator", "error"),
    [
        (lambda size, stream: None, MemoryError),
        (lambda size, stream: np.empty(size - 1, np.uint8), sq.ArgumentError),
        (lambda size, stream: np.empty(size, np.uint8)[::-1], sq.ArgumentError),
        (lambda size, stream: bytes(size), sq.ArgumentError),
        (lambda size, stream: {}[size], KeyError),
    ],
)
def test_a_failing_allocator_leaves_the_program_usable(twice, allocator, error):
    sq.set_scratch_allocator(allocator)
    with pytest.raises(error):
        twice(place(VALUES))
    sq.set_scratch_allocator(None)
    same(twice(place(VALUES)), slope_of(slope_of(VALUES)))
