import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton

from gazeway.core.clock import ManualClock
from gazeway.gui.record.keyboard import InputClock
from gazeway.gui.record.monitors import physical_side_px
from tests.support.recording_desk import Desk, until
from tests.support.sessions import writer_pid
from tests.support.studies import write_study

Key = Qt.Key


@pytest.fixture
def study(tmp_path):
    return write_study(tmp_path, overview_s=0.1)


@pytest.fixture
def desk(qapp, tmp_path):
    desk = Desk(tmp_path)
    yield desk
    desk.close()


def test_a_whole_session_in_which_stray_and_held_keys_do_nothing(desk, study, qtbot):
    desk.set_up(study)
    assert desk.form.participant.text() == "P01"
    desk.start()
    for key in (Key.Key_Return, Key.Key_Escape, Key.Key_P, Key.Key_K, Key.Key_E, Key.Key_Tab):
        desk.press(key)
    desk.hold_space()
    QTest.mouseClick(desk.window, Qt.MouseButton.LeftButton)
    assert (desk.runner.state, desk.runner.step.kind) == ("running", "welcome")
    desk.space()
    for plan_index in (0, 1):
        desk.until_response_is_due()
        desk.hold_space()
        assert desk.runner.step.plan_index == plan_index
        desk.space()
    desk.space()
    session = desk.session()
    assert session.complete and session.header.tracker.simulated and not session.gaps
    assert [len(trial.responses) for trial in session.trials] == [1, 1]

    end = desk.workspace.page
    desk.workspace.activateWindow()
    until(desk.workspace.isActiveWindow)
    with qtbot.assertNotEmitted(desk.workspace.session_finished):
        desk.space(on=end)
    assert desk.workspace.page is end
    with qtbot.waitSignal(desk.workspace.session_finished) as finished:
        end.buttons["analyze"].click()
    assert finished.args == [session.path]
    end.buttons["next"].click()
    until(desk.form.start_button.isEnabled)
    assert (desk.form.participant.text(), desk.form.number.value()) == ("P02", 2)
    desk.form.participant.setText("p01")
    assert not desk.form.start_button.isEnabled() and "already has a session" in desk.form.obstacle.text()


def test_with_one_monitor_the_operator_gets_the_controls_back_and_can_resume_later(desk, study):
    desk.set_up(study)
    desk.start()
    desk.space()
    desk.until_response_is_due()
    desk.press(Key.Key_N, ctrl=True)
    assert desk.runner.state == "running"  # the note waits, so as not to spoil the trial
    for _ in range(3):
        desk.press(Key.Key_Escape)
    assert desk.runner.state == "paused" and not desk.window.isVisible()
    until(desk.view.note.hasFocus)
    QTest.keyClicks(desk.view.note, "a <b>sneeze")
    desk.press(Key.Key_Return, on=desk.view)
    desk.press(Key.Key_P, on=desk.view, ctrl=True)
    until(lambda: desk.runner.state == "running")
    desk.press(Key.Key_K, ctrl=True)

    assert not desk.workspace.may_close()
    desk.space(on=desk.view)
    desk.press(Key.Key_Return, on=desk.view)
    assert desk.view.question.isVisible() and desk.runner.active
    desk.press(Key.Key_E, on=desk.view, ctrl=True)
    session = desk.session()
    assert desk.workspace.may_close()
    assert [trial.outcome for trial in session.trials] == ["skipped"]
    (note,) = session.notes
    assert note.text == "a <b>sneeze" and note.t_ms < session.trials[0].phases[1].end_ms


def test_a_stimulus_whose_window_is_lost_does_not_run_on(desk, study):
    desk.set_up(study)
    desk.start()
    desk.space()
    desk.window.hide()
    until(lambda: desk.runner.state == "paused")
    assert desk.runner.outcomes == {0: "interrupted"}
    until(lambda: "monitor" in desk.view.alert.text())


