"""Tables that are read, and copied into a spreadsheet."""

from typing import Any

import pandas as pd
from PySide6.QtCore import QLocale, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QPlainTextEdit, QTableWidget, QTableWidgetItem, QWidget

from gazeway.core.tables import as_spreadsheet_text
from gazeway.gui.widgets import plain_tooltip

COPIED = "Copied the table. Paste it into a spreadsheet."
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter


class CopyingTable(QTableWidget):
    copy_wanted = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setShowGrid(False)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 12)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_wanted.emit()
        else:
            super().keyPressEvent(event)


class TableCell(QTableWidgetItem):
    """A cell whose tooltip is plain text. With a `value`, it sorts by that."""

    def __init__(self, text: str, side: Qt.AlignmentFlag = LEFT, tip: str = "", value: Any = None) -> None:
        super().__init__(text)
        self.value = text if value is None else value
        self.setTextAlignment(side)
        self.setToolTip(plain_tooltip(tip))

    def __lt__(self, other: QTableWidgetItem) -> bool:
        return isinstance(other, TableCell) and bool(self.value < other.value)

    def embolden(self, table: QWidget) -> None:
        font = table.font()
        font.setBold(True)
        self.setFont(font)


def text_box(name: str) -> QPlainTextEdit:
    """A read-only box, for more lines than a label should hold."""
    box = QPlainTextEdit(readOnly=True)
    box.setFrameShape(QPlainTextEdit.Shape.NoFrame)
    box.setAccessibleName(name)
    return box


def copy_table(table: pd.DataFrame) -> None:
    """Copy a table to the clipboard, with the decimal mark that this computer's spreadsheets expect."""
    rows, decimal = (
        table.map(as_spreadsheet_text).rename(columns=as_spreadsheet_text),
        QLocale().decimalPoint(),
    )
    text = rows.to_csv(sep="\t", index=False, float_format="%.4f", decimal=decimal, lineterminator="\n")
    QGuiApplication.clipboard().setText(text)
