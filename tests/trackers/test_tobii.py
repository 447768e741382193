import platform
import shutil
import sys
from threading import Event

import numpy as np
import pytest

from gazeway.core.errors import GazewayError
from gazeway.trackers.tobii import sdk
from gazeway.trackers.tobii.options import TobiiOptions
from tests.support.devices.faked import FakeLibrary
from tests.support.devices.tobii import FAILURE, SUCCESS, VERSIONS, TobiiEmulator
from tests.support.drivers import SCREEN, build, listening, remote_source


@pytest.fixture(params=VERSIONS)
def device(request):
    with TobiiEmulator(remote_source(60), SCREEN, request.param) as emulator:
        yield emulator


def calibrate(heard, show_target=lambda _: None, cancelled=None):
    heard.tracker.settle_s = 0
    return heard.tracker.calibrate(show_target, cancelled or Event())


def test_an_eye_counts_only_while_its_flag_is_set(device):
    device.fix_gaze((100, 50))
    device.shut_eye = "left"
    with listening(build(device.spec.replace("tet-tcp://", ""))) as heard:
        sample = heard.fresh()[-1]
    assert heard.info.name in ("tobii X60 (SDK 1.11.0)", "tobii Spark (SDK 2.1.0)")
    assert (heard.info.rate_hz, heard.info.pupil_unit) == (60, "mm")
    assert sample[["x_px", "y_px", "right_pupil"]].tolist() == pytest.approx((100, 50, 3.5))
    assert np.isnan(sample[["left_x_px", "left_pupil"]].tolist()).all()


def test_calibration_collects_where_the_targets_are_shown(device):
    shown = []
    device.blind_targets = [(0.9, 0.1)]
    with listening(build(device.spec)) as heard:
        assert calibrate(heard, shown.append) == "Both eyes are calibrated. 1 of 5 targets gave no data."
        heard.until(lambda: not device.calibrating)
    collected = [request[1:] for request in device.requests if request[0] == "collect"]
    assert collected.count((0.9, 0.1)) == 2
    assert np.allclose(np.multiply(list(dict.fromkeys(collected)), SCREEN.size_px), shown)


def test_calibration_mode_is_left_after_a_failure_and_a_cancel(device):
    with listening(build(device.spec)) as heard:
        device.verdict = FAILURE
        with pytest.raises(GazewayError, match="calibration failed"):
            calibrate(heard)
        cancelled = Event()
        with pytest.raises(GazewayError, match="cancelled"):
            calibrate(heard, lambda _: cancelled.set(), cancelled)
        device.verdict = SUCCESS
        assert calibrate(heard) == "Both eyes are calibrated."


def test_each_eye_is_judged_by_the_calibrations_points(device):
    with listening(build(device.spec)) as heard:
        device.shut_eye = "right"
        assert calibrate(heard) == "Only the left eye is calibrated, at 5 of 5 targets."
        verdict = calibrate(
            heard, lambda xy_px: setattr(device, "shut_eye", "left" if xy_px[0] < 500 else None)
        )
        assert verdict == "The left eye is calibrated at 3 of 5 targets, and the right eye at 5."


def test_a_loss_during_calibration_ends_it(device):
    with listening(build(device.spec)) as heard, pytest.raises(GazewayError, match="cable"):
        calibrate(heard, lambda _: device.stop())


def test_the_calibration_survives_a_power_cut(device):
    with listening(build(device.spec)) as heard:
        calibrate(heard)
        heard.until(lambda: heard.tracker._calibration)
        device.stop()
        heard.until(lambda: "cable and power" in heard.tracker.why_no_gaze())
        device.start()
        heard.fresh()
        assert device.calibration == "this participant's"


def test_with_no_address_only_a_lone_tracker_is_taken(device):
    with pytest.raises(GazewayError, match="No Tobii tracker was found"):
        build(device.discoverable()).open()
    with pytest.raises(GazewayError, match=f"several Tobii trackers: {device.address}"):
        build(device.discoverable(device.address, device.address)).open()
    with listening(build(device.discoverable(device.address))) as heard:
        assert heard.info.simulated


def test_a_rate_that_the_tracker_lacks(device):
    with pytest.raises(GazewayError, match=r"cannot run at 300 Hz\. Choose from 60"):
        build(device.spec + "&rate_hz=300").open()


def test_the_sdk_that_finds_the_tracker_is_taken_and_kept(device, monkeypatch):
    libraries = {
        name: FakeLibrary("tobii_research", version=version, addresses=[device.address])
        for name, version in VERSIONS.items()
    }
    monkeypatch.setattr(sdk, "uv_python", lambda name: [libraries[name].python])
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    right, wrong = ("1", "2") if device.model == "X60" else ("2", "1")
    with pytest.raises(GazewayError, match=r"No Tobii tracker was found.*SDK 2 finds no discontinued"):
        build(f"tobii?sdk={wrong}").open()
    with pytest.raises(GazewayError, match="cannot run at 300 Hz"):
        build("tobii?rate_hz=300").open()
    for spec in ("tobii", f"tobii://{device.address}"):
        with listening(build(spec)) as heard:
            assert heard.info.name.endswith(f"(SDK {VERSIONS[right]})")
            connections = len(device.pids)
            device.restart()
            heard.fresh()
            assert len(device.pids) == connections + 1


def test_a_named_python_with_the_other_sdk_is_refused(device):
    with pytest.raises(GazewayError, match="Leave out"):
        build(f"{device.spec}&sdk={2 if device.model == 'X60' else 1}").open()


def test_which_sdks_uv_fetches(monkeypatch):
    def packages(**options):
        return [" ".join(program.python) for program in sdk.programs_to_try(TobiiOptions(**options))]

    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(shutil, "which", lambda _: None)
    with pytest.raises(GazewayError, match="Install the program uv"):
        packages()
    monkeypatch.setattr(shutil, "which", lambda name: name)
    old, new = (
        f"uv run --no-project --python 3.10 --with tobii-research=={each}" for each in VERSIONS.values()
    )
    assert (packages(), packages(sdk="2")) == ([old, new], [new])
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    assert packages() == [new]
    with pytest.raises(GazewayError, match="Apple silicon"):
        packages(sdk="1")
