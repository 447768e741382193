"""A procedure that is built in the Design workspace, and piloted there."""

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog, QPushButton

from gazeway.experiment.ordering import plan_session
from gazeway.gui.design.picking import Picker
from gazeway.gui.design.workspace import DesignWorkspace
from gazeway.sessions.reader import read_session
from tests.support.procedures import HOTEL, PROCEDURE, STATION, write_procedure
from tests.support.recording_desk import until

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def design(qtbot, tmp_path):
    made = DesignWorkspace()
    qtbot.addWidget(made)
    made.resize(1300, 640)
    made.show()
    made.open_experiment(
        write_procedure(tmp_path, 'trials = ["town"]\n' + PROCEDURE[PROCEDURE.index("[maps") :])
    )
    yield made
    made.pilot.stop()
    made.simulation.stop()
    until(lambda: not (made.pilot.is_running or made.simulation.is_running))


def press(design, text):
    next(each for each in design.editor.form.findChildren(QPushButton) if text in each.text()).click()


def choose(design, place, value):
    box = design.editor.form.fields[place]
    box.setCurrentIndex(box.findData(value))
    box.activated.emit(box.currentIndex())


def pick(design, button, *places_map):
    design.editor.outline.select(("trials", 0))
    press(design, button)
    picker = next(each for each in design.findChildren(Picker) if each.isVisible())
    until(lambda: picker.canvas.drawing.stimulus)
    for xy_map in places_map:
        xy_px = QPointF(*picker.canvas.drawing.stimulus.view.screen_from_map(xy_map))
        QTest.mouseClick(picker.canvas, LEFT, pos=picker.canvas.from_screen.map(xy_px).toPoint())
    until(lambda: not picker.preview.busy)
    picker.confirm.click()


def test_a_target_and_a_way_are_clicked_and_simulated_people_find_them(design):
    pick(design, "Pick", HOTEL)
    assert design.draft.get("trials", 0, "target") == "Hotel Kämp"
    design.draft.undo()
    pick(design, "Mark A", STATION, HOTEL)
    design.commands["simulate"].trigger()
    question = design.findChild(QInputDialog)
    question.setIntValue(1)
    question.accept()
    until(lambda: design.simulation.sessions, 60)
    assert design.simulation.sessions[0].parent.name.startswith("Pilot of ")
    way = read_session(design.simulation.sessions[0]).trials[0].ways[-1]
    assert way.reached and way.shortest_m == pytest.approx(1000, abs=10)


def test_the_phases_that_a_trial_takes_over_are_those_of_its_typed_target(design):
    design.editor.outline.select(("trials", 0))
    QTest.keyClicks(design.editor.form.fields["trials", 0, "target"], "Station")
    design.editor.flush()
    press(design, "Change them here")
    assert design.draft.get("trials", 0, "phases", 0, "task") == "search"


def test_a_target_that_its_map_lacks_is_a_mistake_also_in_a_restyled_map(design):
    def places():
        until(lambda: not design.mistakes.is_checking)
        return [place for place, _ in design.mistakes.lines]

    design.draft.set(("maps", "night"), {"like": "town"})
    design.draft.set(("trials", 0), {"stimulus": "night", "target": "Hotel Kämp"})
    assert places() == []
    design.draft.set(("maps", "town", "layers"), ["grid.gpkg"])
    assert places() == [("trials", 0, "target")]


def test_a_typed_question_is_built_in_japanese_and_answered_through_an_input_method(design):
    design.editor.outline.select(("texts",))
    choose(design, ("language",), "ja")
    design.editor.form.fields["texts", "next"].setPlainText("送信")
    design.editor.flush()
    design.editor.outline.select(("pages",))
    press(design, "Add a page")
    choose(design, ("pages", 0, "questions", 0, "kind"), "text")
    plan = plan_session(design.draft.experiment(), 1)
    assert (plan.wording["next"], plan.wording["agree"]) == ("送信", "同意します")

    design.commands["whole"].trigger()
    until(lambda: design.pilot.live and design.pilot.live.runner.state == "running")
    live = design.pilot.live
    # Keys that are otherwise commands, and that reach the operator's window.
    QTest.keyClicks(design, "1 +")
    composed = QInputMethodEvent()
    composed.setCommitString("京都")
    QApplication.sendEvent(live.answer_field, composed)
    QTest.keyClick(live.answer_field, Qt.Key.Key_Return)
    assert not live.answer_field.isVisible()
    ended = []
    design.pilot.ended.connect(lambda path, _: ended.append(path))
    design.pilot.stop()
    until(lambda: ended)
    assert [each.answer for each in read_session(ended[0]).answers] == ["1 +京都"]