@pytest.mark.skipif(sys.platform != "linux", reason="it limits another process's file size")
def test_a_disk_that_fills_stops_the_session_which_is_saved_and_resumes(desk, study):
    import resource

    desk.form.tracker_form.set_spec("simulated?rate_hz=2000")
    desk.set_up(write_study(study.parent, overview_s=600))
    desk.start()
    desk.space()
    (part,) = desk.out.glob("*.part")
    room = part.stat().st_size + 400_000
    resource.prlimit(writer_pid(desk.live.recording.writer), resource.RLIMIT_FSIZE, (room, room))
    session = desk.session()
    assert "disk" in desk.workspace.page.trouble.text()
    assert len(session.samples.rows) > 500 and session.trials[0].outcome == "interrupted"

    desk.workspace.page.buttons["resume"].click()
    until(lambda: desk.form.offers.rows)
    resume = desk.form.offers.rows[0].findChild(QPushButton)
    assert "trial 1 of 2" in resume.text()
    desk.start(resume)
    desk.workspace.stop()
    assert len(desk.session().samples.rows) > len(session.samples.rows)


def test_a_study_that_was_edited_meanwhile_is_not_recorded_as_it_was(desk, study):
    def rename(old, new):
        study.write_text(study.read_text().replace(old, new))

    desk.set_up(study)
    desk.workspace.hide()
    rename("north", "up")
    desk.workspace.show()
    until(desk.form.start_button.isEnabled)
    assert "up" in desk.form.preview.study.stimuli
    rename("east", "right")
    desk.form.start_button.click()
    assert not desk.workspace.is_recording
    until(desk.form.start_button.isEnabled)
    assert "right" in desk.form.preview.study.stimuli


def test_not_stopping_keeps_a_half_typed_note(desk, study):
    desk.set_up(study)
    desk.start()
    desk.view.command("note")
    desk.view.note.setText("glasses slipped")
    desk.view.command("stop")
    desk.view.command("cancel")
    assert desk.view.question.isHidden()
    desk.workspace.stop()
    assert [note.text for note in desk.session().notes] == ["glasses slipped"]


def test_the_last_page_judges_by_the_limits_of_the_folder_s_study(desk, study, monkeypatch):
    monkeypatch.setattr(
        "gazeway.analysis.gaze.quality._reason", lambda _, __, limits, *___: f"{limits.max_gap_ms:g}"
    )
    desk.out.mkdir()
    (desk.out / "study.toml").write_text("[parameters.quality]\nmax_gap_ms = 123\n")
    desk.set_up(study)
    desk.start()
    until(lambda: desk.runner.advance() or desk.runner.step.kind == "closing")
    desk.workspace.stop()
    desk.session()
    table = desk.workspace.page.table
    until(table.topLevelItemCount)
    assert table.topLevelItem(0).text(4) == "No: 123"


def test_mistakes_and_an_unconfirmed_monitor_hold_back_the_start(desk, study, tmp_path):
    text = study.read_text()
    study.write_text(text.replace("h0-1", "nowhere"))
    desk.workspace.open_experiment(study)
    until(lambda: not desk.form.preview.busy)
    assert "nowhere" in desk.form.preview.mistakes.toPlainText() and not desk.form.start_button.isEnabled()
    study.write_text(text)
    desk.workspace.open_experiment(study)
    until(lambda: "Measure" in desk.form.obstacle.text())
    assert not desk.form.start_button.isEnabled()

    desk.form.monitor_form.distance_mm.setValue(720)
    desk.form.monitor_form.confirmed.setChecked(True)
    until(desk.form.start_button.isEnabled)
    desk.start()
    assert desk.live.recording.header.screen.distance_mm == 720
    tomorrow = Desk(tmp_path)
    monitor_form = tomorrow.form.monitor_form
    assert monitor_form.confirmed.isChecked() and monitor_form.distance_mm.value() == 720
    tomorrow.close()


