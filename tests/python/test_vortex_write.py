import os
import stat

import numpy as np
import pyarrow as pa
import pytest
import vortex_samples
from support import run_python
from vortex_support import assert_same_table

import squall as sq
from squall.vortex import col

LEFT_OUT = {"wide", "few_wide", "widest", "small_in_wide", "words", "name"}
TABLES = [
    (kind, nulls)
    for kind in ("integers", "floats", "booleans", "decimals", "times", "vectors")
    for nulls in vortex_samples.NULLS
]


@pytest.fixture
def judge():
    return pytest.importorskip("vortex")


def rewritten(data, folder):
    """Squall's file of what it reads from vortex-data's, and the table."""
    names = [
        name for name in data.column_names if name not in LEFT_OUT and getattr(data[name].type, "precision", 0) <= 18
    ]
    data = data.select(names)
    vortex_samples.write(folder / "theirs.vortex", data)
    sq.vortex.write(folder / "ours.vortex", sq.vortex.open(folder / "theirs.vortex").read())
    return folder / "ours.vortex", data


def assert_exact_and_small(data, folder, slack=1.15):
    path, data = rewritten(data, folder)
    assert_same_table(vortex_samples.read(path), data)
    assert_same_table(sq.vortex.open(path).read(), data)
    assert path.stat().st_size <= slack * (folder / "theirs.vortex").stat().st_size


@pytest.mark.parametrize(("kind", "nulls"), TABLES)
def test_vortex_data_reads_it_back_and_is_not_much_smaller(judge, kind, nulls, tmp_path):
    assert_exact_and_small(vortex_samples.table(kind, nulls), tmp_path)


@pytest.mark.parametrize("rows", [0, 1, 1025])
@pytest.mark.parametrize("kind", ["integers", "floats", "times", "vectors"])
def test_short_tables(judge, kind, rows, tmp_path):
    assert_exact_and_small(vortex_samples.table(kind, "none", rows), tmp_path)


def test_many_chunks_and_shared_dictionaries(judge, tmp_path):
    data = vortex_samples.long_table()
    assert_exact_and_small(data, tmp_path)
    rng = np.random.default_rng(3)
    assert_exact_and_small(pa.table({"x": rng.choice(rng.normal(size=40_000), 600_000)}), tmp_path)


def test_vortex_data_filters_by_our_statistics(judge, tmp_path):
    rising = np.arange(50_000) - 20_000
    floats = np.where(rising % 9000 == 0, np.nan, rising / 8)
    sq.vortex.write(tmp_path / "x.vortex", {"n": np.ma.masked_array(rising, rising < -11_000), "x": floats})
    file, column = judge.open(str(tmp_path / "x.vortex")), judge.expr.column
    assert file.scan(expr=column("n") < -10_990).read_all().to_arrow_table()["n"].to_pylist() == list(
        range(-11_000, -10_990)
    )
    assert len(file.scan(expr=column("x") == 3000.125).read_all()) == 1
    assert sq.vortex.open(tmp_path / "x.vortex").read(filter=col("x") != 0.125).num_rows == 49_999


def test_arrays_of_any_library_and_layout(device, tmp_path):
    grid = np.random.default_rng(0).normal(size=(3, 5001)).astype("f4")
    valid = grid[0] > 0
    columns = {
        "strided": sq.asarray(grid.T[::-1, 1], "n").to(device),
        "matrix": sq.asarray(grid, "c n").to(device).transposed(["n", "c"]),
        "masked": np.ma.masked_array(grid[2], ~valid),
        "arrow": pa.chunked_array([pa.array(np.arange(5001) + 2**60, mask=~valid)]),
        'größe "x"': sq.vortex.Column(grid[1] > 0, valid),
    }
    sq.vortex.write(tmp_path / "x.vortex", columns)
    table = sq.vortex.open(tmp_path / "x.vortex").read()
    np.testing.assert_array_equal(table["strided"], grid[1, ::-1])
    np.testing.assert_array_equal(table["matrix"], grid.T)
    np.testing.assert_array_equal(table["masked"].fill_null(7), np.where(valid, grid[2], 7))
    np.testing.assert_array_equal(table["arrow"].fill_null(0), np.where(valid, np.arange(5001) + 2**60, 0))
    np.testing.assert_array_equal(table['größe "x"'].fill_null(True), (grid[1] > 0) | ~valid)


