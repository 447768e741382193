import json

import numpy as np
import pytest
from PySide6.QtCore import QSettings

from gazeway.cli import build_app
from gazeway.core.errors import GazewayError
from gazeway.core.markers import MarkerLayout
from gazeway.gui.record import monitors
from gazeway.markers.layout import drawn_layout
from tests.support import head_mounted
from tests.support.devices.gazepoint import GazepointEmulator
from tests.support.devices.pupil import PupilEmulator
from tests.support.drivers import SCREEN, remote_source


def check(spec, *more):
    arguments = ["check", "--tracker", spec, "--seconds", "0.5", "--json", *map(str, more)]
    build_app()(arguments, standalone_mode=False)


def test_it_reports_where_the_gaze_is_and_captures_what_the_device_sent(capsys, tmp_path):
    with GazepointEmulator(remote_source(150), SCREEN) as emulator:
        emulator.fix_gaze((192, 972))
        check(emulator.spec, "--screen-px", "1920x1080", "--capture", tmp_path / "sent.jsonl")
    heard = json.loads(capsys.readouterr().out)
    assert heard["samples"] >= heard["valid_samples"] > 0 and heard["simulated"]
    assert heard["median_px"] == pytest.approx([192, 972], abs=0.1)
    assert heard["rate_hz"] == pytest.approx(150, rel=0.2)
    assert [each["name"] for each in heard["checks"]] == ["link", "rate", "clock", "disk", "monitor"]
    assert "BPOGX" in (tmp_path / "sent.jsonl").read_text()
    with pytest.raises(GazewayError, match="exists already"):
        check(emulator.spec, "--capture", tmp_path / "sent.jsonl")


def test_with_no_gaze_it_fails_and_says_why(capsys, monkeypatch):
    monkeypatch.setattr("gazeway.recording.listening.GAZE_WAIT_S", 0.2)
    with GazepointEmulator(remote_source(150), SCREEN) as emulator:
        emulator.withhold_gaze()
        with pytest.raises(GazewayError, match=r"sends no gaze.*Gazepoint"):
            check(emulator.spec, "--screen-px", "1920x1080")
    heard = json.loads(capsys.readouterr().out)
    assert (heard["samples"], heard["median_px"]) == (0, None)


def test_the_gaze_of_glasses_is_given_on_the_screen(capsys):
    check("simulated-glasses?errors=none&cover=2", "--seconds", 1.5)
    heard = json.loads(capsys.readouterr().out)
    assert heard["median_px"] == pytest.approx([640, 512], abs=25) and heard["markers_seen"] == 3
    assert heard["median_scene_px"] != pytest.approx(heard["median_px"], abs=25)


def test_gazepoint_tells_its_own_screen_and_another_one_fails_with_the_figures(capsys):
    with GazepointEmulator(remote_source(150), SCREEN) as emulator:
        emulator.fix_gaze((192, 972))
        check(emulator.spec)
        heard = json.loads(capsys.readouterr().out)
        assert heard["median_px"] == pytest.approx([192, 972], abs=0.1) and heard["screen_px"] == [1920, 1080]
        assert heard["samples"] == pytest.approx(75, abs=8)
        with pytest.raises(GazewayError, match="1920x1080 px, but the participant's is 960x540"):
            check(emulator.spec, "--screen-px", "960x540")
    assert json.loads(capsys.readouterr().out)["median_px"] == pytest.approx([96, 486], abs=0.1)


def test_a_headset_is_placed_by_printed_markers_if_they_are_known_and_else_by_drawn_ones(
    capsys, monkeypatch, tmp_path, qapp
):
    stored = str(tmp_path / "record.ini")
    monkeypatch.setattr(monitors, "settings", lambda: QSettings(stored, QSettings.Format.IniFormat))
    monkeypatch.setattr(monitors, "size_px", lambda _: screen.size_px)
    screen, monitor = head_mounted.SCREEN, qapp.primaryScreen()
    squares_px = tuple(tuple((x + 300, y) for x, y in each) for each in drawn_layout(screen).squares_px)
    monitors.remember(monitor, screen)
    monitors.remember_printed(monitor, MarkerLayout("printed", squares_px))
    centre_px = np.divide(screen.size_px, 2)
    with PupilEmulator(head_mounted.glasses_source()) as emulator:
        for options, taken, shift_px in (([], "printed", 300), (["--markers", "drawn"], "drawn", 0)):
            check(emulator.spec, "--seconds", 1, "--screen-px", "{}x{}".format(*screen.size_px), *options)
            heard = json.loads(capsys.readouterr().out)
            assert heard["markers"] == taken
            assert heard["median_px"] == pytest.approx(np.add(centre_px, (shift_px, 0)), abs=50)


def test_gaze_without_scene_video_is_counted_but_no_session_could_start(capsys, monkeypatch):
    monkeypatch.setattr("gazeway.recording.listening.GAZE_WAIT_S", 1.0)
    monkeypatch.setattr("gazeway.recording.connection._LATEST_S", 0.2)
    emulator = PupilEmulator(head_mounted.glasses_source(), frame_format=None)
    with emulator, pytest.raises(GazewayError, match=r"No scene video.*JPEG"):
        check(emulator.spec)
    heard = json.loads(capsys.readouterr().out)
    assert heard["valid_samples"] > 0 and heard["median_px"] is heard["median_scene_px"] is None
