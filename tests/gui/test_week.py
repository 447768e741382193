"""A researcher's week in the main window: design, record three people, exclude a trial, export."""

import os
import signal

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, QPointF, QSettings, Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QFileDialog, QLineEdit, QMessageBox

from gazeway.analysis.study import workers as study_workers
from gazeway.core.clock import host_time_s
from gazeway.gui.design.outline import STIMULI
from gazeway.gui.record.ending import EndPage
from gazeway.gui.window import MainWindow
from gazeway.sessions.reader import read_session
from gazeway.simulation.tracker import SimulatedTracker
from tests.support.analyze import answer, click, pick, settle, shown
from tests.support.devices.gazepoint import GazepointEmulator
from tests.support.recording_desk import until
from tests.support.sessions import writer_pid
from tests.support.studies import corner, write_grid

LEFT, CTRL, Key = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, Qt.Key
REASON = "Sneezed twice"


@pytest.fixture
def window(qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(study_workers, "cpu_count", lambda **_: 1)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    made = MainWindow()
    made.resize(1366, 768)
    made.show()
    yield made
    made.record.stop()
    until(lambda: not made.record.is_recording)
    made.deleteLater()


def push(parent, text):
    def found():
        buttons = parent.findChildren(QAbstractButton)
        return [b for b in buttons if b.isVisible() and b.isEnabled() and b.text().strip().startswith(text)]

    until(found)
    # A check box takes no click beyond its text.
    QTest.mouseClick(found()[0], LEFT, pos=QPoint(10, found()[0].height() // 2))


def fill(field, text):
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, f"{text}\t")


def choose(window, path):
    until(lambda: shown(window, QFileDialog))
    name = shown(window, QFileDialog).findChild(QLineEdit, "fileNameEdit")
    name.setText(str(path))
    QTest.keyClick(name, Key.Key_Return)


def open_tab(window, index):
    QTest.mouseClick(window.tabs, LEFT, pos=window.tabs.tabRect(index).center())


def select(design, *place):
    tree = design.editor.outline.tree
    until(lambda: place in tree.rows)
    QTest.mouseClick(tree.viewport(), LEFT, pos=tree.visualItemRect(tree.rows[place]).center())


def write_products(folder):
    rows = ["Name;Category;Caption;Picture"]
    for name, category in (("Alto", "Tablets"), ("Brio", "Tablets"), ("Cima", "Readers")):
        picture = QImage(40, 30, QImage.Format.Format_RGB32)
        picture.fill(0x336699)
        picture.save(str(folder / f"{name}.png"))
        rows.append(f"{name};{category};199,90 CHF;{name}.png")
    (folder / "shop.csv").write_text("\n".join(rows))
    return folder / "shop.csv"


def design_study(window, folder):
    push(window, "New study")
    push(window, "Empty study")
    design = window.design
    push(design, "Add a product table")
    choose(window, write_products(folder))
    until(lambda: design.draft.get("catalogs"))
    select(design, *STIMULI)
    push(design, "Add a map")
    choose(window, write_grid(folder))
    until(lambda: design.draft.get("maps"))
    editor = design.editor.map_editor
    until(lambda: editor.canvas.ground and not editor.busy)
    fill(editor.extent.scale.lineEdit(), "1:6,000\r")
    until(lambda: design.draft.get("maps", "grid", "scale") and not editor.busy)
    push(editor, "Mark route")
    for place in ((0, 1), (2, 1), (2, 3)):
        at = QPointF(*editor.canvas.place_of(np.array(corner(*place)))).toPoint()
        QTest.mouseClick(editor.canvas, LEFT, pos=at)
    until(lambda: "800 m" in editor.route.summary.text())

    select(design, "trials")
    push(design, "Add a phase")
    until(lambda: ("phases", 0, "duration_s") in design.editor.form.fields)
    pick(design.editor.form.fields["phases", 0, "until"], "The time limit")
    fill(design.editor.form.fields["phases", 0, "duration_s"], "1")
    until(lambda: design.draft.get("phases", 0, "duration_s") == 1)
    select(design, "trials", 1)
    push(design, "Add a question")
    QTimer.singleShot(0, lambda: choose(window, folder / "week"))
    push(design, "Record")
    until(lambda: window.record.form.preview.study)

    # Second thoughts, after Record has prepared the study.
    open_tab(window, 1)
    select(design)
    for when in ("before", "after"):
        push(design, f"Nine {when}")
    push(design, "Save")
    open_tab(window, 2)
    assert window.record.form.preview.study is None


def begin(record, text="Connect and check"):
    push(record, text)
    push(record, "Resume session" if text.startswith("Resume") else "Start session")
    until(lambda: record.live and record.live.runner.state == "running")


def take_part(record, key, up_to=None):
    """Go on from every page and answer with `key`, until the end or the first step of a kind."""
    live = record.live

    def act():
        if isinstance(record.page, EndPage):
            return True
        step = live.runner.step if live.runner.state == "running" else None
        if step and step.kind not in ("stimulus", up_to):
            QTest.keyClick(live.window.windowHandle(), key if step.kind == "question" else Key.Key_Space)
        return step and step.kind == up_to

    until(act)


def record_three(record, emulator):
    begin(record)
    take_part(record, Key.Key_1)

    push(record, "Next participant")
    begin(record)
    take_part(record, Key.Key_2, up_to="stimulus")
    os.kill(writer_pid(record.live.recording.writer), getattr(signal, "SIGKILL", signal.SIGTERM))
    record.form.experiment.clear()  # as after a restart
    push(record, "Resume…")
    assert record.form.experiment.text().endswith("week.toml")
    begin(record, "Resume at trial")
    take_part(record, Key.Key_2)

    push(record, "Next participant")
    begin(record)
    take_part(record, Key.Key_3, up_to="question")
    emulator.stop()
    until(lambda: record.live.runner.state == "paused")
    emulator.start()
    push(record, "Resume  (")
    take_part(record, Key.Key_3)


def test_the_week(window, qtbot, tmp_path):
    design_study(window, tmp_path)
    form, out = window.record.form, tmp_path / "sessions"
    screen = form.monitor_form.participant_screen()
    with GazepointEmulator(SimulatedTracker(screen, host_time_s, seed=1, errors="none"), screen) as emulator:
        emulator.fix_gaze((screen.width_px / 2, screen.height_px / 2))
        form.folder.setText(str(out))  # QTest types only ASCII, and a user's folder may have any name
        QTest.keyClick(form.folder, Key.Key_Return)
        push(form, "I have measured these")
        pick(form.tracker_form.choice, "Gazepoint")
        fill(form.tracker_form.address, f"127.0.0.1:{emulator.port}")
        record_three(window.record, emulator)

    sessions = [read_session(path) for path in sorted(out.glob("*.h5"))]
    assert [session.header.participant for session in sessions] == ["P01", "P02", "P03"]
    for session in sessions:
        assert session.complete and not session.validations
        assert [trial.name for trial in session.trials if trial.outcome == "completed"] == ["shop", "grid"]
    assert [bool(session.gaps) for session in sessions[1:]] == [True, True]

    push(window.record, "Analyze")
    analyze = window.analyze
    settle(qtbot, window)
    tabs = analyze.pages.tabBar()
    QTest.mouseClick(tabs, LEFT, pos=tabs.tabRect(analyze.pages.indexOf(analyze.study)).center())
    push(analyze.study, "Open the folder as a study")
    until(lambda: analyze.model.state.inclusion)
    inclusion = settle(qtbot, window).inclusion
    table = analyze.study.grid.table
    cell = table.item(inclusion.grid.index.get_loc("P02"), 2 + inclusion.grid.columns.get_loc("shop"))
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualItemRect(cell).center())
    push(analyze.study, "Exclude")
    answer(window, REASON)
    assert settle(qtbot, window).inclusion.grid.loc["P02", "shop"] == REASON

    click(analyze.study.export_button)
    choose(window, out)
    until(lambda: shown(window, QMessageBox), 120)
    assert REASON in (out / "results" / "report.html").read_text(encoding="utf-8")
    answers = pd.read_csv(out / "results" / "answers.csv")
    assert dict(zip(answers.participant, answers.answer, strict=True)) == {
        "P01": "Easy",
        "P02": "Medium",
        "P03": "Hard",
    }
