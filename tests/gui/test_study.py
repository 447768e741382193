from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMenu, QMessageBox, QWidget

from gazeway.analysis.settings import Settings
from gazeway.analysis.study import workers as study_workers
from gazeway.analysis.study.file import load_study, save_study
from gazeway.analysis.study.run import run_study
from gazeway.analysis.study.selection import Decision, Selection
from gazeway.analysis.tables.states import state_table
from gazeway.cli import analyze
from gazeway.gui.asking import TextQuestion
from tests.support.analyze import (
    LOOKS_PX,
    MARKUP,
    WAIT_MS,
    answer,
    click,
    known_session,
    looks,
    marked_up,
    opened,
    pick,
    settle,
    shown,
)
from tests.support.catalog_sessions import browsing_session

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture(autouse=True)
def _one_core(monkeypatch):
    monkeypatch.setattr(study_workers, "cpu_count", lambda **_: 1)


@pytest.fixture
def folder(tmp_path):
    """Three people with two trials each. The third lost the eyes for half of the second."""
    for shift, who in enumerate(("P01", "P02", MARKUP)):
        second = looks(LOOKS_PX[:4]) + shift
        second[: 80 * (who == MARKUP)] = np.nan
        known_session(tmp_path / "study", who, [looks() + shift, second])
    return tmp_path / "study"


def on_study(qtbot, folder):
    window = opened(qtbot, folder)
    window.analyze.pages.setCurrentWidget(window.analyze.study)
    window.grab()
    return window, window.analyze.study


def click_cell(window, who, column):
    table, line = (
        window.analyze.study.grid.table,
        window.analyze.model.state.inclusion.grid.index.get_loc(who),
    )
    at = table.visualItemRect(table.item(line, column)).center()
    QTest.mouseClick(table.viewport(), LEFT, pos=at)
    return at


def type_into(window, name, text):
    field = window.findChild(QWidget, name)
    field.selectAll()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)


def test_the_grid_gives_reasons_and_opens_trials(qtbot, folder):
    window, page = on_study(qtbot, folder)
    assert "5 of 6 trials included" in page.summary.text()
    at = click_cell(window, MARKUP, 3)
    assert f"{MARKUP}, trial-2. Excluded by rule: eyes lost for 50%" in page.grid.about.text()
    page.grid.decisions.include.trigger()
    assert not marked_up(window)
    answer(window, " ")
    assert shown(window, TextQuestion), "a reason is required"
    answer(window, MARKUP)
    settle(qtbot, window)
    assert load_study(folder).selection.decisions == (Decision(MARKUP, "trial-2", True, MARKUP),)
    assert "6 of 6" in page.summary.text() and not marked_up(window)
    QTest.mouseClick(page.grid.table.viewport(), LEFT, pos=at)
    QTest.mouseDClick(page.grid.table.viewport(), LEFT, pos=at)
    result = settle(qtbot, window).inspection.result
    assert (result.header.participant, result.trial.name) == (MARKUP, "trial-2")
    assert window.analyze.trial_page.isVisible()


def test_a_participant_is_excluded_from_the_list_and_one_trial_is_taken_back(qtbot, folder):
    window, page = on_study(qtbot, folder)
    sessions = window.analyze.sessions
    (row,) = sessions.findItems("P02", Qt.MatchFlag.MatchExactly)
    sessions.customContextMenuRequested.emit(sessions.visualItemRect(row).center())
    menu = shown(sessions, QMenu)
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(menu.actions()[0]).center())
    answer(window, "glasses")
    assert settle(qtbot, window).inclusion.grid.loc["P02"].tolist() == ["glasses"] * 2
    assert row.child(0).text(1) == "excluded"
    click_cell(window, "P02", 2)
    page.grid.decisions.undo.trigger()
    assert settle(qtbot, window).inclusion.grid.loc["P02"].tolist() == ["included", "glasses"]


def test_the_tabs_of_results_that_are_gone_leave_no_gap(qtbot, folder, tmp_path):
    window, page = on_study(qtbot, folder)
    click(page.run_button)
    qtbot.waitUntil(lambda: page.results is not None, timeout=4 * WAIT_MS)
    window.grab()
    known_session(tmp_path / "other", "P01", [looks()])
    page.folder_wanted.emit(tmp_path / "other")
    settle(qtbot, window)
    bar = page.tabs.tabBar()
    first, second = (bar.tabRect(at) for at in range(bar.count()) if bar.isTabVisible(at))
    assert second.left() == first.right() + 1


