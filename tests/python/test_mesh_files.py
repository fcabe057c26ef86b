"""Mesh files as people save them, through netCDF4, xarray and both forms of the command."""

import json
import pathlib
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from support import ROOT, run_python

import squall as sq
from squall import _core

netCDF4 = pytest.importorskip("netCDF4")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

REAL = ROOT.parent / "shared" / "data" / "meshes"
NATIVE = pathlib.Path(_core.__file__).with_name("bin") / "squall"
CELLS = np.array([[0, 1, 4, 3], [1, 2, 5, -1], [1, 5, 4, -1]])
EDGES = np.array([[1, 4], [0, 1], [5, 1], [3, 4], [2, 5], [3, 0], [1, 2], [5, 4]])


def write_strip(path, cells=CELLS, dtype="i4", fill=None, form="NETCDF4", **attributes):
    """A rectangle and two triangles, of the areas 2, 3 and 3."""
    with netCDF4.Dataset(path, "w", format=form) as file:
        for name, size in {"node": 6, "face": len(cells), "slot": len(cells[0])}.items():
            file.createDimension(name, size)
        file.createVariable("mesh", "i4").setncatts(
            {"cf_role": "mesh_topology", "node_coordinates": "x y", "face_node_connectivity": "corners"}
        )
        file.createVariable("x", "f4", "node")[:] = [0, 1, 4, 0, 1, 4]
        file.createVariable("y", "f4", "node")[:] = [0, 0, 0, 2, 2, 2]
        table = file.createVariable("corners", dtype, ("face", "slot"), fill_value=fill)
        table[:] = cells
        table.setncatts(attributes)
    return path


def padded(value, base=0):
    return [[value if entry < 0 else entry + base for entry in row] for row in CELLS.tolist()]


def areas(mesh):
    return np.asarray(mesh.cell_area).tolist()


def inspect(command, path):
    return subprocess.run([*command, "inspect", path, "--json"], capture_output=True, text=True, check=False)


STORAGES = {
    "plain": {},
    "classic": {"form": "NETCDF3_CLASSIC", "note": "température", "flags": [1.0, 2.0]},
    "cdf5": {"form": "NETCDF3_64BIT_DATA", "dtype": "i8"},
    "declared fill": {"cells": padded(-999), "fill": -999},
    "undeclared fill": {"cells": padded(-999)},
    "default fill": {"cells": padded(-2147483647)},
    "large fill": {"cells": padded(99999), "missing_value": 99999},
    "from 1": {"cells": padded(0, 1), "start_index": 1},
    "from 1, as text": {"cells": padded(-1, 1), "start_index": "1"},
    "from 1, undeclared": {"cells": padded(0, 1)},
    "int64": {"cells": padded(-(2**63)), "dtype": "i8", "fill": -(2**63)},
    "uint32": {"cells": padded(2**32 - 1), "dtype": "u4"},
    "uint64": {"cells": np.array(padded(2**64 - 1), "u8"), "dtype": "u8"},
    "reals": {"cells": padded(np.nan, 1), "dtype": "f4", "fill": np.nan, "start_index": 1},
    "last repeated": {"cells": [[0, 1, 4, 3], [1, 2, 5, 5], [1, 5, 4, 4]]},
    "closed rings": {"cells": [[0, 1, 4, 3, 0], [1, 2, 5, 1, 1], [1, 5, 4, 1, -1]]},
    "clockwise": {"cells": [[3, 4, 1, 0], [5, 2, 1, -1], [1, 5, 4, -1]]},
}


@pytest.mark.parametrize("storage", STORAGES)
def test_every_way_to_store_a_table(tmp_path, storage):
    path = write_strip(tmp_path / "a.nc", **STORAGES[storage])
    assert areas(sq.mesh.read(path)) == [2, 3, 3]
    with xr.open_dataset(path) as decoded:
        assert areas(sq.mesh.read(decoded)) == [2, 3, 3]
    native = inspect([NATIVE], path)
    assert "has no NetCDF" in native.stderr or json.loads(native.stdout)["cell_area"] == {"min": 2, "max": 3, "sum": 8}


def test_a_mended_table_is_a_warning_that_names_it(tmp_path):
    with pytest.warns(UserWarning, match=r"a\.nc: corners should count from 1, but runs from 0 to 5") as caught:
        mesh = sq.mesh.read(write_strip(tmp_path / "a.nc", start_index=1))
    assert (areas(mesh), len(mesh.warnings), caught[0].filename) == ([2, 3, 3], 1, __file__)


def test_edges_keep_their_numbers_in_a_concatenated_and_transposed_dataset(tmp_path):
    dataset = xr.load_dataset(write_strip(tmp_path / "a.nc"))
    dataset["edges"] = ("two", "edge"), EDGES.T
    dataset["mesh"].attrs["edge_node_connectivity"] = "edges"
    mesh = sq.mesh.read(xr.concat([dataset, dataset], "Time", data_vars="all"))
    np.testing.assert_array_equal(np.asarray(mesh.e2v.table), EDGES)


