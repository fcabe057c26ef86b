"""Host arrays in and out."""

import array
import gc
import sys
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from support import DTYPES, I, J, K, noise, place, same, slope, slope_of

import squall as sq


@settings(deadline=None, database=None, derandomize=True, max_examples=200)
@given(
    st.sampled_from(DTYPES), st.permutations(range(3)), arrays.basic_indices((5, 6, 7), allow_newaxis=True, max_dims=4)
)
def test_any_view_goes_in_and_out_without_a_copy(dtype, order, index):
    view = np.asarray(noise(*np.array((5, 6, 7))[np.argsort(order)], dtype=dtype).transpose(order)[index])
    ours = sq.asarray(view, list("abcd"[: view.ndim]))
    assert (ours.dtype, ours.shape, ours.size, ours.is_read_only) == (dtype, view.shape, view.size, False)
    for back in [np.asarray(ours), np.from_dlpack(ours)]:
        np.testing.assert_array_equal(back, view, strict=True)
        assert view.size == 0 or back.ctypes.data == view.ctypes.data
    dense = sq.empty(dtype, ours.ranges)
    sq.copy(dense, ours)
    same(dense, view)


@pytest.mark.parametrize(
    "view",
    [lambda a: a[1::2, 2:-1], lambda a: a.T, lambda a: a[::-1, ::-2], lambda a: a[None, 3], lambda a: a[:, 2, None]],
)
def test_programs_read_and_write_views(view):
    source, target = noise(11, 23), np.zeros((11, 23))
    slope(place(view(source)), out=place(view(target)))
    wanted = np.zeros_like(target)
    view(wanted)[...] = slope_of(view(source))
    np.testing.assert_array_equal(target, wanted)


def test_read_only_arrays_stay_so():
    repeated = np.broadcast_to(noise(7), (5, 7))
    ours = place(repeated)
    same(slope(ours), slope_of(repeated))
    assert not np.asarray(ours).flags.writeable and not np.from_dlpack(ours).flags.writeable
    assert np.from_dlpack(ours, copy=True).flags.writeable
    with pytest.raises(sq.ArgumentError, match="output 'out' is read-only"):
        slope(place(noise(5, 7)), out=ours)
    with pytest.raises(BufferError, match="read-only"):
        ours.__dlpack__()


def unaligned(values):
    moved = np.zeros(values.nbytes + 1, np.uint8)[1:].view(values.dtype).reshape(values.shape)
    moved[...] = values
    return moved


def in_records(values):
    records = np.zeros(values.shape, [("value", values.dtype), ("other", np.float32)])
    records["value"] = values
    return records["value"]


class Lazy:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values.copy()


class Chunked(Lazy):
    """Drops a mask where dask does."""

    __dask_graph__ = None

    def compute(self):
        return self.values

    def __array__(self, dtype=None, copy=None):
        return np.array(self.values)


@pytest.mark.parametrize("dtype", [np.float64, np.complex64])
@pytest.mark.parametrize("convert", [lambda a: a.astype(a.dtype.newbyteorder()), unaligned, in_records, Lazy])
def test_awkward_arrays_are_converted_to_read_only_copies(convert, dtype):
    values = noise(5, 7, dtype=dtype)
    ours = sq.asarray(convert(values), (J, I))
    same(ours, values)
    assert ours.is_read_only


def test_a_masked_array_passes_only_if_nothing_is_masked():
    values = noise(5, 7)
    assert np.shares_memory(np.asarray(place(np.ma.array(values, mask=False))), values)
    holed = np.ma.array(values, mask=np.eye(5, 7))
    for data in [holed, Lazy(holed), Chunked(holed), [list(holed)]]:
        with pytest.raises(sq.ArgumentError, match="masked values"):
            sq.asarray(data, (J, I))


@pytest.mark.parametrize("dtype", [object, "U3", "datetime64[s]", "timedelta64[s]", np.longdouble, [("x", "f8")]])
def test_other_dtypes_are_refused_by_name(dtype):
    with pytest.raises(TypeError) as caught:
        sq.asarray(np.zeros(3, dtype), I)
    assert f"no dtype {np.dtype(dtype)}" in str(caught.value)


def test_lists_numbers_and_buffers():
    same(sq.asarray([[1, 2, 3], [4, 5, 6]], "j i"), np.array([[1, 2, 3], [4, 5, 6]]))
    assert (float(sq.asarray(2.5)), int(sq.asarray(np.int8(3))), bool(sq.asarray(0)), complex(sq.asarray(2j))) == (
        2.5,
        3,
        False,
        2j,
    )
    buffer = array.array("f", [1, 2])
    sq.fill(sq.asarray(buffer, I), 7)
    assert list(buffer) == [7, 7]


@pytest.mark.parametrize(
    ("dims", "message"),
    [
        (None, "none were given"),
        ((K, J, I), "needs 2 dimensions, but 3"),
        ((I, I), "twice"),
        ((J, I.range(-2, 7)), "has 9 indices, but the array has 7"),
    ],
)
def test_dims_must_fit_the_array(dims, message):
    with pytest.raises(sq.ArgumentError, match=message):
        sq.asarray(noise(5, 7), dims)


def test_memory_lives_as_long_as_its_last_user():
    values = noise(5, 7)
    reference = weakref.ref(values)
    exported = np.from_dlpack(place(values)[I.range(2, 4)])
    del values
    gc.collect()
    np.testing.assert_array_equal(exported, noise(5, 7)[:, 2:4])
    del exported
    assert reference() is None


def test_calls_and_exports_leak_no_references():
    values, number = noise(5, 7), 1e9 + 0.5
    scale = sq.jit(lambda state: {"u": state["u"] * state["c"], "c": state["c"]})
    scale({"u": place(values), "c": number})
    before = sys.getrefcount(values), sys.getrefcount(number)
    for _ in range(10):
        scale({"u": place(values), "c": number})
        place(values).__dlpack__()
    assert (sys.getrefcount(values), sys.getrefcount(number)) == before


def test_making_filling_and_moving(device):
    u = sq.empty(np.float32, (J.range(0, 3), I.range(-2, 5)), device, padding="aligned_rows")
    assert (u.dims, u.shape, u.strides, u.ndim, u.device, u.range("i").begin) == (
        (J, I),
        (3, 7),
        (64, 1),
        2,
        device,
        -2,
    )
    assert repr(u) == f"<squall.Array of float32 on {device}, (j: [0, 3), i: [-2, 5))>"
    wanted = np.full((3, 7), 4, np.float32)
    wanted[1:, 2:] = noise(2, 5)
    u[...] = 4
    u[J.range(1, 3), I.range(0, 5)] = noise(2, 5, dtype=np.float32)
    turned = sq.empty_like(u.transposed((I, J)))
    turned[...] = u
    assert turned.strides == (1, 7) and u.to(device) is u
    same(turned, wanted.T)
    same(sq.asarray(turned, (J, I)), wanted)
    assert u[J.range(0, 1)][I.range(0, 1)].item() == 4


def test_numpy_reaches_a_gpu_array_only_by_a_copy(gpu):
    u = place(noise(5, 7), gpu)
    with pytest.raises(TypeError, match=r"to\('cpu'\)"):
        np.asarray(u)
    np.testing.assert_array_equal(np.from_dlpack(u, device="cpu"), noise(5, 7))
    with pytest.raises(BufferError):
        np.from_dlpack(u, device="cpu", copy=False)