def test_the_window_and_the_command_give_the_same_numbers(qtbot, folder, tmp_path, monkeypatch):
    window, page = on_study(qtbot, folder)
    click_cell(window, "P01", 2)
    page.grid.decisions.exclude.trigger()
    answer(window, "sneezed")
    settle(qtbot, window)
    click_cell(window, "P02", 1)
    page.grid.decisions.group.trigger()
    answer(window, MARKUP)
    pick(window.analyze.parameters.matcher, "Closest line")
    type_into(window, "closest.radius_px", "6.5")
    settle(qtbot, window)

    links = []
    monkeypatch.setattr(QDesktopServices, "openUrl", links.append)
    click(page.export_button)
    name = shown(window, QFileDialog).findChild(QLineEdit, "fileNameEdit")
    name.setText(str(folder))
    QTest.keyClick(name, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: shown(window, QMessageBox) is not None, timeout=4 * WAIT_MS)
    click(shown(window, QMessageBox).defaultButton())
    assert [link.toLocalFile() for link in links] == [(folder / "results" / "report.html").as_posix()]

    analyze.run(folder, tmp_path / "cli")
    for table in ("study_streets.csv", "matches.csv", "quality.csv"):
        assert (folder / "results" / table).read_bytes() == (tmp_path / "cli" / table).read_bytes()
    streets = pd.read_csv(tmp_path / "cli" / "study_streets.csv").set_index(["group", "street"])
    assert streets.loc[("(all)", "North Street"), "fixations"] == 9
    pick(page.view.group, MARKUP)
    dwell_s = streets.loc[(MARKUP, "North Street"), "mean_dwell_ms"] / 1000
    on_screen = [page.view.table.item(0, column).text() for column in range(3)]
    assert on_screen == ["North Street", "1", f"{dwell_s:.2f}"] and not marked_up(window)

    scores = window.analyze.scores
    window.analyze.pages.setCurrentWidget(scores)
    qtbot.waitUntil(lambda: scores.finished, timeout=WAIT_MS)
    own = scores.grid.xs("closest", axis=1, level=1).iloc[:-1, 1:].stack().dropna().to_dict()
    rows = run_study(folder).scores.itertuples()
    assert own == {(row.trial_name, f"{row.participant} (simulated)"): row.closest for row in rows}
    assert len(own) == 4


def test_states_leave_out_excluded_trials_as_the_command_does(qtbot, tmp_path):
    for number in (1, 2, 3):
        browsing_session(tmp_path, number, durations_s=(10, 6))
    window, page = on_study(qtbot, tmp_path)
    click_cell(window, "P03", 1)
    page.grid.decisions.exclude.trigger()
    answer(window, "pilot")
    type_into(window, "states.permutations", "0")
    settle(qtbot, window)
    states = window.analyze.states
    window.analyze.pages.setCurrentWidget(states)
    qtbot.waitUntil(lambda: bool(states.comparisons), timeout=WAIT_MS)
    own = window.analyze.model.state.learned.study
    assert own.participants == ("P01", "P02")
    assert state_table(own, "accuracy").equals(state_table(run_study(tmp_path).states, "accuracy"))


def test_results_have_figures_and_say_when_they_are_outdated(qtbot, folder):
    window, page = on_study(qtbot, folder)
    click(page.run_button)
    qtbot.waitUntil(page.view.isVisible, timeout=WAIT_MS)
    tabs = page.view.views
    for index in range(1, tabs.count()):
        QTest.mouseClick(tabs, LEFT, pos=tabs.tabRect(index).center())
        qtbot.waitUntil(lambda: page.view.pane.figure is not None, timeout=WAIT_MS)
        assert page.view.pane.figure.title == f"tiny: {tabs.tabText(index).lower()}"
        assert not page.view.pane.picture.pixmap().isNull()
        assert not page.view.pane.figure.empty or tabs.tabText(index) not in (
            "Heat map",
            "Attention",
            "Scarf plot",
        )
    assert not page.stale.isVisible()
    type_into(window, "quality.max_eye_loss_percent", "60")
    settle(qtbot, window)
    assert page.stale.isVisible() and "6 of 6" in page.summary.text()


def test_a_cancelled_run_leaves_no_results(qtbot, folder, monkeypatch):
    window, page = on_study(qtbot, folder)
    check = study_workers.Workers.check
    monkeypatch.setattr(study_workers.Workers, "check", lambda self: (self._cancel.wait(30), check(self)))
    click(page.run_button)
    with qtbot.waitSignal(page.progress.cancelled, timeout=WAIT_MS):
        click(page.progress.cancel_button)
    assert page.results is None and page.run_button.isEnabled() and not shown(window, QMessageBox)


def test_a_study_file_is_followed_and_never_overwritten_unread(qtbot, folder, tmp_path):
    chosen = Settings("adaptive", selection=Selection((Decision("P01", "", False, "pilot"),)))
    save_study(folder, chosen)
    window, _ = on_study(qtbot, folder / "study.toml")
    assert window.analyze.model.state.settings == chosen
    save_study(folder, edited := replace(chosen, correction=False))
    type_into(window, "quality.max_gap_ms", "7")
    assert "changed outside" in shown(window, QMessageBox).text()
    assert settle(qtbot, window).settings == load_study(folder) == edited

    window.open_paths([known_session(tmp_path / "other").parent])
    assert settle(qtbot, window).settings == Settings() and load_study(folder) == edited
    assert not (tmp_path / "other" / "study.toml").exists()


def test_a_change_that_cannot_be_saved_says_so(qtbot, folder):
    (folder / "study.toml").write_text('trials = ["an experiment"]')
    window, _ = on_study(qtbot, folder)
    type_into(window, "quality.max_gap_ms", "7")
    settle(qtbot, window)
    unsaved = window.analyze.banners.unsaved
    assert unsaved.isVisible() and "is an experiment" in unsaved.text()
    (folder / "study.toml").rename(folder / "experiment.toml")
    type_into(window, "quality.max_error_deg", "2")
    settle(qtbot, window)
    assert load_study(folder).limits.max_gap_ms == 7 and not unsaved.isVisible()
