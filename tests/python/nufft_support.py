import numpy as np


def points(dim, count, dtype=np.complex128, seed=0, scale=np.pi):
    return list(np.random.default_rng(seed).uniform(-scale, scale, (dim, count)).astype(np.finfo(dtype).dtype))


def values(*shape, dtype=np.complex128, seed=1):
    random = np.random.default_rng(seed)
    return (random.normal(size=shape) + 1j * random.normal(size=shape)).astype(dtype)


def matrix(shape, x, sign=1):
    """Type 1 as a matrix, from points to flattened modes."""
    modes = np.meshgrid(*[np.arange(n) - n // 2 for n in shape], indexing="ij")
    return np.exp(sign * 1j * sum(np.outer(k.ravel(), np.float64(axis)) for k, axis in zip(modes, x, strict=True)))


def to_numpy(array):
    if hasattr(array, "detach"):
        return array.detach().cpu().numpy()
    return array.get() if hasattr(array, "get") else np.asarray(array.to("cpu") if hasattr(array, "ranges") else array)


def error(got, wanted):
    assert tuple(got.shape) == wanted.shape
    return np.linalg.norm(to_numpy(got) - wanted) / np.linalg.norm(wanted)
