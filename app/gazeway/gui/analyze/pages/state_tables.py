"""The 2013 paper's Table 1, and the confusion matrix behind each of its cells."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHeaderView

from gazeway.analysis.states import Comparison
from gazeway.gui import theme
from gazeway.gui.tables import CENTRE, CopyingTable, TableCell
from gazeway.rendering.overlay_marks import sheer

METHOD_TITLES = {
    "triplets": "Triplets (proposed)",
    "bigrams": "Bigrams (B1)",
    "saccades": "Saccades (B2)",
    "attention": "Attention",
}
_MOST_TITLE_WIDTH = 220


class _WholeTable(CopyingTable):
    """As tall as its rows, since the page scrolls."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTabKeyNavigation(False)
        self.verticalHeader().setMaximumWidth(_MOST_TITLE_WIDTH)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSectionsClickable(False)

    def lay_out(self, rows: Sequence[str], columns: Sequence[str], lines: int) -> None:
        self.setRowCount(len(rows))
        self.setColumnCount(len(columns))
        self.setVerticalHeaderLabels(list(rows))
        self.setHorizontalHeaderLabels(list(columns))
        self.verticalHeader().setDefaultSectionSize(lines * self.fontMetrics().lineSpacing() + 10)
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + self.verticalHeader().length())

    def put(self, row: int, column: int, text: str) -> TableCell:
        self.setItem(row, column, cell := TableCell(text, CENTRE))
        return cell


def states_title(states: tuple[str, ...]) -> str:
    return " or ".join(states) if len(states) == 2 else f"All {len(states)} phases"


def _accuracy_text(comparison: Comparison) -> str:
    evaluation = comparison.evaluation
    low, high = evaluation.interval
    more = [f"{100 * low:.1f} to {100 * high:.1f}"] if math.isfinite(low) else []
    more += [f"p = {evaluation.p_value:.2g}"] if len(evaluation.permuted) else []
    return f"{100 * evaluation.accuracy:.1f} %\n{', '.join(more)}".strip()


class AccuracyTable(_WholeTable):
    """A row for each set of states and a column for each method. The best of a row is bold."""

    def __init__(self) -> None:
        super().__init__("Estimation accuracies")
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self._cells: dict[tuple[int, int], Comparison] = {}

    @property
    def chosen(self) -> Comparison | None:
        return self._cells.get((self.currentRow(), self.currentColumn()))

    def fill(self, comparisons: Sequence[Comparison]) -> None:
        sets = list(dict.fromkeys(each.states for each in comparisons))
        methods = list(dict.fromkeys(each.method for each in comparisons))
        self._cells = {(sets.index(each.states), methods.index(each.method)): each for each in comparisons}
        with QSignalBlocker(self):
            self.lay_out(
                list(map(states_title, sets)), [*map(METHOD_TITLES.__getitem__, methods), "Chance"], lines=2
            )
            for (row, column), each in self._cells.items():
                cell = self.put(row, column, _accuracy_text(each))
                cell.setToolTip(f"With one phase held out at a time: {100 * each.leave_one_out:.1f} %")
                rivals = [other.evaluation.accuracy for other in comparisons if other.states == each.states]
                if min(rivals) < each.evaluation.accuracy == max(rivals):
                    cell.embolden(self)
                self.put(row, len(methods), f"{100 / len(each.states):.1f} %").setFlags(
                    Qt.ItemFlag.ItemIsEnabled
                )
            if self.chosen is None:
                self.setCurrentCell(0, 0)


class ConfusionTable(_WholeTable):
    def __init__(self) -> None:
        super().__init__("Confusion matrix")
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def fill(self, comparison: Comparison) -> None:
        states, confusion = comparison.states, comparison.evaluation.confusion
        self.lay_out(states, [f"taken for {state}" for state in states], lines=1)
        for (row, column), count in np.ndenumerate(confusion):
            share = count / confusion[row].sum()
            cell = self.put(row, column, f"{100 * share:.0f} %  ({count})")
            cell.setBackground(sheer(theme.color("accent"), 0.5 * share))
