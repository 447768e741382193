"""What every driver of a real device must do, shown against its emulator."""

import math
import threading

import numpy as np
import pytest

from gazeway.core.clock import host_time_s
from gazeway.core.errors import GazewayError
from gazeway.recording.specs import TRACKERS
from gazeway.trackers.capture import Capture
from tests.support.drivers import EMULATED, build, listening

# Near the top right of a screen or a scene picture, where no flip or swap leaves a point in place.
CORNER_PX = {"screen": (1800.0, 90.0), "scene": (1000.0, 80.0)}
every_driver = pytest.mark.parametrize("name", EMULATED)


def test_every_device_driver_has_an_emulator():
    devices = {name for name in TRACKERS if name != "mouse" and not name.startswith("simulated")}
    assert devices == {name.partition("?")[0] for name in EMULATED}


@pytest.fixture
def emulator(name):
    before = set(threading.enumerate())
    with EMULATED[name].make() as running:
        yield running
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive(), f"the thread {thread.name} was left running"


def assert_on_time(samples):
    """Loose enough for a busy computer, and far below any slip of epoch or unit."""
    delay_s = samples["arrival_time_s"] - samples["host_time_s"]
    assert 0 <= delay_s.min() < 1
    assert np.isfinite(samples["device_time_s"]).all()


@every_driver
def test_gaze_is_right_in_place_and_time(name, emulator):
    capture = Capture()
    corner_px = CORNER_PX[emulator.info.gaze_frame]
    emulator.fix_gaze(corner_px)
    with listening(build(emulator.spec, capture=capture)) as link:
        assert link.info.gaze_frame == emulator.info.gaze_frame
        assert link.info.simulated == EMULATED[name].says_simulated
        samples = link.fresh(30)
        samples = samples[np.isfinite(samples["x_px"])]
        assert len(samples) >= 10
        assert samples["x_px"] == pytest.approx(corner_px[0], abs=0.6)
        assert samples["y_px"] == pytest.approx(corner_px[1], abs=0.6)
        assert_on_time(samples)
        assert np.ptp(samples["device_time_s"]) == pytest.approx(
            len(samples) / emulator.info.rate_hz, rel=0.9
        )
        link.until(lambda: link.offsets)
        assert len(capture)

        emulator.fix_gaze((math.nan, math.nan))
        link.until(lambda: np.isnan(link.samples["x_px"][-10:]).all())
        lost = link.fresh()
        for column in ("x_px", "y_px", "left_x_px", "left_y_px", "right_x_px", "right_y_px"):
            assert np.isnan(lost[column]).all()
        assert_on_time(lost)
        assert (link.skipped, link.jumps) == (0, [])
    link.tracker.close()


@every_driver
def test_gaze_coded_as_lost_is_lost_even_if_it_is_flagged_as_valid(name, emulator):
    # The point that the device writes as 0, 0.
    emulator.fix_gaze({"pupil": (0, 480), "udp": (0, 1080)}.get(name, (0, 0)))
    with listening(build(emulator.spec)) as link:
        assert np.isnan(link.fresh()["x_px"]).all()


@every_driver
def test_the_stream_outlasts_garbage_a_clock_reset_and_a_restart(emulator):
    with listening(build(emulator.spec)) as link:
        link.fresh()
        emulator.send_garbage()
        link.until(lambda: link.skipped)
        before = link.fresh()

        reset_s = host_time_s()
        emulator.reset_clock(34.0)
        link.until(lambda: link.jumps)
        after = link.fresh()
        assert_on_time(after)
        (jump,) = link.jumps
        assert reset_s - 1 < jump.host_time_s < host_time_s()
        shift_s = [np.median(part["device_time_s"] - part["host_time_s"]) for part in (before, after)]
        assert jump.to_device_s - jump.from_device_s == pytest.approx(shift_s[1] - shift_s[0], abs=1)
        assert abs(shift_s[1] - shift_s[0]) > 1000
        assert link.samples["host_time_s"].min() > reset_s - 60
        assert (link.samples["host_time_s"] <= link.samples["arrival_time_s"]).all()

        emulator.restart()
        assert_on_time(link.fresh())


@every_driver
def test_no_gaze_has_a_cause_and_ends_when_gaze_comes(emulator):
    emulator.withhold_gaze()
    with listening(build(emulator.spec)) as link:
        cause = link.tracker.why_no_gaze()
        assert "gaze" in cause.replace("Gazeway", "").replace("Gazepoint", "").lower()
        assert not len(link.tracker.read().samples)
        emulator.withhold_gaze(False)
        assert_on_time(link.fresh())


@every_driver
def test_a_device_that_is_off_gives_a_plain_message(name, emulator):
    emulator.stop()
    tracker = build(emulator.spec)
    try:
        if name == "udp":  # has no connection that could be refused
            tracker.open()
            message = tracker.why_no_gaze()
        else:
            with pytest.raises(GazewayError) as refusal:
                tracker.open()
            message = str(refusal.value)
    finally:
        tracker.close()
    assert len(message.split(". ")) >= 2, "it says what is wrong, and what to do"
    assert "Errno" not in message
    assert "Error" not in message
    tracker.close()
