"""What the Study tab's views share: a row of choices, and under it a figure or a table."""

from collections.abc import Callable, Sequence

import pandas as pd
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QStackedLayout, QTabBar, QWidget

from gazeway.analysis.study.run import StudyResults
from gazeway.exports.figure_sheet import Figure
from gazeway.exports.report_tables import Cell, Table
from gazeway.gui.study.figure_pane import FigurePane
from gazeway.gui.tables import COPIED, LEFT, RIGHT, CopyingTable, TableCell, copy_table
from gazeway.gui.widgets import (
    ShrinkingLabel,
    action,
    choice_box,
    hbox,
    narrow,
    plain_label,
    tool_button,
    vbox,
)


def offer(box: QComboBox, choices: Sequence[tuple[str, str]], otherwise: str = "") -> None:
    """Fill a box with (value, title) pairs. The user's choice stays if it is among them."""
    chosen = box.currentData()
    box.clear()
    for value, title in choices:
        box.addItem(title, value)
    box.setCurrentIndex(next((at for at in map(box.findData, (chosen, otherwise)) if at >= 0), 0))
    box.setEnabled(len(choices) > 1)


class StudyView(QWidget):
    """Boxes with these names, tabs for these views, and whatever a subclass shows in `show_chosen`."""

    said = Signal(str)

    def __init__(self, name: str, boxes: Sequence[str], views: Sequence[str], box_width: int = 240) -> None:
        super().__init__()
        self.results: StudyResults | None = None
        self.color = False
        # What Copy gives.
        self.rows = pd.DataFrame()
        self.boxes = [choice_box(each) for each in boxes]
        self.views = QTabBar(drawBase=False, expanding=False)
        for title in views:
            self.views.addTab(title)
        self.pane, self.table = FigurePane(), CopyingTable(name)
        self.table.verticalHeader().hide()
        self.table.setWordWrap(False)
        self.table.setSelectionBehavior(CopyingTable.SelectionBehavior.SelectRows)
        self.table.copy_wanted.connect(self._copy)
        self.caption = ShrinkingLabel(role="muted")
        self._copy_button = tool_button(action(self, "Copy", "content-copy", self._copy), with_text=True)
        self._save_button = tool_button(self.pane.save_action, with_text=True)
        self.choices, head = hbox(spacing=6), hbox(spacing=4)
        for box in self.boxes:
            narrow(box, 6)
            box.setMaximumWidth(box_width)
            box.activated.connect(self.refresh)
            self.choices.addWidget(plain_label(box.accessibleName(), "muted"))
            self.choices.addWidget(box, 10)
            self.choices.addSpacing(6)
        self.choices.addStretch(1)
        head.addWidget(self.views)
        head.addStretch()
        head.addWidget(self._copy_button)
        head.addWidget(self._save_button)
        self._pages = QStackedLayout()
        column = vbox(self, spacing=4, margins=(12, 8, 12, 6))
        column.addLayout(self.choices)
        column.addLayout(head)
        column.addLayout(self._pages, 1)
        column.addWidget(self.caption)
        self._pages.addWidget(self.table)
        self._pages.addWidget(self.pane)
        self.views.currentChanged.connect(self.refresh)

    def show_results(self, results: StudyResults) -> None:
        self.results = results
        self.refresh()

    def refresh(self) -> None:
        if self.results:
            self.show_chosen(self.results)

    def show_chosen(self, results: StudyResults) -> None:
        """Fill the boxes, and show the figure or the table that they and the tabs ask for."""
        raise NotImplementedError

    def show_figure(self, lay_out: Callable[[], Figure] | None) -> None:
        """With None, `table` is shown instead."""
        self._pages.setCurrentIndex(lay_out is not None)
        self.caption.setVisible(lay_out is None)
        self._copy_button.setVisible(lay_out is None)
        self._save_button.setVisible(lay_out is not None)
        self.pane.show_figure(lay_out)

    def show_table(self, shown: Table, rows: pd.DataFrame, caption: str) -> None:
        """`shown` is rounded for reading, and `rows` has the same in full."""
        table, self.rows = self.table, rows
        table.setRowCount(len(shown.rows))
        table.setColumnCount(len(shown.head))
        for line, row in enumerate([shown.head, *shown.rows], -1):
            for column, each in enumerate(row):
                cell = each if isinstance(each, Cell) else Cell(each)
                item = TableCell(cell.text, RIGHT if column in shown.numbers else LEFT, cell.hint)
                if cell.style:
                    item.embolden(table)
                if line < 0:
                    table.setHorizontalHeaderItem(column, item)
                else:
                    table.setItem(line, column, item)
        table.resizeColumnsToContents()
        for column in range(len(shown.head)):
            table.setColumnWidth(column, min(table.columnWidth(column) + 20, 360))
        self.caption.setText(caption)
        self.show_figure(None)

    def _copy(self) -> None:
        copy_table(self.rows)
        self.said.emit(COPIED)
