"""The Quality page: the validations, the tracker's error and the usable trials of the session on show."""

import math
from collections.abc import Hashable
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QStackedLayout, QTableWidget, QWidget

from gazeway.analysis.gaze.validations import MeasuredValidation
from gazeway.core.screen import Screen
from gazeway.gui import theme
from gazeway.gui.analyze.model import Model, TrialKey
from gazeway.gui.analyze.pages.error_chart import ErrorChart, course_text
from gazeway.gui.tables import LEFT, RIGHT, TableCell
from gazeway.gui.widgets import EmptyPanel, hbox, plain_label, themed_frame, vbox
from gazeway.quality.validation import Validation
from gazeway.rendering.validation import paint_validation

_PICTURE_HEIGHT = 200
_KINDS = {"before": "Before the trials", "between": "Between trials", "after": "After the trials"}
# A column's title, its name in `trial_quality`, its format and its tooltip.
_FIGURES = (
    ("Eye loss", "eye_loss", "{:.1%}", "The tracker gave no gaze"),
    ("Marker loss", "marker_loss", "{:.1%}", "There was gaze, but too few markers to place it"),
    ("Two markers", "two_marker_share", "{:.1%}", "Only two markers placed the gaze, so it is less certain"),
    ("Gaps", "gap_ms", "{:.0f} ms", "The recording was paused or the tracker silent"),
    ("Accuracy", "accuracy_deg", "{:.2f}°", "The worse of the validations before and after the trial"),
)


def _figure(form: str, value: float) -> str:
    return form.format(value) if math.isfinite(value) else "n/a"


class _Picture(QWidget):
    def __init__(self, validation: Validation, screen: Screen) -> None:
        super().__init__()
        self._validation, self._screen = validation, screen
        self._zoom = _PICTURE_HEIGHT / screen.height_px
        self.setFixedSize(QSize(*screen.size_px) * self._zoom)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.scale(self._zoom, self._zoom)
            paint_validation(painter, self._validation, self._screen)


def _card(each: MeasuredValidation, screen: Screen) -> QFrame:
    stored, measured, correction = each.stored, each.judged, each.correction
    head = hbox(spacing=8)
    head.addWidget(plain_label(f"{_KINDS[stored.kind]}, {stored.decision or 'not judged'}", "heading"), 1)
    head.addWidget(plain_label(measured.verdict.capitalize(), theme.VERDICT_COLORS[measured.verdict]))
    mean, worst, rms, std = (
        _figure("{:.2f}°", value)
        for value in (measured.mean_deg, measured.worst_deg, measured.rms_s2s_deg, measured.std_deg)
    )
    lines = [
        f"Mean {mean}, worst {worst}, loss {_figure('{:.0%}', measured.loss)}",
        f"RMS-S2S {rms}, STD {std}",
    ]
    if abs(measured.mean_deg - each.corrected.mean_deg) > 0:
        lines.append(f"Mean with the earlier correction {each.corrected.mean_deg:.2f}°")
    if correction:
        lines.append(f"From here on: {correction.kind} correction, {correction.held_out_deg:.2f}° held out")
    card = themed_frame("card")
    column = vbox(card, spacing=6, margins=(10, 8, 10, 8))
    column.addLayout(head)
    column.addWidget(_Picture(measured, screen))
    column.addWidget(plain_label("\n".join(lines), "muted"))
    column.addStretch()
    return card


