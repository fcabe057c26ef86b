"""squall run on several ranks, and from its checkpoints."""

import json
import signal
import subprocess
import time

import pytest
from mpi_support import COMMAND, launch, needs_mpi
from support import ROOT

CURRENT = ["density-current", "--dx", "400", "--no-output"]


def report(ranks, *words, device="cpu"):
    return json.loads(launch(ranks, COMMAND, "run", *words, "--json", "--device", device).stdout)


def complaint(ranks, *words):
    done = launch(ranks, COMMAND, "run", *words, "--device", "cpu", check=False)
    assert done.returncode != 0
    return done.stderr


@needs_mpi
def test_any_number_of_ranks_gives_the_same_bits_also_from_a_checkpoint(device, tmp_path):
    wanted = report(None, *CURRENT, "--steps", 60, device=device)
    path = tmp_path / "new folder" / "state"
    for ranks in [1, 2, 3, 4]:
        got = report(ranks, *CURRENT, "--steps", 60, device=device)
        assert (got["ranks"], got["checksum"], got["min_theta_k"]) == (ranks, wanted["checksum"], wanted["min_theta_k"])
    assert report(2, *CURRENT, "--steps", 23, "--checkpoint", path, device=device)["checksum"] != wanted["checksum"]
    report(3, "density-current", "--no-output", "--steps", 41, "--restart", path, "--checkpoint", path, device=device)
    got = report(None, *CURRENT, "--steps", 60, "--restart", path, device=device)
    assert (got["checksum"], got["mass_drift"]) == (wanted["checksum"], wanted["mass_drift"])


def stop_while_writing(process, path):
    deadline = time.monotonic() + 500
    while process.poll() is None and time.monotonic() < deadline:
        if not path.exists() or not list(path.parent.glob(".*.partial")):
            continue
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.05)
        if list(path.parent.glob(".*.partial")):
            return
        process.send_signal(signal.SIGCONT)
    pytest.fail("the run was never seen writing")


def test_a_kill_in_the_middle_of_a_write_loses_nothing(tmp_path):
    path = tmp_path / "state"
    words = [
        COMMAND,
        "run",
        *CURRENT,
        "--device",
        "cpu",
        "--time",
        "9000",
        "--checkpoint",
        path,
        "--checkpoint-every",
        "1",
    ]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
        try:
            stop_while_writing(process, path)
        finally:
            process.kill()
    end = ["--time", 9000, "--steps", json.loads(path.read_bytes().split(b"\n")[1])["step"] + 5]
    assert report(None, *CURRENT, *end, "--restart", path)["checksum"] == report(None, *CURRENT, *end)["checksum"]


def test_a_run_goes_on_past_its_end_with_the_same_step(tmp_path):
    first = report(None, *CURRENT, "--dt", 0.7, "--time", 10, "--steps", 4, "--checkpoint", tmp_path / "state")
    assert report(None, *CURRENT, "--restart", tmp_path / "state")["time_s"] == 10
    second = report(None, *CURRENT, "--dt", 0.7, "--time", 15, "--restart", tmp_path / "state")
    assert second["dt_s"] == first["dt_s"] and 15 <= second["time_s"] < 15 + first["dt_s"]


def test_a_restart_writes_the_history_of_an_unbroken_run(tmp_path):
    rain = ["rain-column", "--dz", 1000, "--dt", 2]
    report(None, *rain, "--output", tmp_path / "whole")
    report(None, *rain, "--no-output", "--steps", 150, "--checkpoint", tmp_path / "state")
    report(None, *rain, "--output", tmp_path / "parts", "--restart", tmp_path / "state")
    assert len({(tmp_path / run / "rain-column.nc").read_bytes() for run in ["whole", "parts"]}) == 1


def test_a_wrong_or_damaged_checkpoint_is_refused_and_kept(tmp_path):
    path, other = tmp_path / "state", tmp_path / "other"
    report(None, *CURRENT, "--steps", 3, "--checkpoint", path)
    saved = path.read_bytes()
    assert saved.startswith(b"squall-checkpoint 1 ")
    assert "exists already" in complaint(None, *CURRENT, "--checkpoint", path)
    assert "not of bubble" in complaint(None, "bubble", "--restart", path)
    assert "has 64 for the columns, but the options give 128" in complaint(
        None, "density-current", "--dx", 200, "--restart", path
    )
    assert "for the precision" in complaint(None, *CURRENT, "--precision", "f32", "--restart", path)
    assert "for the seconds of a step" in complaint(None, *CURRENT, "--dt", 0.3, "--restart", path)
    assert "is at step 3, but the run ends at step 2" in complaint(None, *CURRENT, "--steps", 2, "--restart", path)
    assert "No such file" in complaint(None, *CURRENT, "--restart", other)
    for contents, cause in [
        (b"", "not a checkpoint"),
        (saved.replace(b"checkpoint 1", b"checkpoint 2", 1), "version 2 of the format"),
        (saved.replace(b'"step":3', b'"step":2', 1), "its header does not match"),
        (saved[:-1], "ends within 'w'"),
        (saved[:-9] + bytes([saved[-9] ^ 1]) + saved[-8:], "'w' does not match its checksum"),
    ]:
        other.write_bytes(contents)
        assert cause in complaint(None, *CURRENT, "--restart", other)
    assert path.read_bytes() == saved


@needs_mpi
def test_an_error_on_the_first_rank_alone_ends_the_job(tmp_path):
    (tmp_path / "file").touch()
    assert "rank 0 of 3: cannot write the checkpoint" in complaint(
        3, *CURRENT, "--checkpoint", tmp_path / "file" / "state"
    )


def test_a_checkpoint_of_version_1_opens():
    path = ROOT / "tests" / "python" / "version-1.checkpoint"
    got = report(None, "density-current", "--no-output", "--steps", 5, "--restart", path)
    assert (got["columns"], got["levels"], got["checksum"]) == (16, 4, "3446ed7f29417aab")
