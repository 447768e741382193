"""The page that compares the matchers over all open sessions."""

import math
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QHeaderView,
    QStackedLayout,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from gazeway.analysis.results import analyze_trial
from gazeway.analysis.scores import score_table
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.inclusion import entry_of
from gazeway.fixations.methods import DETECTORS
from gazeway.gui import theme
from gazeway.gui.analyze.in_memory import session_at
from gazeway.gui.analyze.model import Listing, Model, TrialKey
from gazeway.gui.analyze.pages.score_grid import flat, rival_cells, row_title, score_grid, session_titles
from gazeway.gui.jobs import Latest
from gazeway.gui.tables import CENTRE, COPIED, CopyingTable, TableCell, copy_table
from gazeway.gui.widgets import EmptyPanel, button, explain, plain_label, plain_tooltip, vbox
from gazeway.matching.methods import MATCHERS, default_matcher
from gazeway.stimuli.maps import MapStimulus


def _score(path: Path, settings: Settings, included: list[int] | None) -> pd.DataFrame:
    session = session_at(path)
    if included is None:
        included = [trial.number for trial in entry_of(session, settings).counted(session, settings)]
    trials = (trial for trial in session.trials if trial.number in included)
    return score_table(analyze_trial(session, trial, settings) for trial in trials)


