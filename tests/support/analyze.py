"""Sessions whose right answers are known, and the main window opened on them."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractItemView, QLabel, QTableView, QWidget

from gazeway.gui.application import application
from gazeway.gui.asking import TextQuestion
from gazeway.gui.window import MainWindow
from tests.support.sessions import build_session

# On the tiny map: right, right, by the crossing but nearer the link road, right, far from any road, wrong.
LOOKS_PX = [(200, 305), (400, 305), (603, 320), (800, 305), (900, 500), (300, 690)]
LOOK_MS = 400
WAIT_MS = 30_000
MARKUP = "<b>Z<i>"


def looks(points_px=LOOKS_PX):
    """A steady look at each point, at 100 Hz."""
    return np.repeat(np.array(points_px, float), LOOK_MS // 10, axis=0)


def known_session(folder, participant="P01", trials=None):
    return build_session(folder, trials or [looks(), looks(LOOKS_PX[:2])], participant=participant)


def new_window(qtbot):
    application()
    window = MainWindow()
    qtbot.addWidget(window)
    window.resize(1366, 700)
    with qtbot.waitActive(window, timeout=WAIT_MS):
        window.show()
        window.activateWindow()
    return window


def settle(qtbot, window):
    """Wait until everything asked for is on screen, and give the state."""
    model = window.analyze.model
    rivals = window.analyze.sessions.rivals
    qtbot.waitUntil(
        lambda: model.state.settled and not (model.state.computing or rivals.busy), timeout=WAIT_MS
    )
    window.grab()
    return model.state


def opened(qtbot, *paths, **state):
    window = new_window(qtbot)
    window.analyze.side_action.setChecked(True)
    window.analyze.model.change(**state)
    window.open_paths(paths)
    settle(qtbot, window)
    return window


def shown(window, kind):
    return next((each for each in window.findChildren(kind) if each.isVisible()), None)


def answer(window, text):
    line = shown(window, TextQuestion).answer.lineEdit()
    QTest.keyClicks(line, text)
    QTest.keyClick(line, Qt.Key.Key_Return)


def texts(widget):
    return "\n".join(label.text() for label in widget.findChildren(QLabel))


def color_at(stage, xy_px):
    return stage.viewport().grab().toImage().pixelColor(point_on(stage, xy_px)).name()


def point_on(stage, xy_px):
    return QPoint(*stage.placement(np.array(xy_px, float)).round().astype(int).tolist())


def click(button):
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)


def pick(box, text):
    """With the arrow keys, in the opened list."""
    box.showPopup()
    QTest.keyClick(box.view(), Qt.Key.Key_Home)
    assert box.findText(text) >= 0
    for _ in range(box.findText(text)):
        QTest.keyClick(box.view(), Qt.Key.Key_Down)
    QTest.keyClick(box.view(), Qt.Key.Key_Return)


def marked_up(window):
    """The labels and tooltips in which Qt would read MARKUP as such."""
    labels = [
        each.text() for each in window.findChildren(QLabel) if each.textFormat() != Qt.TextFormat.PlainText
    ]
    tips = [each.toolTip() for each in window.findChildren(QWidget)]
    for view in window.findChildren(QAbstractItemView):
        cells, role = view.model(), Qt.ItemDataRole.ToolTipRole
        for column in range(view.horizontalHeader().count() if isinstance(view, QTableView) else 1):
            found = cells.match(
                cells.index(0, column),
                role,
                MARKUP,
                -1,
                Qt.MatchFlag.MatchContains | Qt.MatchFlag.MatchRecursive,
            )
            tips += [each.data(role) for each in found]
    return [text for text in labels + tips if MARKUP in text]
