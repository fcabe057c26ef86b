"""Real ranks under mpirun. The tests in C++ go through the language, with threads for ranks."""

import re

import pytest
from mpi_support import COMMAND, launch, needs_mpi, run_script
from support import ROOT, run_python

import squall as sq

pytestmark = needs_mpi
MESHES = ROOT.parent / "shared" / "data" / "meshes"


def test_a_grid_gives_what_numpy_gives(device):
    code = """
        ranks = distributed.from_mpi(world)
        device = ranks.device if sys.argv[1] != "cpu" else "cpu"
        data = np.random.default_rng(1).random((11, 23))
        split = distributed.Decomposition(ranks, (J.range(0, 11), I.range(0, 23)), (2, 2))
        u = distributed.scatter(sq.asarray(data, (J, I)) if world.rank == 1 else None, split, root=1).to(device)
        assert u.shape == (11, 23) and "distributed" in repr(u)
        assert distributed.local(u).shape == (6 - world.rank // 2, 12 - world.rank % 2)

        @sq.jit
        def step(u):
            u = sq.periodic(sq.periodic(u, I), J)
            return u(I + 1)(J - 2) - 0.5 * u

        for _ in range(5):
            step(u, out=u)
            data = np.roll(data, (2, -1), (0, 1)) - 0.5 * data
        whole = distributed.gather(u)
        assert np.array_equal(whole, data) if world.rank == 0 else whole is None
        assert float(sq.jit(lambda u: sq.max(u))(u)) == data.max()
        with pytest.raises(sq.ArgumentError, match="is distributed"):
            np.asarray(u.to("cpu"))
        with pytest.raises(sq.ArgumentError, match="cannot scan along j"):
            sq.jit(lambda u: sq.scan(J, lambda total, x: total + x, 0, u))(u)
    """
    run_script(4, code, device)


def test_an_exchange_keeps_out_of_the_applications_messages(device):
    code = """
        pair = world.Split(world.rank // 2)
        values = np.full(7, -1.0)
        values[1:-1] = np.arange(5) + 5 * pair.rank + 100 * (world.rank // 2)
        own = I.range(5 * pair.rank, 5 * pair.rank + 5)
        u = sq.asarray(values, I.range(own.begin - 1, own.end + 1)).to(sys.argv[1])
        mine = np.zeros(1)
        pending = pair.Irecv(mine, MPI.ANY_SOURCE, MPI.ANY_TAG)
        exchange = distributed.Exchange(pair, u, own, periodic=I.range(0, 5 * pair.size))
        for _ in range(3):
            exchange.start()
            exchange.wait()
        indices = np.arange(own.begin - 1, own.end + 1)
        assert np.array_equal(u.to("cpu"), indices % (5 * pair.size) + 100 * (world.rank // 2))
        pair.Send(np.ones(1), (pair.rank + 1) % pair.size)
        pending.Wait()
        assert mine[0] == 1
        pair.Free()

        numbers = sq.asarray(np.array([world.rank, (world.rank + 1) % 3]), I)
        v = sq.asarray(np.array([world.rank + 0.5, 0]), I)
        ring = distributed.Exchange.of_elements(world, [v], numbers, I.range(0, 1))
        ring.start()
        ring.wait()
        assert np.asarray(v)[1] == (world.rank + 1) % 3 + 0.5 and (ring.messages, ring.bytes) == (1, 8)
    """
    run_script(3, code, device)


@pytest.mark.parametrize("name", ["ugrid_mixed_polygons.nc", "icosahedral"])
def test_a_mesh_gives_the_bits_of_one_rank(name, device):
    if name.endswith(".nc") and not (MESHES / name).exists():
        pytest.skip("needs the meshes in ../shared")
    code = """
        from squall.mesh import Cell
        whole = sq.mesh.read(sys.argv[1]) if sys.argv[1].endswith(".nc") else sq.mesh.icosahedral(5)
        split, mesh = distributed.partition(world, whole.to(sys.argv[2]))
        f = sq.asarray(np.random.default_rng(2).random(whole.num_cells), Cell)
        program = sq.jit(lambda f, mesh: sq.mesh.normal_gradient(f, mesh))
        got = program(distributed.distribute(f, split).to(sys.argv[2]), mesh)
        assert np.array_equal(distributed.gather(got, distributed.all_ranks), program(f, whole))
        own = np.asarray(split.own_indices(Cell))
        assert np.array_equal(distributed.local(distributed.distribute(f, split)), np.asarray(f)[own])
    """
    if name.endswith(".nc"):
        pytest.importorskip("netCDF4")
    run_script(3, code, MESHES / name, device)


