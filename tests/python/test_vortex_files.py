"""Sources, errors, and the ways in which columns leave."""

import concurrent.futures
import functools
import io
import json
import mmap
import pathlib
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
import vortex_builder as b
import vortex_samples
from support import same
from vortex_support import assert_same_table

import squall as sq

DEPTHS = np.random.default_rng(0).integers(0, 5000, 400_003) / 4


@pytest.fixture
def path(tmp_path):
    sq.vortex.write(tmp_path / "données 1.vortex", {"depth": DEPTHS, "gaps": np.ma.masked_less(DEPTHS, 100)})
    return tmp_path / "données 1.vortex"


@pytest.fixture
def theirs(tmp_path):
    pytest.importorskip("vortex")

    def make(**columns):
        vortex_samples.write(tmp_path / "theirs.vortex", pa.table(columns))
        return sq.vortex.open(tmp_path / "theirs.vortex")

    return make


def test_each_kind_of_source(path, device):
    with path.open("rb") as file:
        data = path.read_bytes()
        mapped = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        for source in (
            str(path),
            data,
            memoryview(b"x" + data)[1:],
            mapped,
            file,
            io.BytesIO(data),
            pa.OSFile(str(path)),
        ):
            same(sq.vortex.open(source).read("depth", device=device)["depth"].values, DEPTHS)


def test_the_error_of_a_source_comes_through_and_no_batch_is_lost(path, device):
    class Flaky(io.BytesIO):
        fails = False

        def read(self, length):
            if self.fails:
                raise TimeoutError("the store is away")
            return super().read(length)

    source = Flaky(path.read_bytes())
    batches = sq.vortex.open(source).batches(300_000, "depth", device=device)
    source.fails = True
    with pytest.raises(TimeoutError, match="the store is away"):
        next(batches)
    source.fails = False
    np.testing.assert_array_equal(np.concatenate([batch.to("cpu")["depth"] for batch in batches]), DEPTHS)


def test_columns_do_not_keep_their_file_open(path, device):
    with sq.vortex.open(path) as file:
        table, compressed = file.read(device=device), file.load("depth", device)
    with pytest.raises(sq.ArgumentError, match="the file is closed"):
        file.read()
    assert path not in [link.resolve() for link in pathlib.Path("/proc/self/fd").iterdir()]
    same(table["depth"].values, DEPTHS)
    same(compressed.decode().values, DEPTHS)


def test_rows(path):
    file = sq.vortex.open(path)
    for rows in (slice(-5, None), slice(7, 10**9), slice(9, 2)):
        np.testing.assert_array_equal(file.read("depth", rows=rows)["depth"], DEPTHS[rows])
    with pytest.raises(sq.RangeError, match=r"rows \[0, 400004\) are not among the 400003 of"):
        file.read(rows=range(400_004))
    with pytest.raises(sq.ArgumentError, match="step of 1"):
        file.read(rows=slice(0, 9, 2))
    with pytest.raises(sq.ArgumentError, match="no column 'Depth' among 'depth', 'gaps'"):
        file.read("Depth")


def test_threads_share_a_file(path, device):
    file = sq.vortex.open(path)
    compressed = file.load("depth", device)

    def read(n):
        with sq.Stream(device):
            same(file.read("depth", rows=(n, 400_000), device=device)["depth"].values, DEPTHS[n:400_000])
            same(compressed.decode().values, DEPTHS)

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert len(list(pool.map(read, range(12)))) == 12


def test_nulls_never_pass_for_numbers(path, device):
    table = sq.vortex.open(path).read(device=device)
    np.testing.assert_array_equal(np.from_dlpack(table["depth"], device="cpu"), DEPTHS)
    for convert in (np.from_dlpack, np.asarray, lambda column: sq.asarray(column, "row")):
        with pytest.raises(sq.ArgumentError, match="fill_null"):
            convert(table["gaps"])
    assert table["gaps"].null_count == np.count_nonzero(DEPTHS < 100)
    same(table["gaps"].valid, DEPTHS >= 100)
    same(table["depth"].valid, DEPTHS >= 0)
    same(table["gaps"].fill_null(np.nan), np.where(DEPTHS < 100, np.nan, DEPTHS))


def test_pytorch_takes_columns_and_lends_arrays(path, device, torch):
    file = sq.vortex.open(path)
    tensor = torch.from_dlpack(file.read("depth", device=device)["depth"])
    out = torch.zeros_like(tensor)
    file.load("depth", device).decode_into(out)
    np.testing.assert_array_equal((tensor + out).cpu().numpy(), 2 * DEPTHS)
    sq.vortex.write(path, {"twice": tensor + out})
    np.testing.assert_array_equal(sq.vortex.open(path).read()["twice"], 2 * DEPTHS)


