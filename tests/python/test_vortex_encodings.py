"""Arrays that have broken other readers, and layouts and encodings that the default writer never chooses."""

import importlib.util

import numpy as np
import pyarrow as pa
import pytest
import vortex_builder as b
import vortex_samples
from vortex_support import assert_same_table

import squall as sq

UNSIGNED = ["u1", "u2", "u4", "u8"]
rng = np.random.default_rng(8)


@sq.jit
def both(values, valid):
    return values, valid


@pytest.fixture
def check(device, tmp_path):
    def run(kind, array, values, valid=None, judged=True, pads=True):
        wanted = pa.table(
            {"x": values if isinstance(values, pa.Array) else pa.array(values, mask=None if valid is None else ~valid)}
        )
        data = b.one_column(kind, array, len(values), pads)
        if judged and importlib.util.find_spec("vortex"):
            (tmp_path / "x.vortex").write_bytes(data)
            assert_same_table(vortex_samples.read(tmp_path / "x.vortex"), wanted)
        file = sq.vortex.open(data)
        assert_same_table(file.read(device=device), wanted)
        begin, end = len(values) // 3, len(values) - len(values) // 5
        assert_same_table(file.read(rows=(begin, end), device=device), wanted.slice(begin, end - begin))
        if pa.types.is_integer(wanted["x"].type) or pa.types.is_floating(wanted["x"].type):
            for first in (0, begin):
                column = file.load("x", device, rows=(first, len(values)))
                got, is_valid = (np.asarray(own.to("cpu")) for own in both(column.fill_null(0), column.valid))
                assert_same_table({"x": pa.array(got, mask=~is_valid)}, wanted.slice(first))

    return run


def below(bits, rows, dtype):
    return rng.integers(0, 2**bits - 1, rows, "u8", endpoint=True).astype(dtype)


def test_the_builder_packs_as_the_format_says():
    values = np.zeros(1024, "u4")
    values[325] = 6
    words = np.frombuffer(b.bitpacked(values, 3).buffers[0], "u4")
    assert {int(n): int(words[n]) for n in np.flatnonzero(words)} == {5: 0x80000000, 37: 1}


@pytest.mark.parametrize("dtype", UNSIGNED)
def test_every_width_unpacks(check, dtype):
    for width in range(8 * int(dtype[1]) + 1):
        values = below(width, 2051, dtype)
        check(dtype, b.bitpacked(values, width), values, judged=width < 8 * int(dtype[1]))


@pytest.mark.parametrize("dtype", UNSIGNED)
@pytest.mark.parametrize(("offset", "rows"), [(1000, 100), (1023, 1026), (1008, 2065), (1, 1024), (512, 1)])
def test_a_slice_straddles_one_more_block_than_its_length_needs(check, dtype, offset, rows):
    values = below(5, rows, dtype)
    check(dtype, b.bitpacked(values, 5, offset), values)


@pytest.mark.parametrize("dtype", UNSIGNED)
@pytest.mark.parametrize("offset", [700, 32])
@pytest.mark.parametrize("share", [0.02, 1])
def test_patches_in_a_slice_that_starts_inside_a_block(check, dtype, offset, share):
    values = np.where(rng.random(5000) < share, below(7, 5000, dtype) | 128, below(3, 5000, dtype))
    values[[0, -1]] = 255
    check(dtype, b.bitpacked(values, 3, offset, patch_offset=3 * 1024 + offset), values)


def test_patches_get_the_reference_too(check):
    stored = np.where(rng.random(3000) < 0.05, 10**6 + below(9, 3000, "i4"), below(4, 3000, "i4"))
    check("i4", b.frame_of_reference(-777, b.bitpacked(stored, 4)), stored - 777)


def test_a_frame_of_reference_wraps(check):
    stored = below(8, 3000, "u1")
    check("u1", b.frame_of_reference(np.uint8(200), b.primitive(stored)), stored + np.uint8(200))


@pytest.mark.parametrize("code_type", ["u1", "i2", "u4", "i8"])
def test_junk_codes_under_nulls(check, code_type):
    entries, valid = rng.normal(size=9), rng.random(4001) < 0.7
    codes = np.where(valid, rng.integers(0, 9, 4001), rng.integers(9, 2**62, 4001) | 64).astype(code_type)
    has_entry = np.arange(9) != 4
    array = b.dictionary(b.primitive(codes, valid), b.primitive(entries, has_entry), 9, code_type, True)
    own = np.where(valid, codes, 0)
    check("f8", array, entries[own], valid & has_entry[own])


def test_null_codes_of_an_empty_dictionary(check):
    nothing = np.zeros(50, bool)
    array = b.dictionary(b.primitive(below(8, 50, "u1"), nothing), b.primitive(np.zeros(0, "i4")), 0, "u1", True)
    check("i4", array, np.zeros(50, "i4"), nothing)


