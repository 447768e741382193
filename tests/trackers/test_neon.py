import socket
from dataclasses import replace

import numpy as np
import pytest
from pupil_labs.realtime_api.streaming.base import RTSPData

from gazeway.core.clock import host_time_s
from gazeway.core.errors import GazewayError
from gazeway.core.samples import blank_samples
from gazeway.trackers.cameras import default_camera
from gazeway.trackers.neon.streams import gaze_sample
from tests.support.devices.neon import NeonEmulator, gaze_payload
from tests.support.drivers import build, listening
from tests.support.head_mounted import assert_shows_the_scene_on_time, glasses_source, next_frame

POINT = {"x_px": 11, "y_px": 12}
EYES = {"left_x_px": 21, "left_y_px": 22, "right_x_px": 31, "right_y_px": 32}
PUPILS = {"left_pupil": 3, "right_pupil": 4}


def filled(sample):
    return {name: sample[name] for name in POINT | EYES | PUPILS if np.isfinite(sample[name])}


@pytest.mark.parametrize(
    ("size_bytes", "expected"),
    [
        (9, POINT),
        (17, EYES),
        (25, POINT | EYES),
        (65, POINT | PUPILS),
        (89, POINT | PUPILS),
        (105, POINT | EYES | PUPILS),
    ],
)
def test_every_layout_gives_all_it_holds_but_only_while_worn(size_bytes, expected):
    (sent,) = blank_samples(1)
    for name, value in (POINT | EYES | PUPILS).items():
        sent[name] = value
    payload = gaze_payload(sent, size_bytes)
    assert filled(gaze_sample(RTSPData(payload, 5.0))[0]) == expected
    unworn = RTSPData(payload[:8] + b"\0" + payload[9:], 5.0)
    assert filled(gaze_sample(unworn)[0]) == {}
    assert filled(gaze_sample(unworn, ignore_worn=True)[0]) == expected


@pytest.mark.parametrize(
    ("apertures_mm", "expected"),
    [((0.4, 1.1), {}), ((0.4, 9), POINT | {"right_x_px": 31, "right_y_px": 32, "right_pupil": 4})],
)
def test_a_shut_eye_has_no_gaze(apertures_mm, expected):
    (sent,) = blank_samples(1)
    for name, value in (POINT | EYES | PUPILS).items():
        sent[name] = value
    assert filled(gaze_sample(RTSPData(gaze_payload(sent, 105, apertures_mm), 5.0))[0]) == expected


def test_video_has_the_camera_of_the_device_and_outlasts_garbage():
    camera = replace(default_camera("neon", 1600, 1200), fx_px=900.0, source="device")
    glasses = glasses_source(camera)
    with NeonEmulator(glasses) as emulator, listening(build(emulator.spec)) as link:
        assert next_frame(link).camera == camera
        emulator.send_garbage()
        link.until(lambda: link.skipped >= 4)
        assert_shows_the_scene_on_time(next_frame(link), glasses)


def test_invisible_has_the_default_camera_and_needs_no_time_echo():
    camera = default_camera("invisible", 1088, 1080)
    emulator = NeonEmulator(glasses_source(camera), model="invisible", time_echo=False)
    with emulator, listening(build(emulator.spec)) as link:
        assert "Invisible" in link.info.name
        assert link.info.pupil_unit is None
        assert next_frame(link).camera == camera


def test_times_hold_across_the_rtp_wrap_and_the_echo_is_repeated():
    with NeonEmulator(glasses_source()) as emulator:
        emulator.wrap_in(1.5)
        with listening(build(f"{emulator.spec}?transport=tcp")) as link:
            link.until(lambda: len(link.offsets) > 1 and host_time_s() > emulator.wrap_s + 1)
            assert np.diff(link.samples["device_time_s"]) == pytest.approx(0.005, abs=1e-4)
            assert (link.jumps, link.skipped) == ([], 0)
    for offset in link.offsets:
        true_s = host_time_s() - emulator.device_time_s()
        assert offset.offset_s == pytest.approx(true_s, abs=0.005 + offset.round_trip_s)


def test_an_unknown_layout_is_counted_explained_and_survived():
    emulator = NeonEmulator(glasses_source(), payload_bytes=121)
    with emulator, listening(build(emulator.spec)) as link:
        link.until(lambda: link.skipped > 20 and "121 bytes" in link.tracker.why_no_gaze())
        assert not len(link.samples)
        emulator.payload_bytes = 9
        link.fresh()


def test_blocked_udp_is_explained_and_tcp_gets_through():
    with NeonEmulator(glasses_source(), udp_blocked=True) as emulator:
        with listening(build(emulator.spec)) as link:
            assert "transport=tcp" in link.tracker.why_no_gaze()
        with listening(build(f"{emulator.spec}?transport=tcp")) as link:
            link.fresh()
            next_frame(link)


def test_the_watchdog_renews_a_stream_that_falls_silent():
    with NeonEmulator(glasses_source()) as emulator, listening(build(emulator.spec)) as link:
        link.tracker.silence_s = 0.3
        link.fresh()
        for session in emulator._sessions:
            session.playing = False
        link.fresh()
        next_frame(link)


def test_unplugged_glasses_are_named():
    emulator = NeonEmulator(glasses_source(), plugged_in=False)
    with emulator, pytest.raises(GazewayError, match="does not find the glasses"):
        build(emulator.spec).open()


def test_a_port_that_never_answers_gives_up(monkeypatch):
    monkeypatch.setattr("gazeway.trackers.neon.driver.TIMEOUT_S", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(GazewayError, match="does not answer"):
        build(f"neon://127.0.0.1:{mute.getsockname()[1]}").open()