class QualityPage(QWidget):
    trial_chosen = Signal()

    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        self.caption = plain_label(role="muted", wrap=True)
        self.caption.setContentsMargins(12, 10, 12, 10)
        self.validations = QScrollArea(widgetResizable=True)
        self.validations.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.error_caption = plain_label(role="muted", wrap=True)
        self.error_caption.setContentsMargins(12, 0, 12, 4)
        self.error_chart = ErrorChart()
        self.table = QTableWidget(0, len(_FIGURES) + 2)
        self.table.setShowGrid(False)
        self.table.setWordWrap(False)
        self.table.setAccessibleName("Trial quality")
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 12)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.horizontalHeader().setDefaultAlignment(LEFT)
        self.table.setStyleSheet("QTableView::item, QHeaderView::section { padding: 3px 10px }")
        headings = [("Trial", ""), *((each[0], each[3]) for each in _FIGURES), ("Usable", "")]
        for column, (title, tip) in enumerate(headings):
            side = RIGHT if 0 < column <= len(_FIGURES) else LEFT
            self.table.setHorizontalHeaderItem(column, TableCell(title, side, tip))
        self.table.cellActivated.connect(self._open_trial)
        filled = QWidget()
        layout = vbox(filled)
        layout.addWidget(self.caption)
        layout.addWidget(self.validations)
        layout.addWidget(self.error_caption)
        layout.addWidget(self.error_chart)
        layout.addWidget(self.table, 1)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(
            EmptyPanel("target", "No trial on show", "Choose a session to see its quality.")
        )
        self._pages.addWidget(filled)
        model.watch("inspection", self._fill)

    def showEvent(self, event: QShowEvent) -> None:
        self._fill()

    def _fill(self) -> None:
        inspection = self._model.state.inspection
        self._pages.setCurrentIndex(inspection is not None)
        if inspection is None or not self.isVisible():
            return
        quality, header = inspection.quality, inspection.result.header
        words = [
            f"{header.participant}: {quality.trials['usable'].sum()} of {len(quality.trials)} trials usable."
        ]
        if not quality.validations:
            words.append("The session has no validation, so its accuracy is unknown.")
        if math.isfinite(quality.fit_error_px):
            words.append(f"The markers fit the camera model to {quality.fit_error_px:.1f} scene px.")
        self.caption.setText(" ".join([*words, "The limits are under Parameters."]))

        cards = QWidget()
        row = hbox(cards, spacing=10, margins=(12, 0, 12, 10))
        for each in quality.validations:
            row.addWidget(_card(each, header.screen))
        row.addStretch()
        self.validations.setWidget(cards)
        bar = self.validations.horizontalScrollBar()
        self.validations.setFixedHeight(cards.sizeHint().height() + bar.sizeHint().height())
        self.validations.setVisible(bool(quality.validations))

        course, shown = quality.error, inspection.result.trial
        for widget in (self.error_caption, self.error_chart):
            widget.setVisible(len(course.t_ms) > 1)
        if len(course.t_ms) > 1:
            self.error_caption.setText(course_text(course))
            self.error_chart.show_course(course, (shown.start_ms, shown.end_ms))

        self.table.setRowCount(len(quality.trials))
        for index, trial in enumerate(quality.trials.to_dict("records")):
            for column, cell in enumerate(_cells(trial)):
                self.table.setItem(index, column, cell)
        for column, (_, name, _, _) in enumerate(_FIGURES, 1):
            self.table.setColumnHidden(column, "marker" in name and not header.head_mounted)
        self.table.resizeColumnsToContents()

    def _open_trial(self, row: int) -> None:
        if inspection := self._model.state.inspection:
            number = int(inspection.quality.trials["trial"].iloc[row])
            self._model.change(current=TrialKey(inspection.key.path, number))
            self.trial_chosen.emit()


def _cells(trial: dict[Hashable, Any]) -> list[TableCell]:
    name = trial["trial_name"] + (f", attempt {trial['attempt']}" if trial["attempt"] > 1 else "")
    figures = [TableCell(_figure(form, trial[column]), RIGHT) for _, column, form, _ in _FIGURES]
    verdict = TableCell("Yes" if trial["usable"] else f"No: {trial['reason']}", tip=trial["reason"])
    verdict.setForeground(theme.color("good" if trial["usable"] else "danger"))
    return [TableCell(name), *figures, verdict]
