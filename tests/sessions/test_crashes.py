"""Real processes, killed; real disks, filled."""

import errno
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest

from gazeway.core.errors import GazewayError
from gazeway.sessions.reader import read_session
from gazeway.sessions.recovering.recovery import find_incomplete, find_interrupted, recover
from gazeway.sessions.writing import process
from gazeway.sessions.writing import writer as writer_module
from gazeway.sessions.writing.parts import PartReader, open_part
from gazeway.sessions.writing.writer import resume_session, start_session
from tests.support.recorder import FIRST_TRIAL_SAMPLES, launch, numbered, wait_until
from tests.support.sessions import (
    TRACKER,
    gaze_along_route,
    record_trial,
    tiny_header,
    tiny_stimuli,
    writer_pid,
)

KILL = getattr(signal, "SIGKILL", signal.SIGTERM)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def rows_on_disk(folder):
    with suppress(GazewayError), open_part(folder / "P01.h5.part") as file:
        return sum(map(len, PartReader(file).blocks("samples")))
    return 0


def count_numbered(path, after=0):
    """How many numbered samples the session holds, having checked every value of each."""
    rows = read_session(path).samples.rows[after:]
    assert rows.tobytes() == numbered(0, len(rows)).tobytes()
    return len(rows)


def start(folder, **options):
    return start_session(folder, tiny_header(), tiny_stimuli(), **options)


@pytest.fixture
def recorder(tmp_path):
    with launch(tmp_path, start_new_session=True) as program:
        try:
            yield program, int(program.stdout.readline())
        finally:
            program.kill()


@pytest.mark.parametrize(("victims", "seed"), [("program", 1), ("both", 2), ("both", 3)])
def test_a_killed_recording_resumes_at_the_trial_that_was_cut(tmp_path, recorder, victims, seed):
    program, writer_id = recorder
    # Later flushes show that the one with the second trial's start is whole.
    flushed = FIRST_TRIAL_SAMPLES
    for _ in range(3):
        flushed = wait_until(lambda least=flushed: (rows := rows_on_disk(tmp_path)) > least and rows)
    assert find_interrupted(tmp_path) == []
    moment = flushed + random.Random(seed).randrange(1500)
    wait_until(lambda: int(program.stdout.readline()) > moment)
    if victims == "both":
        os.kill(writer_id, KILL)
    program.kill()
    program.wait(60)

    [interrupted] = find_interrupted(tmp_path)
    assert interrupted.next_plan_index == 1
    assert count_numbered(recover(interrupted), FIRST_TRIAL_SAMPLES) >= flushed - FIRST_TRIAL_SAMPLES
    assert not list(tmp_path.glob("*.part*"))

    writer = resume_session(*find_incomplete(tmp_path), TRACKER, separate_process=False)
    record_trial(writer, 1, 5.0, gaze_along_route())
    assert [(t.name, t.attempt, t.outcome) for t in read_session(writer.finish()).trials] == [
        ("trial-1", 1, "completed"),
        ("trial-2", 1, "interrupted"),
        ("trial-2", 2, "completed"),
    ]


@posix_only
def test_the_writer_saves_what_it_was_sent_after_ctrl_c_ends_the_program(tmp_path, recorder):
    program, writer_id = recorder
    assert os.getpgid(writer_id) != program.pid
    os.kill(writer_id, signal.SIGINT)
    # Stopped, the writer cannot save these 200 samples until the program is gone.
    os.kill(writer_id, signal.SIGSTOP)
    try:
        wait_until(lambda: int(program.stdout.readline()) > 500)
        os.killpg(program.pid, signal.SIGINT)
        program.wait(60)
    finally:
        os.kill(writer_id, signal.SIGCONT)
    assert count_numbered(recover(*find_interrupted(tmp_path)), FIRST_TRIAL_SAMPLES) >= 200


def test_a_killed_writer_is_reported_and_finishing_saves_what_it_wrote(tmp_path):
    writer = start(tmp_path)
    writer.add_samples(numbered(0, 3000))
    wait_until(lambda: rows_on_disk(tmp_path) == 3000)
    assert writer.failure is None
    os.kill(writer_pid(writer), KILL)
    assert "ended unexpectedly" in wait_until(lambda: writer.failure)
    writer.add_samples(numbered(3000))
    assert count_numbered(writer.finish()) == 3000


