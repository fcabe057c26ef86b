"""Timing in one process. No test depends on how long anything takes."""

import dataclasses

import numpy as np
import pytest
from support import I, J, noise, place, slope, slope_of

import squall as sq

QUICKLY = {"seconds": 1e-3, "peak_gb_per_s": 1e30}
VALUES = noise(11, 23)


def test_measure_takes_the_outputs_that_a_call_returns(device):
    u = place(VALUES, device)
    result = sq.bench.measure(
        lambda: slope(u), inputs=u, check=lambda: np.asarray(slope(u).to("cpu")) == slope_of(VALUES), **QUICKLY
    )
    assert (result.status, result.least_bytes, result.is_flushed) == ("verified", 2 * VALUES.nbytes, True)
    assert result.median_ms == pytest.approx(np.median(result.samples_ms))
    assert [kernel.name for kernel in result.kernels] == ([] if device == "cpu" else ["squall_slope_kernel0"])
    assert f"verified, checksum {result.checksum}" in str(result)
    assert (
        result.checksum == sq.bench.measure(lambda: place(slope_of(VALUES).T.copy(), dims=(I, J)), **QUICKLY).checksum
    )


@pytest.mark.parametrize(
    ("check", "status"),
    [
        (None, "unchecked"),
        (lambda: np.True_, "verified"),
        (lambda result: result is VALUES, "verified"),
        (lambda: (True, {"u": [np.False_]}), "wrong"),
        (lambda: np.testing.assert_equal(1, 2), "wrong"),
        (lambda: np.array([True, False]), "wrong"),
        (lambda: 0, "wrong"),
    ],
)
def test_a_check_may_answer_or_assert(check, status):
    assert sq.bench.measure(lambda: VALUES, check=check, is_warm=True, **QUICKLY).status == status


def test_arrays_are_found_in_structures_and_broadcast_ones_count_once():
    state = dataclasses.make_dataclass("State", ["u", "rest"])(VALUES, {"v": [VALUES[0], None, "text"], "c": 0.5})
    result = sq.bench.measure(lambda: np.broadcast_to(VALUES[0], (1000, 23)), inputs=state, is_warm=True, **QUICKLY)
    assert result.least_bytes == 8 * (11 * 23 + 23 + 1 + 23)


def test_a_compressed_column_counts_with_its_own_bytes_and_its_values(device, tmp_path):
    values = np.arange(20_001) * 7 % 1000
    sq.vortex.write(tmp_path / "x.vortex", {"x": values, "gaps": np.ma.masked_equal(values, 7)})
    file = sq.vortex.open(tmp_path / "x.vortex")
    column, total = file.load("x", device), sq.jit(lambda x: sq.sum(x))
    decoded, other = column.decode(), file.load("gaps", device).fill_null(8)

    def on(x):
        return sq.bench.Work(lambda: total(x), inputs=[x], is_warm=True)

    comparison = sq.bench.compare(on(decoded), on(column), **QUICKLY)
    assert (comparison.base.least_bytes, comparison.head.least_bytes) == (values.nbytes + 8, column.bytes + 8)
    assert comparison.notes == comparison.changes == []
    assert "the workloads differ" in str(sq.bench.compare(on(other), on(column), **QUICKLY))
    with pytest.raises(sq.ArgumentError, match="column 'gaps' has 20 nulls"):
        sq.bench.measure(lambda: values, inputs=[file.load("gaps", device)])


def test_compare_says_where_rounding_changed(device):
    u = place(VALUES, device)
    divide, multiply = sq.jit(lambda x: x / 3), sq.jit(lambda x: x * (1 / 3))
    comparison = sq.bench.compare(lambda: divide(u), lambda: multiply(u), inputs=[u], is_warm=True, **QUICKLY)
    differences = np.abs(VALUES / 3 - VALUES * (1 / 3))
    j, i = np.unravel_index(differences.argmax(), differences.shape)
    (change,) = comparison.changes
    assert (change.count, change.ulps, change.difference) == (np.count_nonzero(differences), 1, differences.max())
    assert change.worst == f"j = {j}, i = {i}"
    assert comparison.low <= comparison.ratio <= comparison.high
    assert "bits changed in output 0" in str(comparison)


def test_numpy_is_compared_with_squall_by_position_and_other_workloads_are_noted():
    u = place(VALUES[:, :11], dims="lat lon")
    copy = sq.jit(lambda x: x)
    comparison = sq.bench.compare(lambda: VALUES[:, :11], lambda: copy(u), is_warm=True, **QUICKLY)
    assert "with the same bits" in str(comparison) and comparison.notes == []
    smaller = sq.bench.compare(lambda: VALUES, lambda: copy(u), is_warm=True, **QUICKLY)
    assert "the workloads differ: output 0 is f64 (axis-2: [0, 11), axis-1: [0, 23))" in str(smaller)


def test_pytorch_is_timed_on_its_own_stream(torch, gpu):
    x = torch.rand(100, 70, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        result = sq.bench.measure(lambda: 2 * x, inputs=x, **QUICKLY)
    assert result.checksum == sq.bench.measure(lambda: 2 * x.cpu().numpy(), **QUICKLY).checksum
    assert result.host_ms > 0


def test_mistakes_are_named_and_exceptions_pass():
    with pytest.raises(TypeError, match=r"as in lambda: step\(u\)"):
        sq.bench.measure(VALUES)
    with pytest.raises(sq.ArgumentError, match="returns nothing"):
        sq.bench.measure(lambda: None)
    with pytest.raises(TypeError, match="secnds"):
        sq.bench.measure(lambda: VALUES, secnds=1)
    with pytest.raises(sq.ArgumentError, match=r"such as 0\.05 for 5%, not 5"):
        sq.bench.compare(lambda: VALUES, lambda: VALUES, threshold=5)
    with pytest.raises(TypeError, match="the check returned None"):
        sq.bench.measure(lambda: VALUES, check=lambda: None)
    with pytest.raises(ZeroDivisionError):
        sq.bench.compare(lambda: 1, lambda: 1 / 0, outputs=VALUES, **QUICKLY)
    suite = sq.bench.Suite().add("a", print)
    with pytest.raises(sq.ArgumentError, match="'a' is taken"):
        suite.add("a", print)
    with pytest.raises(sq.ArgumentError, match="no case 'b'"):
        suite.add_peer("b", "peer", print)
