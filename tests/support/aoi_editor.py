"""A hand on the AOI editor. Its events enter through the window, as those of a real mouse and keyboard do."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from gazeway.gui.aois.editor import AOIEditor
from tests.support.analyze import WAIT_MS, shown

LEFT, RIGHT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.KeyboardModifier.NoModifier


class Hand:
    """Places are those of the participant's screen."""

    def __init__(self, qtbot, parent):
        self.qtbot, self.editor = qtbot, shown(parent, AOIEditor)
        self.canvas, self.document = self.editor.canvas, self.editor.document
        self.wait()

    @property
    def names(self):
        return [aoi.name for aoi in self.document.aois]

    def wait(self):
        self.qtbot.waitUntil(lambda: not self.editor.busy, timeout=WAIT_MS)
        self.editor.activateWindow()
        self.qtbot.waitUntil(self.editor.isActiveWindow, timeout=WAIT_MS)

    def box_px(self, name):
        return self.document.surface.box_px([aoi for aoi in self.document.aois if aoi.name == name]).ravel()

    def point(self, xy_px):
        at = self.canvas.on_widget(np.array(xy_px, float)).round().astype(int).tolist()
        return self.canvas.mapTo(self.editor, QPoint(*at))

    def click(self, xy_px, button=LEFT, keys=NO_KEYS):
        QTest.mouseClick(self.editor.windowHandle(), button, keys, self.point(xy_px))

    def click_on(self, widget, at=None):
        window = widget.window()
        QTest.mouseClick(
            window.windowHandle(), LEFT, NO_KEYS, widget.mapTo(window, at or widget.rect().center())
        )

    def drag(self, start_px, end_px, button=LEFT):
        window, start, end = self.editor.windowHandle(), self.point(start_px), self.point(end_px)
        QTest.mousePress(window, button, NO_KEYS, start)
        for at in ((start + end) / 2, end):
            QTest.mouseMove(window, at)
        QTest.mouseRelease(window, button, NO_KEYS, end)

    def draw(self, name, start_px, end_px):
        self.drag(start_px, end_px)
        self.type(name)

    def press(self, *keys):
        for each in keys:
            QTest.keySequence(QApplication.focusWindow(), QKeySequence(each))

    def type(self, text):
        for letter in text:
            QTest.keyClick(QApplication.focusWindow(), letter)
        self.press("Return")

    def fill(self, key, text):
        self.click_on(self.editor.panel.form.fields[key])
        self.press("Ctrl+A")
        self.type(text)

    def open(self, stimulus):
        rows = self.editor.stimuli
        (row,) = rows.findItems(stimulus, Qt.MatchFlag.MatchExactly)
        self.click_on(rows.viewport(), rows.visualItemRect(row).center())
        self.wait()
        self.canvas.setFocus()

    def dialog(self, kind):
        found = shown(self.editor, kind)
        found.activateWindow()
        self.qtbot.waitUntil(found.isActiveWindow, timeout=WAIT_MS)
        return found

    def use_file(self, command, path):
        self.editor.commands.by_name[command].trigger()
        name = shown(self.editor, QFileDialog).findChild(QLineEdit, "fileNameEdit")
        name.setText(str(path))
        QTest.keyClick(name, Qt.Key.Key_Return)
        self.qtbot.waitUntil(lambda: not self.editor.busy, timeout=WAIT_MS)

    def done(self):
        self.click_on(self.editor.done_button)
