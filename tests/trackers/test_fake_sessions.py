"""A whole session through each fake of a maker's library, with a simulated participant."""

import subprocess
import sys

import numpy as np
import pytest

from gazeway.core.clock import host_time_s
from gazeway.sessions.reader import read_session
from gazeway.simulation.tracker import SimulatedTracker
from tests.support.devices.eyelink import EyeLinkEmulator
from tests.support.devices.tobii import TobiiEmulator
from tests.support.drivers import remote_source
from tests.support.recording_desk import Desk, until
from tests.support.studies import write_study

DEVICES = {
    "tobii 1": lambda person, screen: TobiiEmulator(person, screen, "1"),
    "tobii 2": lambda person, screen: TobiiEmulator(person, screen, "2"),
    "eyelink": lambda person, screen: EyeLinkEmulator(person),
}


def messages(edf):
    """Each with its time on the tracker's clock, less its delay."""
    for line in edf.read_text().splitlines():
        if line.startswith("MSG"):
            _, time_ms, text = line.split(maxsplit=2)
            delay_ms, _, rest = text.partition(" ")
            yield (rest, int(time_ms) - int(delay_ms)) if delay_ms.isdecimal() else (text, int(time_ms))


@pytest.mark.parametrize("name", DEVICES)
def test_calibrating_and_recording_in_the_window(name, tmp_path):
    desk = Desk(tmp_path)
    screen = desk.form.monitor_form.participant_screen()
    person = SimulatedTracker(screen, host_time_s, seed=1, rate_hz=250, errors="none")
    with DEVICES[name](person, screen) as device:
        try:
            device.fix_gaze((700.0, 90.0))
            desk.form.tracker_form.set_spec(device.spec)
            desk.set_up(write_study(tmp_path, follow_s=0.5))
            page = desk.connect()
            page.connection.tracker.settle_s = 0
            until(page.buttons["go"].isEnabled)
            page.buttons["calibrate"].click()
            until(lambda: page.advice.text().startswith("Calibrated"))
            desk.start()

            def go_on():
                if desk.runner.state == "paused":  # A busy computer can make the tracker seem silent.
                    desk.runner.resume()
                elif desk.runner.active and not desk.runner.step.duration_s:
                    desk.runner.advance()
                return not desk.runner.active

            until(go_on)
            session = desk.session()
        finally:
            desk.close()
    assert session.complete and session.header.tracker.simulated and session.header.tracker.rate_hz == 250
    assert [each.ok for each in session.calibrations] == [True]
    trials, rows = [each for each in session.trials if each.outcome == "completed"], session.samples.rows
    assert len(trials) == 2
    for trial in trials:
        own = rows[(session.samples.t_ms >= trial.start_ms) & (session.samples.t_ms < trial.end_ms)]
        assert len(own) == pytest.approx((trial.end_ms - trial.start_ms) / 4, rel=0.05)
        assert np.allclose([own["x_px"], own["y_px"]], [[700], [90]])
    if name == "eyelink":
        (file,) = device.files
        assert any(file in note.text for note in session.notes)
        sent = dict(messages(session.path.with_suffix(".edf")))
        assert {"TRIALID east", "TRIALID north", "TRIAL_RESULT 0"} <= sent.keys()
        end_ms = np.interp(trials[0].end_ms, session.samples.t_ms, rows["device_time_s"]) * 1000
        # The emulator stamps a message only at its next turn.
        assert -5 < sent["trial_end/east/completed"] - end_ms < 200


@pytest.mark.parametrize("cut", [False, True])
def test_on_the_command_line_the_session_is_saved_with_or_without_its_edf(cut, tmp_path):
    screen = "--screen-px", "1920x1080", "--screen-mm", "531x299", "--distance-mm", "650"
    study, out = write_study(tmp_path, follow_s=0.5), tmp_path / "out"
    with EyeLinkEmulator(remote_source(500)) as host:
        host.cuts_transfers = cut
        command = (
            "record",
            study,
            "--participant",
            "P01",
            "--out",
            out,
            "--tracker",
            host.spec,
            "--unattended",
        )
        done = subprocess.run(
            [sys.executable, "-m", "gazeway", *command, *screen],
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
    assert read_session(out / "P01.h5").complete, done.stderr
    assert (done.returncode, (out / "P01.edf").exists()) == (int(cut), not cut)
    assert (f"Copy {next(iter(host.files))} from the Host PC" in done.stderr) == cut
