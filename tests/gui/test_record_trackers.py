"""The Record workspace with a tracker: set-up, calibration, markers, validation and the alarm."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QPushButton, QWidget

from gazeway.core.clock import host_time_s
from gazeway.core.markers import MarkerLayout
from gazeway.gui.record import monitors
from gazeway.markers.layout import square
from gazeway.recording.specs import TRACKERS, parse_spec
from gazeway.sessions.format.video import read_video
from gazeway.simulation.glasses import SimulatedGlasses
from gazeway.simulation.tracker import SimulatedTracker
from tests.support.devices.gazepoint import GazepointEmulator
from tests.support.glasses import helpers_on_screen
from tests.support.recording_desk import Desk, until
from tests.support.studies import write_study

Key = Qt.Key


@pytest.fixture
def desk(qapp, tmp_path):
    desk = Desk(tmp_path)
    yield desk
    desk.close()


@pytest.fixture
def emulator(desk):
    screen = desk.form.monitor_form.participant_screen()
    with GazepointEmulator(SimulatedTracker(screen, host_time_s, seed=1, errors="none"), screen) as emulator:
        desk.form.tracker_form.set_spec(emulator.spec)
        yield emulator


def use_tracker(monkeypatch, name, build):
    monkeypatch.setitem(TRACKERS, name, replace(TRACKERS[name], build=lambda _, setting: build(setting)))


def test_every_tracker_can_be_chosen_without_typing_a_spec_and_is_remembered(desk, tmp_path):
    form = desk.form.tracker_form
    for kind in TRACKERS.values():
        form.set_spec(kind.example)
        assert form.spec() == parse_spec(kind.example)
    form.set_spec("pupil")
    form.address.setText("[::1]:50021")
    form.options.findChild(QWidget, "min_confidence").setValue(0.8)
    chosen = form.spec()
    assert (chosen.host, chosen.port, chosen.options.min_confidence) == ("::1", 50021, 0.8)
    form.remember()
    form.set_spec("lsl")
    form.address.setText("Eyes? A&B 100%")
    form.options.findChild(QLineEdit, "x").setText("gaze&x=1")
    assert (form.spec().source, form.spec().options.x) == ("Eyes? A&B 100%", "gaze&x=1")

    tomorrow = Desk(tmp_path)
    assert tomorrow.form.tracker_form.spec() == chosen
    assert not tomorrow.form.marker_form.keep_video.isChecked() and not tomorrow.form.send_events.isChecked()
    tomorrow.close()


def test_scrolling_the_form_changes_no_measurement(desk):
    field = desk.form.monitor_form.distance_mm
    turn = QPoint(), QPoint(0, 120), Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(
        field, QWheelEvent(QPointF(), QPointF(), *turn, Qt.ScrollPhase.NoScrollPhase, False)
    )
    assert field.value() == 650


def test_no_file_is_made_without_gaze_or_by_a_stray_key(desk, emulator, tmp_path):
    desk.set_up(write_study(tmp_path))
    emulator.withhold_gaze()
    page = desk.connect()
    until(page.notice.isVisible)
    assert "Gazepoint Control" in page.notice.text.text() and page.list.checks["link"].status == "failed"
    desk.press(Key.Key_G, page, ctrl=True)
    emulator.withhold_gaze(False)
    until(page.buttons["go"].isEnabled)
    assert list(page.list.checks) == ["link", "rate", "clock", "disk", "monitor"]
    for key in (Key.Key_Space, Key.Key_Return, Key.Key_Tab, Key.Key_G, Key.Key_Space, Key.Key_Escape):
        desk.press(key, page)
    assert page.panel.isEnabled()

    desk.press(Key.Key_L, page, ctrl=True)
    assert not page.buttons["go"].isEnabled()
    until(lambda: page.advice.text().startswith("Calibrated"))
    desk.press(Key.Key_E, page, ctrl=True)
    until(lambda: not desk.workspace.is_recording)
    assert desk.workspace.page is desk.form and not desk.out.exists()

    emulator.stop()
    desk.form.start_button.click()
    until(lambda: not desk.workspace.is_recording)
    assert f"127.0.0.1:{emulator.port}" in desk.form.obstacle.text()


def test_a_stopped_tracker_raises_the_alarm_and_its_trial_is_offered_again(desk, emulator, tmp_path):
    desk.set_up(write_study(tmp_path, overview_s=600))
    desk.start()
    desk.space()
    emulator.stop()
    notice = desk.view.notice
    until(notice.isVisible)
    assert notice.color == "danger" and "Gazepoint" in notice.text.text()
    until(lambda: not desk.window.isVisible())
    desk.press(Key.Key_P, desk.view, ctrl=True)
    assert not desk.window.isVisible() and not desk.view.buttons["pause"].isEnabled()

    emulator.start()
    until(lambda: notice.color == "good")
    assert "Trial 1 was cut" in notice.text.text()
    emulator.target_s = 600
    desk.press(Key.Key_L, desk.view, ctrl=True)
    until(lambda: emulator.showing_calibration)
    assert desk.runner.state == "running" and not desk.window.isVisible()
    desk.press(Key.Key_K, desk.view, ctrl=True)
    until(lambda: desk.runner.step.kind == "ready" and not desk.live.recording.calibration)
    until(lambda: desk.window.in_place)
    desk.workspace.stop()
    session = desk.session()
    assert session.trials[0].outcome == "interrupted"
    assert "tracker silent" in [gap.reason for gap in session.gaps]
    end = desk.workspace.page
    until(end.table.topLevelItemCount)
    assert end.verdict.text() == "Usable trials: 0 of 2"
    assert end.table.topLevelItem(1).text(4) == "No: not recorded"

    end.buttons["resume"].click()
    until(lambda: desk.form.offers.rows)
    resume = desk.form.offers.rows[0].findChild(QPushButton)
    desk.form.tracker_form.set_spec("simulated")
    resume.click()
    until(lambda: not desk.workspace.is_recording)
    assert "was begun with the tracker" in desk.form.obstacle.text()
    desk.form.tracker_form.set_spec(emulator.spec)
    desk.start(resume)


def test_a_validation_is_shown_and_judged_on_one_monitor(desk, emulator, tmp_path, monkeypatch):
    monkeypatch.setattr("gazeway.recording.steps.validation.TARGET_S", 0.3)
    desk.set_up(write_study(tmp_path, validation="before = true, after = false"))
    desk.start()
    desk.space()
    verdict = desk.view.verdict

    def is_judged():
        # In a corner, but moving: gaze that stands quite still counts as lost.
        emulator.fix_gaze((10 + host_time_s() % 1, 10))
        return desk.live.recording.review and verdict.review is desk.live.recording.review

    for key in (Key.Key_R, Key.Key_G):
        until(lambda: desk.runner.step.kind == "validation" and desk.window.isVisible())
        desk.space()
        until(is_judged)
        assert verdict.isVisible() and not desk.window.isVisible()
        assert verdict.notice.title.text() == "The validation is poor"
        assert verdict.figures["Mean error"].text() == f"{verdict.review.validation.mean_deg:.2f}°"
        assert verdict.buttons["go"].property("role") != "primary"
        desk.space(desk.view)
        assert desk.runner.step.kind == "verdict"
        desk.press(key, desk.view, ctrl=True)
    until(lambda: desk.runner.step.kind == "ready")
    desk.workspace.stop()
    assert [each.decision for each in desk.session().validations] == ["repeated", "accepted"]


def test_a_tracker_that_draws_no_targets_gets_them_on_the_participant_s_screen(desk, tmp_path, monkeypatch):
    class Calibrated(SimulatedTracker):
        draws_own_targets = False

        def calibrate(self, show_target, cancelled):
            show_target((100, 300))
            cancelled.wait()
            return ""

    use_tracker(monkeypatch, "simulated", lambda setting: Calibrated(setting.screen, setting.clock, seed=1))
    desk.form.tracker_form.set_spec("simulated")
    desk.set_up(write_study(tmp_path))
    page = desk.connect()
    assert not page.stage.isVisible()
    page.buttons["calibrate"].click()
    until(lambda: page.stage.fills_monitor() and page.stage.picture.pixelColor(100, 300).name() == "#000000")
    desk.press(Key.Key_L, page.stage, ctrl=True)
    until(lambda: not page.stage.isVisible())


@pytest.mark.parametrize("keep_video", [False, True])
def test_a_covered_marker_is_named_in_set_up_and_while_recording(desk, tmp_path, keep_video):
    desk.form.tracker_form.set_spec("simulated-glasses?frame_rate_hz=8&cover=1")
    desk.form.marker_form.keep_video.setChecked(keep_video)
    desk.set_up(write_study(tmp_path, overview_s=600))
    page = desk.connect()
    until(lambda: "top right marker is covered" in page.list.checks["markers"].text)
    until(lambda: page.views.scene.missing == ["top right"])
    # With one monitor, the checks stand between the markers.
    assert page.panel.window() is page.stage and page.panel.isVisible()
    for square_px in page.connection.markers.squares_px:
        assert not any(page.panel.geometry().contains(*map(int, corner)) for corner in square_px)
    desk.start()
    assert not any(map(QWidget.isVisible, desk.window.findChildren(QWidget)))
    until(lambda: "top right marker is covered" in desk.view.alert.text())
    until(lambda: desk.live.recording.connection.scene.seen_until_s > desk.runner.onset_s)
    desk.workspace.stop()
    assert bool(list(read_video(desk.session().path))) == keep_video


def test_printed_markers_are_learned_and_remembered_for_the_monitor(desk, tmp_path, monkeypatch):
    screen = desk.form.monitor_form.participant_screen()
    right, bottom = screen.width_px + 30, screen.height_px - 150
    corners = (-180, 0), (right, 0), (right, bottom), (-180, bottom)
    stuck = MarkerLayout("printed", tuple(square(x, y, 150) for x, y in corners))

    def glasses(setting):
        made = SimulatedGlasses(setting.screen, setting.clock, seed=1, markers=stuck)
        helpers_on_screen(made).start()
        return made

    use_tracker(monkeypatch, "simulated-glasses", glasses)
    desk.form.tracker_form.set_spec("simulated-glasses")
    desk.set_up(write_study(tmp_path))
    desk.form.marker_form.set_placement("printed")
    until(lambda: "not known yet" in desk.form.obstacle.text())
    desk.form.marker_form.learn.click()
    until(lambda: not desk.workspace.is_recording and desk.form.start_button.isEnabled())
    learned = monitors.printed_markers(desk.form.monitor_form.monitor)
    np.testing.assert_allclose(learned.squares_px, stuck.squares_px, atol=5)
    assert desk.form.preview.study.markers == learned


def test_trial_events_reach_lsl_when_asked_for(desk, tmp_path):
    pylsl = pytest.importorskip("pylsl")
    desk.form.tracker_form.set_spec("simulated")
    desk.form.send_events.setChecked(True)
    desk.set_up(write_study(tmp_path, overview_s=600))
    desk.connect()
    inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", "Gazeway", timeout=30)[0], recover=False)
    inlet.open_stream(timeout=30)
    desk.start()
    desk.space()
    assert inlet.pull_sample(timeout=30)[0] == ["trial_start/east"]
    inlet.close_stream()
