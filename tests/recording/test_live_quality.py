"""Gaze and time stamps that look sound and are not, as the operator's checks judge them."""

import json
import socket
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np
import pytest

from gazeway.cli import build_app
from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.recording.checks import tracker_checks
from gazeway.recording.connection import Connection
from gazeway.recording.preparation import prepare_study
from gazeway.recording.session import Recording
from gazeway.recording.specs import Setting, parse_spec
from tests.support.sitting import Faulty, Sitting, outcomes
from tests.support.studies import write_study


class Tampered(Faulty):
    stamp = place = None

    def read(self):
        reading = super().read()
        rows = reading.samples.copy()
        if self.stamp:
            rows["device_time_s"] = self.stamp(rows["device_time_s"])
        if self.place:
            rows["x_px"], rows["y_px"] = self.place(rows["x_px"], rows["y_px"])
        return replace(reading, samples=rows)


@pytest.fixture(scope="module")
def study(qapp, tmp_path_factory):
    return prepare_study(write_study(tmp_path_factory.mktemp("study"), overview_s=6, follow_s=2), Screen())


@pytest.fixture
def sitting(study, tmp_path):
    return Sitting(study, tmp_path, Tampered)


def checks_of(sitting):
    return {check.name: check for check in tracker_checks(sitting.connection)}


@pytest.mark.parametrize(
    ("place", "cause"), [(lambda x, y: (x + 3000, y), "off the screen"), (lambda x, y: (500, 400), "frozen")]
)
def test_gaze_off_the_screen_or_frozen_is_lost_to_the_operator(sitting, place, cause):
    recording = sitting.start()
    sitting.wait(2)
    assert checks_of(sitting)["link"].status == "ok" and not recording.warnings()
    sitting.tracker.place = place
    sitting.wait(2.5)
    link = checks_of(sitting)["link"]
    assert link.status == "warning" and cause in link.text and recording.warnings() == [link.text]
    assert sitting.connection.live().loss == pytest.approx(1)
    assert not sitting.connection.recent_gaze().valid.any()
    sitting.finish(run_on=False)


def test_gaze_frozen_on_the_target_does_not_pass_a_check(qapp, tmp_path):
    path = write_study(tmp_path, follow_s=1, validation="before = false, after = false, between = true")
    sitting = Sitting(prepare_study(path, Screen()), tmp_path, Tampered)
    recording = sitting.start()
    sitting.until_step("target")
    sitting.tracker.place = lambda x, y: (640, 512)
    sitting.until(lambda: recording.review or sitting.runner.step.kind == "stimulus")
    assert recording.review and recording.review.validation.verdict == "poor"
    sitting.finish(run_on=False)


@pytest.mark.parametrize(
    ("stamp", "fault"),
    [
        (lambda t: t / 1000, "1,000 times too slowly"),
        (lambda t: t * 1000, "1,000 times too fast. They seem to count in ms"),
        (lambda t: t * 0 + 7, "do not advance"),
        (np.floor, "whole seconds"),
    ],
)
def test_stamps_that_keep_no_time_turn_the_check_red_and_hold_back_the_start(sitting, tmp_path, stamp, fault):
    sitting.tracker.stamp = stamp
    sitting.wait(2)
    clock = checks_of(sitting)["clock"]
    assert clock.status == "failed" and fault in clock.text
    with pytest.raises(GazewayError, match="time stamps"):
        sitting.start()
    assert not list(tmp_path.iterdir())


def test_a_reset_a_backlog_and_stamps_in_pairs_are_no_wrong_unit(sitting):
    sitting.clock.advance(20)
    for stamp in (None, lambda t: t - 70_000, lambda t: np.round(t * 30) / 30):
        sitting.tracker.stamp = stamp
        for _ in range(50):
            sitting.step()
            assert checks_of(sitting)["clock"].status != "failed"


@contextmanager
def sender(line, time_unit):
    """Sends `line(seconds)` at about 100 Hz. Yields its SPEC."""
    done = threading.Event()

    def serve():
        with suppress(OSError), server.accept()[0] as client:
            while not done.wait(0.01):
                client.sendall(f"{line(time.perf_counter())}\n".encode())

    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        try:
            yield f"tcp://127.0.0.1:{server.getsockname()[1]}?columns=time,x,y&units=px&time_unit={time_unit}"
        finally:
            done.set()
            thread.join()


def test_a_stream_in_seconds_opened_as_milliseconds_starts_no_session_and_names_the_unit(study, tmp_path):
    setting = Setting(study.screen, time.perf_counter)
    with sender(lambda t: f"{t:.4f},{500 + t % 1:.3f},400", "ms") as spec:
        connection = Connection(parse_spec(spec).build(setting), setting).start()
        try:
            connection.wait_for_gaze(2)
            with pytest.raises(GazewayError, match='Give "time_unit=s"'):
                Recording.new(study, tmp_path, "P", 1, connection, separate_process=False)
        finally:
            connection.close()


@pytest.mark.parametrize(
    ("x_px", "kind"), [(lambda t: 500, "frozen"), (lambda t: 5000 + t % 1, "off_screen")]
)
def test_the_check_command_counts_neither_as_valid(capsys, x_px, kind):
    with sender(lambda t: f"{t:.4f},{x_px(t):.3f},400", "s") as spec:
        options = ["--tracker", spec, "--seconds", "2.5", "--screen-px", "1280x1024", "--json"]
        build_app()(["check", *options], standalone_mode=False)
    heard = json.loads(capsys.readouterr().out)
    assert heard["valid_samples"] == 0 and heard[f"{kind}_samples"] == heard["samples"] > 0


def test_a_sleep_that_the_host_clock_does_not_count_cuts_the_phase(sitting, monkeypatch):
    monkeypatch.setattr("gazeway.recording.session.slept_s", lambda: 0.0)
    recording = sitting.start()
    sitting.until_step("stimulus")
    monkeypatch.setattr("gazeway.recording.session.slept_s", lambda: 600.0)
    recording.note_turn()
    assert sitting.runner.state == "paused" and "asleep" in recording.warnings()[0]
    session = sitting.finish(run_on=False)
    assert outcomes(session) == [("east", "interrupted")] and session.gaps[0].reason == "program suspended"
