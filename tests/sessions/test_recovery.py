import os
import shutil
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from pathlib import Path

import h5py
import numpy as np
import pytest

from gazeway.cli import main
from gazeway.core.errors import GazewayError
from gazeway.core.samples import TrackerInfo
from gazeway.sessions.format.video import read_video
from gazeway.sessions.reader import find_sessions, read_session
from gazeway.sessions.recovering import joining, recovery
from gazeway.sessions.recovering.recovery import find_incomplete, find_interrupted, recover, recover_path
from gazeway.sessions.writing.writer import resume_session, start_session
from tests.support.recorder import numbered
from tests.support.sessions import (
    TRACKER,
    abandon,
    build_session,
    gaze_along_route,
    record_trial,
    tiny_header,
    tiny_stimuli,
)

GAZE = gaze_along_route()


def interrupt(folder, participant="P01", **header):
    """Leaves one trial completed and the next cut off."""
    writer = start_session(folder, tiny_header(participant, **header), tiny_stimuli(), separate_process=False)
    record_trial(writer, 0, 9000.0, GAZE)
    record_trial(writer, 1, 9003.0, GAZE, outcome=None)
    abandon(writer)
    return folder / f"{participant}.h5.part"


def resume(interrupted, tracker=TRACKER):
    """Runs the next trial, on a host clock that has started anew."""
    writer = resume_session(interrupted, tracker, separate_process=False)
    record_trial(writer, interrupted.next_plan_index, 12.0, GAZE + 1)
    return writer


def names(folder):
    return sorted(path.name for path in folder.iterdir() if path.suffix != ".lock")


def flip_byte(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 0xFF
    path.write_bytes(content)


@pytest.mark.parametrize(("wall_clock_moved_s", "second_part_ms"), [(600, 600_000), (-3600, 5390 + 1000)])
def test_parts_lie_on_one_rising_axis(tmp_path, monkeypatch, wall_clock_moved_s, second_part_ms):
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000.0)
    interrupt(tmp_path, tracker=TrackerInfo("real"))
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000.0 + wall_clock_moved_s)
    session = read_session(resume(*find_interrupted(tmp_path)).finish())

    assert [trial.start_ms for trial in session.trials] == pytest.approx([0, 3000, second_part_ms])
    assert [trial.outcome for trial in session.trials] == ["completed", "interrupted", "completed"]
    assert np.array_equal(session.samples.rows["y_px"], np.repeat([305, 305, 306], len(GAZE)))
    assert [(gap.start_ms, gap.end_ms) for gap in session.gaps] == [pytest.approx((5390, second_part_ms))]
    assert [part.tracker.name for part in session.parts] == ["real", "test"]
    assert session.parts[0].started_utc == "2027-01-15T08:00:00.000+00:00"
    assert session.header.tracker.simulated
    assert names(tmp_path) == ["P01.h5"]


def test_a_finished_session_resumes_and_its_earlier_file_is_kept(tmp_path):
    path = build_session(tmp_path, trials=3)
    before = path.read_bytes()
    abandon(resume(*find_incomplete(tmp_path)))
    assert path.read_bytes() == before
    assert find_incomplete(tmp_path) == []

    session = read_session(resume(*find_interrupted(tmp_path)).finish())
    assert [trial.name for trial in session.trials] == ["trial-1", "trial-2", "trial-3"]
    assert session.complete and len(session.samples.rows) == 3 * len(GAZE)
    assert (tmp_path / "P01.h5.earlier-1").read_bytes() == before
    assert find_sessions(tmp_path) == [path] and find_incomplete(tmp_path) == []


def test_two_looks_at_once_both_find_an_interrupted_recording(tmp_path, monkeypatch):
    interrupt(tmp_path)
    describe = recovery.describe
    # As on a network drive.
    monkeypatch.setattr(recovery, "describe", lambda path: time.sleep(1.3) or describe(path))
    with ThreadPoolExecutor(2) as threads:
        assert list(map(len, threads.map(find_interrupted, [tmp_path] * 2))) == [1, 1]


def test_a_session_resumes_once_and_with_its_kind_of_tracker(tmp_path):
    interrupt(tmp_path)
    [interrupted] = find_interrupted(tmp_path)
    with pytest.raises(GazewayError, match="same kind of tracker"):
        resume(interrupted, replace(TRACKER, gaze_frame="scene"))
    resume(interrupted).finish()
    with pytest.raises(GazewayError, match="resumed elsewhere"):
        resume(interrupted)


class Crash(BaseException):
    pass


def test_finishing_can_be_cut_off_before_any_step(tmp_path, monkeypatch):
    original = tmp_path / "original"
    build_session(original, trials=4)
    abandon(resume(*find_incomplete(original)))
    abandon(resume(*find_interrupted(original)))
    expected = read_session(recover_path(shutil.copytree(original, tmp_path / "whole") / "P01.h5"))

    for survived in count():
        folder, steps = shutil.copytree(original, tmp_path / str(survived)), count()

        def mortal(step, survived=survived, steps=steps):
            def run(*arguments, **options):
                # Once dead, a program cleans nothing up either.
                if next(steps) >= survived:
                    raise Crash
                return step(*arguments, **options)

            return run

        with monkeypatch.context() as patch:
            for owner, name in ((os, "link"), (os, "fsync"), (Path, "rename"), (Path, "unlink")):
                patch.setattr(owner, name, mortal(getattr(owner, name)))
            try:
                recover_path(folder / "P01.h5")
                break
            except Crash:
                pass
        session = read_session(recover_path(folder / "P01.h5"))
        assert session.trials == expected.trials
        assert session.samples.rows.tobytes() == expected.samples.rows.tobytes()
        assert [name for name in names(folder) if "earlier" not in name] == ["P01.h5"]
    assert survived >= 7


