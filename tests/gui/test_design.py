"""The Design workspace, worked with the mouse and the keyboard."""

import shutil
import threading

import pytest
from PySide6.QtCore import QEvent, QMimeData, QPoint, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QListView, QMessageBox, QPushButton

from gazeway.core.bundled import bundled_experiment
from gazeway.experiment.loading import load_experiment
from gazeway.experiment.ordering import plan_session
from gazeway.gui.asking import TextQuestion
from gazeway.gui.design import adding
from gazeway.gui.design.workspace import DesignWorkspace
from gazeway.gui.window import MainWindow
from gazeway.rendering.displays import render_display
from gazeway.sessions.reader import read_session
from gazeway.stimuli.displays import TextDisplay
from gazeway.stimuli.questions import QuestionDisplay
from tests.support.recording_desk import until
from tests.support.studies import write_grid

LEFT, NO_KEYS, CTRL = (
    Qt.MouseButton.LeftButton,
    Qt.KeyboardModifier.NoModifier,
    Qt.KeyboardModifier.ControlModifier,
)
STIMULI = bundled_experiment("road-inspection").parents[1] / "stimuli"


@pytest.fixture
def study(tmp_path):
    for name, color in (("a", 0xFF0000), ("b", 0x00FF00), ("c", 0x0000FF)):
        picture = QImage(40, 30, QImage.Format.Format_RGB32)
        picture.fill(color)
        picture.save(str(tmp_path / f"{name}.png"))
    path = tmp_path / "study.toml"
    path.write_text('# Ours\ntitle = "Colours"\n\n[pictures]\na = "a.png"\nb = "b.png"\nc = "c.png"\n')
    return path


@pytest.fixture
def design(qtbot, study):
    made = DesignWorkspace()
    qtbot.addWidget(made)
    made.resize(1300, 640)
    made.show()
    made.activateWindow()
    until(made.isActiveWindow)
    made.open_experiment(study)
    yield made
    made.pilot.stop()
    until(lambda: not made.pilot.is_running)


def middle_of(design, place):
    tree = design.editor.outline.tree
    return tree.visualItemRect(tree.rows[place]).center()


def select(design, *place):
    QTest.mouseClick(design.editor.outline.tree.viewport(), LEFT, pos=middle_of(design, place))


def drag(design, source, below):
    viewport, end = design.editor.outline.tree.viewport(), middle_of(design, below) + QPoint(0, 5)
    QTest.mousePress(viewport, LEFT, pos=middle_of(design, source))
    QTest.mouseMove(viewport, end)
    QTest.mouseRelease(viewport, LEFT, pos=end)


def press(design, key, modifier=NO_KEYS):
    QTest.keyClick(design.window().windowHandle(), key, modifier)


def type_into(design, place, text):
    field = design.editor.form.fields[place]
    field.setFocus()
    field.selectAll()
    before = design.draft.text
    QTest.keyClicks(field, text)
    until(lambda: design.draft.text != before)


def click(parent, text):
    QTest.mouseClick(
        next(each for each in parent.findChildren(QPushButton) if each.text().strip() == text), LEFT
    )


def drop(design, *paths):
    dragged = QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(path) for path in paths])
    before = design.draft.text
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(
            design, kind(QPoint(600, 20), Qt.DropAction.CopyAction, dragged, LEFT, NO_KEYS)
        )
    until(lambda: design.draft.text != before)


def answer(*replies):
    """Answers the dialogs to come: a button's text, or a path."""

    def reply():
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QFileDialog):
            dialog.findChild(QListView, "listView").clearSelection()
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(replies[0]))
            dialog.accept()
        else:
            click(dialog, replies[0])
        if replies[1:]:
            answer(*replies[1:])

    QTimer.singleShot(0, lambda: reply() if QApplication.activeModalWidget() else answer(*replies))


def shown(design):
    return [trial.stimulus for trial in plan_session(design.draft.experiment(), 1).trials]


def mistakes(design):
    until(lambda: not design.mistakes.is_checking)
    return [text for _, text in design.mistakes.lines]


