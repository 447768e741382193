"""The side panel of a trial's AOIs: dwell, visits and first look, and gaze on the chosen item."""

import math
from collections.abc import Hashable
from functools import partial
from typing import Any

import pandas as pd
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QWidget

from gazeway.analysis.aoi.measures import MEASURES
from gazeway.analysis.aoi.model import LEVELS, MOST_LISTED, main_levels
from gazeway.analysis.catalogs import CatalogResult
from gazeway.analysis.tables.catalogs import share_on_item
from gazeway.exports.overlays import measures_during, outlines_px
from gazeway.gui.analyze.model import Highlight, Inspection, Model
from gazeway.gui.analyze.panels.share_chart import ShareChart
from gazeway.gui.tables import COPIED, LEFT, RIGHT, CopyingTable, TableCell, copy_table
from gazeway.gui.widgets import (
    ShrinkingLabel,
    action,
    choice_box,
    hbox,
    plain_label,
    plain_tooltip,
    tool_button,
    vbox,
)
from gazeway.rendering.catalog_overlay import CHOSEN_COLOR
from gazeway.rendering.overlay_marks import sheer

_HEADINGS = {
    "Name": "",
    "Dwell": "The time of all fixations on it",
    "Visits": "Runs of fixations on it",
    "First": "The time to the first look at it, from the start of what is on show",
}
_MOST_BINS = 30


class _Cell(TableCell):
    """A cell that knows the row of the measures that it came from."""

    def __init__(self, text: str, value: Any, target: dict[Hashable, Any]) -> None:
        super().__init__(text, LEFT if isinstance(value, str) else RIGHT, value=value)
        self.target = target


def _cells(target: dict[Hashable, Any]) -> list[_Cell]:
    first_s, looked = target["first_look_ms"] / 1000, math.isfinite(target["first_look_ms"])
    return [
        _Cell(target["aoi"], target["aoi"].casefold(), target),
        _Cell(f"{target['dwell_ms'] / 1000:.1f} s", target["dwell_ms"], target),
        _Cell(str(target["visits"]), target["visits"], target),
        _Cell(f"{first_s:.1f} s" if looked else "–", first_s if looked else math.inf, target),
    ]


def _mark_sorting(table: CopyingTable, sorted_by: int, order: Qt.SortOrder) -> None:
    arrow = "↑ " if order == Qt.SortOrder.AscendingOrder else "↓ "
    table.setHorizontalHeaderLabels(
        [arrow * (column == sorted_by) + title for column, title in enumerate(_HEADINGS)]
    )


