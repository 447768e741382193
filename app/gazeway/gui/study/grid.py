"""The participant-by-trial quality grid. Each verdict has a sign of its own, so colour only repeats it."""

import math
from collections.abc import Hashable
from functools import partial
from typing import Any, NamedTuple

import qtawesome
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QMenu, QWidget

from gazeway.analysis.study.inclusion import Inclusion
from gazeway.gui.analyze.model import Model, TrialKey
from gazeway.gui.study.decisions import Decisions, Subject
from gazeway.gui.tables import CENTRE, COPIED, CopyingTable, TableCell, copy_table, text_box
from gazeway.gui.widgets import (
    ShrinkingLabel,
    action,
    hbox,
    icon,
    menu_button,
    plain_label,
    tool_button,
    vbox,
)


class _Sign(NamedTuple):
    title: str
    sign: str
    color: str


# By `included` and `decided_by`.
VERDICTS = {
    (True, ""): _Sign("Included", "check", "accent"),
    (True, "hand"): _Sign("Included by hand", "check-circle", "accent"),
    (False, "rule"): _Sign("Excluded by rule", "alert", "warning"),
    (False, "hand"): _Sign("Excluded by hand", "cancel", "text"),
    (False, "design"): _Sign("Not completed", "debug-step-over", "muted"),
}
_TINTS = {
    "warning": QColor(230, 159, 0, 95),
    "text": QColor(128, 128, 128, 90),
}
_BEFORE_TRIALS = "Group", "Included"
_Row = dict[Hashable, Any]


def _about(row: _Row) -> str:
    verdict = VERDICTS[row["included"], row["decided_by"]]
    figures = {
        "Eye loss {:.1%}": "eye_loss",
        "marker loss {:.1%}": "marker_loss",
        "gaps {:.0f} ms": "gap_ms",
        "accuracy {:.2f}°": "accuracy_deg",
    }
    measured = ", ".join(form.format(row[name]) for form, name in figures.items() if math.isfinite(row[name]))
    reason = f": {row['decision_reason']}" if row["decision_reason"] else ""
    return f"{row['participant']}, {row['trial_name']}. {verdict.title}{reason}.\n{measured}"


def _exclusions(inclusion: Inclusion) -> list[str]:
    rows = inclusion.cells[inclusion.cells["decided_by"] != ""]
    lines = []
    for _, own in rows.groupby(["participant", "included", "decided_by", "decision_reason"], sort=False):
        row = own.iloc[0]
        verdict = VERDICTS[row["included"], row["decided_by"]].title.lower()
        lines.append(
            f"{row['participant']}, {', '.join(own['trial_name'])}: {verdict} ({row['decision_reason']})"
        )
    return lines