@posix_only
def test_a_stalled_writer_is_reported_and_never_blocks_the_recorder(tmp_path, monkeypatch):
    writer = start(tmp_path)
    os.kill(writer_pid(writer), signal.SIGSTOP)
    try:
        writer.add_samples(numbered(0, 20_000))  # far more than a pipe holds
        with monkeypatch.context() as patch:
            patch.setattr(writer_module, "STALL_S", 0.1)
            assert "stopped answering" in wait_until(lambda: writer.failure)
    finally:
        os.kill(writer_pid(writer), signal.SIGCONT)
    assert count_numbered(writer.finish()) == 20_000


def test_time_that_the_program_slept_is_not_blamed_on_the_disk(tmp_path, monkeypatch):
    writer = start(tmp_path, separate_process=False)
    with monkeypatch.context() as patch:
        woken = SimpleNamespace(monotonic=lambda: time.monotonic() + 35, time=time.time)
        patch.setattr(writer_module, "time", woken)
        assert writer.failure is None
    writer.finish()


def test_the_writers_process_loads_no_qt():
    check = f"import sys, {process.__name__}; sys.exit(any('PySide' in name for name in sys.modules))"
    assert subprocess.call([sys.executable, "-c", check], timeout=60) == 0


def test_of_two_programs_that_race_for_an_id_one_records(tmp_path):
    with launch(tmp_path, "Zoë") as first, launch(tmp_path, "ZOË") as second:
        try:
            started = [bool(program.stdout.readline()) for program in (first, second)]
            assert sorted(started) == [False, True]
            assert b"Another Gazeway" in (second if started[0] else first).stderr.read()
        finally:
            first.kill()
            second.kill()
    assert len(find_interrupted(tmp_path)) == 1


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=6m", "tmpfs", tmp_path]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk is not allowed here")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def fill(folder):
    with pytest.raises(OSError) as raised:
        (folder / "filler").write_bytes(bytes(7_000_000))
    assert raised.value.errno == errno.ENOSPC


def test_recording_stops_while_the_disk_has_room_to_finish(small_disk):
    writer, sent = start(small_disk), 0
    while not writer.failure:
        assert sent < 100_000, "more than the disk holds"
        writer.add_samples(numbered(sent, 5000))
        sent += 5000
        wait_until(lambda sent=sent: writer.failure or rows_on_disk(small_disk) == sent)
    assert "nearly full" in writer.failure
    assert count_numbered(writer.finish()) == sent


def test_a_disk_filled_by_another_program_loses_nothing_that_was_flushed(small_disk):
    writer = start(small_disk)
    writer.add_samples(numbered(0, 3000))
    wait_until(lambda: rows_on_disk(small_disk) == 3000)
    fill(small_disk)
    assert "full" in wait_until(lambda: writer.failure)
    with pytest.raises(GazewayError, match=r"No space left.*Nothing is lost.*gazeway recover"):
        writer.finish()
    with pytest.raises(GazewayError, match="Make room"):
        start_session(small_disk, tiny_header("P02"), tiny_stimuli())
    (small_disk / "filler").unlink()
    assert count_numbered(recover(*find_interrupted(small_disk))) == 3000
    assert list(small_disk.iterdir()) == [small_disk / "P01.h5"]


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's file size")
def test_a_write_that_fails_inside_hdf5_loses_nothing_that_was_flushed(tmp_path):
    import resource

    writer = start(tmp_path)
    writer.add_samples(numbered(0, 3000))
    wait_until(lambda: rows_on_disk(tmp_path) == 3000)
    limit = (tmp_path / "P01.h5.part").stat().st_size + 100_000
    resource.prlimit(writer_pid(writer), resource.RLIMIT_FSIZE, (limit, limit))
    writer.add_samples(numbered(3000, 9000))
    assert "Could not write" in wait_until(lambda: writer.failure)
    assert 3000 <= count_numbered(writer.finish()) < 12_000


def test_low_space_stops_a_recording_and_refuses_the_next_on_any_system(tmp_path, monkeypatch):
    writer = start(tmp_path, separate_process=False)
    low = shutil.disk_usage(tmp_path)._replace(free=process.RESERVE_BYTES)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: low)
    assert "nearly full" in wait_until(lambda: writer.failure)
    writer.add_samples(numbered(0))
    assert np.array_equal(read_session(writer.finish()).samples.rows["x_px"], np.arange(50))
    with pytest.raises(GazewayError, match="too full to record"):
        start_session(tmp_path, tiny_header("P02"), tiny_stimuli())
    assert not list(tmp_path.glob("P02*"))
