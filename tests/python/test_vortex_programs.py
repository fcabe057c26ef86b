"""Compressed columns as arguments of programs, and the example that fits them to a grid."""

import decimal
import math
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from support import ROOT, same

import squall as sq

ROW = sq.Dim("row")
ERA_INTERIM = ROOT.parent / "shared" / "data" / "fields" / "eraint_uvz.nc"
rng = np.random.default_rng(11)


@sq.jit
def filtered_sum(a, b):
    return sq.sum(sq.where(a > 0, b, 0))


def written_by_vortex_data(table, path):
    pytest.importorskip("vortex").io.write(table, str(path))
    return sq.vortex.open(path)


@pytest.mark.parametrize("rows", [None, (8191, 1_100_000)])
def test_a_filtered_sum_on_a_file_of_the_default_writer(tmp_path, device, rows):
    count = 1_200_003
    table = pa.table(
        {
            "a": rng.integers(-1000, 1000, count, "i4"),
            "price": rng.integers(0, 10**6, count) / 100,
            "runs": np.repeat(rng.integers(0, 2**40, count // 20 + 1), 20)[:count],
            "few": rng.normal(size=300).astype("f4")[rng.integers(0, 300, count)],
            "normal": rng.normal(size=count),
        }
    )
    file = written_by_vortex_data(table, tmp_path / "table.vortex")
    a, chosen = file.load("a", device, rows=rows), slice(*rows or [None])
    for name in table.column_names:
        b, values = file.load(name, device, rows=rows), table[name].to_numpy()[chosen]
        total = np.asarray(filtered_sum(a, b).to("cpu"))
        passed = values[table["a"].to_numpy()[chosen] > 0]
        if values.dtype.kind == "i":
            assert total == passed.sum()
        else:
            assert abs(total - math.fsum(passed)) <= 2 * np.finfo(values.dtype).eps * abs(passed).sum()
        same(filtered_sum(a.decode().values, b.decode().values), total)
        assert filtered_sum.explain(a, b).scratch_bytes < count / 50


def test_nulls_are_refused_until_they_are_filled(tmp_path, device):
    count = 700_001
    is_null = (rng.random(count) < 0.2) & (np.arange(count) > 300_000)
    table = pa.table({"a": pa.array(rng.integers(-50, 50, count), mask=is_null), "b": rng.integers(0, 999, count)})
    file = written_by_vortex_data(table, tmp_path / "table.vortex")
    a, b = file.load("a", device), file.load("b", device)
    with pytest.raises(sq.ArgumentError, match=f"argument 'a': column 'a' has {is_null.sum()} nulls"):
        filtered_sum(a, b)
    wanted = pc.sum(table["b"].filter(pc.greater(table["a"], 0))).as_py()
    assert filtered_sum(a.fill_null(0), b).item() == wanted
    assert filtered_sum(a.fill_null(1), b).item() == wanted + table["b"].to_numpy()[is_null].sum()
    same(sq.jit(lambda valid: valid)(a.valid), ~is_null)
    decoded = file.read(device=device)
    assert filtered_sum(decoded["a"].fill_null(0), decoded["b"]).item() == wanted
    with pytest.raises(sq.ArgumentError, match="argument 'a': the column has nulls"):
        filtered_sum(decoded["a"], decoded["b"])


def test_columns_stand_in_structures_but_not_in_the_place_of_other_things(tmp_path, device):
    wide = pa.array([decimal.Decimal(10**30)] * 3, pa.decimal128(38, 0))
    file = written_by_vortex_data(pa.table({"x": [1, -2, 3], "wide": wide}), tmp_path / "table.vortex")
    x = file.load("x", device)
    results = sq.jit(lambda t: {"y": t["x"][0] * t["scale"]})({"x": [x], "scale": 2})
    same(results["y"], np.array([2, -4, 6]))
    identity = sq.jit(lambda u: u)
    with pytest.raises(sq.ArgumentError, match="wider than any number"):
        identity(file.load("wide", device))
    with pytest.raises(sq.ArgumentError, match="an output must be an Array, but one is a compressed column"):
        identity(x, out=x)
    with pytest.raises(TypeError, match="is static"):
        identity(sq.as_static(x))


@pytest.mark.filterwarnings("ignore:variable .* has non-conforming")
def test_the_example_fits_samples_of_era_interim(tmp_path, device):
    if not ERA_INTERIM.exists():
        pytest.skip(f"needs {ERA_INTERIM}")
    import xarray as xr

    field = xr.load_dataset(ERA_INTERIM).z[0, 1]
    count = 150_000
    latitude = np.round(rng.uniform(-90, 90, count), 3)
    longitude = np.round(rng.uniform(-180, 179.25, count), 3)
    values = field.interp(latitude=xr.DataArray(latitude), longitude=xr.DataArray(longitude)).values.round(1)
    lost = rng.random(count) < 0.1
    z = np.ma.masked_array(np.where(lost, 1e9, values), lost)
    z[::1000] = np.nan
    sq.vortex.write(tmp_path / "samples.vortex", {"latitude": latitude, "longitude": longitude, "z": z})
    options = ["z", "--device", device, "--output", tmp_path / "map"]
    subprocess.run([sys.executable, ROOT / "examples" / "fit.py", tmp_path / "samples.vortex", *options], check=True)
    fitted = xr.load_dataset(tmp_path / "map.nc").z
    np.testing.assert_array_equal(fitted.latitude, field.latitude)
    np.testing.assert_array_equal(fitted.longitude, field.longitude)
    error = fitted.values - field.values
    assert np.sqrt(np.mean(error**2)) < 0.003 * field.std()
    assert abs(error).max() < 0.1 * field.std()
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"latitude": [10.0, 120.0]}, "1 rows have a latitude outside -90 to 90"),
        ({"longitude": [1.0, None]}, "1 rows have no longitude"),
        ({"value": [None, math.nan]}, "column 'value' has no values"),
        ({"value": [decimal.Decimal("1.25")] * 2}, "must be integers or reals"),
    ],
)
def test_the_example_refuses_what_would_give_a_wrong_map(tmp_path, columns, message):
    table = pa.table({"latitude": [1, 2], "longitude": [3, 4], "value": [5, 6]} | columns)
    written_by_vortex_data(table, tmp_path / "samples.vortex")
    command = [sys.executable, ROOT / "examples" / "fit.py", "samples.vortex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert message in done.stderr
    assert not (tmp_path / "fitted.nc").exists()
