import os
import subprocess
import sys
from dataclasses import asdict

import pandas as pd
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from gazeway.analysis.settings import Settings
from gazeway.exports.files import EXPORTS
from gazeway.gui import theme
from gazeway.gui.application import application
from gazeway.recording import demo
from gazeway.sessions.reader import read_session
from tests.support.analyze import WAIT_MS, answer, known_session, new_window, opened, settle
from tests.support.studies import write_study


def drop(window, path):
    """As a file manager that proposes a move. Gives the action that the window took."""
    data, button, keys = QMimeData(), Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    data.setUrls([QUrl.fromLocalFile(path)])
    actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    QApplication.sendEvent(window, QDragEnterEvent(QPoint(300, 300), actions, data, button, keys))
    dropped = QDropEvent(QPointF(300, 300), actions, data, button, keys)
    dropped.setDropAction(Qt.DropAction.MoveAction)
    QApplication.sendEvent(window, dropped)
    return dropped.dropAction()


def export_to(window, what, out):
    next(each for each in window.analyze.export_menu.actions() if each.data() == what).trigger()
    if what == "anonymous":
        answer(window, "A7")
    dialog = next(each for each in window.findChildren(QFileDialog) if each.isVisible())
    name = dialog.findChild(QLineEdit, "fileNameEdit")
    name.setText(str(out))
    QTest.keyClick(name, Qt.Key.Key_Return)


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent")
def test_a_dropped_session_opens_and_is_never_moved(qtbot, tmp_path):
    window = new_window(qtbot)
    assert window.welcome.isVisible()
    assert drop(window, known_session(tmp_path)) == Qt.DropAction.CopyAction
    qtbot.waitUntil(lambda: not window.welcome.isVisible(), timeout=WAIT_MS)
    assert settle(qtbot, window).inspection.result.header.participant == "P01"
    assert window.analyze.minimumSizeHint().width() <= 1350
    assert window.analyze.minimumSizeHint().height() <= 600

    QTest.keyClick(window.windowHandle(), Qt.Key.Key_W, Qt.KeyboardModifier.ControlModifier)
    assert window.welcome.isVisible()


def test_what_is_no_session_gets_a_message(qtbot, tmp_path):
    window = new_window(qtbot)
    window.open_paths([tmp_path])
    assert "holds no sessions" in window.findChild(QMessageBox).text()
    (tmp_path / "notes.h5").write_text("hello")
    window.open_paths([tmp_path / "notes.h5"])
    settle(qtbot, window)
    empty = window.analyze.trial_page.empty
    assert empty.isVisible() and "notes.h5" in empty.text.text()


def test_the_demo_button_opens_simulated_sessions(qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "bundled_experiment", lambda name: write_study(tmp_path))
    window = new_window(qtbot)
    QTest.mouseClick(window.welcome.buttons["Run the demo"], Qt.MouseButton.LeftButton)
    qtbot.waitUntil(window.welcome.buttons["Run the demo"].isEnabled, timeout=WAIT_MS)
    state = settle(qtbot, window)
    assert len(state.listings) == 4 and len(state.inspection.result.fixations)
    assert "simulated" in window.analyze.title.text()


def test_every_kind_is_exported_with_the_parameters_and_trial_on_screen(qtbot, tmp_path):
    window = opened(qtbot, known_session(tmp_path), methods=("closest", "auto"))
    window.analyze.model.change(settings=Settings.parse(None, {"closest": {"radius_px": 4}}))
    window.analyze.model.step_trial(1)
    for what, endings in EXPORTS.items():
        if what == "scene_video":
            assert not any(
                each.isVisible() for each in window.analyze.export_menu.actions() if each.data() == what
            )
            continue
        out = tmp_path / "out" / (what + (".csv" if ".csv" in endings else "".join(endings[-1:])))
        (out.parent if endings else out).mkdir(parents=True, exist_ok=True)
        export_to(window, what, out)
        qtbot.waitUntil(
            lambda out=out: window.statusBar().currentMessage() == f"Saved {out}", timeout=WAIT_MS
        )
    assert read_session(tmp_path / "out" / "anonymous.h5").header.participant == "A7"
    matches = pd.read_csv(tmp_path / "out" / "matches.csv")
    assert set(matches.method) == {"closest", "route"}
    assert matches.query("method == 'closest'").feature_id.dropna().tolist() == ["link"]
    picture = (tmp_path / "out" / "overlay.svg").read_text(encoding="utf-8")
    assert "trial-2" in picture and "Closest line: 0 of 2 right" in picture


def test_a_failed_export_says_why(qtbot, tmp_path):
    window = opened(qtbot, known_session(tmp_path))
    export_to(window, "matches", tmp_path / "matches.doc")
    qtbot.waitUntil(lambda: window.findChild(QMessageBox) is not None, timeout=WAIT_MS)
    assert ".csv" in window.findChild(QMessageBox).text()


def test_no_key_leaves_a_running_recording(qtbot, tmp_path):
    window = opened(qtbot, known_session(tmp_path))
    for recording in (True, False):
        window.record.recording_changed.emit(recording)
        QTest.keyClick(window.windowHandle(), Qt.Key.Key_0, Qt.KeyboardModifier.ControlModifier)
        assert window.record.isVisible() == recording


def test_the_colours_follow_the_systems_scheme(qtbot):
    app = application()
    for scheme, colors in ((Qt.ColorScheme.Dark, theme.DARK), (Qt.ColorScheme.Light, theme.LIGHT)):
        app.styleHints().colorSchemeChanged.emit(scheme)
        assert app.palette().window().color().name() == colors.window
        assert theme.color("text").name() == colors.text


@pytest.mark.parametrize("colors", [theme.LIGHT, theme.DARK])
def test_text_has_the_contrast_that_wcag_asks_for(colors):
    def luminance(name):
        parts = QColor(asdict(colors)[name]).getRgbF()[:3]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts]
        return 0.05 + sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    pairs = [(ink, paper) for ink in ("text", "muted", "good", "danger") for paper in ("window", "panel")]
    for pair in (*pairs, ("on_accent", "accent"), ("warning", "warning_fill"), ("text", "selection")):
        darker, lighter = sorted(map(luminance, pair))
        assert lighter / darker >= 4.5, pair


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("named", [{}, {"WAYLAND_DISPLAY": "none", "QT_QPA_PLATFORM": "unusable"}])
def test_with_no_display_open_gives_a_message(named):
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    ran = subprocess.run(
        [sys.executable, "-m", "gazeway", "open"], env=environment | named, capture_output=True, text=True
    )
    assert ran.returncode == 1 and ran.stderr.splitlines()[-1].startswith("There is no display")
