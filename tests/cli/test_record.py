"""`gazeway record` in a process of its own, through the real windows, with no display."""

import os
import signal
import socket
import subprocess
import sys
import time
from unittest.mock import Mock

import numpy as np
import pytest

from gazeway.analysis.gaze.quality import trial_quality
from gazeway.cli import build_app, main
from gazeway.core.screen import Screen
from gazeway.recording.preparation import prepare_study
from gazeway.sessions.reader import read_session
from gazeway.sessions.recovering.recovery import find_interrupted, recover
from tests.support.sitting import Sitting
from tests.support.studies import write_study


@pytest.fixture
def record(tmp_path):
    study, started = write_study(tmp_path, overview_s=0.2, follow_s=1.3), []
    env = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}

    def record(**streams):
        options = ["--participant", "P7", "--tracker", "simulated", "--out", tmp_path, "--unattended"]
        command = [sys.executable, "-m", "gazeway", "record", study, *options, "--screen-px", "640x480"]
        started.append(
            subprocess.Popen(command, env=env, stdout=subprocess.PIPE, encoding="utf-8", **streams)
        )
        return started[-1]

    yield record
    for process in started:
        process.kill()
        process.communicate()


def wait_for(condition):
    deadline_s = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.05)
    return found


def second_trial_is_on_show(folder):
    journals = (part.read_bytes() for part in folder.glob("*.part"))
    return any(b'"phase_started"' in each.partition(b'"completed"')[2] for each in journals)


def test_a_killed_recording_is_recovered_and_resumes_at_its_trial(record, tmp_path):
    # The kill must fall in the first phase: cut in a later one, a trial stays one attempt.
    write_study(tmp_path, overview_s=3, follow_s=0.2)
    process = record()
    wait_for(lambda: second_trial_is_on_show(tmp_path))
    process.kill()
    killed_s = time.perf_counter()
    (interrupted,) = wait_for(lambda: find_interrupted(tmp_path))
    assert interrupted.next_plan_index == 1
    before = read_session(recover(interrupted))
    assert killed_s - before.samples.rows["host_time_s"][-1] < 0.5

    process = record()
    assert process.communicate(timeout=120)[0].strip() == str(before.path) and process.returncode == 0
    after = read_session(before.path)
    assert after.complete and after.header.screen.size_px == (640, 480)
    assert [trial.outcome for trial in after.trials] == ["completed", "interrupted", "completed"]
    kept = after.samples.rows[: len(before.samples.rows)]
    np.testing.assert_array_equal(kept["x_px"], before.samples.rows["x_px"])


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals between processes")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_with_a_saved_session(record, tmp_path, number):
    write_study(tmp_path, overview_s=600)
    process = record()
    wait_for(lambda: any(b"trial_started" in part.read_bytes() for part in tmp_path.glob("*.part")))
    process.send_signal(number)
    session = read_session(tmp_path / process.communicate(timeout=120)[0].strip())
    assert [trial.outcome for trial in session.trials] == ["interrupted"] and len(session.samples.rows)
    assert not list(tmp_path.glob("*.part"))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals between processes")
def test_a_suspended_program_leaves_a_gap_and_an_unusable_trial_and_says_why(record, tmp_path):
    write_study(tmp_path, overview_s=2.5, follow_s=0.3)
    process = record(stderr=subprocess.PIPE)
    wait_for(lambda: any(b"phase_started" in part.read_bytes() for part in tmp_path.glob("*.part")))
    process.send_signal(signal.SIGSTOP)
    time.sleep(3)
    process.send_signal(signal.SIGCONT)
    said = process.communicate(timeout=120)[1]
    session = read_session(tmp_path / "P7.h5")
    assert "suspended" in said and "disk" not in said and session.complete
    gap = max(session.gaps, key=lambda gap: gap.end_ms - gap.start_ms)
    assert gap.reason == "program suspended" and gap.end_ms - gap.start_ms > 2900
    struck = [trial.start_ms < gap.end_ms - 1500 < trial.end_ms for trial in session.trials]
    assert trial_quality(session)["usable"][struck].tolist() == [False]


def test_a_real_tracker_is_not_recorded_on_an_assumed_screen(tmp_path):
    arguments = ["record", str(write_study(tmp_path)), "--out", str(tmp_path), "--unattended"]
    with socket.create_server(("127.0.0.1", 0)) as server:
        arguments += ["--tracker", f"tcp://127.0.0.1:{server.getsockname()[1]}?columns=x,y&units=px"]
        with pytest.raises(SystemExit, match="Give --screen-mm WxH and --distance-mm N"):
            main([*arguments, "--participant", "P1", "--screen-px", "1920x1080"])
    assert not list(tmp_path.glob("*.h5*"))


def test_an_assumed_screen_and_pixels_far_from_square_are_named(tmp_path, capsys, monkeypatch, qapp):
    monkeypatch.setattr("gazeway.gui.record.command._Window", Mock())
    arguments = ["record", str(write_study(tmp_path)), "--out", str(tmp_path), "--unattended"]
    arguments += ["--participant", "P1", "--tracker", "simulated"]
    build_app()(arguments, standalone_mode=False)
    assert "taken to be 1280x1024 px" in capsys.readouterr().err
    screen = ["--screen-px", "1024x768", "--screen-mm", "528x297", "--distance-mm", "600"]
    build_app()([*arguments, *screen], standalone_mode=False)
    said = capsys.readouterr().err
    assert "not square" in said and "taken to be" not in said


@pytest.mark.parametrize(
    "option", [["--screen-mm", "528x422"], ["--distance-mm", "600"], ["--screen-px", "1920x1080"]]
)
def test_a_session_is_not_resumed_on_another_screen(tmp_path, monkeypatch, qapp, option):
    monkeypatch.setattr("gazeway.gui.record.command._Window", Mock())
    study = write_study(tmp_path)
    sitting = Sitting(prepare_study(study, Screen()), tmp_path)
    sitting.start()
    sitting.finish(run_on=False)
    arguments = ["record", str(study), "--out", str(tmp_path), "--unattended", "--participant", "P"]
    arguments += ["--tracker", "simulated"]
    with pytest.raises(SystemExit, match="begun on a screen of 1280x1024 px and 357x286 mm, 800 mm away"):
        main([*arguments, *option])
    build_app()([*arguments, "--screen-mm", "357x286"], standalone_mode=False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--participant", "taken", "--tracker", "mouse", "--unattended"], "already has a session"),
        (["--participant", "P1", "--tracker", "tobi", "--unattended"], "no tracker"),
        (["--participant", "P1", "--tracker", "mouse"], "no display"),
        (
            ["--participant", "P1", "--tracker", "simulated-glasses", "--markers", "printed", "--unattended"],
            "Learn",
        ),
    ],
)
def test_a_mistake_gives_one_message_and_touches_no_file(tmp_path, options, message):
    (tmp_path / "Taken.h5").write_text("mine")
    with pytest.raises(SystemExit, match=message):
        main(["record", str(write_study(tmp_path)), "--out", str(tmp_path), *options])
    assert [path.read_text() for path in tmp_path.glob("*.h5*")] == ["mine"]