def test_the_nulls_and_digits_of_pandas_and_arrow_are_kept(tmp_path):
    pd = pytest.importorskip("pandas")
    long, reals = [2**60 + 1, None, 3], [1.5, None, -2.0]
    frame = pd.DataFrame(
        {
            "masked": pd.array(long, "Int64"),
            "arrow": pd.array(long, "int64[pyarrow]"),
            "category": pd.Categorical.from_codes([1, -1, 0], [3, 2**60 + 1]),
            "real": pd.array(reals, "Float32"),
            "flag": pd.array([True, None, False], "boolean"),
            "plain": [np.nan, 1, 2],
        }
    )
    wanted = dict.fromkeys(["masked", "arrow", "category"], long)
    wanted |= {"real": pa.array(reals, pa.float32()), "flag": [True, None, False], "plain": [np.nan, 1, 2]}
    for given in (frame, {name: frame[name].array if name != "plain" else frame[name] for name in frame}):
        sq.vortex.write(tmp_path / "x.vortex", given)
        assert_same_table(sq.vortex.open(tmp_path / "x.vortex").read(), pa.table(wanted))
    vectors = pa.array([[0, 0], [1, 2], None, [3, 4]], pa.list_(pa.float32(), 2))[1:]
    table = pa.table({"coded": pa.DictionaryArray.from_arrays([0, 1, 2], long), "vectors": vectors})
    sq.vortex.write(tmp_path / "x.vortex", pa.concat_tables([table, table]).to_reader())
    wanted = pa.table({"coded": 2 * long, "vectors": pa.concat_arrays([vectors, vectors])})
    assert_same_table(sq.vortex.open(tmp_path / "x.vortex").read(), wanted)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": np.zeros(3), "b": np.zeros(4)}, "column 'b' has 4 rows, but column 'a' has 3"),
        ({"a": np.zeros(3, complex)}, "column 'a': .* real numbers or booleans, not of c128"),
        ({"a": np.zeros((2, 2, 2))}, "column 'a': .* a vector or a matrix"),
        ({"a": np.array(["x"])}, "column 'a': "),
        ({"a": np.ma.masked_array(np.eye(2), np.eye(2))}, "whole rows"),
        ({"a": pa.array([[1, None]], pa.list_(pa.int8(), 2))}, "whole rows"),
        ({"a": pa.array(["x"])}, "column 'a': it holds string, but only"),
    ],
)
def test_what_cannot_be_written_is_named(columns, message, tmp_path):
    with pytest.raises((sq.ArgumentError, TypeError), match=message):
        sq.vortex.write(tmp_path / "x.vortex", columns)
    assert not list(tmp_path.iterdir())


def test_a_full_disk_leaves_the_old_file_whole(tmp_path):
    path = tmp_path / "x.vortex"
    sq.vortex.write(path, {"x": np.arange(5)})
    before = path.read_bytes()
    run_python(f"""
        import resource, numpy as np, pytest, squall as sq
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        with pytest.raises(sq.FileError, match="cannot write .*x.vortex: File too large"):
            sq.vortex.write({str(path)!r}, dict(x=np.random.random(100_000)))
    """)
    assert path.read_bytes() == before
    assert os.listdir(tmp_path) == ["x.vortex"]


def test_replacing_keeps_the_mode_and_spares_those_who_read(tmp_path):
    path = tmp_path / "x.vortex"
    sq.vortex.write(path, {"x": np.arange(5)})
    path.chmod(0o600)
    old = sq.vortex.open(path)
    sq.vortex.write(path, {"y": np.ones(9)})
    np.testing.assert_array_equal(old.read()["x"], np.arange(5))
    assert sq.vortex.open(path).schema.names == ("y",)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