class DwellPanel(QWidget):
    said = Signal(str)

    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        self._measures = pd.DataFrame()
        self._lit: Highlight | None = None
        self.by = choice_box("What is measured")
        self.by.activated.connect(self._fill)
        self._phase = ShrinkingLabel(role="muted")
        self.table = self._build_table()
        self.chart = ShareChart()
        self._chart_title, self._chart_note = (
            ShrinkingLabel(role="heading"),
            plain_label(role="muted", wrap=True),
        )
        self._choice = QWidget()
        foot = vbox(self._choice, spacing=2, margins=(8, 8, 8, 6))
        for part in (self._chart_title, self.chart, self._chart_note):
            foot.addWidget(part)
        head = hbox(spacing=8, margins=(8, 4, 8, 4))
        head.addWidget(self.by)
        head.addWidget(self._phase, 1)
        head.addWidget(tool_button(action(self, "Copy the table", "content-copy", self._copy)))
        column = vbox(self)
        column.addLayout(head)
        column.addWidget(self.table, 1)
        column.addWidget(self._choice)
        model.watch("inspection phase", self._fill)
        model.watch("highlight", self._follow)

    def _build_table(self) -> CopyingTable:
        table = CopyingTable("Dwell, visits and first look")
        table.setColumnCount(len(_HEADINGS))
        table.setWordWrap(False)
        table.setSelectionBehavior(table.SelectionBehavior.SelectRows)
        table.setSelectionMode(table.SelectionMode.SingleSelection)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = table.horizontalHeader()
        header.setHighlightSections(False)
        # The style's own arrow would cover the titles of these narrow columns.
        header.setStyleSheet("QHeaderView::up-arrow, QHeaderView::down-arrow { width: 0 }")
        header.sortIndicatorChanged.connect(partial(_mark_sorting, table))
        header.setDefaultSectionSize(self.fontMetrics().horizontalAdvance("↓ Dwell") + 14)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for column, (title, tip) in enumerate(_HEADINGS.items()):
            heading = _Cell(title, column or "", {})
            heading.setToolTip(tip)
            table.setHorizontalHeaderItem(column, heading)
        header.setSortIndicator(1, Qt.SortOrder.DescendingOrder)
        table.itemSelectionChanged.connect(self._light)
        table.copy_wanted.connect(self._copy)
        return table

    def _offer_levels(self, inspection: Inspection) -> None:
        """The user's choice stays for as long as the levels do."""
        levels = [each.name for each in inspection.result.aois.levels]
        ordered = list(dict.fromkeys([*main_levels(levels), *levels]))
        if ordered != [self.by.itemData(index) for index in range(self.by.count())]:
            self.by.clear()
            for level in ordered:
                self.by.addItem(f"By {LEVELS.get(level, level)}", level)

    def _fill(self) -> None:
        state, table = self._model.state, self.table
        table.setSortingEnabled(False)
        table.setRowCount(0)
        if (inspection := state.inspection) is None:
            return
        self._offer_levels(inspection)
        result, choice = inspection.result, None
        self._phase.setText("All phases" if state.phase is None else result.trial.phases[state.phase].name)
        rows = measures_during(inspection.hits, state.span_ms, self.by.currentData())
        self._measures = rows = rows if len(rows) <= MOST_LISTED else rows[rows["fixations"] > 0]
        chosen = None
        if isinstance(result, CatalogResult) and (choice := result.choice):
            chosen, even = result.catalog.items[choice.item].name, len(result.catalog.items)
        table.setRowCount(len(self._measures))
        for row, target in enumerate(rows.reset_index(names="number").to_dict("records")):
            is_chosen = chosen is not None and target.get("item") == chosen
            for column, cell in enumerate(_cells(target)):
                cell.setToolTip(plain_tooltip(target["aoi"] + ", chosen" * is_chosen))
                if is_chosen:
                    cell.embolden(self)
                    cell.setBackground(sheer(CHOSEN_COLOR, 0.22))
                table.setItem(row, column, cell)
        table.setSortingEnabled(True)
        self._choice.setVisible(chosen is not None)
        if choice:
            phase = result.trial.phases[choice.phase_index]
            bin_s = max(math.ceil((phase.end_ms - phase.start_ms) / _MOST_BINS / 500), 1) / 2
            self.chart.show_bins(
                share_on_item(inspection.hits, choice.phase_index, choice.item, 1000 * bin_s), even
            )
            self._chart_title.setText(f"Share of gaze on {chosen}")
            self._chart_note.setText(f"Each {bin_s:g} s up to the choice. Dashed: an even share.")

    def _light(self) -> None:
        cell = next(iter(self.table.selectedItems()), None)
        if isinstance(cell, _Cell) and (inspection := self._model.state.inspection):
            self._lit = Highlight(
                outlines_px(inspection.result.shapes_px(cell.target["number"])), cell.target["aoi"]
            )
            self._model.light(self._lit)
        elif self._model.state.highlight is self._lit:
            self._model.change(highlight=None)

    def _follow(self) -> None:
        if self._model.state.highlight is not self._lit:
            with QSignalBlocker(self.table):
                self.table.clearSelection()

    def _copy(self) -> None:
        copy_table(self._measures[["aoi", *MEASURES]])
        self.said.emit(COPIED)