class _Header(QHeaderView):
    """Two tiers: a session's title spans the columns of its methods."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.titles: list[str] = []
        self.setDefaultAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom)
        self.setFixedHeight(2 * self.fontMetrics().height() + 18)
        self.setDefaultSectionSize(self.fontMetrics().horizontalAdvance("window") + 22)
        self.setSectionResizeMode(self.ResizeMode.Fixed)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        width = len(MATCHERS) * self.defaultSectionSize()
        with QPainter(self.viewport()) as painter:
            painter.setPen(theme.color("text"))
            for group, title in enumerate(self.titles):
                box = QRect(group * width - self.offset(), 2, width, self.height() // 2)
                text = self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, width - 8)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


class ScoresPage(QWidget):
    """Scores one session at a time, and only while it is on show."""

    trial_chosen = Signal()
    save_wanted = Signal()
    said = Signal(str)

    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        # For a session that could not be scored, the reason.
        self._scored: dict[Listing, pd.DataFrame | str] = {}
        self._scoring: Listing | None = None
        self._jobs = Latest(self)
        self.grid = pd.DataFrame()
        self._rivals: list[tuple[str, str]] = []
        self.table = CopyingTable("Scores")
        self._header = _Header()
        self.table.setHorizontalHeader(self._header)
        self.table.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.table.verticalHeader().setMaximumWidth(280)
        self.table.cellActivated.connect(self._open_trial)
        self.table.copy_wanted.connect(self._copy)
        self.caption = plain_label(role="muted", wrap=True)
        self._empty = EmptyPanel("table-large", "", "")
        self._buttons = (
            button("Copy", "content-copy", self._copy),
            button("Save as CSV…", "tray-arrow-down", self.save_wanted.emit),
        )
        head = QHBoxLayout()
        head.setContentsMargins(12, 10, 12, 10)
        head.addWidget(self.caption, 1)
        for each in self._buttons:
            head.addWidget(each)
        self._pages = QStackedLayout()
        layout = vbox(self)
        layout.addLayout(head)
        layout.addLayout(self._pages, 1)
        self._pages.addWidget(self._empty)
        self._pages.addWidget(self.table)
        model.watch("settings study inclusion", self._start_over)
        model.watch("sessions unread", self._go_on)

    @property
    def finished(self) -> bool:
        state = self._model.state
        return state.settled and all(
            listing in self._scored for listing in state.counting(MapStimulus).values()
        )

    def flat(self) -> pd.DataFrame:
        return flat(self.grid, self._rivals)

    def showEvent(self, event: QShowEvent) -> None:
        self._go_on()

    def _start_over(self) -> None:
        self._jobs.cancel()
        self._scored, self._scoring = {}, None
        self._go_on()

    def _go_on(self) -> None:
        if not self.isVisible():
            return
        state = self._model.state
        for path, listing in state.counting(MapStimulus).items():
            if self._scoring is None and listing not in self._scored:
                self._scoring = listing
                work = partial(_score, path, state.settings, state.included(path))
                self._jobs.run(work, self._enter, lambda error: self._enter(explain(error)))
        self._fill()

    def _enter(self, outcome: pd.DataFrame | str) -> None:
        if self._scoring:
            self._scored[self._scoring], self._scoring = outcome, None
        self._go_on()

    def _fill(self) -> None:
        state = self._model.state
        listings = state.counting(MapStimulus)
        done = {path: self._scored[listing] for path, listing in listings.items() if listing in self._scored}
        tables = {path: each for path, each in done.items() if not isinstance(each, str)}
        self.grid, self._rivals = score_grid(listings, tables), rival_cells(listings, tables)
        detectors = {state.settings.detector_for(listing.header.plan) for listing in listings.values()}
        lines = [
            "The share of fixations matched to the instructed route; the best method is bold. Fixations: "
            f"{' and '.join(each.title for name, each in DETECTORS.items() if name in detectors)}. "
            "Excluded trials are left out. Double-click a score to see its trial."
        ]
        if self._rivals:
            lines.append("A question mark flags a trial with a rival explanation.")
        if not self.finished:
            lines = [f"Scoring: {len(done)} of {len(listings) + len(state.unread)} sessions done…"]
        left_out = [each for each in (*state.sessions.values(), *done.values()) if isinstance(each, str)]
        if left_out:
            lines.append(f"Left out, as unreadable: {len(left_out)} of {len(state.sessions)} files.")
        self.caption.setText("\n".join(lines))
        self.caption.setToolTip(plain_tooltip("\n".join(left_out)))
        for each in self._buttons:
            each.setEnabled(self.finished and not self.grid.empty)
        self._pages.setCurrentWidget(self._empty if self.grid.empty else self.table)
        if self.finished:
            self._empty.say("Nothing to score", "A score needs an included trial with a route to follow.")
        else:
            self._empty.say("Scoring…", "Each session appears as soon as it is done.")
        self._fill_table()

    def _fill_table(self) -> None:
        grid, table = self.grid, self.table
        table.setRowCount(len(grid))
        table.setColumnCount(len(grid.columns))
        if grid.empty:
            return
        self._header.titles = list(grid.columns.unique(level=0))
        table.setVerticalHeaderLabels(list(grid.index))
        for column, (session, method) in enumerate(grid.columns):
            heading = QTableWidgetItem(method)
            heading.setToolTip(plain_tooltip(f"{session}: {MATCHERS[method].title}"))
            table.setHorizontalHeaderItem(column, heading)
        scores = grid.to_numpy().reshape(len(grid), -1, len(MATCHERS))
        best = (scores == scores.max(axis=2, keepdims=True)) & (scores > scores.min(axis=2, keepdims=True))
        for (row, group, method), score in np.ndenumerate(scores):
            cell = TableCell("–" if math.isnan(score) else f"{score:.3f}", CENTRE)
            # Translucent, so that it suits both schemes.
            cell.setBackground(QColor(128, 140, 160, 60 if row == len(grid) - 1 else 24 * (1 - group % 2)))
            if best[row, group, method]:
                cell.embolden(self)
            session, name = grid.columns[group * len(MATCHERS) + method]
            if name == default_matcher("follow") and (grid.index[row], session) in self._rivals:
                cell.setText(f"{cell.text()}?")
                cell.setBackground(theme.color("warning_fill"))
                cell.setToolTip("Another path explains part of this trial about as well")
            table.setItem(row, group * len(MATCHERS) + method, cell)

    def _open_trial(self, row: int, column: int) -> None:
        listings = self._model.state.counting(MapStimulus)
        for path, title in session_titles(listings).items():
            for trial in reversed(listings[path].trials):
                cell = row_title(listings, path, trial.name), title
                if trial.outcome == "completed" and cell == (
                    self.grid.index[row],
                    self.grid.columns[column][0],
                ):
                    self._model.change(current=TrialKey(path, trial.number))
                    self.trial_chosen.emit()
                    return

    def _copy(self) -> None:
        if self.finished and not self.grid.empty:
            copy_table(self.flat())
            self.said.emit(COPIED)
