"""Times Squall beside vortex-data on files that vortex-data's default writer makes, and compares their sizes."""

import pathlib
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import vortex
from harness import make_parser, print_json

import squall as sq

SAMPLES = 7


def columns(rows: int) -> Iterator[tuple[str, Any]]:
    random = np.random.default_rng(0)
    yield "packed i64", random.integers(0, 2**21, rows) + 1_700_000_000_000
    yield "packed u32", random.integers(0, 2**11, rows, np.uint32)
    yield "decimal f64", random.integers(0, 2**21, rows) / 100
    yield "decimal f32", (random.integers(0, 2**11, rows) / 10).astype(np.float32)
    yield "normal f64", random.normal(size=rows)
    yield "few u32", random.choice(random.integers(0, 2**32, 2048, np.uint32), rows)
    yield (
        "runs i64",
        np.resize(np.repeat(random.integers(0, 2**40, rows // 16), random.geometric(1 / 16, rows // 16)), rows),
    )
    yield "nulls i32", pa.array(random.integers(-500, 500, rows, np.int32), mask=random.random(rows) < 0.1)


def median_ms(*works: Callable[[], object]) -> list[float]:
    """They take turns, and each clock stops while the result lives."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(SAMPLES):
        for own, work in zip(times, works, strict=True):
            start = time.perf_counter()
            result = work()
            own.append((time.perf_counter() - start) * 1e3)
            del result
    return [statistics.median(own) for own in times]


def measure(name: str, table: Any, folder: pathlib.Path) -> dict[str, Any]:
    theirs, ours = folder / "theirs.vortex", folder / "ours.vortex"
    vortex.io.write(table, str(theirs))
    sq.vortex.write(ours, table)
    works: dict[str, Callable[[], Any]] = {
        "peer_ms": lambda: vortex.open(str(theirs)).to_arrow().read_all(),
        "cpu_ms": lambda: pa.table(sq.vortex.open(theirs).read()),
    }
    if sq.gpu_count() > 0:
        works["gpu_ms"] = lambda: sq.vortex.open(theirs).read(device="gpu")
    verified = all(pa.table(work()).equals(table) for work in works.values())
    result: dict[str, Any] = {"name": name, "verified": verified, "decoded_bytes": table.nbytes}
    result |= {"peer_file_bytes": theirs.stat().st_size, "file_bytes": ours.stat().st_size}
    return result | dict(zip(works, median_ms(*works.values()), strict=True))


def main() -> None:
    parser = make_parser(__doc__, has_device=False)
    parser.add_argument("--rows", type=int, default=42_000_000, help="of each column")
    options = parser.parse_args()
    whole = pa.table(dict(columns(options.rows)))
    tables = {name: whole.select([name]) for name in whole.column_names} | {"all": whole}
    with tempfile.TemporaryDirectory() as folder:
        results = [measure(name, table, pathlib.Path(folder)) for name, table in tables.items()]
    if options.json:
        print_json(peer=vortex.__version__, cases=results)
    else:
        print(f"{'column':14}{'ratio':>7}{'peer ms':>9}{'cpu ms':>9}{'faster':>8}{'gpu ms':>9}{'our size':>10}")
        for own in results:
            print(
                f"{own['name']:14}{own['decoded_bytes'] / own['peer_file_bytes']:7.2f}{own['peer_ms']:9.1f}"
                f"{own['cpu_ms']:9.1f}{own['peer_ms'] / own['cpu_ms']:8.2f}{own.get('gpu_ms', np.nan):9.1f}"
                f"{own['file_bytes'] / own['peer_file_bytes']:10.3f}"
            )
    if not all(own["verified"] for own in results):
        raise SystemExit("some results differ from the table that was written")


if __name__ == "__main__":
    main()
