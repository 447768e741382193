"""A correction never outlives the calibration that it was measured on."""

import math
import time
from contextlib import closing, contextmanager

import pytest

from gazeway.core.clock import host_time_s
from gazeway.core.screen import Screen
from gazeway.recording.connection import Connection
from gazeway.recording.preparation import prepare_study
from gazeway.recording.session import CALIBRATING
from gazeway.recording.specs import Setting, parse_spec
from gazeway.trackers import protocol
from tests.support.drivers import EMULATED, SCREEN
from tests.support.sitting import Calibratable, Sitting
from tests.support.studies import write_study

CORRECTION = object()


def until(condition):
    deadline_s = host_time_s() + 20
    while not condition():
        assert host_time_s() < deadline_s
        time.sleep(0.01)


@contextmanager
def corrected(name):
    with EMULATED[name].make() as emulator:
        spec = parse_spec(emulator.spec)
        setting = Setting(SCREEN, host_time_s, markers=spec.markers(SCREEN))
        with closing(Connection(spec.build(setting), setting).start()) as connection:
            connection.wait_for_gaze(20)
            connection.correction = CORRECTION
            yield emulator, connection


def test_a_cancelled_pupil_calibration_drops_the_correction_and_asks_for_another():
    with corrected("pupil") as (capture, connection):
        capture.calibration_s = math.inf
        calibration = connection.calibrate()
        until(lambda: capture.calibrating_until_s)
        calibration.cancel()
        until(lambda: calibration.done)
        assert not calibration.ok and connection.correction is None
        assert connection.why_no_gaze().endswith("Calibrate again.")
        capture.calibration_s = 0.1
        calibration = connection.calibrate()
        until(lambda: calibration.ok and not connection.why_no_gaze())


@pytest.mark.parametrize("name", ["pupil", "gazepoint", "tobii"])
def test_a_calibration_in_the_makers_software_drops_the_correction(name):
    with corrected(name) as (emulator, connection):
        time.sleep(0.3)
        assert connection.correction is CORRECTION
        emulator.calibrate_in_own_software()
        until(lambda: connection.correction is None)


class Unabortable(Calibratable):
    def calibrate(self, show_target, cancelled):
        if self.waits and cancelled.wait(60):
            raise protocol.SpoiledCalibrationError("Calibrate again.")
        return super().calibrate(show_target, cancelled)


def test_no_trial_runs_on_a_spoiled_calibration(tmp_path):
    sitting = Sitting(
        prepare_study(write_study(tmp_path, follow_s=1, validation=""), Screen()), tmp_path, Unabortable
    )
    sitting.tracker.offset_px, sitting.tracker.waits = 100.0, True
    recording, runner = sitting.start(accepting=True), sitting.runner
    sitting.until(lambda: sitting.connection.correction)
    recording.call_calibration()
    for _ in range(2):
        runner.resume()
        sitting.until(lambda: recording.calibration)
        runner.skip()
        sitting.until(lambda: time.sleep(0.005) or not recording.calibration)
        assert (runner.state, runner.pause_reason, runner.step.kind) == ("paused", CALIBRATING, "calibration")
        assert sitting.connection.correction is None
    sitting.tracker.waits = False
    runner.resume()
    sitting.until(lambda: time.sleep(0.005) or not sitting.connection.spoiled_calibration)
    session = sitting.finish()
    assert session.complete
    assert [(each.ok, each.text) for each in session.calibrations] == [(True, "Calibrate again.")] * 2 + [
        (True, "Fine.")
    ]