def test_arrow_takes_columns_and_schemas(path):
    file = sq.vortex.open(path)
    wanted = pa.schema([pa.field("depth", pa.float64(), False), ("gaps", pa.float64())])
    assert pa.schema(file.schema) == pa.record_batch(file.read()).schema == wanted
    assert pa.array(file.read()["gaps"]).equals(pa.array(DEPTHS, mask=DEPTHS < 100))
    assert list(sq.vortex.Table(file.read())) == list(dict(file.read())) == wanted.names
    with pytest.raises(sq.ArgumentError, match="null character"):
        pa.record_batch(sq.vortex.Table({"a\0b": DEPTHS}))


def test_arrow_takes_batches_as_a_stream(path, device):
    batches = list(pa.RecordBatchReader.from_stream(sq.vortex.open(path).batches(150_000, device=device)))
    assert [batch.num_rows for batch in batches] == [150_000, 150_000, 100_003]
    assert_same_table(
        pa.table(batches[2]), pa.table({"depth": DEPTHS, "gaps": pa.array(DEPTHS, mask=DEPTHS < 100)})[300_000:]
    )


def test_the_parts_of_each_type(theirs, device):
    table = theirs(
        xyz=pa.array([[1, 2], None, [5, None]], pa.list_(pa.int16(), 2)),
        word=["wind", None, "é"],
        lists=[[1.5], [], [2.5, None]],
        point=[{"x": 1}, None, {"x": 3}],
        wide=pa.array([Decimal(2**64 + 3), None, Decimal(-1)], pa.decimal128(30, 0)),
    ).read(device=device)
    assert [dim.name for dim in table["xyz"].values.dims] == ["row", "item"]
    assert table["xyz"].has_nulls and table["xyz"].type.is_nullable and table["xyz"].type.children[0].dtype == "i2"
    same(table["xyz"].fill_null(-1), np.array([[1, 2], [-1, -1], [5, -1]], "i2"))
    with pytest.raises(sq.ArgumentError, match="40000 is not a value of i16"):
        table["xyz"].fill_null(40_000)
    same(table["word"].offsets, np.array([0, 4, 4, 6]))
    assert bytes(np.asarray(table["word"].values.to("cpu"))) == "windé".encode()
    same(table["lists"].elements.fill_null(0), np.array([1.5, 2.5, 0]))
    same(table["point"].field("x").fill_null(0), np.array([1, 0, 3]))
    same(table["wide"].fill_null(-2), np.array([[3, 1], [-2, -1], [-1, -1]]))
    with pytest.raises(sq.ArgumentError, match="is not a value of decimal"):
        table["wide"].fill_null(-(10**30))
    assert (table["wide"].type.kind, table["wide"].type.precision, table["xyz"].type.size) == ("decimal", 30, 2)
    with pytest.raises(sq.ArgumentError, match="no plain array"):
        np.from_dlpack(table["lists"])


def test_a_map_is_refused_and_its_neighbour_is_not(theirs):
    file = theirs(n=[7], pairs=pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int64())))
    with pytest.raises(sq.FileError, match="column 'pairs': its type is not supported"):
        file.read()
    with pytest.raises(sq.ArgumentError, match="the type of 'pairs' is not supported"):
        pa.schema(file.schema)
    assert_same_table(file.read("n"), pa.table({"n": [7]}))


def test_an_unknown_encoding_or_layout_spoils_only_its_column(device):
    values = np.arange(3, dtype="i4")
    columns = (b.flat(b.Node("acme.magic"), 3), b.Layout("acme.tiles", 3), b.flat(b.primitive(values), 3))
    file = sq.vortex.open(b.build(dict.fromkeys("abc", "i4"), b.Layout("vortex.struct", 3, columns)))
    for name, id in [("a", "acme.magic"), ("b", "acme.tiles")]:
        with pytest.raises(sq.FileError, match=f"column '{name}'.*stored as {id}, which is not supported"):
            file.read(name, device=device)
    same(file.read("c", device=device)["c"].values, values)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: b"", "it is empty"),
        (lambda data: b"PAR1" + data, "it is a Parquet file"),
        (lambda data: b"depth,gaps\n1,2\n", "it is not a Vortex file"),
        (lambda data: data[:-1], "it is cut short"),
        (lambda data: data[:-8] + b"\2\0" + data[-6:], "version 2 of the format"),
        (lambda data: data[:900] + data[-900:], r"the type at byte \d+: .* outside the file's 1800"),
        (lambda data: data[:-70] + bytes([255] * 62) + data[-8:], r"the postscript at byte \d+: .* damaged"),
    ],
)
def test_a_damaged_file_is_named(path, change, message):
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(sq.FileError, match=f"données 1.vortex: .*{message}"):
        sq.vortex.open(path)