def test_a_copy_that_reads_back_wrong_never_replaces_the_part(tmp_path, monkeypatch):
    part = interrupt(tmp_path)
    write_stream = joining._write_stream

    def faulty(file, stream, *rest):
        checksum = write_stream(file, stream, *rest)
        if stream == "samples":
            file[stream][3] = file[stream][4]
        return checksum

    monkeypatch.setattr(joining, "_write_stream", faulty)
    with pytest.raises(GazewayError, match="copy differs"):
        recover(*find_interrupted(tmp_path))
    assert names(tmp_path) == [part.name]


def test_another_file_under_the_sessions_name_is_left_alone(tmp_path):
    interrupt(tmp_path)
    other = shutil.copy(build_session(tmp_path / "elsewhere"), tmp_path / "P01.h5")
    before = other.read_bytes()
    path = recover(*find_interrupted(tmp_path))
    assert path.name == "P01 (2).h5" and len(read_session(path).trials) == 2
    assert other.read_bytes() == before


def test_a_resumed_part_survives_damage_to_the_finished_file(tmp_path):
    path = build_session(tmp_path, trials=2)
    writer = resume(*find_incomplete(tmp_path))
    with h5py.File(path) as file:
        offset = file["samples"].id.get_chunk_info(0).byte_offset
    flip_byte(path, offset + 50)
    assert [trial.name for trial in read_session(writer.finish()).trials] == ["trial-2"]
    assert names(tmp_path) == ["P01 (2).h5", "P01.h5"]


@pytest.mark.parametrize("column", ["sequence", "x_px", "crc32"])
def test_a_torn_row_costs_only_itself_and_its_part_is_kept(tmp_path, capsys, column):
    with h5py.File(interrupt(tmp_path), "r+") as file:
        file["samples"][300, column] = 0
    with pytest.raises(SystemExit, match="0"):
        main(["recover", str(tmp_path)])
    assert "kept as" in capsys.readouterr().err
    x_px = read_session(tmp_path / "P01.h5").samples.rows["x_px"]
    assert np.array_equal(x_px, np.delete(np.tile(GAZE[:, 0], 2), 300))
    assert names(tmp_path) == ["P01.h5", "P01.h5.part.damaged-1"]


def test_a_torn_event_or_piece_of_video_costs_only_its_trial_or_frame(tmp_path):
    writer = start_session(tmp_path, tiny_header(), tiny_stimuli(), separate_process=False)
    frames = [bytes([number]) * 5000 for number in range(3)]
    for index, frame in enumerate(frames):
        writer.add_video_frame(record_trial(writer, index, 10.0 * index, GAZE), frame)
    abandon(writer)
    with h5py.File(tmp_path / "P01.h5.part", "r+") as file:
        phases = np.flatnonzero([b"phase_started" in text for text in file["journal"]["text"]])
        file["journal"][phases[1], "crc32"] = 0
        for row in (1, 2, 3):
            file["scene_video"][row, "crc32"] = 0
    session = read_session(writer.finish())
    assert [trial.outcome for trial in session.trials] == ["completed", "interrupted", "completed"]
    assert [jpeg for _, jpeg in read_video(session.path)] == frames[2:]


def test_a_bad_checksum_in_a_parts_index_does_not_hang_recovery(tmp_path):
    part = interrupt(tmp_path)
    flip_byte(part, part.read_bytes().rindex(b"EAIB") + 20)
    assert read_session(recover_path(tmp_path / "P01.h5")).header.participant == "P01"
    assert names(tmp_path) == ["P01.h5", "P01.h5.part.damaged-1"]


def test_damage_to_a_parts_stimuli_is_not_blamed_on_the_disk(tmp_path):
    with h5py.File(part := interrupt(tmp_path)) as file:
        offset = file["stimuli/1/picture_png"].id.get_chunk_info(0).byte_offset
    flip_byte(part, offset + 9)
    with pytest.raises(GazewayError, match=r"P01.h5.part is damaged"):
        recover_path(tmp_path / "P01.h5")
    assert names(tmp_path) == [part.name]


def test_recover_goes_on_past_a_bad_file_and_a_running_one(tmp_path, capsys):
    (tmp_path / "A.h5.part").write_bytes(b"")
    (tmp_path / "B.h5.part").write_bytes(interrupt(tmp_path).read_bytes()[:2000])
    running = start_session(tmp_path, tiny_header("C"), tiny_stimuli(), separate_process=False)
    with pytest.raises(SystemExit, match="Could not recover 2 of 4"):
        main(["recover", str(tmp_path)])
    printed = capsys.readouterr()
    assert "1 of 3 trials done" in printed.out and "C.h5 alone" in printed.out
    assert "A.h5.part is damaged" in printed.err and "B.h5.part is damaged" in printed.err
    assert names(tmp_path) == ["A.h5.part", "B.h5.part", "C.h5.part", "P01.h5"]
    assert read_session(running.finish()).trials == ()


def test_finishing_does_not_hold_the_samples_in_memory(tmp_path):
    writer = start_session(tmp_path, tiny_header(), tiny_stimuli(), separate_process=False)
    writer.add_samples(rows := numbered(0, 200_000))
    abandon(writer)
    tracemalloc.start()
    try:
        writer.finish()
        assert tracemalloc.get_traced_memory()[1] < rows.nbytes / 2
    finally:
        tracemalloc.stop()
