"""Works the main window by the words that it shows, as a user would."""

import pandas as pd
from PySide6.QtCore import QPoint, QSettings, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
    QTabBar,
    QWidget,
)

from gazeway.gui.window import MainWindow
from tests.support.analyze import pick, shown
from tests.support.recording_desk import until

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key
# Only a failing test waits this long.
WAIT_S = 40


def found(search):
    """Wait until the search gives something."""
    until(search, WAIT_S)
    return search()


def type_into(field, text):
    """QTest types ASCII alone."""
    for letter in text:
        QApplication.sendEvent(field, QKeyEvent(QKeyEvent.Type.KeyPress, 0, Qt.KeyboardModifier(0), letter))


class User:
    def __init__(self, folder):
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder / "settings"))
        self.window = MainWindow()
        self.window.resize(1366, 768)
        self.window.show()

    def leave(self):
        self.window.record.stop()
        until(lambda: not self.window.record.is_recording, WAIT_S)
        while dialog := QApplication.activeModalWidget():
            dialog.hide()
        self.window.hide()
        self.window.deleteLater()

    def _within_reach(self, kind, fits):
        def search():
            within = QApplication.activeModalWidget() or self.window
            widgets = (each for each in within.findChildren(kind) if each.isVisible() and each.isEnabled())
            return [each for each in widgets if fits(each)]

        return found(search)

    def button(self, text, nth=0):
        def title(button):
            return (button.text().replace("&", "") or button.accessibleName()).strip()

        buttons = self._within_reach(QAbstractButton, lambda each: title(each).startswith(text))
        return sorted(buttons, key=lambda each: title(each) != text and len(title(each)))[nth]

    def push(self, text, nth=0):
        button = self.button(text, nth)
        # A check box takes no click beyond its text.
        QTest.mouseClick(button, LEFT, pos=QPoint(10, button.height() // 2))

    def from_menu(self, button, text):
        menu = self.button(button).menu()
        assert isinstance(menu, QMenu)
        menu.aboutToShow.emit()
        (item,) = (each for each in menu.actions() if each.text().replace("&", "").startswith(text))
        found(item.isEnabled)
        item.trigger()

    def field(self, name, nth=0, kind=QWidget):
        return self._within_reach(kind, lambda each: each.accessibleName() == name)[nth]

    def fill(self, name, text, nth=0):
        field = self.field(name, nth)
        # Some fields report when they lose the focus, which only an active window has to give.
        field.activateWindow()
        field.setFocus()
        found(field.hasFocus)
        field.selectAll()
        type_into(field, text)
        QTest.keyClick(field, Key.Key_Tab)
        if self.window.tabs.tabText(self.window.tabs.currentIndex()) == "Design":
            self.window.design.editor.flush()

    def pick(self, name, text, nth=0):
        found(lambda: self.field(name, nth, QComboBox).findText(text) >= 0)
        pick(self.field(name, nth, QComboBox), text)

    def tab(self, text):
        def at(bar):
            return [i for i in range(bar.count()) if bar.tabText(i) == text and bar.isTabVisible(i)]

        bar = self._within_reach(QTabBar, at)[0]
        QTest.mouseClick(bar, LEFT, pos=bar.tabRect(at(bar)[0]).center())

    def select(self, text):
        """A row of Design's outline."""
        tree = self.window.design.editor.outline.tree
        row = found(lambda: [each for each in tree.rows.values() if each.text(0) == text])[0]
        QTest.mouseClick(tree.viewport(), LEFT, pos=tree.visualItemRect(row).center())

    def choose(self, path):
        name = found(lambda: shown(self.window, QFileDialog)).findChild(QLineEdit, "fileNameEdit")
        name.setText(str(path))
        QTest.keyClick(name, Key.Key_Return)

    def save(self, button, path):
        """Design's dialog for saving does not return until it is answered."""
        QTimer.singleShot(0, lambda: self.choose(path))
        self.push(button)

    def figure(self, view):
        return found(lambda: view.pane.figure)

    def rows(self, view):
        """The table on show, by its first column."""
        table = view.table
        lines = (
            [table.item(row, column).text() for column in range(table.columnCount())]
            for row in range(table.rowCount())
        )
        return {line[0]: line[1:] for line in lines}

    def export_all(self):
        """The report's text, and the workbook's sheets."""
        folder = self.window.analyze.model.state.study
        self.push("Export all")
        # What is saved beside a pilot's sessions is deleted with them.
        assert "gazeway-pilot-" not in found(lambda: shown(self.window, QFileDialog)).directory().path()
        self.choose(folder)
        assert "report, workbook" in found(lambda: shown(self.window, QMessageBox)).text()
        self.push("Close")
        report = (folder / "results" / "report.html").read_text(encoding="utf-8")
        return report, pd.read_excel(folder / "results" / "results.xlsx", sheet_name=None)
