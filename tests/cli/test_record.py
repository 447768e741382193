"""`gazeway record` in a process of its own, through the real windows, with no display."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from gazeway.cli import main
from gazeway.sessions.reader import read_session
from gazeway.sessions.recovering.recovery import find_interrupted, recover
from tests.support.studies import write_study


@pytest.fixture
def record(tmp_path):
    study, started = write_study(tmp_path, overview_s=0.2, follow_s=1.3), []
    env = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}

    def record():
        options = ["--participant", "P7", "--tracker", "simulated", "--out", tmp_path, "--unattended"]
        command = [sys.executable, "-m", "gazeway", "record", study, *options, "--screen-px", "640x480"]
        started.append(subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True))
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


def first_trial_is_on_disk(folder):
    return any(b'"completed"' in part.read_bytes() for part in folder.glob("*.part"))


def test_a_killed_recording_is_recovered_and_resumes_at_its_trial(record, tmp_path):
    process = record()
    wait_for(lambda: first_trial_is_on_disk(tmp_path))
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