@pytest.mark.parametrize(("mean", "end_type"), [(1.01, "u2"), (4, "u4"), (700, "u8")])
def test_null_run_values_in_a_slice(check, mean, end_type):
    lengths = rng.geometric(1 / mean, int(9000 / mean) + 9)
    lengths[0] += 40
    of_runs, valid = below(64, len(lengths), "u8"), rng.random(len(lengths)) < 0.6
    array = b.run_end(np.cumsum(lengths).astype(end_type), b.primitive(of_runs, valid), offset=37)
    check("u8", array, np.repeat(of_runs, lengths)[37:-1], np.repeat(valid, lengths)[37:-1])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_zeros_nans_and_infinities_keep_their_bits(check, dtype):
    bits = f"u{dtype[1]}"
    special = np.array([0.0, -0.0, np.inf, -np.inf, np.inf, -np.inf, np.nan], dtype)
    special.view(bits)[4:] |= np.array([1, 12345, 77], bits)
    integers = rng.integers(-(10**6), 10**6, 3000).astype(f"i{dtype[1]}")
    values = integers.astype(dtype) * np.array(1e2, dtype) * np.array(1e-5, dtype)
    rows = [0, 1, 1023, 1024, 2000, 2998, 2999]
    values[rows] = special
    check(dtype, b.alp(b.primitive(integers), 2, 5, b.patches(rows, special)), values)
    for fill in special[[0, 1, 2, 6]]:
        values[:] = fill
        check(dtype, b.Node("vortex.constant", buffers=(b.scalar(fill),)), values)
        values[rows] = special
        check(dtype, b.sparse(fill, rows, special, offset=11), values)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("index_type", UNSIGNED)
@pytest.mark.parametrize("share", [0.003, 0.07, 1])
def test_patches_above_a_cascade_overwrite_it(check, dtype, index_type, share):
    integers = below(19, 6151, f"i{dtype[1]}")
    values = integers.astype(dtype) * np.array(1e2, dtype) * np.array(1e-5, dtype)
    rows = np.union1d(np.flatnonzero(rng.random(min(len(values), np.iinfo(index_type).max)) < share), [0, 255])
    values[rows] = rng.normal(size=len(rows))
    check(dtype, b.alp(b.bitpacked(integers, 19), 2, 5, b.patches(rows, values[rows], index_type=index_type)), values)


def test_an_unsigned_sequence_falls(check):
    check("u1", b.sequence(np.uint8(30), -10), np.array([30, 20, 10, 0], "u1"))
    check("i8", b.sequence(-(2**63), 2**62), np.array([-(2**63), -(2**62), 0, 2**62]), judged=False)


@pytest.mark.parametrize("dtype", [*UNSIGNED, "i4"])
@pytest.mark.parametrize("offset", [0, 901])
def test_delta(check, dtype, offset):
    values = np.cumsum(np.where(rng.random(4500) < 0.01, 100, below(3, 4500, "u8"))).astype(dtype)
    check(dtype, b.delta(values, offset), values)
    check(dtype, b.delta(values, offset, lambda deltas: b.bitpacked(deltas, 3)), values)


def test_deltas_of_deltas_take_linear_time(check):
    def nested(values, depth=40):
        return b.delta(values, 5, lambda deltas: nested(deltas, depth - 1)) if depth else b.primitive(values)

    values = below(32, 3000, "u4")
    check("u4", nested(values), values, judged=False)


def test_delta_with_nulls(check):
    """As vortex-data 0.76 reads it. The current release has no nulls among its deltas."""
    values, stored_valid = np.cumsum(below(3, 2000, "u4"), dtype="u4"), rng.random(2048) < 0.8
    array = b.delta(values, 7, lambda deltas: b.primitive(deltas, stored_valid))
    check("u4", array, values, stored_valid.reshape(2, 1024)[:, b.transposition()].ravel()[7:2007], judged=False)


@pytest.mark.parametrize("dtype", ["u1", "i4", "f8"])
@pytest.mark.parametrize("offset", [0, 555])
def test_rle(check, dtype, offset):
    values = np.repeat(below(7, 601, "u8"), [*rng.geometric(0.2, 300), 2500, *rng.geometric(0.2, 300)]).astype(dtype)
    valid = rng.random(len(values)) < 0.9
    check(dtype, b.rle(values, offset, first_start=19), values)
    check(dtype, b.rle(values, offset, valid), values, valid)


def test_booleans(check):
    values = rng.random(3001) < 0.5
    for offset in (0, 5):
        check("bool", b.bitmap(values, offset), values)
    check("bool", b.Node("vortex.bytebool", buffers=(values.tobytes(),)), values)
    check("bool", b.Node("vortex.bytebool", buffers=((values * np.uint8(128)).tobytes(),)), values, judged=False)