def test_saving_takes_in_a_map_s_field_that_is_still_being_typed(design, study):
    drop(design, write_grid(study.parent))
    editor = design.editor.map_editor
    until(lambda: not editor.busy)
    width = editor.layers.form.fields["width_px"]
    width.setFocus()
    width.selectAll()
    QTest.keyClicks(width, "7")
    press(design, Qt.Key.Key_S, CTRL)
    (saved,) = load_experiment(study).keys.maps.values()
    assert saved.layers[0].width_px == 7 and width.hasFocus()


def test_dropped_files_are_read_off_the_gui_thread(design, study, monkeypatch):
    threads = []
    monkeypatch.setattr(adding, "picture_files", lambda *_: threads.append(threading.current_thread()))
    (table := study.parent / "gifts.csv").touch()
    drop(design, table)
    assert threads and threading.main_thread() not in threads


def test_dropped_files_become_stimuli_with_trials_and_a_saved_study_finds_them(design, study, tmp_path):
    design.new_study()
    shutil.copytree(STIMULI / "catalog-browsing", tmp_path / "shop")
    drop(design, study.with_name("b.png"), study.with_name("a.png"))
    drop(design, tmp_path / "shop" / "gifts-01.csv")
    drop(design, STIMULI / "road-inspection" / "kotka.gpkg")
    assert shown(design) == ["b", "a", "gifts-01", "kotka"]
    assert design.editor.map_editor.isVisible()
    press(design, Qt.Key.Key_Z, CTRL)
    assert shown(design) == ["b", "a", "gifts-01"]

    wanted = []
    design.record_wanted.connect(wanted.append)
    answer(tmp_path / "mine")
    QTest.mouseClick(design.record_button, LEFT)
    assert wanted == [tmp_path / "mine.toml"]
    assert load_experiment(wanted[0]).keys.catalogs["gifts-01"].pictures == "shop/pictures"


def test_trials_are_ordered_by_drag_and_by_keys_also_across_blocks(design):
    drag(design, ("trials", 0), below=("trials", 2))
    assert shown(design) == ["b", "c", "a"]
    press(design, Qt.Key.Key_Up, Qt.KeyboardModifier.AltModifier)
    assert shown(design) == ["b", "a", "c"]
    for _ in range(2):
        design.editor.outline.commands["block"].trigger()
    drag(design, ("blocks", 0, "trials", 0), below=("blocks", 1))
    drag(design, ("pictures", "c"), below=("blocks", 1, "trials", 0))
    assert shown(design) == ["a", "c", "b", "c"]
    drag(design, ("blocks", 0), below=("blocks", 1))
    assert shown(design) == ["b", "c", "a", "c"]


def test_a_stimulus_is_duplicated_renamed_and_removed_with_its_trials(design):
    select(design, "pictures", "a")
    press(design, Qt.Key.Key_D, CTRL)
    press(design, Qt.Key.Key_F2)
    question = design.findChild(TextQuestion)
    QTest.keyClicks(question.answer, "<b>red\r")
    assert shown(design) == ["a", "b", "c", "<b>red"]
    design.activateWindow()
    until(design.isActiveWindow)
    select(design, "pictures", "b")
    press(design, Qt.Key.Key_Delete)
    assert shown(design) == ["a", "c", "<b>red"]


def test_instructions_show_as_their_page_and_undo_works_from_inside_the_field(design):
    select(design, "trials", 1)
    type_into(design, ("trials", 1, "instructions"), "Find the green one")
    preview = design.editor.preview
    until(lambda: not preview.busy)
    page = TextDisplay("Find the green one", "Press the space bar to continue")
    assert preview.canvas.drawing.picture == render_display(page, design.screen_form.participant_screen())
    press(design, Qt.Key.Key_Z, CTRL)
    assert not design.draft.modified
    press(design, Qt.Key.Key_Y, CTRL)
    assert design.editor.form.fields["trials", 1, "instructions"].toPlainText() == "Find the green one"


