import math
import re
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeway.core.clock import host_time_s
from gazeway.core.errors import GazewayError
from gazeway.core.gaze import Gaze
from gazeway.core.samples import blank_samples
from gazeway.fixations.methods import DETECTORS
from gazeway.recording.acquisition import SILENCE_S
from gazeway.trackers.cameras import default_camera
from gazeway.trackers.eyes import covered_by_other_eye
from gazeway.trackers.protocol import SpoiledCalibrationError
from gazeway.trackers.pupil.messages import gaze_sample
from tests.support.devices.pupil import Pairing, PupilEmulator
from tests.support.drivers import build, listening
from tests.support.head_mounted import SCREEN, assert_shows_the_scene_on_time, glasses_source, next_frame

SIZE_PX = 1280, 720


@given(st.floats(-2, 2), st.floats(0.01, 2))
def test_y_is_flipped_and_eye_0_is_the_right_one(x, y):
    pupil = {"id": 0, "diameter_3d": 3.4}
    gaze = {"norm_pos": [x, y], "confidence": 0.9, "timestamp": -5.0, "base_data": [pupil], "old": {0: []}}
    (sample,) = gaze_sample(msgpack.packb(gaze), SIZE_PX)
    assert (sample["x_px"], sample["y_px"]) == pytest.approx((1280 * x, 720 - 720 * y), abs=1e-9)
    assert (sample["right_y_px"], sample["right_pupil"], sample["device_time_s"]) == (sample["y_px"], 3.4, -5)
    assert np.isnan([sample["left_x_px"], sample["left_pupil"]]).all()


def test_every_frame_format_shows_the_scene():
    camera = default_camera("core", *SIZE_PX)
    glasses = glasses_source(camera)
    with PupilEmulator(glasses) as emulator, listening(build(emulator.spec)) as link:
        for emulator.frame_format in ("jpeg", "gray", "bgr", "yuv"):
            frame = next_frame(link)
            assert frame.camera == camera
            assert_shows_the_scene_on_time(frame, glasses)
        assert link.skipped == 0


def test_a_capture_that_quits_is_not_said_to_be_connected_or_uncalibrated():
    with PupilEmulator(glasses_source()) as emulator, listening(build(emulator.spec)) as link:
        link.fresh()
        emulator.stop()
        link.until(lambda: host_time_s() - link.samples["arrival_time_s"][-1] > SILENCE_S)
        assert re.search("still running|Start Pupil Capture", link.tracker.why_no_gaze())


def test_a_camera_file_must_hold_the_size_of_the_video(tmp_path):
    path = tmp_path / "Cam.intrinsics"
    lens = {"camera_matrix": [[400, 0, 320], [0, 400, 240], [0, 0, 1]], "dist_coefs": [[0] * 5]}
    with PupilEmulator(glasses_source()) as emulator:
        path.write_bytes(msgpack.packb({"(1280, 720)": lens}))
        with pytest.raises(GazewayError, match="640x480"):
            build(f"{emulator.spec}?camera={path}").open()
        path.write_bytes(msgpack.packb({"(640, 480)": lens}))
        with listening(build(f"{emulator.spec}?camera={path}")) as link:
            assert next_frame(link).camera.fx_px == 400


def test_gaze_waits_for_a_calibration_that_succeeds():
    emulator = PupilEmulator(glasses_source(), calibrated=False, calibration_failure="Not enough pupil data.")
    with emulator, listening(build(emulator.spec)) as link:
        link.until(lambda: "Calibrate first" in link.tracker.why_no_gaze())
        with pytest.raises(GazewayError, match=r"failed\. Not enough pupil data\. Check"):
            link.tracker.calibrate(print, Event())
        assert not len(link.tracker.read().samples)
        emulator.calibration_failure = None
        assert "successful" in link.tracker.calibrate(print, Event())
        assert np.isfinite(link.fresh(200)["x_px"]).any()


