import gc
import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QDoubleSpinBox

from gazeway.gui.analyze import loading
from gazeway.gui.analyze.panels.sheet import Candidate
from gazeway.gui.analyze.replay import stage
from gazeway.recording.simulate import simulate_sessions
from gazeway.rendering.overlay_marks import MARKS, MatchGrade
from gazeway.sessions.events import GapEnded, GapStarted, Noted
from gazeway.sessions.model import Session
from gazeway.sessions.writing.writer import start_session
from tests.support.analyze import (
    LOOK_MS,
    LOOKS_PX,
    WAIT_MS,
    color_at,
    known_session,
    looks,
    opened,
    point_on,
    settle,
    texts,
)
from tests.support.sessions import record_trial, tiny_header, tiny_stimuli
from tests.support.studies import write_study

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key


@pytest.fixture
def window(qtbot, tmp_path):
    return opened(qtbot, known_session(tmp_path), methods=("closest", "hmm"))


def press(window, key):
    QTest.keyClick(window.windowHandle(), key)


def stages(window):
    return [pane.stage for pane in window.analyze.centre.panes]


def turn_wheel(widget, at, notches):
    no_keys, phase = Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    places = QPointF(at), QPointF(widget.mapToGlobal(at))
    event = QWheelEvent(
        *places, QPoint(), QPoint(0, 120 * notches), Qt.MouseButton.NoButton, no_keys, phase, False
    )
    QApplication.sendEvent(widget, event)


def type_parameter(window, name, text):
    window.analyze.side.setCurrentWidget(window.analyze.parameters)
    box = window.findChild(QDoubleSpinBox, name)
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Key.Key_Return)


def test_each_view_colours_a_fixation_by_its_own_method(window):
    closest, hmm = stages(window)
    shown = [color_at(closest, xy_px) for xy_px in LOOKS_PX]
    right, wrong, unmatched = (
        MARKS[each].fill for each in (MatchGrade.RIGHT, MatchGrade.WRONG, MatchGrade.UNMATCHED)
    )
    assert shown == [right, right, wrong, right, unmatched, wrong]
    assert color_at(hmm, LOOKS_PX[2]) == right
    assert hmm.overlay.disputed.tolist() == [False, False, True, False, False, False]
    assert window.analyze.centre.panes[0].score.text() == "3 of 6 right (50 %)"


def test_a_long_trial_is_painted_in_the_background_to_the_same_picture(qtbot, window, monkeypatch):
    view = stages(window)[0]
    expected = view.viewport().grab().toImage()
    threads, render = [], stage._render
    monkeypatch.setattr(stage, "_QUICK_FIXATIONS", 0)
    monkeypatch.setattr(
        stage, "_render", lambda *asked: threads.append(threading.get_ident()) or render(*asked)
    )
    for same in (False, True):
        press(window, Key.Key_3)
        view.viewport().grab()
        qtbot.waitUntil(lambda: not view.rendering, timeout=WAIT_MS)
        assert (view.viewport().grab().toImage() == expected) == same
    assert threads and threading.get_ident() not in threads


def test_clicking_a_fixation_names_its_street_distance_and_candidates(window):
    view = stages(window)[0]
    QTest.mouseClick(view.viewport(), LEFT, pos=point_on(view, LOOKS_PX[2]))
    sheet = window.analyze.details.widget()
    for expected in ("Fixation 3 of 6", "Wrong, 3.0 px", "Right, 20.0 px", "The methods disagree"):
        assert expected in texts(sheet)
    rows = sheet.findChildren(Candidate)
    assert [texts(row) for row in rows[:2]] == ["Link Street\n3.0 px", "North Street\nroute\n20.0 px"]

    QTest.mouseClick(view.viewport(), LEFT, pos=point_on(view, (1100, 900)))
    assert window.analyze.model.state.selected is None


def test_keys_step_through_fixations_disagreements_and_trials(qtbot, window):
    model = window.analyze.model
    for key, selected in ((Key.Key_Right, 0), (Key.Key_Left, 0), (Key.Key_D, 2), (Key.Key_Right, 3)):
        press(window, key)
        assert model.state.selected == selected
    press(window, Key.Key_PageDown)
    state = settle(qtbot, window)
    assert (state.inspection.result.trial.name, state.selected) == ("trial-2", None)
    assert window.analyze.sessions.currentItem().text(0) == "trial-2"


