"""Dense matrices in NumPy, for the tests of columns. Arrays are (column, level), or (column,) without levels."""

import numpy as np
from support import I, K, noise

import squall as sq

COLUMNS = 3
PROBE = sq.Dim("probe")


def put(values, device="cpu", start=0):
    if isinstance(values, dict):
        return {name: put(value, device, start) for name, value in values.items()}
    dims = (I,) if values.ndim == 1 else (I, K.range(start, start + values.shape[1]))
    return sq.asarray(values, dims).to(device)


def get(array, *dims):
    if isinstance(array, dict):
        return {name: get(value, *dims) for name, value in array.items()}
    return np.asarray(array.transposed([dim for dim in dims or (I, K) if dim in array.dims]).to("cpu"))


def close(found, wanted, tolerance=1e-12, what=""):
    assert found.shape == wanted.shape, what
    scale = max(np.abs(wanted).max(), 1)
    np.testing.assert_allclose(found, wanted, rtol=0, atol=tolerance * scale, equal_nan=False, err_msg=str(what))


def flat(state, names=None):
    return np.concatenate([state[name].reshape(COLUMNS, -1) for name in names or state], axis=1)


def places(state):
    """Where each variable lies in `flat(state)`."""
    ends = np.cumsum([value[0].size for value in state.values()])
    return {name: slice(end - value[0].size, end) for (name, value), end in zip(state.items(), ends, strict=True)}


def unflat(vectors, like):
    return {name: vectors[:, place].reshape(like[name].shape) for name, place in places(like).items()}


def times(matrices, vectors):
    return np.einsum("...rc,...c->...r", matrices, vectors)


def dense_solve(matrices, vectors):
    return np.linalg.solve(matrices, vectors[..., None])[..., 0]


def diag(vectors):
    return vectors[..., None] * np.eye(vectors.shape[-1])


def differences(tendency, state, step=1e-4):
    """The Jacobian of a NumPy function of states, by central differences of fourth order."""
    start = flat(state).astype(np.float64)

    def at(change):
        with np.errstate(all="ignore"):
            result = tendency(unflat(start + change, state))
        return flat({name: result.get(name, 0) + np.zeros(value.shape) for name, value in state.items()})

    units = step * np.eye(start.shape[1])
    return np.stack([8 * (at(e) - at(-e)) - (at(2 * e) - at(-2 * e)) for e in units], axis=-1) / (12 * step)


def probes(state, device="cpu", start=0):
    """A state with every unit vector along PROBE. A matrix takes it to its own columns."""
    units, result = np.eye(flat(state).shape[1], dtype=flat(state).dtype), {}
    for name, place in places(state).items():
        if state[name].ndim == 1:
            result[name] = sq.asarray(units[place.start], PROBE).to(device)
        else:
            result[name] = sq.asarray(units[place], (K.range(start, start + state[name].shape[1]), PROBE)).to(device)
    return result


def assembled(probed, state):
    """The dense matrices, from the product of a BlockMatrix and `probes(state)`."""
    rows = []
    for name, value in state.items():
        shape = [size if dim in probed[name].dims else 1 for dim, size in [(I, COLUMNS), (K, value[0].size)]]
        block = get(probed[name], I, K, PROBE).reshape(*shape, -1)
        rows.append(np.broadcast_to(block, (COLUMNS, value[0].size, flat(state).shape[1])))
    return np.concatenate(rows, axis=1)


def stretched_faces(levels):
    return np.cumsum(0.5 + noise(COLUMNS, levels + 1, seed=7), axis=1)


class DenseGrid:
    """The vertical operators, written out row by row."""

    def __init__(self, faces):
        n = self.levels = faces.shape[1] - 1
        self.faces, self.centres, self.thickness = faces, (faces[:, 1:] + faces[:, :-1]) / 2, np.diff(faces)
        self.face_thickness = np.hstack([self.thickness[:, :1], np.diff(self.centres), self.thickness[:, -1:]])
        self.to_faces, self.gradient, self.from_above = np.zeros((3, COLUMNS, n + 1, n))
        self.to_centres, self.open_divergence = np.zeros((2, COLUMNS, n, n + 1))
        self.to_faces[:, 0, 0] = self.to_faces[:, n, n - 1] = 1
        for f in range(1, n):
            self.to_faces[:, f, f - 1 : f + 1] = 0.5
            self.gradient[:, f, f - 1 : f + 1] = [-1, 1] / self.face_thickness[:, f, None]
        for k in range(n):
            self.from_above[:, k, k] = 1
            self.to_centres[:, k, k : k + 2] = 0.5
            self.open_divergence[:, k, k : k + 2] = [-1, 1] / self.thickness[:, k, None]
        self.open_divergence[:, :, n] = 0
        self.divergence = self.open_divergence.copy()
        self.divergence[:, :, 0] = 0

    def upwind(self, w):
        matrices = np.zeros_like(self.gradient)
        for f in range(1, self.levels):
            matrices[:, f, f - 1], matrices[:, f, f] = np.maximum(w[:, f], 0), np.minimum(w[:, f], 0)
        return matrices

    def upwind3(self, w):
        n, w, matrices = self.levels, w[:, :, None] / 12, np.zeros_like(self.gradient)
        for f in range(2, n - 1):
            matrices[:, f, f - 2 : f + 2] = w[:, f] * [-1, 7, 7, -1] + abs(w[:, f]) * [-1, 3, -3, 1]
        matrices[:, 1, :3], matrices[:, n - 1, -3:] = w[:, 1] * [4, 10, -2], w[:, n - 1] * [-2, 10, 4]
        return matrices

    def van_leer(self, w, x, time_step):
        flux, slope = times(self.upwind(w), x), np.zeros_like(x)
        for k in range(1, self.levels - 1):
            mean, near = (x[:, k + 1] - x[:, k - 1]) / 2, x[:, k - 1 : k + 2]
            bounds = [abs(mean), 2 * (x[:, k] - near.min(axis=1)), 2 * (near.max(axis=1) - x[:, k])]
            slope[:, k] = np.sign(mean) * np.min(bounds, axis=0)
        for f in range(2, self.levels - 1):
            share = (1 - abs(w[:, f]) * time_step / self.face_thickness[:, f]) / 2
            upward, downward = x[:, f - 1] + share * slope[:, f - 1], x[:, f] - share * slope[:, f]
            flux[:, f] = w[:, f] * np.where(w[:, f] >= 0, upward, downward)
        return flux


def dense_band(diagonals, columns):
    rows = next(iter(diagonals.values())).shape[1]
    return sum(np.where(np.eye(rows, columns, d) == 1, values[..., None], 0) for d, values in diagonals.items())


class _TracedError(Exception):
    pass


def trace(function, *arguments):
    """Returns what a function gives while it is traced, and compiles nothing."""

    def traced(*fields):
        raise _TracedError(function(*fields))

    try:
        sq.jit(traced)(*arguments)
    except _TracedError as ended:
        return ended.args[0]
