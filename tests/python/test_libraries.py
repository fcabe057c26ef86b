"""Arrays of PyTorch, CuPy and JAX, and living in one process with them."""

import importlib.util

import numpy as np
import pytest
from support import DTYPES, I, J, noise, place, run_python, same, slope, slope_of

import squall as sq


def test_torch_views_go_in_and_out_without_a_copy(torch, device):
    values = noise(11, 23)
    tensor = torch.tensor(values, device=device.replace("gpu", "cuda"))
    for view in [lambda a: a, lambda a: a[1::2, 3:-1], lambda a: a.T]:
        ours = sq.asarray(view(tensor), (J, I))
        back = torch.from_dlpack(ours)
        assert (ours.device, back.data_ptr(), back.stride()) == (device, view(tensor).data_ptr(), view(tensor).stride())
        target = torch.zeros_like(tensor)
        slope(ours, out=sq.asarray(view(target), (J, I)))
        np.testing.assert_array_equal(view(target).cpu(), slope_of(view(values)))
    same(slope(sq.asarray(tensor[0].expand(3, 23), (J, I))), slope_of(np.tile(values[0], (3, 1))))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_torch_has_every_dtype(torch, device, dtype):
    for values in [noise(5, dtype=dtype), noise(0, dtype=dtype), noise(dtype=dtype)]:
        tensor = torch.from_dlpack(place(values, device))
        np.testing.assert_array_equal(tensor.cpu().numpy(), values, strict=True)
        same(sq.asarray(tensor, [I][: values.ndim]), values)


def test_a_borrowed_tensor_cannot_move(torch):
    tensor = torch.ones(5)
    ours = sq.asarray(tensor, I)
    with pytest.raises(RuntimeError, match="not resizable"):
        tensor.resize_(10**6)
    same(ours, np.ones(5, np.float32))
    assert sq.empty(tensor.dtype, ()).dtype == sq.f32


def test_lazily_negated_tensors_are_not_misread(torch):
    z = noise(5, dtype=np.complex128)
    same(sq.asarray(torch.tensor(z).conj(), I), z.conj())
    same(sq.asarray(torch.tensor(z).conj().imag, I), -z.imag)


