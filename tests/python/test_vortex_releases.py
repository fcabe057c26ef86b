"""Files of three releases of vortex-data, against what each of them reads."""

import fcntl
import importlib.util
import json
import os
import pathlib
import subprocess
import sys

import pyarrow as pa
import pytest
import vortex_samples
from vortex_support import RELEASES, assert_same_table, write_samples

import squall as sq
from squall.vortex import col

NAMES = [name for name, _ in vortex_samples.samples()]


@pytest.fixture(scope="session", params=RELEASES)
def folder(request, tmp_path_factory):
    if not importlib.util.find_spec("vortex"):
        pytest.skip("vortex-data needs Python 3.11")
    base = tmp_path_factory.getbasetemp()
    # The workers share them.
    folder = pathlib.Path(base.parent if "PYTEST_XDIST_WORKER" in os.environ else base, f"vortex-{request.param}")
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            folder.mkdir()
            write_samples(request.param, folder)
    return folder


def sample(folder, name):
    if not (folder / f"{name}.arrow").exists():
        assert not folder.name.endswith("current")
        pytest.skip("this release cannot write it")
    return sq.vortex.open(folder / f"{name}.vortex"), pa.ipc.open_file(folder / f"{name}.arrow").read_all()


def readable(file, name):
    try:
        file.read(name)
    except sq.FileError as error:
        assert f"column '{name}'" in str(error)
        assert "vortex.pco, which is not supported" in str(error)
        return False
    return True


@pytest.mark.parametrize("name", NAMES)
def test_a_file_reads_bit_for_bit(folder, name, device):
    file, wanted = sample(folder, name)
    assert (file.num_rows, list(file.schema.names)) == (wanted.num_rows, wanted.column_names)
    names = [own for own in wanted.column_names if not name.startswith("compact") or readable(file, own)]
    if not names:
        return
    wanted = wanted.select(names)
    assert_same_table(file.read(names, device=device), wanted)
    if name.endswith(("some", "long")):
        begin, end = wanted.num_rows // 7, wanted.num_rows - 1027
        assert_same_table(file.read(names, rows=(begin, end), device=device), wanted.slice(begin, end - begin))


def test_the_compact_writer_gives_zstd_and_pco(folder):
    sample(folder, "compact-strings")
    run = [sys.executable, "-m", "squall", "inspect", "--json"]
    strings, floats = (
        json.loads(subprocess.run([*run, folder / f"compact-{kind}.vortex"], capture_output=True, check=False).stdout)
        for kind in ("strings", "floats")
    )
    assert any("zstd" in str(column["encodings"]) and not column["problem"] for column in strings["columns"])
    assert any("vortex.pco" in (column["problem"] or "") for column in floats["columns"])


@pytest.mark.parametrize("name", ["long", "integers-runs", "floats-most", "decimals-some", "times-some"])
def test_a_column_stays_compressed(folder, name, device):
    file, wanted = sample(folder, name)
    for own in set(wanted.column_names) - {"name"}:
        compressed = file.load(own, device, rows=(3, wanted.num_rows))
        assert compressed.null_count == wanted[own][3:].null_count
        assert_same_table(sq.vortex.Table({own: compressed.decode()}), wanted.select([own]).slice(3))


def test_batches_keep_the_order_of_rows(folder, device):
    file, wanted = sample(folder, "long")
    batches = [pa.table(batch) for batch in file.batches(123_457, device=device)]
    assert [batch.num_rows for batch in batches] == [123_457] * 5 + [wanted.num_rows - 5 * 123_457]
    assert_same_table(pa.concat_tables(batches), wanted)


class Counting:
    def __init__(self, path):
        self.bytes = path.read_bytes()
        self.size, self.reads = len(self.bytes), []

    def read_at(self, offset, length):
        self.reads.append(length)
        return self.bytes[offset : offset + length]


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ((col("row") >= 400_000) & (col("row") < 400_100), range(400_000, 400_100)),
        ((col("row") == 5) | (col("row") == 9000), [5, 9000]),
        (col("row") > 700_000, []),
        (col("name") < "station 0", []),
        (col("name") > "station 9999999", []),
    ],
)
def test_statistics_spare_reading(folder, where, rows):
    _, wanted = sample(folder, "long")
    source = Counting(folder / "long.vortex")
    table = sq.vortex.open(source).read(["row", "float64"], filter=where)
    assert_same_table(table, wanted.select(["row", "float64"]).take(pa.array(rows, pa.int64())))
    filtered = sum(source.reads)
    source.reads.clear()
    sq.vortex.open(source).read(["row", "float64"])
    assert filtered < sum(source.reads) / (2 if rows else 20)