def test_a_mistake_is_told_and_leads_to_its_field_and_the_edit_stays(design):
    select(design)
    type_into(design, ("conditions",), "x, x")
    assert mistakes(design) == ["Conditions: A condition is listed twice. Name each one once."]
    select(design, "pictures", "a")
    QTest.mouseClick(design.mistakes.viewport(), LEFT, pos=QPoint(50, 8))
    field = QApplication.focusWidget()
    assert field.text() == "x, x"
    QTest.keyClicks(field, "y")
    press(design, Qt.Key.Key_S, CTRL)
    assert load_experiment(design.draft.path).keys.conditions == ["x", "xy"]
    assert mistakes(design) == []
    design.draft.file_at("b.png").write_text("no picture")
    QApplication.sendEvent(design, QEvent(QEvent.Type.WindowActivate))
    until(lambda: [place for place, _ in design.mistakes.lines] == [("pictures", "b")])


def test_a_trial_with_its_own_phases_and_question_is_piloted(design, study):
    select(design, "trials", 1)
    click(design.editor.form, "Change them here")
    type_into(design, ("trials", 1, "phases", 0, "name"), "look")
    click(design.editor.form, "Add a question")
    plan = plan_session(design.draft.experiment(), 1)
    assert [len(trial.questions) for trial in plan.trials] == [0, 1, 0]
    preview, screen = design.editor.preview, design.screen_form.participant_screen()
    page = render_display(QuestionDisplay(plan.trials[1].questions[0], (0, 0, *screen.size_px)), screen)
    until(lambda: preview.canvas.drawing.picture == page, 20)

    QTest.mouseClick(design.pilot_button, LEFT)
    until(lambda: design.pilot.live and design.pilot.live.runner.state == "running")
    live = design.pilot.live

    def go_on():
        if live.runner.step.kind == "question":
            return True
        QTest.keyClick(live.window.windowHandle(), Qt.Key.Key_Space)
        return False

    until(go_on)
    QTest.keyClick(live.window.windowHandle(), Qt.Key.Key_Escape)
    until(design.analyze_button.isVisible)
    wanted = []
    design.analysis_wanted.connect(wanted.append)
    QTest.mouseClick(design.analyze_button, LEFT)
    (trial,) = read_session(wanted[0]).header.plan.trials
    assert (trial.stimulus, trial.phases[0].name) == ("b", "look")
    assert not list(study.parent.rglob("*.h5*"))


def test_nothing_is_lost_unasked(design, study):
    select(design)
    type_into(design, ("title",), "Mine")
    answer("Cancel")
    design.new_study()
    assert design.draft.get("title") == "Mine"

    theirs = study.read_text() + "# theirs\n"
    study.write_text(theirs)
    answer("Save", "Cancel")
    assert not design.may_close()
    answer("Save", "Save under another name…", study.with_name("both.toml"))
    assert design.may_close()
    assert study.read_text() == theirs
    assert study.with_name("both.toml").read_text().startswith('# Ours\ntitle = "Mine"\n')


def test_a_file_that_cannot_be_edited_leaves_the_open_study(design, study):
    study.with_name("bad.toml").write_text("trials = 5\n")
    design.open_experiment(study.with_name("bad.toml"))
    assert "line 1, trials" in design.findChild(QMessageBox).text()
    assert design.draft.path == study


def test_packing_makes_a_new_folder(design, tmp_path):
    design.commands["pack"].trigger()
    answer(tmp_path)
    until(lambda: design.notice.text().startswith("Packed"))
    assert load_experiment(tmp_path / "Colours" / "study.toml").keys.pictures["a"].path == "stimuli/a.png"


def test_the_window_hands_a_study_from_design_to_record(qtbot, study):
    window = MainWindow()
    qtbot.addWidget(window)
    window.show()
    window.show_workspace("Design")
    window.design.open_experiment(study)
    QTest.mouseClick(window.design.record_button, LEFT)
    assert window.record.isVisible()
    assert window.record.form.experiment.text() == str(study)
    until(lambda: window.record.form.preview.study)


def test_design_begins_with_the_study_that_is_open_in_record(qtbot, study):
    window = MainWindow()
    qtbot.addWidget(window)
    window.open_paths([study])
    window.show_workspace("Design")
    assert window.design.draft.path == study
    until(lambda: window.record.form.preview.study)