def test_other_tensors_are_refused_by_name(torch):
    for tensor, message in [
        (torch.ones(3, requires_grad=True), "detach"),
        (torch.ones(3, dtype=torch.bfloat16), "no dtype torch.bfloat16"),
        (torch.ones(3).to_sparse(), "layout"),
        (torch.ones(3, device="meta"), "meta"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            sq.asarray(tensor, I)


def test_a_pinned_tensor_is_on_the_cpu(torch, gpu):
    ours = sq.asarray(torch.tensor(noise(5, 7)).pin_memory(), (J, I))
    assert ours.device == "cpu"
    same(slope(ours.to(gpu)), slope_of(noise(5, 7)))


def test_jax_arrays_are_borrowed_read_only(jax, device):
    values = noise(11, 23, dtype=np.float32)
    theirs = jax.device_put(values, jax.devices(device[:3])[0]) + 0
    ours = sq.asarray(theirs, (J, I))
    assert ours.is_read_only and ours.device == device and ours._address == theirs.unsafe_buffer_pointer()
    np.testing.assert_array_equal(jax.numpy.from_dlpack(ours), values)
    for result, wanted in [(slope(ours), slope_of(values)), (slope(ours).transposed((I, J)), slope_of(values).T)]:
        np.testing.assert_array_equal(jax.numpy.from_dlpack(result), wanted)
    result = slope(ours)
    assert jax.numpy.from_dlpack(result).unsafe_buffer_pointer() == result._address


def test_jax_values_without_memory_are_refused(jax):
    with pytest.raises(TypeError, match="JAX is tracing"):
        jax.jit(lambda x: sq.asarray(x, I))(noise(3))
    with pytest.raises(TypeError, match="no dtype bfloat16"):
        sq.asarray(jax.numpy.ones(3, "bfloat16"), I)
    deleted = jax.numpy.ones(3)
    deleted.delete()
    with pytest.raises(sq.ArgumentError, match="deleted"):
        sq.asarray(deleted, I)


class Interface:
    """Speaks the CUDA array interface alone."""

    def __init__(self, array, **changes):
        self.array, self.__cuda_array_interface__ = array, {**array.__cuda_array_interface__, **changes}


@pytest.mark.parametrize("disguise", [lambda array: array, Interface])
def test_cupy_views_go_in_and_out_without_a_copy(cupy, disguise):
    values = noise(11, 23)
    theirs = cupy.asarray(values)
    for view in [lambda a: a, lambda a: a[1::2, 3:-1], lambda a: a.T, lambda a: a[::-1, ::-2]]:
        ours = sq.asarray(disguise(view(theirs)), (J, I))
        for back in [cupy.asarray(ours), cupy.from_dlpack(ours)]:
            assert (back.data.ptr, back.strides) == (view(theirs).data.ptr, view(theirs).strides)
        target = cupy.zeros_like(theirs)
        slope(ours, out=sq.asarray(disguise(view(target)), (J, I)))
        np.testing.assert_array_equal(view(target).get(), slope_of(view(values)))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_cupy_has_every_dtype(cupy, dtype):
    for values in [noise(5, dtype=dtype), noise(0, dtype=dtype), noise(dtype=dtype)]:
        theirs = cupy.asarray(place(values, "gpu"))
        np.testing.assert_array_equal(theirs.get(), values, strict=True)
        same(sq.asarray(theirs, [I][: values.ndim]), values)


def test_managed_memory_is_on_the_gpu(cupy):
    theirs = cupy.ndarray((5, 7), np.float64, cupy.cuda.malloc_managed(5 * 7 * 8))
    theirs[...] = cupy.asarray(noise(5, 7))
    same(slope(sq.asarray(theirs, (J, I))), slope_of(noise(5, 7)))


def test_the_cuda_interface_is_checked(cupy):
    theirs = cupy.zeros(8)
    pointer = theirs.data.ptr
    assert sq.asarray(Interface(theirs, data=(pointer, True)), I).is_read_only
    for changes, message in [
        ({"typestr": ">f8"}, "big-endian"),
        ({"typestr": "|O"}, "no dtype object"),
        ({"mask": theirs}, "masked"),
        ({"shape": (4,), "strides": (12,)}, "unaligned"),
        ({"shape": (4,), "data": (pointer + 4, False)}, "multiple of 8 bytes"),
        ({"data": (noise(8).ctypes.data, False)}, "host memory"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            sq.asarray(Interface(theirs, **changes), I)


USES = {
    "torch": "import torch; x = torch.ones(300, 300, device='cuda' if ON_GPU else 'cpu').erfinv().isinf() * 1.0",
    "jax": "import jax; x = jax.jit(lambda x: x * x)(jax.numpy.ones((300, 300)))",
    "cupy": "import cupy; x = cupy.ElementwiseKernel('T a', 'T b', f'b = a + 0 * {id(cupy)}')(cupy.ones((300, 300)))",
}


@pytest.mark.parametrize("squall_is_first", [True, False])
@pytest.mark.parametrize("library", USES)
def test_either_import_order_works(library, squall_is_first, tmp_path):
    if not importlib.util.find_spec(library) or (library == "cupy" and sq.gpu_count() == 0):
        pytest.skip(f"needs {library}")
    ours = "from support import *; u = noise(300, 300); same(slope(place(u, sq.best_device())), slope_of(u))"
    steps = [ours, USES[library]][:: 1 if squall_is_first else -1]
    together = f"print(sq.jit(lambda u: sq.sum(u))(sq.asarray(x, (J, I))).item()); {USES[library]}"
    code = "\n".join([f"ON_GPU = {sq.gpu_count() > 0}", *steps, together])
    assert "90000.0" in run_python(code, SQUALL_CACHE_DIR=str(tmp_path))