@pytest.mark.parametrize("mesh", [None, "mpas_QU_1920km.nc"])
def test_the_example_prints_the_same_on_any_number_of_ranks(mesh):
    example = COMMAND.resolve().with_name("ranks")
    if not example.exists() or (mesh and not (MESHES / mesh).exists()):
        pytest.skip("needs the example, and the meshes in ../shared")
    lines = {launch(ranks, example, *([MESHES / mesh] if mesh else [])).stdout for ranks in [1, 2, 3, 4]}
    assert len(lines) == 1 and re.fullmatch(r"sum of squares [\d.]+, checksum \d+\n", lines.pop())


def test_ranks_own_what_cuts_or_owners_give_them():
    code = """
        blocks = distributed.Decomposition.from_cuts(world, {I: [-2, 0, 5]})
        assert np.asarray(blocks.own_indices(I)).tolist() == [[-2, -1], [0, 1, 2, 3, 4]][world.rank]
        elements = distributed.Decomposition.from_owners(world, sq.asarray(np.array([1, 0, 0, 1, 1]), J))
        assert np.asarray(elements.own_indices(J)).tolist() == [[1, 2], [0, 3, 4]][world.rank]
    """
    run_script(2, code)


def test_fields_in_another_order_on_one_rank_are_refused():
    code = """
        split = distributed.Decomposition(world, I.range(0, 9))
        names = ["rain", "snow"][:: 1 - 2 * world.rank]
        fields = {name: distributed.empty(sq.f64, I.range(0, 9), split) for name in sorted(names)}
        for call in [
            lambda: sq.jit(lambda q: {name: sq.sum(q[name]) for name in names})(fields),
            lambda: sq.jit(lambda q: {name: sq.sum(x) for name, x in q.items()})({n: fields[n] for n in names}),
            lambda: sq.jit(lambda x: {name: sq.sum(x * ord(name[0])) for name in names})(fields["rain"]),
        ]:
            with pytest.raises(sq.ArgumentError, match="in the same order"):
                call()
    """
    run_script(2, code)


def test_the_models_own_message_moves_while_an_exchange_waits():
    code = """
        import time
        u = sq.asarray(np.zeros(2), I)
        exchange, large = distributed.Exchange(world, u, I.range(world.rank, world.rank + 1)), np.zeros(1 << 20)
        for step in range(5):
            pending = world.Irecv(large, 1) if (step, world.rank) == (3, 0) else MPI.REQUEST_NULL
            exchange.start()
            if (step, world.rank) == (3, 1):
                time.sleep(0.2)
                world.Send(large + 1, 0)
            exchange.wait()
            if pending:
                exchange.start()
                exchange.wait()
                pending.Wait()
                assert large.all()
                break
    """
    run_script(2, code)


def test_an_error_on_one_rank_ends_them_all():
    code = """
        u = distributed.empty(sq.f64, I.range(0, 9), distributed.Decomposition(world, I.range(0, 9)))
        if world.rank == 1:
            raise ValueError("only this rank fails")
        distributed.gather(u)
    """
    done = run_script(3, code, check=False)
    assert done.returncode != 0 and "ValueError: only this rank fails" in done.stderr


def test_mpi_is_neither_started_nor_needed_at_the_end():
    assert (
        run_python(
            "import sys, squall.distributed; print('mpi4py' in sys.modules, 'libmpi' in open('/proc/self/maps').read())"
        )
        == "False False\n"
    )
    code = """
        u = distributed.empty(sq.f64, I.range(0, 9), distributed.Decomposition(world, I.range(0, 9)))
        MPI.Finalize()
        with pytest.raises(sq.Error, match="Finalize has been called"):
            distributed.gather(u)
        with pytest.raises(sq.ArgumentError, match="MPI is not running"):
            distributed.from_mpi(world)
    """
    run_script(2, code)
    with pytest.raises(TypeError, match="expected an mpi4py communicator"):
        sq.distributed.from_mpi(3)