@pytest.mark.parametrize(
    ("entry", "message"),
    [(1.5, r"corners\[1, 1\] is 1.5"), (6, r"corners\[1, 1\] is 6, but .* 0 to 5"), (np.nan, r"\[1, 1\] is nan")],
)
def test_a_broken_cell_is_named(tmp_path, entry, message):
    cells = CELLS.astype(float)
    cells[1, 1] = entry
    with pytest.raises(sq.FileError, match=r"a\.nc: .*" + message):
        sq.mesh.read(write_strip(tmp_path / "a.nc", cells, "f8"))


@pytest.mark.parametrize("form", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4"])
def test_a_truncated_file_is_refused(tmp_path, form):
    path = write_strip(tmp_path / "a.nc", form=form)
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(sq.FileError, match=r"cut short|HDF error"):
        sq.mesh.read(path)


@pytest.mark.parametrize(("count", "message"), [(2 * 10**9, "needs three vertices"), (10**12, "at most")])
def test_huge_dimensions_are_refused_without_reading_them(tmp_path, count, message):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        for name, size in {"cell": count, "vertex": 10**9, "nv": 3}.items():
            file.createDimension(name, size)
        file.createVariable("vertex_of_cell", "i4", ("nv", "cell"), chunksizes=(3, 1000))
        for name in ["vlon", "vlat"]:
            file.createVariable(name, "f8", "vertex", chunksizes=(1000,))
    with pytest.raises(sq.FileError, match=message):
        sq.mesh.read(tmp_path / "a.nc")


def test_what_is_no_file(tmp_path):
    with pytest.raises(sq.FileError, match=r"absent\.nc: No such file"):
        sq.mesh.read(tmp_path / "absent.nc")
    with pytest.raises(sq.FileError, match=r"test_mesh_files\.py: NetCDF"):
        sq.mesh.read(__file__)
    with pytest.raises(TypeError, match="not from int"):
        sq.mesh.read(3)


def test_without_netcdf4_the_error_says_what_to_install():
    code = """
        import sys, squall
        sys.modules["netCDF4"] = None
        try:
            squall.mesh.read("a.nc")
        except squall.FileError as error:
            print(error)
    """
    assert "pip install netCDF4" in run_python(code)


def test_a_renamed_field_fits_the_mesh(tmp_path):
    dataset = xr.load_dataset(write_strip(tmp_path / "a.nc"))
    slope = sq.jit(sq.mesh.gradient)((3.0 * dataset.x).rename(node="vertex"), sq.mesh.read(dataset))
    np.testing.assert_allclose(np.asarray(slope.transposed((sq.mesh.Vertex, sq.mesh.Xyz))), [[3, 0, 0]] * 6, atol=1e-5)


def test_zones_go_to_renumber():
    zones = xr.Dataset({"start_idx_c": (("domain", "level"), [[4, 1]]), "end_idx_c": (("domain", "level"), [[8, 3]])})
    assert sq.mesh.read_zones(zones) == {"vertices": [], "edges": [], "cells": [3, 8]}
    order = sq.mesh.renumber(sq.mesh.icosahedral(1), **sq.mesh.read_zones(zones)).cells.order
    assert sorted(np.asarray(order)[3:8]) == [3, 4, 5, 6, 7]


def test_the_packages_command_prints_the_native_report(tmp_path):
    path = write_strip(tmp_path / "a.nc", start_index=1)
    ours, native = inspect([sys.executable, "-m", "squall"], path), inspect([NATIVE], path)
    assert (json.loads(ours.stdout)["num_edges"], ours.stderr) == (8, "")
    assert "has no NetCDF" in native.stderr or native.stdout == ours.stdout
    failed = inspect([sys.executable, "-m", "squall"], tmp_path / "absent.nc")
    assert (failed.returncode, failed.stderr.split(":")[0]) == (1, "squall")


@pytest.mark.skipif(not REAL.exists(), reason="needs ../shared")
@pytest.mark.parametrize(
    ("name", "cells_on_edge", "edges"),
    [
        ("icon_torus", "adjacent_cell_of_edge", "edge"),
        ("icon_R19B08_crop", "adjacent_cell_of_edge", "edge"),
        ("mpas_QU_1920km", "cellsOnEdge", "nEdges"),
    ],
)
def test_real_files_keep_their_normals_when_xarray_saves_them_again(tmp_path, name, cells_on_edge, edges):
    dataset = xr.load_dataset(REAL / f"{name}.nc")
    dataset.drop_encoding().transpose().to_netcdf(tmp_path / "a.nc")
    wanted = np.maximum(dataset[cells_on_edge].transpose(edges, ...).values - 1, -1)
    for source in [REAL / f"{name}.nc", tmp_path / "a.nc", dataset]:
        np.testing.assert_array_equal(np.asarray(sq.mesh.read(source).e2c.table), wanted)
