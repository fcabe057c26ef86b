"""Filters against Python's own comparisons, which are exact between ints, floats, Decimals and times."""

import datetime as dt
import functools
import operator
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
import vortex_samples
from support import run_python
from vortex_support import assert_same_table

import squall as sq
from squall.vortex import col

pytest.importorskip("vortex")

RELATIONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
NUMBERS = [0, -1, 1, 2.5, -0.5, 0.1, -0.0, 127, 128, 255, 256, -129, 2**53 + 1, 2.0**53, 2**63 - 1, 2.0**63, 2**64 - 1]
NUMBERS += [-(2**63), 2**64, -(10**90), 1e300, 5e-324, 65504, float("inf"), float("-inf"), float("nan")]


def opened(table, folder):
    vortex_samples.write(folder / "x.vortex", table)
    return sq.vortex.open(folder / "x.vortex")


def check(array, literals, device, folder, as_python=lambda literal: literal):
    """Each value fills a zone of its own in one column, so that the statistics are put to the same test."""
    values = array.to_pylist()
    for repeats in (1, 8192):
        numbers = np.repeat(np.arange(len(array)), repeats)
        file = opened(pa.table({"x": array.take(numbers), "n": numbers}), folder)
        for literal in literals:
            for relation in RELATIONS:
                got = np.asarray(file.read("n", filter=relation(col("x"), literal), device=device).to("cpu")["n"])
                wanted = [
                    n for n, value in enumerate(values) if value is not None and relation(value, as_python(literal))
                ]
                assert np.array_equal(got, np.repeat(wanted, repeats)), (relation, literal)


@pytest.mark.parametrize("dtype", ["u1", "i1", "i4", "i8", "u8"])
def test_integers(dtype, device, tmp_path):
    least, greatest = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = [
        n
        for n in (least, least + 1, -1, 0, 1, 2, 3, 2**53, 2**53 + 1, greatest - 1, greatest)
        if least <= n <= greatest
    ]
    check(pa.array([*values, None], pa.from_numpy_dtype(dtype)), NUMBERS, device, tmp_path)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_floats(dtype, device, tmp_path):
    limits = np.finfo(dtype)
    values = [
        -np.inf,
        -0.5,
        -0.0,
        0.0,
        limits.smallest_subnormal,
        0.1,
        2.5,
        min(2.0**53, float(limits.max)),
        np.inf,
        np.nan,
        -np.nan,
        0,
    ]
    array = pa.array(np.array(values, dtype), mask=np.arange(len(values)) == len(values) - 1)
    check(array, NUMBERS, device, tmp_path)


def test_floats_beside_numbers_with_more_digits(device, tmp_path):
    near = [
        2**70 + 1,
        -(2**70) - 1,
        2**70 - 1,
        Decimal.from_float(0.1),
        Decimal("0.1"),
        Decimal("0.5" + 40 * "0" + "1"),
    ]
    far = [Decimal("1e-9999"), Decimal("-1e-9999"), Decimal("1e9999"), Decimal("-1e9999")]
    check(pa.array([2.0**70, -(2.0**70), 0.1, 0.5, 0.0, np.inf, -np.inf]), near + far, device, tmp_path)


def test_long_filters_work_up_to_their_limit(tmp_path):
    file = opened(pa.table({"id": np.arange(0, 9000, 1000)}), tmp_path)
    where = functools.reduce(operator.or_, [col("id") == n for n in range(4096)])
    np.testing.assert_array_equal(file.read(filter=where)["id"], [0, 1000, 2000, 3000, 4000])
    with pytest.raises(sq.ArgumentError, match="up to 4096 comparisons"):
        where |= col("id") == 5000


def test_long_filters_are_applied_and_freed_on_a_small_stack(tmp_path):
    opened(pa.table({"id": np.arange(0, 9000, 100)}), tmp_path)
    code = """
        import concurrent.futures, os, threading
        import numpy as np
        import squall as sq
        from squall.vortex import col

        def work():
            where, wanted = col("id") == 0, {0}
            for n in range(1, 4096):
                value = n * 37 % 90 * 100
                if n % 7 < 4:
                    where, wanted = where | (col("id") == value), wanted | {value}
                else:
                    where, wanted = (col("id") != value) & where, wanted - {value}
            assert np.asarray(sq.vortex.open(os.environ["FILE"]).read(filter=where)["id"]).tolist() == sorted(wanted)
            return len(wanted)

        # Under ASan, one frame of the decoder takes 320 KiB.
        threading.stack_size(4 << 20 if "libasan" in os.environ.get("LD_PRELOAD", "") else 128 << 10)
        print(concurrent.futures.ThreadPoolExecutor(1).submit(work).result())
    """
    assert 0 < int(run_python(code, FILE=str(tmp_path / "x.vortex"))) < 90


def test_a_filter_outlives_the_longer_ones_made_of_it(tmp_path):
    shorter = (col("id") == 1) | (col("id") == 3) | (col("id") == 4)
    longer = (shorter | shorter) & (col("id") > 1) & (col("id") < 4)
    file = opened(pa.table({"id": np.arange(9)}), tmp_path)
    np.testing.assert_array_equal(file.read(filter=longer)["id"], [3])
    del longer
    np.testing.assert_array_equal(file.read(filter=shorter)["id"], [1, 3, 4])


