import dataclasses
import pickle

import numpy as np
import pytest

import squall as sq

Vertex, Edge, K = sq.dims("vertex edge k")

rng = np.random.default_rng(3)
ENDS = rng.integers(0, 23, (41, 2))
AROUND = np.where(rng.random((23, 5)) < 0.3, -1, rng.integers(0, 41, (23, 5)))
P, S = rng.random((23, 7)), rng.random((41, 7))


@sq.jit
def nabla(p, s, e2v, v2e):
    z = sq.sum(p(e2v), e2v.slot) / 2 * s
    return sq.sum(z(v2e), v2e.slot)


def wanted():
    z = P[ENDS].sum(1) / 2 * S
    return (z[AROUND] * (AROUND >= 0)[..., None]).sum(1)


def tables():
    return sq.Connectivity(ENDS, Edge, Vertex.range(0, 23)), sq.Connectivity(AROUND, Vertex, Edge, slot="around")


def fields(device):
    return sq.asarray(P, (Vertex, K)).to(device), sq.asarray(S, (Edge, K)).to(device)


def test_two_stages_give_the_bits_of_numpy(device):
    result = nabla(*fields(device), *tables())
    assert result.dims == (Vertex, K)
    np.testing.assert_array_equal(np.asarray(result.to("cpu")), wanted())


def test_tables_pass_through_structures_and_inlined_programs(device):
    @dataclasses.dataclass
    class Tables:
        e2v: sq.Connectivity
        v2e: sq.Connectivity

    @sq.jit
    def outer(p, s, mesh):
        return nabla(p, s, mesh.e2v, mesh.v2e), p(mesh.e2v[1], K + 1), sq.sum(mesh.v2e.present(), mesh.v2e.slot)

    total, far, count = (np.asarray(x.to("cpu")) for x in outer(*fields(device), Tables(*tables())))
    np.testing.assert_array_equal(total, wanted())
    np.testing.assert_array_equal(far, P[ENDS[:, 1]])
    np.testing.assert_array_equal(count, (AROUND >= 0).sum(1))


def test_tables_may_be_masked_transposed_or_on_a_device(device):
    masked = np.ma.masked_equal(np.where(AROUND < 0, 999, AROUND).astype(np.uint16), 999)
    for table in masked, AROUND.tolist(), sq.asarray(AROUND.T.copy(), ("around", Vertex)).to(device):
        v2e = pickle.loads(pickle.dumps(sq.Connectivity(table, Vertex, Edge)))
        assert (v2e.from_, v2e.to) == (Vertex, Edge)
        assert v2e.table.dims == (Vertex, v2e.slot)
        np.testing.assert_array_equal(np.asarray(v2e.table), AROUND)


def test_mistakes_say_what_to_do():
    e2v, v2e = tables()
    p, s = fields("cpu")
    with pytest.raises(sq.ArgumentError, match=r"has 23 at edge \d+, edge_to_vertex \d"):
        sq.Connectivity(ENDS + 1, Edge, Vertex.range(0, 23))
    with pytest.raises(sq.TraceError, match="pass it as an argument"):
        sq.jit(lambda x: x(e2v))(p)
    with pytest.raises(sq.TraceError, match="no result or carry"):
        sq.jit(lambda x, table: (x, table))(p, e2v)
    with pytest.raises(sq.ArgumentError, match="'e2v' leads from vertex to edge"):
        nabla(p, s, v2e, e2v)
    with pytest.raises(sq.RangeError, match="'s' is too small along edge"):
        nabla(p, s[Edge.range(0, 30)], e2v, v2e)
