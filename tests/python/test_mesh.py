import dataclasses

import numpy as np
import pytest

import squall as sq
from squall import mesh
from squall.mesh import Cell, Edge, Vertex, Xyz

K = sq.Dim("k")


def host(array, *dims):
    return np.asarray(sq.asarray(array.to("cpu"), dims or None))


def test_generators_give_their_counts_and_areas():
    for made, counts, area in [
        (mesh.icosahedral(3, radius=2), (92, 270, 180), 16 * np.pi),
        (mesh.cubed_sphere(5), (152, 300, 150), 4 * np.pi),
        (mesh.lattice(4, 3), (12, 23, 12), 6),
        (mesh.lattice(4, 3, quads=True, periodic_x=True, spacing=2), (12, 20, 8), 32),
    ]:
        assert (made.num_vertices, made.num_edges, made.num_cells) == counts
        assert host(made.cell_area).sum() == pytest.approx(area)
    assert made.surface == mesh.Surface(period_x=8)
    assert repr(made) == "<Mesh of 12 vertices, 20 edges and 8 cells>"
    with pytest.raises(dataclasses.FrozenInstanceError):
        made.num_cells = 0


def test_from_cells_agrees_with_a_delaunay_triangulation():
    spatial = pytest.importorskip("scipy.spatial")
    points = np.random.default_rng(1).random((101, 2))
    triangles = spatial.Delaunay(points)
    made = mesh.from_cells(triangles.simplices, points)
    np.testing.assert_array_equal(np.sort(host(made.c2c.table())), np.sort(triangles.neighbors))
    assert host(made.vertex_area).sum() == pytest.approx(spatial.ConvexHull(points).volume)
    turned = mesh.from_cells(sq.asarray(triangles.simplices.T, (K, Cell)), made.vertex_position)
    np.testing.assert_array_equal(host(turned.v2e.table()), host(made.v2e.table()))


def test_a_program_takes_a_mesh_whole(device):
    traces = []

    @sq.jit
    def mean_area(grid):
        traces.append(grid.is_orthogonal)
        return sq.sum(grid.cell_area) / grid.num_cells

    for n in (2, 3):
        assert mean_area(mesh.icosahedral(n).to(device)).item() == pytest.approx(4 * np.pi / (20 * n * n))
    assert traces == [True]


def test_operators_match_a_spherical_harmonic(device):
    @sq.jit
    def apply(f, grid):
        flow = mesh.normal_gradient(f, grid)
        return mesh.gradient(f, grid), mesh.laplacian(f, grid), mesh.divergence(flow, grid), mesh.curl(flow, grid)

    grid = mesh.icosahedral(13)
    position = host(grid.cell_position)
    z = position[2]
    results = apply(sq.asarray(z.astype(np.float32), Cell).to(device), grid.to(device))
    gradient, laplacian, divergence, curl = results
    assert {result.dtype for result in results} == {sq.f32}
    np.testing.assert_allclose(host(gradient, Xyz, Cell), np.array([[0], [0], [1]]) - z * position, atol=0.03)
    np.testing.assert_allclose(host(laplacian), -2 * z, atol=0.02)
    np.testing.assert_array_equal(host(divergence), host(laplacian))
    np.testing.assert_allclose(host(curl), 0, atol=1e-4)


def test_renumbering_carries_fields_in_and_out(device):
    rng = np.random.default_rng(2)
    plane = mesh.lattice(9, 7).to(device)
    orders = [rng.permutation(count) for count in (plane.num_vertices, plane.num_edges, plane.num_cells)]
    mixed = mesh.permute(plane, *orders).mesh
    np.testing.assert_array_equal(host(mixed.edge_length), host(plane.edge_length)[orders[1]])
    result = mesh.renumber(mixed, edges=[40])
    assert sorted(host(result.edges.order)[:40]) == list(range(40))
    carry = sq.jit(lambda f, order: sq.take(f, Edge, order))
    moved = carry(mixed.edge_normal, result.edges.order)
    np.testing.assert_array_equal(host(moved), host(result.mesh.edge_normal))
    np.testing.assert_array_equal(host(carry(moved, result.edges.inverse)), host(mixed.edge_normal))


def test_errors_name_the_cause():
    plane = mesh.lattice(3, 3)
    with pytest.raises(sq.ArgumentError, match="cell_vertices: row 0, slot 2 is 3"):
        mesh.from_cells([[0, 1, 3]], np.eye(3), mesh.Surface(radius=1))
    with pytest.raises(sq.ArgumentError, match="a mesh has at most"):
        mesh.icosahedral(10**6)
    with pytest.raises(sq.ArgumentError, match="gradient needs a field on vertex or cell"):
        sq.jit(mesh.gradient)(plane.edge_length, plane)
    with pytest.raises(sq.TraceError, match="argument"):
        sq.jit(lambda f: mesh.gradient(f, plane))(plane.vertex_area)
    with pytest.raises(TypeError, match="expected a Mesh"):
        mesh.renumber(plane.v2e)
    with pytest.raises(sq.ArgumentError, match="the entries 0 and 1 are both 0"):
        mesh.permute(plane, sq.asarray(np.zeros(9, int), Vertex), np.arange(16), np.arange(8))