def test_a_calibration_ends_when_it_is_cancelled_or_capture_restarts():
    with PupilEmulator(glasses_source()) as emulator, ThreadPoolExecutor() as pool:
        emulator.calibration_s = math.inf
        with listening(build(emulator.spec)) as link:
            cancelled = Event()
            emulator.calibration_failure = "Not sufficient reference data available."
            for interrupt, message in ((cancelled.set, "cancelled.*keeps"), (emulator.restart, "connection")):
                cancelled.clear()
                calibrating = pool.submit(link.tracker.calibrate, print, cancelled)
                link.until(lambda: emulator.calibrating_until_s)
                interrupt()
                with pytest.raises(GazewayError, match=message):
                    calibrating.result(20)
                link.until(lambda: not emulator.calibrating_until_s)
                link.fresh()


def test_escape_in_captures_own_window_spoils_the_calibration():
    with PupilEmulator(glasses_source()) as emulator, ThreadPoolExecutor() as pool:
        emulator.calibration_s = math.inf
        with listening(build(emulator.spec)) as link:
            calibrating = pool.submit(link.tracker.calibrate, print, Event())
            link.until(lambda: emulator.calibrating_until_s)
            emulator.press_escape(targets=4)
            with pytest.raises(SpoiledCalibrationError, match="few targets"):
                calibrating.result(20)


def test_a_poor_eye_is_lost_but_kept_and_late_samples_keep_their_time():
    with PupilEmulator(glasses_source(), poor_eye="left") as emulator:
        emulator.fix_gaze((500.0, 100.0))
        with listening(build(emulator.spec)) as link:
            samples = link.fresh(200)
            assert link.jumps == []
    poor, good = samples[samples["confidence"] < 0.6], samples[samples["confidence"] >= 0.6]
    assert min(len(poor), len(good)) > 80
    assert np.isnan(poor["x_px"]).all()
    assert np.isfinite(poor["left_x_px"]).all()
    assert good["right_x_px"] == pytest.approx(500)
    assert np.diff(samples["host_time_s"]).min() == pytest.approx(-0.05, abs=0.01)
    assert np.ptp(samples["host_time_s"] - samples["device_time_s"]) < 0.02


def three_looks_and_a_blink(poor_eye):
    """As the driver would hand them over, in order of time."""
    truth = blank_samples(400)
    truth["device_time_s"] = np.arange(400) / 200
    for eye in ("left", "right"):
        truth[f"{eye}_x_px"], truth[f"{eye}_y_px"] = np.repeat([200, 600, np.nan, 1000], 100), 300
    pairing = Pairing(200)
    messages = filter(None, map(pairing.gaze, pairing.pupils(truth, SIZE_PX, poor_eye)))
    samples = np.concatenate([gaze_sample(msgpack.packb(message), SIZE_PX) for message in messages])
    samples["x_px"][samples["confidence"] < 0.6] = np.nan
    return np.sort(samples, order="device_time_s")


@pytest.mark.parametrize("poor_eye", [None, "left", "right"])
@pytest.mark.parametrize("method", ["adaptive", "box"])
def test_one_good_eye_is_enough_once_covered_samples_are_left_out(method, poor_eye):
    samples = three_looks_and_a_blink(poor_eye)
    samples = samples[~covered_by_other_eye(samples)]
    gaze = Gaze(samples["device_time_s"] * 1000, np.column_stack([samples["x_px"], samples["y_px"]]))
    lost_ms = gaze.t_ms[~gaze.valid]
    assert np.ptp(lost_ms[lost_ms < 1900]) == pytest.approx(500, abs=15)
    detector = DETECTORS[method]
    fixations = detector.detect(gaze, SCREEN, detector.parameters())
    assert set(fixations.xy_px[:, 0].round(-1)) == {200, 600, 1000}


@pytest.mark.parametrize("eyes", [[], ["left"], ["left", "right"]])
def test_ordinary_loss_is_not_covered(eyes):
    samples = blank_samples(5)
    samples["confidence"] = [1, 0, 1, 0.3, 1]
    samples["x_px"][::2] = 5
    for eye in eyes:
        samples[f"{eye}_x_px"] = [5, np.nan if len(eyes) == 2 else 9, 5, 9, 5]
    assert not covered_by_other_eye(samples).any()
