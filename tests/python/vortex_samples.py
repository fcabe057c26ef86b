"""Tables that make vortex-data choose each of its encodings.

As a program, `vortex_samples.py FOLDER` writes each with the vortex-data that Python finds, and beside it what that
version reads back, as an Arrow file. So releases that cannot share a process can all be judges.
"""

import decimal
import pathlib
import sys

import numpy as np
import pyarrow as pa

INTEGERS = ["uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64"]


def _runs(rng, values, mean, rows):
    return np.resize(np.repeat(values, rng.geometric(1 / mean, len(values))), rows)


def _rare(rng, usual, unusual, share):
    return np.where(rng.random(len(usual)) < share, unusual, usual)


def integers(rng, rows):
    for name in INTEGERS:
        limits = np.iinfo(name)
        anything = rng.integers(limits.min, limits.max, rows, name, endpoint=True)
        small = rng.integers(0, 1 << (limits.bits // 3 + 1), rows, name)
        yield f"{name}_random", anything
        yield f"{name}_small", small
        yield f"{name}_outliers", _rare(rng, small, anything | (limits.max // 2), 0.01) & limits.max
        high = np.array(limits.max // 2, name)
        yield f"{name}_offset", small + high
        yield f"{name}_offset_outliers", _rare(rng, small, anything & high, 0.01) + high
        yield f"{name}_few", rng.choice(anything[:11], rows)
        yield f"{name}_short_runs", _runs(rng, anything, 5, rows)
        yield f"{name}_long_runs", _runs(rng, anything, 300, rows)
        yield f"{name}_few_runs", _runs(rng, rng.choice(anything[:40], rows), 9, rows)
        yield f"{name}_sparse", _rare(rng, np.full(rows, 7, name), anything, 0.02)
        yield f"{name}_constant", np.full(rows, limits.max - 3, name)
        if limits.min < 0:
            yield f"{name}_around_zero", small - (1 << limits.bits // 3)
            yield f"{name}_negative_outliers", _rare(rng, small - (1 << limits.bits // 3), anything, 0.01)
        if limits.bits > 16:
            yield f"{name}_sequence", (np.arange(rows) * 3 + 11).astype(name)
            yield f"{name}_falling", (7 * rows - np.arange(rows) * 7).astype(name)
            yield f"{name}_rising", np.cumsum(rng.integers(0, 50, rows)).astype(name)
            yield f"{name}_many", rng.choice(anything[:3000], rows)


def floats(rng, rows):
    for name, bits in [("float32", "uint32"), ("float64", "uint64")]:
        anything = rng.integers(0, np.iinfo(bits).max, rows, bits).view(name)
        payloads = (anything.view(bits) | np.array(np.inf, name).view(bits)).view(name)
        special = _rare(rng, rng.choice(np.array([0.0, -0.0, np.inf, -np.inf], name), rows), payloads, 0.3)
        prices = (rng.integers(-5000, 90000, rows) / 100).astype(name)
        normal = rng.normal(size=rows).astype(name)
        yield f"{name}_bits", anything
        yield f"{name}_prices", prices
        yield f"{name}_prices_special", _rare(rng, prices, special, 0.02)
        yield f"{name}_normal", normal
        yield f"{name}_normal_special", _rare(rng, normal, special, 0.02)
        yield f"{name}_zeros", rng.choice(np.array([0.0, -0.0], name), rows)
        yield f"{name}_few", rng.choice(np.concatenate([normal[:9], special[:9]]), rows)
        yield f"{name}_runs", _runs(rng, normal, 20, rows)
        yield f"{name}_price_runs", _runs(rng, prices, 6, rows)
        yield f"{name}_sparse", _rare(rng, np.zeros(rows, name), normal, 0.02)
        yield f"{name}_whole", np.arange(rows).astype(name)
        yield f"{name}_constant", np.full(rows, -0.0, name)
    yield "float16_normal", rng.normal(size=rows).astype("float16")
    yield "float16_few", rng.choice(np.array([0.5, -1.25, np.inf], "float16"), rows)


def booleans(rng, rows):
    yield "random", rng.random(rows) < 0.5
    yield "rare", rng.random(rows) < 0.002
    yield "runs", _runs(rng, rng.random(rows) < 0.5, 400, rows)
    yield "true", np.ones(rows, bool)


def decimals(rng, rows):
    def of(unscaled, kind):
        context = decimal.Context(prec=80)
        return pa.array([decimal.Decimal(int(n)).scaleb(-kind.scale, context) for n in unscaled], kind)

    small = rng.integers(-9999, 9999, rows)
    yield "tiny", of(small // 101, pa.decimal128(2, 1))
    yield "money", of(small * 1001, pa.decimal128(15, 2))
    yield "few", of(rng.choice(small[:7], rows), pa.decimal128(9, 3))
    yield "small_in_wide", of(small, pa.decimal128(38, 10))
    yield "wide", of([int(n) * 10**30 + 1 for n in small], pa.decimal128(38, 4))
    yield "few_wide", of([int(n) * 10**30 + 1 for n in rng.choice(small[:7], rows)], pa.decimal128(38, 4))
    yield "widest", of([int(n) * 10**60 - 1 for n in small], pa.decimal256(70, 5))
    yield "constant", of([-(10**25)] * rows, pa.decimal128(30, 2))


def times(rng, rows):
    days = rng.integers(-30000, 20000, rows)
    seconds = days * 86400 + rng.integers(0, 86400, rows)
    yield "days", pa.array(days.astype("int32"), pa.date32())
    yield "days_in_ms", pa.array(days * 86400000, pa.date64())
    yield "seconds", pa.array(seconds, pa.timestamp("s"))
    yield "whole_seconds_in_ns", pa.array(seconds * 10**9, pa.timestamp("ns"))
    yield "whole_days_in_us", pa.array(days * 86400 * 10**6, pa.timestamp("us", "Europe/Paris"))
    yield "ms", pa.array(seconds * 1000 + rng.integers(0, 1000, rows), pa.timestamp("ms", "UTC"))
    yield "ms_in_us", pa.array((seconds * 1000 + rng.integers(0, 1000, rows)) * 1000, pa.timestamp("us"))
    yield "ticks", pa.array(1_700_000_000_000 + np.arange(rows) * 250, pa.timestamp("ms"))
    yield "constant", pa.array(np.full(rows, -12345), pa.timestamp("s"))
    yield "time_s", pa.array((seconds % 86400).astype("int32"), pa.time32("s"))
    yield "time_ns", pa.array(seconds % 86400 * 10**9 + 5, pa.time64("ns"))


def strings(rng, rows):
    words = ["", "a", "storm", "Zürich", "cumulonimbus", "雷雨", "a front that passes in the night"]
    picks = rng.integers(0, len(words), (rows, 3))
    numbers = rng.integers(0, 10**9, rows)
    yield "few", pa.array([words[n] for n in picks[:, 0]])
    yield "paths", pa.array([f"/{words[a]}/{words[b]}/{n}" for (a, b, _), n in zip(picks, numbers, strict=True)])
    yield "sentences", pa.array([" ".join(words[n] for n in row) + str(row[0] * k) for k, row in enumerate(picks)])
    yield "short", pa.array([f"{n % 100000:x}" for n in numbers])
    yield "runs", pa.array([words[n] for n in _runs(rng, picks[:, 0], 200, rows)])
    yield "rare", pa.array([str(n) if n % 97 == 0 else "usual" for n in numbers])
    yield "constant", pa.array([words[-1]] * rows)
    yield "binary", pa.array([rng.bytes(n % 23) for n in numbers])
    yield "binary_few", pa.array([bytes([0, 255, n]) * n for n in picks[:, 0]])


def nested(rng, rows):
    def lists(values, mask=None):
        ends = np.sort(rng.integers(0, len(values) + 1, rows + 1)).astype("int32")
        return pa.ListArray.from_arrays(pa.array(ends), pa.array(values), mask=mask)

    small, prices = rng.integers(0, 900, 3 * rows), rng.integers(0, 9000, 3 * rows) / 100
    words = pa.array([f"word {n}" for n in small], mask=small % 7 == 0)
    yield "list", lists(small)
    yield "list_of_floats", lists(pa.array(prices, mask=small % 5 == 0))
    yield "list_of_strings", lists(words)
    yield "list_of_lists", lists(lists(small.astype("int16")))
    yield "list_of_structs", lists(pa.StructArray.from_arrays([pa.array(small), words], ["n", "word"]))
    yield "same_lists", pa.array([[1, 2, 3]] * rows)
    yield "empty_lists", pa.array([[]] * rows, pa.list_(pa.int32()))
    inner = pa.StructArray.from_arrays([pa.array(prices[:rows]), words[:rows]], ["x", "word"])
    yield "struct", pa.StructArray.from_arrays([pa.array(small[:rows]), inner], ["n", "inner"])
    yield "nothing", pa.nulls(rows)


def vectors(rng, rows):
    values = (rng.integers(0, 9000, 3 * rows) / 100).astype("float32")
    yield "xyz", pa.FixedSizeListArray.from_arrays(pa.array(values), 3)
    yield "gaps", pa.FixedSizeListArray.from_arrays(pa.array(values, mask=values < 5), 3)
    yield "bytes", pa.FixedSizeListArray.from_arrays(pa.array(rng.integers(0, 9, 5 * rows, "uint8")), 5)
    yield "words", pa.FixedSizeListArray.from_arrays(pa.array([str(v) for v in values[: 2 * rows]]), 2)
    yield "same", pa.array([[1.5, 2.5]] * rows, pa.list_(pa.float64(), 2))


KINDS = {kind.__name__: kind for kind in (integers, floats, booleans, decimals, times, strings, nested, vectors)}
NULLS = {
    "none": lambda rng, rows: np.zeros(rows, bool),
    "some": lambda rng, rows: rng.random(rows) < 0.15,
    "runs": lambda rng, rows: _runs(rng, rng.random(rows) < 0.3, 150, rows),
    "most": lambda rng, rows: rng.random(rows) < 0.97,
    "all": lambda rng, rows: np.ones(rows, bool),
}


def table(kind, nulls="none", rows=20011):
    rng = np.random.default_rng(rows)
    rows_or_null = pa.array(np.arange(rows), mask=NULLS[nulls](np.random.default_rng(1), rows))
    columns = {name: pa.array(values) for name, values in KINDS[kind](rng, max(rows, 1))}
    if nulls == "none":
        return pa.table(columns).slice(0, rows)
    return pa.table({name: values.take(rows_or_null) for name, values in columns.items()})


def long_table(rows=700_001):
    """Many chunks, whose encodings change along each column, and which end at other rows in each."""
    rng = np.random.default_rng(rows)

    def changing(kind, prefix):
        parts = [values for name, values in KINDS[kind](rng, 150_000) if name.startswith(prefix)]
        return np.concatenate([parts[n] for n in rng.permutation(len(parts))])[:rows]

    prices = changing("floats", "float64")
    return pa.table(
        {
            "row": np.arange(rows),
            "int64": changing("integers", "int64"),
            "uint32": changing("integers", "uint32"),
            "int8": changing("integers", "int8"),
            "float64": pa.array(prices, mask=_runs(rng, rng.random(9) < 0.3, 90_000, rows) & (rng.random(rows) < 0.5)),
            "float32": changing("floats", "float32"),
            "codes": pa.array(rng.integers(0, 300, rows) * 10**15, mask=rng.random(rows) < 0.1),
            "name": pa.array([f"station {n}" for n in rng.integers(0, 200, rows) + np.arange(rows) // 5]),
            "flag": rng.random(rows) < 0.3,
        }
    )


def samples():
    for kind in KINDS:
        for nulls in NULLS:
            yield f"{kind}-{nulls}", lambda kind=kind, nulls=nulls: table(kind, nulls)
        yield f"compact-{kind}", lambda kind=kind: table(kind, "some")
        for rows in (0, 1, 1025):
            yield f"{kind}-{rows}-rows", lambda kind=kind, rows=rows: table(kind, "some" if rows > 1 else "none", rows)
    yield "long", long_table


def write(path, data, compact=False):
    import vortex.io

    if not compact:
        vortex.io.write(vortex.array(data), str(path))
    else:
        options = vortex.io.VortexWriteOptions.compact()
        (options.write if hasattr(options, "write") else options.write_path)(vortex.array(data), str(path))


def read(path):
    import vortex.io

    return vortex.open(str(path)).to_arrow().read_all()


def round_trip(path, data, compact):
    """Nothing if this release cannot write it, or cannot read what it wrote."""
    try:
        write(path, data, compact)
        return read(path)
    except BaseException:  # a panic is no Exception
        return None


def without_repeated_buffers(column):
    """One release gives each list the whole buffer of strings, of which an Arrow file would keep gigabytes."""
    is_affected = pa.types.is_list(column.type) and "string_view" in str(column.type)
    return pa.array(column.to_pylist(), column.type) if is_affected else column


def main(folder):
    for name, make in samples():
        path, data, compact = folder / f"{name}.vortex", make(), name.startswith("compact")
        back = round_trip(path, data, compact)
        if back is None:
            kept = [own for own in data.column_names if round_trip(path, data.select([own]), compact) is not None]
            back = round_trip(path, data.select(kept), compact) if kept else None
        if back is None:
            path.unlink(missing_ok=True)
            continue
        with pa.ipc.new_file(path.with_suffix(".arrow"), back.schema) as file:
            file.write_table(pa.table(list(map(without_repeated_buffers, back.columns)), schema=back.schema))


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]))