def test_a_file_that_is_missing_or_shrinks(path, device):
    file = sq.vortex.open(path)
    with path.open("r+b") as same_file:
        same_file.truncate(1000)
    with pytest.raises(sq.FileError, match=r"column 'depth'.* has become shorter"):
        file.read(device=device)
    with pytest.raises(sq.FileError, match="No such file"):
        sq.vortex.open(path.with_name("other"))
    with pytest.raises(sq.FileError, match="it is a folder"):
        sq.vortex.open(path.parent)


@pytest.mark.parametrize(
    ("data", "offsets", "message"),
    [(b"ab\xc3(", [0, 2, 4], "string 1 is not UTF-8"), (b"abcd", [0, 2, 5], "reach 5"), (b"abcd", [0, 3, 2], "ascend")],
)
def test_damaged_strings(data, offsets, message):
    array = b.Node("vortex.varbin", buffers=(data,), children=(b.primitive(np.array(offsets, "u1")),))
    with pytest.raises(sq.FileError, match=f"column 'x'.*vortex.varbin: .*{message}"):
        sq.vortex.open(b.one_column("string", array, 2)).read()


def test_the_limit_holds_for_each_batch(path):
    file = sq.vortex.open(path, max_decoded_bytes=1 << 20)
    with pytest.raises(sq.FileError, match="max_decoded_bytes"):
        file.read("depth")
    with pytest.raises(sq.FileError, match=r"column 'depth'.*max_decoded_bytes"):
        file.load("depth")
    assert sum(batch.num_rows for batch in file.batches(50_000, "depth")) == len(DEPTHS)


def test_a_segment_that_is_named_again_and_again_is_not_held(monkeypatch, device):
    monkeypatch.setattr(b.Node, "__hash__", object.__hash__)
    monkeypatch.setattr(b._Writer, "segment", functools.cache(b._Writer.segment))
    chunk = b.flat(b.Node("vortex.bool", buffers=(bytes(10_000),)), 1)
    file = sq.vortex.open(b.one_column("bool", b.Layout("vortex.chunked", 50, 50 * (chunk,))))
    with pytest.raises(sq.FileError, match="column 'x': its segments overlap"):
        file.load("x", device)


def test_a_sparse_structure_is_decoded_once_for_all_its_fields(tmp_path, device):
    pytest.importorskip("vortex")
    is_null = np.arange(2000) % 500 > 0
    points = pa.StructArray.from_arrays(
        [np.arange(2000) + n for n in range(30)], map(str, range(30)), mask=pa.array(is_null)
    )
    table = pa.table({"x": pa.FixedSizeListArray.from_arrays(points, 2, mask=pa.array(is_null[::2]))})
    vortex_samples.write(tmp_path / "x.vortex", table)
    file = sq.vortex.open(tmp_path / "x.vortex", max_decoded_bytes=5 * table.nbytes)
    assert_same_table(file.read(device=device), table)


def test_a_compressed_column_counts_its_dictionary(tmp_path, device):
    rng = np.random.default_rng(0)
    sq.vortex.write(tmp_path / "x.vortex", {"x": rng.choice(rng.normal(size=20_000), 300_000)})
    assert sq.vortex.open(tmp_path / "x.vortex").load("x", device).bytes >= 300_000 * 15 // 8 + 20_000 * 8


@pytest.mark.parametrize(
    ("array", "rows", "problem"),
    [(b.primitive(np.arange(3)), 4, "4 rows need 32 bytes"), (b.sequence(0, 1), 2**47, "too many to be checked")],
)
def test_inspect_fails_on_a_column_that_it_cannot_read(array, rows, problem, tmp_path):
    (tmp_path / "x.vortex").write_bytes(b.one_column("i8", array, rows))
    result = subprocess.run(
        [sys.executable, "-m", "squall", "inspect", tmp_path / "x.vortex"], capture_output=True, text=True, check=False
    )
    assert result.returncode == 1
    assert problem in result.stdout
    assert "1 of 1 columns cannot be read" in result.stderr


def test_inspect(path):
    path = path.rename(path.with_name("no suffix"))
    command = [sys.executable, "-m", "squall", "inspect", path]
    depth = json.loads(subprocess.check_output([*command, "--json"]))["columns"][0]
    assert (depth["name"], depth["type"], depth["decoded_bytes"]) == ("depth", "f64", DEPTHS.nbytes)
    assert 64 / 18 < depth["ratio"] < 64 / 12
    assert sum(depth["encodings"].values()) == 4
    assert f"depth: f64\n  {depth['stored_bytes']} bytes, ratio {depth['ratio']:.2f}\n" in subprocess.check_output(
        command, text=True
    )
