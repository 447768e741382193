"""A study's results for one stimulus, phase and group: the table and the figures."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPixmap, QResizeEvent
from PySide6.QtWidgets import QComboBox, QScrollArea, QStackedLayout, QTabBar, QTableWidgetItem, QWidget

from gazeway.analysis.aoi.model import LEVELS, level_title
from gazeway.analysis.study.aggregate import Attention
from gazeway.analysis.study.run import StudyResults
from gazeway.analysis.study.selection import EVERYONE
from gazeway.analysis.tables.attention import AOIS
from gazeway.core.files import writing_output
from gazeway.core.text import counted
from gazeway.exports.figure_sheet import Figure
from gazeway.exports.figures import FIGURES, FigureKind, study_figure
from gazeway.gui.jobs import Latest
from gazeway.gui.tables import COPIED, CopyingTable, copy_table
from gazeway.gui.widgets import (
    ShrinkingLabel,
    action,
    choice_box,
    explain,
    hbox,
    plain_label,
    plain_tooltip,
    tool_button,
    vbox,
)

# For each column of `Attention.table` on show: its title, factor, decimals and tooltip.
_MEASURES = {
    "participants_looked": ("People", 1, 0, "How many looked at it"),
    "mean_dwell_ms": ("Dwell (s)", 1e-3, 2, "Mean over everyone who was shown the stimulus"),
    "mean_dwell_share": ("Share (%)", 100, 1, "Of the fixation time"),
    "mean_fixations": ("Fixations", 1, 1, "Mean over everyone who was shown the stimulus"),
    "mean_visits": ("Visits", 1, 1, "Mean over everyone who was shown the stimulus"),
    "mean_first_look_ms": ("First look (s)", 1e-3, 2, "Mean over those who looked; empty if nobody did"),
}
_MOST_ROWS = 1000
# Lettering is too small below this, so a tall figure scrolls instead.
_LEAST_SCALE = 0.5


class _Number(QTableWidgetItem):
    def __init__(self, value: float, decimals: int) -> None:
        super().__init__("" if math.isnan(value) else f"{value:.{decimals}f}")
        self.value = math.inf if math.isnan(value) else value
        self.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)

    def __lt__(self, other: QTableWidgetItem) -> bool:
        return isinstance(other, _Number) and self.value < other.value


def _draw(
    kind: FigureKind, level: str, attention: Attention, room: QSize, ratio: float, *, simulated: bool
) -> tuple[Figure, QImage]:
    groups = [
        each
        for each in attention.stimulus.attention.values()
        if each.phase == attention.phase and each.group != EVERYONE
    ]
    figure = study_figure(
        kind, attention, simulated=simulated, level=level, beside=groups if attention in groups else ()
    )
    scale = min(room.width() / figure.size.width(), max(room.height() / figure.size.height(), _LEAST_SCALE))
    image = QImage.fromData(figure.png(max(round(figure.size.width() * scale * ratio), 50)))
    image.setDevicePixelRatio(ratio)
    return figure, image


def _save(figure: Figure, out: Path) -> None:
    with writing_output(out) as draft:
        draft.write_bytes({".svg": figure.svg, ".pdf": figure.pdf}.get(out.suffix.lower(), figure.png)())


def _offer(box: QComboBox, choices: Sequence[tuple[str, str]], otherwise: str = "") -> None:
    """The user's choice stays if it is among the new ones."""
    chosen = box.currentData()
    box.clear()
    for value, title in choices:
        box.addItem(title, value)
    box.setCurrentIndex(next((at for at in map(box.findData, (chosen, otherwise)) if at >= 0), 0))
    box.setEnabled(len(choices) > 1)