def test_the_views_zoom_together_about_the_pointer(window):
    left, right = stages(window)
    zoom, at = left.placement.zoom, point_on(right, LOOKS_PX[3])
    turn_wheel(right.viewport(), at, 4)
    assert left.placement.zoom == pytest.approx(right.placement.zoom, rel=0.01)
    assert left.placement.zoom > 2 * zoom
    assert (point_on(left, LOOKS_PX[3]) - at).manhattanLength() <= 6
    assert color_at(left, LOOKS_PX[3]) == MARKS[MatchGrade.RIGHT].fill
    press(window, Key.Key_0)
    assert left.placement.zoom == pytest.approx(zoom)


def test_dragging_one_view_pans_both(qtbot, window):
    left, right = stages(window)
    grip, by = point_on(left, LOOKS_PX[1]), QPoint(60, 40)
    QTest.mousePress(left.viewport(), LEFT, pos=grip)

    def dragged():
        # pyqtgraph drops moves that come too soon after one another.
        QTest.mouseMove(left.viewport(), grip + by + QPoint(1, 0))
        QTest.mouseMove(left.viewport(), grip + by)
        return (point_on(right, LOOKS_PX[1]) - grip - by).manhattanLength() <= 3

    qtbot.waitUntil(dragged, timeout=WAIT_MS)
    QTest.mouseRelease(left.viewport(), LEFT, pos=grip + by)
    assert window.analyze.model.state.selected is None


def test_the_timeline_zooms_about_the_pointer(window):
    lanes = window.analyze.trial_page.timeline.view
    x, second = lanes.x_at(1600), lanes.x_at(2000) - lanes.x_at(1000)
    turn_wheel(lanes.viewport(), QPoint(round(x), 8), 3)
    assert lanes.x_at(2000) - lanes.x_at(1000) > 2 * second
    assert lanes.x_at(1600) == pytest.approx(x, abs=3)


def test_choosing_the_other_views_method_swaps_them(qtbot, window):
    QTest.keyClick(window.analyze.centre.panes[0].method, Key.Key_H)
    assert list(settle(qtbot, window).inspection.overlays) == ["hmm", "closest"]
    press(window, Key.Key_C)
    assert list(settle(qtbot, window).inspection.overlays) == ["closest"]
    assert not stages(window)[1].isVisible()


def test_dragging_the_timeline_shows_only_what_has_happened(window):
    lanes, view = window.analyze.trial_page.timeline.view, stages(window)[0]
    QTest.mousePress(lanes.viewport(), LEFT, pos=QPoint(round(lanes.x_at(100)), 8))
    QTest.mouseMove(lanes.viewport(), QPoint(round(lanes.x_at(1.5 * LOOK_MS)), 8))
    QTest.mouseRelease(lanes.viewport(), LEFT)
    assert window.analyze.model.state.playhead_ms == pytest.approx(1.5 * LOOK_MS, abs=5)
    right = MARKS[MatchGrade.RIGHT].fill
    assert color_at(view, LOOKS_PX[1]) == right != color_at(view, LOOKS_PX[3])
    press(window, Key.Key_Escape)
    assert color_at(view, LOOKS_PX[3]) == right


def test_a_replay_stops_at_the_trials_end(qtbot, window):
    model = window.analyze.model
    model.change(speed=10.0)
    press(window, Key.Key_Space)
    assert model.state.playing
    qtbot.waitUntil(lambda: not model.state.playing, timeout=WAIT_MS)
    assert model.state.playhead_ms == pytest.approx(len(LOOKS_PX) * LOOK_MS)


def test_of_quick_changes_the_latest_wins_while_the_window_answers(qtbot, window, monkeypatch):
    release, radii, analyze = threading.Event(), [], loading.analyze_trial

    def held(session, trial, settings):
        radii.append(settings.parameters("closest").radius_px)
        release.wait(WAIT_MS / 1000)
        return analyze(session, trial, settings)

    monkeypatch.setattr(loading, "analyze_trial", held)
    press(window, Key.Key_D)
    for text in ("1", "2", "250"):
        type_parameter(window, "closest.radius_px", text)
    assert window.analyze.model.state.computing
    release.set()
    state = settle(qtbot, window)
    assert radii == [1, 250]
    assert state.inspection.result.matches["closest"].matched.all()
    assert state.selected == 2


def test_scrolling_past_a_parameter_leaves_it_alone(window):
    box = window.findChild(QDoubleSpinBox, "hmm.sigma_px")
    turn_wheel(box, QPoint(5, 5), 1)
    assert window.analyze.model.state.settings.parameters("hmm").sigma_px == box.value() == 60


