import threading
from collections import Counter

import pytest
from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QMessageBox, QTextBrowser

from gazeway.core.log import catching, log_path, logging_to_file
from gazeway.gui import mishaps, theme
from gazeway.gui.application import chosen_theme
from gazeway.gui.help import keyed_actions
from gazeway.gui.memory import recent_paths, set_recent_paths
from gazeway.gui.record.pictures import Pictures
from gazeway.gui.window import WORKSPACES, MainWindow
from gazeway.recording.session import SUSPENDED
from gazeway.stimuli.displays import StimulusDisplay
from tests.support.analyze import WAIT_MS, known_session, new_window, opened, settle
from tests.support.recording_desk import Desk, until
from tests.support.studies import write_study


def choose(window, title):
    next(each for each in window.findChildren(QAction) if each.iconText() == title).trigger()


def fail(*_):
    raise ValueError("a planted fault")


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """In the first trial's second phase, with errors caught as the program catches them."""
    monkeypatch.setenv("GAZEWAY_LOG_DIR", str(tmp_path / "logs"))
    monkeypatch.setattr(mishaps, "_told_s", {})
    for other in QApplication.topLevelWidgets():
        other.hide()
    with logging_to_file(), catching(mishaps.tell):
        desk = Desk(tmp_path)
        desk.form.tracker_form.set_spec("mouse")
        desk.set_up(write_study(tmp_path, overview_s=0.1))
        desk.start()
        desk.space()
        desk.until_response_is_due()
        yield desk
        desk.close()


def test_what_was_opened_is_one_click_away_and_what_is_gone_says_so(qtbot, tmp_path):
    set_recent_paths([])
    path = known_session(tmp_path)
    opened(qtbot, path).open_paths([path])
    assert recent_paths() == [path]
    window = new_window(qtbot)
    recent = window.welcome.recent
    place = recent.visualItemRect(recent.topLevelItem(0)).center()
    QTest.mouseClick(recent.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert list(settle(qtbot, window).listings) == [path]
    window.welcome.chosen.emit(tmp_path / "moved")
    assert "is not there" in window.findChild(QMessageBox).text() and recent_paths() == [path]


def is_in_reach(action):
    """As Qt decides it: through a widget on show, or a menu whose title is."""
    return any(
        each.menuAction().isVisible() and is_in_reach(each.menuAction())
        if isinstance(each, QMenu)
        else each.isVisible()
        for each in action.associatedObjects()
    )


def test_no_two_actions_share_a_key(qtbot, tmp_path):
    window = opened(qtbot, known_session(tmp_path))
    for name in WORKSPACES:
        window.show_workspace(name)
    for name in WORKSPACES:
        window.show_workspace(name)
        live = [each for each in keyed_actions(window) if each.isVisible() and is_in_reach(each)]
        keys = Counter(key.toString() for each in live for key in each.shortcuts())
        assert "Ctrl+O" in keys and [key for key, count in keys.items() if count > 1] == []


def test_the_theme_and_the_layout_are_remembered(qtbot, tmp_path):
    def start():
        window = MainWindow(QSettings(str(tmp_path / "memory.ini"), QSettings.Format.IniFormat))
        qtbot.addWidget(window)
        window.resize(1366, 700)
        window.show()
        window.open_paths([path])
        settle(qtbot, window)
        return window

    path = known_session(tmp_path)
    first = start()
    first.analyze.moveSplitter(300, 1)
    choose(first, "Timeline lanes")
    assert first.close()
    second = start()
    assert second.analyze.sizes()[0] == first.analyze.sizes()[0] > 250
    assert second.analyze.trial_page.timeline.lanes.isHidden()
    for name, colors in (("Dark", theme.DARK), ("System", theme.LIGHT)):
        choose(second, name)
        assert (chosen_theme(), theme.color("text").name()) == (name, colors.text)


def test_help_shows_the_manual_and_where_the_log_is(qtbot):
    window = new_window(qtbot)
    for title in ("Manual", "Keys", "About Gazeway"):
        choose(window, title)
    assert len(window.findChild(QTextBrowser).toPlainText()) > 200
    assert str(log_path()) in window.findChild(QMessageBox).text()


@pytest.mark.parametrize(("answer", "closes"), [("Let it finish", False), ("Quit anyway", True)])
def test_closing_during_an_export_asks_first(qtbot, answer, closes):
    def reply():
        next(each for each in window.findChild(QMessageBox).buttons() if each.text() == answer).click()

    window, done = new_window(qtbot), threading.Event()
    progress = window.analyze.study.progress
    progress.run(lambda job: done.wait(60), lambda _: None)
    QTimer.singleShot(0, reply)
    closed = window.close()
    done.set()
    qtbot.waitUntil(lambda: not progress.busy, timeout=WAIT_MS)
    assert closed == closes


@pytest.mark.parametrize("place", ["panel", "thread", "watcher"])
def test_an_error_beside_the_session_leaves_it_running_and_its_message_waits(desk, qtbot, monkeypatch, place):
    if place == "panel":
        with monkeypatch.context() as planted:
            planted.setattr(desk.view.trials, "show_progress", fail)
            # In a real event loop. Under processEvents, PySide hands a slot's error to the caller.
            qtbot.waitUntil(lambda: bool(mishaps._told_s), timeout=WAIT_MS)
    elif place == "thread":
        threading.Thread(target=fail).start()
    else:
        monkeypatch.setattr(desk.live.watcher, "show", fail)
    desk.space()
    until(lambda: str(log_path()) in desk.view.alert.text())
    box = desk.workspace.findChild(QMessageBox)
    assert desk.runner.state == "running" and not box.isVisible(), (
        desk.runner.pause_reason,
        desk.live.trouble,
    )
    desk.until_response_is_due()
    desk.space()
    desk.space()
    assert [trial.outcome for trial in desk.session().trials] == ["completed"] * 2
    until(box.isVisible)
    assert "in fail" in log_path().read_text("utf-8")
    box.close()


def test_an_error_in_the_state_machine_pauses_the_session_which_then_goes_on(desk, monkeypatch):
    with monkeypatch.context() as planted:
        planted.setattr(desk.runner, "tick", fail)
        until(lambda: str(log_path()) in desk.view.alert.text())
        assert desk.runner.state == "paused"
    desk.view.command("pause")
    until(lambda: desk.runner.state == "running")
    desk.space()
    desk.until_response_is_due()
    desk.space()
    desk.workspace.stop()
    session = desk.session()
    # The phase that was cut is shown again, within the same attempt.
    assert (session.trials[0].outcome, [each.showing for each in session.trials[0].phases]) == (
        "completed",
        [1, 2],
    )
    assert [gap.reason for gap in session.gaps if gap.reason != SUSPENDED] == ["paused after an error"]
    assert log_path().read_text("utf-8").count("Traceback") == 1


def test_a_stimulus_that_cannot_be_drawn_never_counts_as_seen(desk, monkeypatch):
    get = Pictures.get
    monkeypatch.setattr(
        Pictures, "get", lambda own, shown: fail() if isinstance(shown, StimulusDisplay) else get(own, shown)
    )
    desk.space()
    until(lambda: desk.runner.state == "paused")
    assert desk.runner.outcomes == {0: "completed", 1: "interrupted"}
