"""Mending by hand, with the mouse and the keyboard."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QToolButton

import gazeway
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.file import load_study, save_study
from tests.support.analyze import (
    LOOKS_PX,
    MARKUP,
    WAIT_MS,
    known_session,
    looks,
    marked_up,
    opened,
    point_on,
    settle,
    texts,
)
from tests.support.browsing import gaze_on, place_px
from tests.support.catalog_sessions import catalog_session

LEFT, Key, Held = Qt.MouseButton.LeftButton, Qt.Key, Qt.KeyboardModifier


@pytest.fixture
def session(tmp_path):
    save_study(tmp_path, Settings(matcher="nearest"))
    return known_session(tmp_path)


def press(window, *keys, held=Held.NoModifier):
    for key in keys:
        QTest.keyClick(window.windowHandle(), key, held)


def give_reason(qtbot, window, reason):
    press(window, *reason, Key.Key_Return)
    return settle(qtbot, window)


def click_at(window, xy_px, held=Held.NoModifier):
    stage = window.analyze.centre.panes[0].stage
    QTest.mouseClick(stage.viewport(), LEFT, held, point_on(stage, xy_px))


def drag(qtbot, window, from_px, to_px):
    stage = window.analyze.centre.panes[0].stage
    start, end = point_on(stage, from_px), point_on(stage, to_px)
    QTest.mousePress(stage.viewport(), LEFT, pos=start)
    for at in ((start + end) / 2, end):
        qtbot.wait(15)  # pyqtgraph passes over moves that follow more quickly
        QTest.mouseMove(stage.viewport(), at)
    QTest.mouseRelease(stage.viewport(), LEFT, pos=end)


def on_screen(state):
    result = state.inspection.result
    return result.match_columns("auto")["feature_id"].tolist()


def in_python(path):
    return gazeway.analyze(path).table("matches").query("trial == 1")["feature_id"].fillna("").tolist()


def test_a_dragged_fixation_is_reassigned_saved_undone_and_redone(qtbot, session):
    window, recorded = opened(qtbot, session.parent), session.read_bytes()
    before = on_screen(settle(qtbot, window))
    click_at(window, LOOKS_PX[1])
    drag(qtbot, window, LOOKS_PX[1], (420, 695))
    press(window, Key.Key_Return)
    assert window.analyze.model.state.draft and not load_study(session.parent).edits

    after = on_screen(give_reason(qtbot, window, f"{MARKUP} runs on"))
    assert after == [before[0], "south", *before[2:]] == in_python(session)
    assert load_study(session.parent).edits[0].reason.lower() == f"{MARKUP} runs on".lower()
    assert "Fixation 2 to South Street" in texts(window.analyze.edits) and not marked_up(window)

    press(window, Key.Key_PageDown)
    settle(qtbot, window)
    press(window, Key.Key_Z, held=Held.ControlModifier)
    assert on_screen(settle(qtbot, window)) == before == in_python(session)
    press(window, Key.Key_Y, held=Held.ControlModifier)
    assert on_screen(settle(qtbot, window)) == after == in_python(session)
    assert session.read_bytes() == recorded


def test_the_keyboard_alone_mends_a_single_session_and_esc_drops_an_edit(qtbot, session):
    window = opened(qtbot, session)
    press(window, Key.Key_Right, Key.Key_R, Key.Key_Down, Key.Key_Escape)
    assert window.analyze.model.state.draft is None
    press(window, Key.Key_R, Key.Key_Down)
    assert on_screen(give_reason(qtbot, window, "first"))[0] == "south"
    press(window, Key.Key_R, Key.Key_Up)
    assert on_screen(give_reason(qtbot, window, ""))[0] == ""
    press(window, Key.Key_S, Key.Key_Left, Key.Key_Left)
    press(window, Key.Key_Down, held=Held.ShiftModifier)
    state = give_reason(qtbot, window, "drift")
    shift, reassignment = load_study(session.parent).edits
    assert (shift.right_px, shift.down_px, shift.start_ms, shift.end_ms) == (-2, 10, None, None)
    assert (reassignment.to, reassignment.reason) == ("nothing", "first")
    assert state.settings.edits == (shift, reassignment) and on_screen(state) == in_python(session)

    window.analyze.edits.widget().findChild(QToolButton).click()
    assert load_study(session.parent).edits == (reassignment,)


def test_a_stretch_is_shifted_with_the_mouse_and_any_other_drag_pans(qtbot, session):
    window = opened(qtbot, session.parent)
    click_at(window, LOOKS_PX[0])
    click_at(window, LOOKS_PX[1], Held.ShiftModifier)
    drag(qtbot, window, (900, 100), (900, 490))
    state = give_reason(qtbot, window, "slipped")
    assert state.inspection.result.shifted.tolist() == [True, True, False, False, False, False]
    assert state.inspection.result.shift_px[0] == pytest.approx((0, 390), abs=3)
    assert on_screen(state)[:2] == ["south", "south"] and on_screen(state) == in_python(session)

    stage = window.analyze.centre.panes[0].stage
    qtbot.wait(200)  # the list of edits takes its room from the stage
    expected = point_on(stage, (1000, 100))
    drag(qtbot, window, (900, 100), (1000, 100))
    assert (point_on(stage, (900, 100)) - expected).manhattanLength() <= QPoint(2, 2).manhattanLength()
    assert window.analyze.model.state.draft is None


def test_an_item_takes_a_fixation_with_its_dwell(qtbot, tmp_path):
    path = catalog_session(tmp_path, [[gaze_on("AE", [500, 1000]), gaze_on("B", [500])]])
    window = opened(qtbot, path)
    press(window, Key.Key_Right, Key.Key_R)
    click_at(window, place_px("C"))
    give_reason(qtbot, window, "edge")
    dwell_ms = gazeway.analyze(path).table("items").groupby("item")["dwell_ms"].sum()
    assert dwell_ms["A"] == 0 and dwell_ms["C"] == pytest.approx(500, abs=30)
    assert window.analyze.centre.caption.text().endswith(": C")


def test_doubtful_trials_are_stepped_through_and_an_unfit_edit_is_told(qtbot, tmp_path):
    save_study(tmp_path, Settings(matcher="nearest"))
    good, astray = looks(LOOKS_PX[:2]), looks([(200, 305), (900, 500)])
    window = opened(qtbot, known_session(tmp_path, trials=[good, good, astray]).parent)
    workspace, model = window.analyze, window.analyze.model

    def step(held=Held.NoModifier):
        press(window, Key.Key_N, held=held)
        qtbot.waitUntil(lambda: not workspace.doubts.busy, timeout=WAIT_MS)
        return settle(qtbot, window).current.number, window.statusBar().currentMessage()

    press(window, Key.Key_Right, Key.Key_R)
    give_reason(qtbot, window, "sure")
    number, said = step()
    assert number == 3 and "1 of its 2 fixations are on nothing" in said
    assert step() == (3, "No later trial is doubtful.")
    model.change(settings=model.state.settings.overruled("box", {}))
    settle(qtbot, window)
    assert step(Held.ShiftModifier)[0] == 1
    assert "1 edit by hand no longer fits" in workspace.trial_page.notice.text()
    assert "Not applied" in texts(workspace.edits)


def test_no_edit_begins_on_a_trial_that_is_being_left(qtbot, session):
    window = opened(qtbot, session)
    model = window.analyze.model
    model.step_trial(1)
    model.stretch_to(0)
    assert model.state.draft is None and not window.analyze.mender.shift.isEnabled()
    assert settle(qtbot, window).mendable