def test_one_phase_can_be_shown_alone_and_only_following_is_scored(qtbot, tmp_path):
    (path,) = simulate_sessions(write_study(tmp_path, overview_s=2), tmp_path, participants=1, seed=1)
    window = opened(qtbot, path)
    phases = next(box for box in window.findChildren(QComboBox) if box.currentText() == "All phases")
    QTest.keyClick(phases, Key.Key_End)
    press(window, Key.Key_PageDown)
    state = settle(qtbot, window)
    press(window, Key.Key_Right)
    result, verdict = state.inspection.result, state.inspection.overlays["auto"].verdict
    assert (result.trial.name, phases.currentText()) == ("north", "follow")
    assert window.analyze.model.state.selected == (result.phase_index == 0).sum() > 0
    assert set(verdict[result.phase_index == 0]) <= {MatchGrade.UNSCORED, MatchGrade.UNMATCHED}


def test_a_trial_with_no_gaze_says_so_over_its_stimulus(qtbot, tmp_path):
    window = opened(qtbot, known_session(tmp_path, trials=[np.full((50, 2), np.nan)]))
    notice = window.analyze.trial_page.notice
    assert notice.isVisible() and "no gaze" in notice.text()
    for key in (Key.Key_Right, Key.Key_Space, Key.Key_Space):
        press(window, key)
    assert color_at(stages(window)[0], (640, 900)) == "#ffffff"


def test_odd_trials_are_marked_and_notes_and_gaps_are_in_the_timeline(qtbot, tmp_path):
    header = tiny_header()
    trials = (replace(header.plan.trials[0], practice=True), *header.plan.trials[1:])
    header = replace(header, plan=replace(header.plan, trials=trials))
    writer = start_session(tmp_path, header, tiny_stimuli(), separate_process=False)
    for index, start_s, outcome in ((0, 0, "completed"), (1, 10, "repeated"), (1, 20, "completed")):
        record_trial(writer, index, start_s, looks(), outcome=outcome)
    for event in (GapStarted(21, "paused"), GapEnded(22, "paused"), Noted(25, "<b>sneezed</b>")):
        writer.add(event)
    record_trial(writer, 2, 30, looks(), outcome="interrupted")
    window = opened(qtbot, writer.finish())

    session = window.analyze.sessions.topLevelItem(0)
    assert session.text(1) == "simulated"
    assert [session.child(row).text(1) for row in range(4)] == [
        "practice",
        "repeated",
        "attempt 2",
        "interrupted",
    ]
    events = window.analyze.trial_page.timeline.view.lanes[-1].stretches
    assert [(each.label, each.start_ms) for each in events] == [
        ("paused", pytest.approx(21_000)),
        ("<b>sneezed</b>", pytest.approx(22_400)),
    ]


def test_a_folder_opens_past_a_bad_file_and_keeps_one_session_in_memory(qtbot, tmp_path):
    (tmp_path / "A.h5").write_text("not a session")
    for number in range(4):
        known_session(tmp_path, f"P{number}")
    window = opened(qtbot, tmp_path)
    sessions = window.analyze.sessions
    assert [sessions.topLevelItem(row).text(0) for row in range(5)] == ["A.h5", "P0", "P1", "P2", "P3"]
    assert sessions.topLevelItem(0).text(1) == "unreadable"
    for _ in range(4):
        press(window, Key.Key_PageDown)
        state = settle(qtbot, window)
    assert state.inspection.result.header.participant == "P2"
    gc.collect()
    held = [each.path for each in gc.get_objects() if type(each) is Session and tmp_path in each.path.parents]
    assert held == [state.current.path]


def test_the_scores_follow_the_parameters_and_can_be_copied(qtbot, tmp_path):
    paths = known_session(tmp_path), known_session(tmp_path, "P02", [looks(LOOKS_PX[:2])])
    window = opened(qtbot, *paths)
    scores = window.analyze.scores
    window.analyze.pages.setCurrentWidget(scores)
    qtbot.waitUntil(lambda: scores.finished, timeout=WAIT_MS)
    QTest.keyClick(scores.table, Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    head, *rows = (
        line.split("\t") for line in QApplication.clipboard().text().replace(",", ".").splitlines()
    )
    assert head[6] == "P01 (simulated): Closest line"
    assert [[row[column] for column in (0, 1, 6, 11)] for row in rows] == [
        ["trial-1", "0.7500", "0.5000", "1.0000"],
        ["trial-2", "1.0000", "1.0000", ""],
        ["Mean", "0.8750", "0.7500", "1.0000"],
    ]

    type_parameter(window, "closest.radius_px", "1")
    qtbot.waitUntil(lambda: scores.finished, timeout=WAIT_MS)
    assert scores.table.item(0, 5).text() == "0.000"
    scores.table.setCurrentCell(0, 10)
    QTest.keyClick(scores.table, Key.Key_Return)
    assert settle(qtbot, window).current.path == paths[1]
