"""The side panel of a catalog trial: dwell, visits and first look, and gaze on the chosen item."""

import math
from collections.abc import Hashable
from functools import partial
from typing import Any

import pandas as pd
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableWidgetItem, QWidget

from gazeway.analysis.catalogs import CatalogResult
from gazeway.catalog.measures import measure_dwell, share_on_item
from gazeway.exports.overlays import looks_during
from gazeway.gui.analyze.model import Highlight, Model
from gazeway.gui.analyze.panels.share_chart import ShareChart
from gazeway.gui.tables import COPIED, CopyingTable, copy_table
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
from gazeway.stimuli.catalogs import CatalogStimulus

_TARGETS = {"item": "By item", "category": "By category", "region": "By region"}
_HEADINGS = {
    "Name": "",
    "Dwell": "The time of all fixations on it",
    "Visits": "Runs of fixations on it",
    "First": "The time to the first look at it, from the start of what is on show",
}
_MOST_BINS = 30


class _Cell(QTableWidgetItem):
    """It sorts by its value, and knows the row of the measures that it came from."""

    def __init__(self, text: str, value: Any, target: dict[Hashable, Any]) -> None:
        super().__init__(text)
        self.value, self.target = value, target
        side = Qt.AlignmentFlag.AlignLeft if isinstance(value, str) else Qt.AlignmentFlag.AlignRight
        self.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)

    def __lt__(self, other: QTableWidgetItem) -> bool:
        return isinstance(other, _Cell) and bool(self.value < other.value)


def _name(target: dict[Hashable, Any]) -> str:
    return ", ".join(target[key] for key in ("item", "region") if key in target) or str(target["category"])


def _cells(target: dict[Hashable, Any]) -> list[_Cell]:
    first_s, looked = target["first_look_ms"] / 1000, target["visits"] > 0
    return [
        _Cell(_name(target), _name(target).casefold(), target),
        _Cell(f"{target['dwell_ms'] / 1000:.1f} s", target["dwell_ms"], target),
        _Cell(str(target["visits"]), target["visits"], target),
        _Cell(f"{first_s:.1f} s" if looked else "–", first_s if looked else math.inf, target),
    ]


def _mark_sorting(table: CopyingTable, sorted_by: int, order: Qt.SortOrder) -> None:
    arrow = "↑ " if order == Qt.SortOrder.AscendingOrder else "↓ "
    table.setHorizontalHeaderLabels(
        [arrow * (column == sorted_by) + title for column, title in enumerate(_HEADINGS)]
    )


def _regions(catalog: CatalogStimulus, target: dict[Hashable, Any]) -> list[int]:
    found = []
    for index, region in enumerate(catalog.regions):
        item = catalog.items[region.item]
        names = {"category": "".join(item.category[:1]), "item": item.name, "region": region.kind}
        if all(target.get(key, name) == name for key, name in names.items()):
            found.append(index)
    return found


class ItemsPanel(QWidget):
    said = Signal(str)

    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        self._measures = pd.DataFrame()
        self._lit: Highlight | None = None
        self.by = choice_box("What is measured")
        for by, title in _TARGETS.items():
            self.by.addItem(title, by)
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

    @property
    def _result(self) -> CatalogResult | None:
        inspection = self._model.state.inspection
        return inspection.result if inspection and isinstance(inspection.result, CatalogResult) else None

    def _fill(self) -> None:
        state, table = self._model.state, self.table
        table.setSortingEnabled(False)
        table.setRowCount(0)
        if (result := self._result) is None:
            return
        self._phase.setText("All phases" if state.phase is None else result.trial.phases[state.phase].name)
        self._measures = measure_dwell(looks_during(result, state.span_ms), self.by.currentData())
        chosen = result.catalog.items[result.choice.item].name if result.choice else None
        bold = self.font()
        bold.setBold(True)
        table.setRowCount(len(self._measures))
        for row, target in enumerate(self._measures.to_dict("records")):
            is_chosen = chosen is not None and target.get("item") == chosen
            for column, cell in enumerate(_cells(target)):
                cell.setToolTip(plain_tooltip(_name(target) + ", chosen" * is_chosen))
                if is_chosen:
                    cell.setFont(bold)
                    cell.setBackground(sheer(CHOSEN_COLOR, 0.22))
                table.setItem(row, column, cell)
        table.setSortingEnabled(True)
        self._choice.setVisible(chosen is not None)
        if result.choice and chosen:
            looks = result.looks[result.choice.phase_index]
            bin_s = max(math.ceil((looks.end_ms - looks.start_ms) / _MOST_BINS / 500), 1) / 2
            self.chart.show_bins(share_on_item(looks, chosen, 1000 * bin_s), len(result.catalog.items))
            self._chart_title.setText(f"Share of gaze on {chosen}")
            self._chart_note.setText(f"Each {bin_s:g} s up to the choice. Dashed: an even share.")

    def _light(self) -> None:
        cell = next(iter(self.table.selectedItems()), None)
        if isinstance(cell, _Cell) and (result := self._result):
            boxes_px = result.catalog.boxes_px[_regions(result.catalog, cell.target)]
            self._lit = Highlight(list(boxes_px), _name(cell.target))
            self._model.light(self._lit)
        elif self._model.state.highlight is self._lit:
            self._model.change(highlight=None)

    def _follow(self) -> None:
        if self._model.state.highlight is not self._lit:
            with QSignalBlocker(self.table):
                self.table.clearSelection()

    def _copy(self) -> None:
        copy_table(self._measures)
        self.said.emit(COPIED)