class QualityGrid(QWidget):
    trial_chosen = Signal()
    rules_wanted = Signal()
    said = Signal(str)

    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        self._inclusion: Inclusion | None = None
        self._cells: dict[tuple[int, int], _Row] = {}
        self.decisions = Decisions(model, self)
        self.table = table = CopyingTable("Quality by participant and trial")
        table.setShowGrid(True)
        table.setWordWrap(False)
        table.setStyleSheet("QHeaderView::section { padding: 4px 2px }")
        table.setIconSize(QSize(15, 15))
        table.setHorizontalScrollMode(CopyingTable.ScrollMode.ScrollPerPixel)
        table.setTabKeyNavigation(False)
        table.verticalHeader().setMaximumWidth(200)
        table.horizontalHeader().setMaximumSectionSize(170)
        table.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        table.addActions(self.decisions.actions)
        table.itemSelectionChanged.connect(self._aim)
        table.cellActivated.connect(self._activate)
        table.copy_wanted.connect(self._copy)
        self.about, self.rules = ShrinkingLabel(role="muted"), plain_label(role="muted", wrap=True)
        self.change_rules = tool_button(
            action(self, "Change the rules", "tune-variant", self.rules_wanted.emit), with_text=True
        )
        self.attempts = QMenu(self)
        self.attempt_button = menu_button(self, "Attempt", "history", self.attempts)
        self.attempt_button.setToolTip("Choose which attempt at the selected trial counts")
        self.reasons = text_box("Exclusions and notes")
        self._lay_out()
        model.watch("inclusion study", self._fill)
        model.watch("settings", self._state_rules)

    def _lay_out(self) -> None:
        tools, legend = hbox(spacing=4), hbox(spacing=4)
        for each in self.decisions.actions:
            tools.addWidget(tool_button(each, with_text=True))
        tools.addWidget(self.attempt_button)
        tools.addStretch()
        tools.addWidget(self.change_rules)
        for verdict in VERDICTS.values():
            sign = qtawesome.IconWidget(size=QSize(15, 15))
            sign.setIcon(icon(verdict.sign, verdict.color))
            legend.addWidget(sign)
            legend.addWidget(ShrinkingLabel(verdict.title, "muted"))
            legend.addSpacing(10)
        legend.addWidget(ShrinkingLabel("Figures: eye loss", "muted"))
        legend.addStretch()
        column = vbox(self, spacing=6, margins=(12, 6, 12, 8))
        column.addLayout(tools)
        column.addWidget(self.table, 1)
        column.addWidget(self.about)
        column.addLayout(legend)
        column.addWidget(self.rules)
        column.addWidget(self.reasons)

    def _state_rules(self) -> None:
        limits = self._model.state.settings.limits
        self.rules.setText(
            f"The rules exclude a trial with more than {limits.max_eye_loss_percent:g}% eye loss, "
            f"{limits.max_marker_loss_percent:g}% marker loss, {limits.max_gap_ms:g} ms of gaps "
            f"or {limits.max_error_deg:g}° of error in validation."
        )

    def _fill(self) -> None:
        state, table = self._model.state, self.table
        if state.study is None:
            self._inclusion, self._cells = None, {}
            table.setRowCount(0)
            table.setColumnCount(0)
            self.reasons.hide()
        elif inclusion := state.inclusion:  # The last one stays while the next is made.
            self._inclusion = inclusion
            self._fill_table(inclusion)
            lines = [*inclusion.notes, *_exclusions(inclusion)]
            self.reasons.setPlainText("\n".join(lines))
            self.reasons.setFixedHeight(min(len(lines) + 1, 4) * self.fontMetrics().lineSpacing() + 10)
            self.reasons.setVisible(bool(lines))
        self._aim()

    def _fill_table(self, inclusion: Inclusion) -> None:
        grid, table, first = inclusion.grid, self.table, len(_BEFORE_TRIALS)
        table.setRowCount(len(grid))
        table.setColumnCount(first + len(grid.columns))
        table.setVerticalHeaderLabels(list(grid.index))
        for column, name in enumerate([*_BEFORE_TRIALS, *grid.columns]):
            table.setHorizontalHeaderItem(column, _cell(name, name))
        signs = {each: icon(each.sign, each.color) for each in VERDICTS.values()}
        rows = {(row["participant"], row["trial_name"]): row for row in inclusion.cells.to_dict("records")}
        groups = {inclusion.participant(each): inclusion.group(each) for each in inclusion.entries}
        self._cells = {}
        for line, who in enumerate(grid.index):
            own = [rows.get((who, name)) for name in grid.columns]
            table.setItem(line, 0, _cell(groups[who] or "–", "Double-click to change the group"))
            table.setItem(
                line, 1, _cell(f"{sum(row['included'] for row in own if row)} of {sum(map(bool, own))}")
            )
            for column, row in enumerate(own, first):
                cell = _cell("–", "Not run")
                if row:
                    self._cells[line, column] = row
                    verdict = VERDICTS[row["included"], row["decided_by"]]
                    cell = _cell(
                        f"{row['eye_loss']:.0%}" if math.isfinite(row["eye_loss"]) else "", _about(row)
                    )
                    cell.setData(Qt.ItemDataRole.AccessibleTextRole, _about(row))
                    cell.setIcon(signs[verdict])
                    cell.setBackground(_TINTS.get(verdict.color, QColor(0, 0, 0, 0)))
                table.setItem(line, column, cell)
        table.resizeColumnsToContents()

    def _aim(self) -> None:
        chosen = sorted((each.row(), each.column()) for each in self.table.selectedIndexes())
        subjects: list[Subject] = []
        if self._inclusion:
            whole = {line for line, column in chosen if column < len(_BEFORE_TRIALS)}
            subjects = [(self._inclusion.grid.index[line], "") for line in sorted(whole)]
            rows = (self._cells[at] for at in chosen if at in self._cells and at[0] not in whole)
            subjects += [
                (row["participant"], row["trial_name"]) for row in rows if row["decided_by"] != "design"
            ]
        self.decisions.aim(subjects)
        self._offer_attempts(self._cells.get(chosen[0]) if len(chosen) == 1 else None)
        if len(chosen) == 1 and chosen[0] in self._cells:
            self.about.setText(_about(self._cells[chosen[0]]).replace("\n", " "))
        else:
            self.about.setText(
                "Select trials, or participants by their names. Double-click a trial to see it."
            )

    def _offer_attempts(self, cell: _Row | None) -> None:
        """Each attempt at one trial that does not count now because another does, or it was cut short."""
        self.attempts.clear()
        if cell and self._inclusion:
            rows, who, name = self._inclusion.trials, cell["participant"], cell["trial_name"]
            own = rows[(rows["session"] == cell["session"]) & (rows["trial_name"] == name)]
            for row in own[own["decided_by"] == "design"].to_dict("records"):
                title = f"Count attempt {row['attempt']} ({row['outcome']})…"
                self.attempts.addAction(title, partial(self.decisions.ask_attempt, who, name, row["attempt"]))
        self.attempt_button.setEnabled(not self.attempts.isEmpty())

    def _activate(self, line: int, column: int) -> None:
        state, row = self._model.state, self._cells.get((line, column))
        if column == 0:
            self.decisions.group.trigger()
        elif row and state.study and (path := state.study / row["session"]) in state.listings:
            self._model.change(current=TrialKey(path, row["trial"]))
            self.trial_chosen.emit()

    def _copy(self) -> None:
        if self._inclusion:
            copy_table(self._inclusion.grid.reset_index(allow_duplicates=True))
            self.said.emit(COPIED)


def _cell(text: str, tip: str = "") -> TableCell:
    return TableCell(text, CENTRE, tip)