class ResultsView(QWidget):
    # A name for the file, its endings, and the function that writes it.
    save_wanted = Signal(str, object, object)
    said = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.results: StudyResults | None = None
        self.attention: Attention | None = None
        self.figure: Figure | None = None
        self.rows = pd.DataFrame()
        self._jobs = Latest(self)
        self.stimulus, self.phase, self.group, self.level = boxes = [
            choice_box(name) for name in ("Stimulus", "Phase", "Group", "Rows")
        ]
        self.views = QTabBar(drawBase=False, expanding=False)
        for title in ("Table", *FIGURES.values()):
            self.views.addTab(title)
        self.table = CopyingTable("Attention")
        self.table.verticalHeader().hide()
        self.table.setWordWrap(False)
        self.table.setSelectionBehavior(CopyingTable.SelectionBehavior.SelectRows)
        self.table.horizontalHeader().setSortIndicator(2, Qt.SortOrder.DescendingOrder)
        self.table.copy_wanted.connect(self._copy)
        self.caption = ShrinkingLabel(role="muted")
        self.picture = plain_label(role="muted", wrap=True)
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setWidget(self.picture)
        self._copy_action = action(self, "Copy", "content-copy", self._copy)
        self.save_action = action(self, "Save the figure…", "tray-arrow-down", self._ask_save)
        self._resized = QTimer(self, singleShot=True, interval=120)
        self._resized.timeout.connect(self._show_figure)
        choices, head = hbox(spacing=6), hbox(spacing=4)
        for box in boxes:
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(6)
            box.setMaximumWidth(240)
            box.activated.connect(self._choose)
            choices.addWidget(plain_label(box.accessibleName(), "muted"))
            choices.addWidget(box, 10)
            choices.addSpacing(6)
        choices.addStretch(1)
        head.addWidget(self.views)
        head.addStretch()
        for each in (self._copy_action, self.save_action):
            head.addWidget(tool_button(each, with_text=True))
        self._pages = QStackedLayout()
        column = vbox(self, spacing=4, margins=(12, 8, 12, 6))
        column.addLayout(choices)
        column.addLayout(head)
        column.addLayout(self._pages, 1)
        column.addWidget(self.caption)
        self._pages.addWidget(self.table)
        self._pages.addWidget(self._scroll)
        self.views.currentChanged.connect(self._show_figure)

    def show_results(self, results: StudyResults) -> None:
        self.results = results
        _offer(self.stimulus, [(each.name, each.name) for each in results.stimuli])
        self._choose()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._resized.start()

    def _choose(self) -> None:
        assert self.results is not None
        stimulus = self.results.stimuli[self.stimulus.currentIndex()]
        tasks = {each.phase: each.task for each in stimulus.attention.values()}
        main = next((phase for phase, task in tasks.items() if task in ("follow", "search")), "")
        _offer(self.phase, [(phase, phase) for phase in tasks], main)
        groups = [group for phase, group in stimulus.attention if phase == self.phase.currentData()]
        _offer(self.group, [(group, "Everyone" if group == EVERYONE else group) for group in groups])
        levels = list(dict.fromkeys([*stimulus.main_levels, *stimulus.levels]))
        # A level that was first in the last list was no choice of the user's.
        if self.level.currentIndex() == 0 and levels != [
            self.level.itemData(at) for at in range(self.level.count())
        ]:
            self.level.clear()
        _offer(self.level, [(level, f"By {LEVELS.get(level, level)}") for level in levels])
        self.attention = stimulus.attention[self.phase.currentData(), self.group.currentData()]
        self._fill_table(self.attention, self.level.currentData() or "")
        self._show_figure()

    def _fill_table(self, attention: Attention, level: str) -> None:
        noun, rows = level_title(level or "drawn"), attention.table(replace(AOIS, levels=(level,)), "all")
        self.rows = rows.sort_values("dwell_ms", ascending=False, kind="stable")
        table, rows = self.table, self.rows.head(_MOST_ROWS).to_dict("records")
        table.setSortingEnabled(False)
        table.setRowCount(len(rows))
        table.setColumnCount(1 + len(_MEASURES))
        for column, (title, _, _, tip) in enumerate([(noun, 0, 0, ""), *_MEASURES.values()]):
            heading = QTableWidgetItem(title)
            heading.setToolTip(tip)
            side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
            heading.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
            table.setHorizontalHeaderItem(column, heading)
        for line, row in enumerate(rows):
            name, feature = row["aoi"], f"{row['layer']} {row['feature_id']}"
            name += f" ({feature})" if level == "feature" and name != feature else ""
            cell = QTableWidgetItem(name)
            cell.setToolTip(plain_tooltip(name))
            table.setItem(line, 0, cell)
            for column, (measure, (_, factor, decimals, _)) in enumerate(_MEASURES.items(), 1):
                table.setItem(line, column, _Number(row[measure] * factor, decimals))
        table.setSortingEnabled(True)
        table.resizeColumnsToContents()
        table.setColumnWidth(0, min(max(table.columnWidth(0), 200), 280))
        looked_at = (self.rows["dwell_ms"] > 0).sum()
        seen = f"Looked at: {looked_at:,} of {len(self.rows):,}." if level else "Draw AOIs in the Trial tab."
        cut = f" The {_MOST_ROWS:,} longest seen are listed; Copy gives all." * (len(self.rows) > _MOST_ROWS)
        self.caption.setText(f"Means over {counted(attention.participants, 'participant')}. {seen}{cut}")

    def _show_figure(self) -> None:
        index, self.figure = self.views.currentIndex(), None
        self._pages.setCurrentIndex(min(index, 1))
        self.caption.setVisible(not index)
        self._copy_action.setEnabled(not index)
        self.save_action.setEnabled(False)
        self._jobs.cancel()
        if index and self.results and self.attention:
            self.picture.setText("Drawing…")
            room = self._scroll.size() - QSize(14, 2)
            work = partial(
                _draw,
                list(FIGURES)[index - 1],
                self.level.currentData() or "",
                self.attention,
                room,
                self.devicePixelRatioF(),
                simulated=self.results.simulated,
            )
            self._jobs.run(work, self._enter, lambda error: self.picture.setText(explain(error)))

    def _enter(self, drawn: tuple[Figure, QImage]) -> None:
        self.figure, image = drawn
        self.picture.setPixmap(QPixmap.fromImage(image))
        self.picture.setAccessibleName(f"{self.figure.title}. {self.figure.subtitle}")
        self.save_action.setEnabled(True)

    def _copy(self) -> None:
        copy_table(self.rows)
        self.said.emit(COPIED)

    def _ask_save(self) -> None:
        if self.figure:
            self.save_wanted.emit(self.figure.title, (".png", ".svg", ".pdf"), partial(_save, self.figure))