@pytest.mark.parametrize(("scale", "x", "y"), [(1.5, -1280, 200), (2, 1600, -300)])
def test_picture_gaze_and_click_agree_on_a_scaled_monitor_away_from_the_origin(study, scale, x, y):
    study.write_text(study.read_text().replace('until = "key"', 'until = "click"'))
    screens = [
        {"name": "lab", "x": x, "y": y, "width": 1280, "height": 1024, "logicalDpi": int(96 * scale)},
        {"name": "operator", "x": 0, "y": 0, "width": 1600, "height": 900, "logicalDpi": 96},
    ]
    study.with_name("screens.json").write_text(json.dumps({"screens": screens}))
    root = str(Path(__file__).parents[2])
    ran = subprocess.run(
        [sys.executable, "-m", "tests.support.recording_desk", study],
        cwd=study.parent,
        env=os.environ | {"QT_QPA_PLATFORM": "offscreen:configfile=screens.json", "PYTHONPATH": root},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert ran.returncode == 0, ran.stderr
    assert json.loads(ran.stdout) == {
        "monitor": "lab",
        "operator": "operator",
        "screen_px": [1280, 1024],
        "asked_to_stop": False,
        "pixel_for_pixel": True,
        "gaze_px": [1200, 90],
        "click_px": [1200, 90],
    }


@pytest.mark.parametrize("scale", [1, 1.25, 1.5, 1.75, 2])
def test_a_monitor_s_true_size_is_found_from_its_rounded_one(scale):
    sides_px = [768, 900, 1024, 1050, 1080, 1200, 1280, 1366, 1440, 1600, 1680, 1920, 2160, 2560, 3840]
    assert [physical_side_px(int(side / scale + 0.5), scale) for side in sides_px] == sides_px


def test_a_key_that_waited_for_a_busy_window_keeps_its_own_time():
    clock = ManualClock(100)
    input_clock = InputClock(clock)
    assert input_clock.time_s(2**32 - 2500) == 100
    clock.advance(2.3)
    assert input_clock.time_s(2**32 - 500) == pytest.approx(102, abs=0.001)
    clock.advance(1)
    assert input_clock.time_s(800) == clock()  # the window system's counter has wrapped
    clock.advance(5)
    for _ in range(3):
        input_clock.note_turn()
    assert input_clock.time_s(900) == clock()  # the window was not busy, so this stamp is wrong


def test_an_unusable_trial_is_redone_alone_and_its_old_attempt_stands_until_then(desk, study, monkeypatch):
    def complete_trial():
        until(lambda: desk.runner.advance() or desk.runner.step.kind == "closing")

    def redo():
        until(desk.workspace.page.buttons["redo"].isVisible)
        desk.start(desk.workspace.page.buttons["redo"])

    def outcomes():
        desk.workspace.stop()
        session = desk.session()
        assert session.complete and "resume" not in desk.workspace.page.buttons
        return [(trial.name, trial.outcome) for trial in session.trials]

    monkeypatch.setattr(
        "gazeway.analysis.gaze.quality._reason", lambda trial, *_: "poor" * (trial.number == 1)
    )
    desk.set_up(study)
    desk.start()
    complete_trial()
    assert outcomes() == [("east", "completed"), ("north", "completed")]
    redo()
    until(lambda: desk.runner.advance() or desk.runner.step.kind == "stimulus")
    assert outcomes() == [("east", "completed"), ("north", "completed"), ("east", "interrupted")]
    redo()
    complete_trial()
    assert outcomes() == [
        ("east", "repeated"),
        ("north", "completed"),
        ("east", "interrupted"),
        ("east", "completed"),
    ]
    until(lambda: "2 of 2" in desk.workspace.page.verdict.text())
    assert not desk.workspace.page.buttons["redo"].isVisible()


def test_each_study_is_offered_a_folder_of_its_own(desk, study):
    def folder_for(experiment):
        desk.set_up(experiment)
        return desk.form.folder.text()

    other = study.with_name("other.toml")
    other.write_text(re.sub(r"(?m)^title.*", "", study.read_text("utf-8")), "utf-8")
    desk.set_up(study)
    desk.start()
    desk.workspace.stop()
    desk.session()
    desk.workspace.page.buttons["next"].click()
    assert folder_for(other) == str(desk.out.with_name("other"))
    assert folder_for(study) == str(desk.out)
    desk.form.folder.setText(chosen := str(desk.out.with_name("chosen")))
    assert folder_for(other) == chosen