@pytest.mark.parametrize("dtype", UNSIGNED)
def test_buffers_without_padding(check, dtype):
    values = np.where(rng.random(3000) < 0.02, 200, below(6, 3000, dtype)).astype(dtype)
    lengths = rng.geometric(0.3, 3000)
    check(dtype, b.primitive(values), values, judged=False, pads=False)
    check(dtype, b.bitpacked(values, 6), values, judged=False, pads=False)
    runs = b.run_end(np.cumsum(lengths).astype("u4"), b.primitive(values))
    check(dtype, runs, np.repeat(values, lengths), judged=False, pads=False)


def test_chunks_inside_a_cascade(check):
    lengths = [1500, 0, 7, 2049]
    parts = [below(9, length, "i4") for length in lengths]
    valid = np.concatenate([np.ones(1507, bool), rng.random(2049) < 0.5])
    chunks = [
        b.bitpacked(parts[0], 9),
        b.primitive(parts[1]),
        b.primitive(parts[2]),
        b.primitive(parts[3], valid[1507:]),
    ]
    check("i4", b.frame_of_reference(-5, b.chunked(chunks, lengths)), np.concatenate(parts) - 5, valid)


def test_row_order_across_many_chunks_of_odd_lengths(check):
    lengths = rng.integers(0, 700, 300)
    values = rng.integers(0, 2**40, lengths.sum())
    parts = np.split(values, np.cumsum(lengths)[:-1])
    chunks = [
        b.flat(b.bitpacked(part, 40 + n % 9) if n % 3 and len(part) else b.primitive(part), len(part))
        for n, part in enumerate(parts)
    ]
    check("i8", b.Layout("vortex.chunked", len(values), chunks), values, judged=False)


def test_a_segment_longer_than_a_pinned_block(check):
    values = below(64, 1_200_001, "u8")
    check("u8", b.primitive(values), values, judged=False)


def test_a_list_view_out_of_order(check):
    elements, starts, sizes = np.arange(9, dtype="i2"), np.array([5, 0, 2, 0], "u4"), np.array([4, 3, 0, 1], "u1")
    children = (b.primitive(elements), b.primitive(starts), b.primitive(sizes), b.bitmap(np.array([1, 1, 1, 0], bool)))
    array = b.Node("vortex.listview", b.message(t1=9, t2=2, t3=0), (), children)
    check(["i2"], array, pa.array([[5, 6, 7, 8], [0, 1, 2], [], None], pa.list_(pa.int16())))


def test_layouts_nested_in_other_ways(device):
    x, y, codes = np.arange(6, dtype="i4"), np.arange(6) / 4, np.array([2, 0, 0, 5], "u1")

    def pair(x, y):
        return b.flat(b.Node("vortex.struct", children=(b.primitive(x), b.primitive(y))), len(x))

    def shared(values, codes):
        return b.Layout("vortex.dict", codes.rows, (values, codes), b.message(t1=0, t2=0))

    by_columns = b.Layout("vortex.struct", 6, (b.flat(b.primitive(x), 6), b.flat(b.primitive(y), 6)))
    of_codes = b.flat(b.primitive(codes), 4)
    twice = shared(b.flat(b.primitive(x), 6), shared(of_codes, b.flat(b.primitive(np.array([3, 0], "u1")), 2)))
    chunks = (
        pair(x, y),
        by_columns,
        shared(by_columns, of_codes),
        b.Layout("vortex.struct", 2, (twice, b.flat(b.primitive(y[[5, 2]]), 2))),
    )
    file = sq.vortex.open(b.build({"x": "i4", "y": "f8"}, b.Layout("vortex.chunked", 18, chunks)))
    rows = [*range(6), *range(6), *codes, 5, 2]
    assert_same_table(file.read(device=device), pa.table({"x": x[rows], "y": y[rows]}))
    assert_same_table(file.read("y", filter=sq.vortex.col("x") == 5, device=device), pa.table({"y": y[[5] * 4]}))


def test_null_rows_of_the_file_are_null_in_each_column(device):
    x, valid = np.arange(5, dtype="i4"), np.array([1, 0, 1, 1, 0], bool)
    layout = b.Layout("vortex.struct", 5, (b.flat(b.bitmap(valid), 5), b.flat(b.primitive(x), 5)))
    file = sq.vortex.open(b.build({"x": "i4", None: None}, layout))
    assert_same_table(file.read(device=device), pa.table({"x": pa.array(x, mask=~valid)}))
    with pytest.raises(sq.FileError, match="whole rows of it are null"):
        file.load("x", device)


def test_a_file_of_one_array(device):
    values = np.arange(5, dtype="f4")
    file = sq.vortex.open(b.build("f4", b.flat(b.primitive(values), 5)))
    assert_same_table(file.read(filter=sq.vortex.col("values") > 1, device=device), pa.table({"values": values[2:]}))