def test_a_nan_among_equal_values_is_not_skipped(device, tmp_path):
    file = opened(pa.table({"x": np.where(np.arange(30_000) == 20_000, np.nan, 1.5)}), tmp_path)
    assert file.read(filter=col("x") != 1.5, device=device).num_rows == 1


@pytest.mark.parametrize("kind", [pa.decimal128(9, 2), pa.decimal128(38, 2), pa.decimal256(70, 2)])
def test_decimals(kind, device, tmp_path):
    largest = Decimal("9" * (kind.precision - 2) + ".99")
    values = [largest.copy_negate(), Decimal("-0.1"), Decimal(0), Decimal("0.1"), Decimal("12.5"), largest, None]
    literals = [
        largest,
        largest.copy_negate(),
        Decimal("-0.105"),
        "12.50",
        "1.25E1",
        0.1,
        0,
        10**80,
        Decimal("1e-90"),
        2**64,
    ]
    check(pa.array(values, kind), literals, device, tmp_path, lambda literal: Decimal(str(literal)))


def test_times_before_and_after_1970(device, tmp_path):
    times = [
        dt.datetime(1969, 12, 31, 23, 59, 59),
        dt.datetime(1970, 1, 1),
        dt.datetime(1901, 2, 3),
        dt.datetime(2030, 1, 1),
    ]
    literals = [*times, dt.datetime(1969, 12, 31, 23, 59, 59, 1), dt.datetime(1, 1, 1), dt.datetime(9999, 1, 1)]
    for unit in ("s", "ns"):
        check(pa.array([*times, None], pa.timestamp(unit)), literals, device, tmp_path)
    check(pa.array([time.date() for time in times]), [time.date() for time in literals], device, tmp_path)
    check(
        pa.array([dt.time(0), dt.time(12, 30)], pa.time32("s")),
        [dt.time(12, 30), dt.time(12, 30, 0, 1)],
        device,
        tmp_path,
    )
    file = opened(
        pa.table({"day": [time.date() for time in times], "time": pa.array(times, pa.timestamp("ms", "UTC"))}), tmp_path
    )
    paris = dt.datetime(1970, 1, 1, 1, tzinfo=dt.timezone(dt.timedelta(hours=1)))
    for where in (col("time") == paris, col("time") == np.datetime64("1970"), col("day") == 0):
        assert pa.table(file.read("day", filter=where))["day"].to_pylist() == [dt.date(1970, 1, 1)]
    assert file.read(filter=col("day") < np.datetime64("1969-12-31T12:00")).num_rows == 2
    with pytest.raises(sq.ArgumentError, match="since midnight is not a value of timestamp"):
        file.read(filter=col("time") > dt.time(12))
    with pytest.raises(sq.ArgumentError, match="since 1970 is not a value of time"):
        opened(pa.table({"x": [dt.time(1)]}), tmp_path).read(filter=col("x") > paris)


def test_strings_and_booleans(device, tmp_path):
    # Statistics cut long strings short.
    words = ["", "a", "ab", "z" * 70, "z" * 70 + "a", "é", "\U0010ffff" * 20]
    check(pa.array([*words, None]), [*words, "b", "z" * 64, "z" * 71], device, tmp_path)
    check(pa.array([True, False, None]), [True, False, 2], device, tmp_path)


@pytest.mark.parametrize("kind", ["strings", "nested", "vectors", "decimals"])
def test_every_type_is_filtered(kind, device, tmp_path):
    data = vortex_samples.table(kind, "some")
    rows = np.arange(data.num_rows)
    key = np.where(rows // 8192 == 1, 100, rows * 7919 % 100)
    data = data.append_column("key", pa.array(key)).append_column("word", pa.array(np.where(rows % 3, "yes", "no")))
    table = opened(data, tmp_path).read(
        rows=(9, 20_000), filter=((col("key") < 30) & (col("word") == "no")) | (col("key") == 99), device=device
    )
    assert_same_table(
        table, data.filter((((key < 30) & (rows % 3 == 0)) | (key == 99)) & (rows >= 9) & (rows < 20_000))
    )
    assert_same_table(opened(data, tmp_path).read(filter=col("key") < 0, device=device), data.slice(0, 0))


def test_a_filter_that_does_not_fit_is_named(tmp_path):
    file = opened(pa.table({"n": [1], "word": ["a"], "list": [[1]], "price": [Decimal("1.5")]}), tmp_path)
    for where, message in [
        (col("m") > 1, "no column 'm' among 'n', 'word'"),
        (col("n") > "1", "column 'n': the text '1' is not a value of i64"),
        (col("n") > dt.date(2000, 1, 1), "column 'n': a time of"),
        (col("word") > 1, "column 'word': 1 is not a value of string"),
        (col("price") > "1,5", "the text '1,5' is not a value of decimal"),
        (col("list") == 1, r"list<i64\?>\? cannot be compared"),
    ]:
        with pytest.raises(sq.ArgumentError, match=message):
            file.read(filter=where)
    with pytest.raises(TypeError, match="with & and"):
        file.read(filter=0 < col("n") < 2)
    with pytest.raises(TypeError, match="but got None"):
        file.read(filter=col("n") > None)
