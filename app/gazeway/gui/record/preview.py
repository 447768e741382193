"""Prepares the chosen experiment in the background, and shows its stimuli or its mistakes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QIcon, QImage, QPainter, QPixmap
from PySide6.QtWidgets import (
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QPushButton,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from gazeway.core.markers import MarkerLayout
from gazeway.core.screen import Screen
from gazeway.gui import theme
from gazeway.gui.jobs import Latest
from gazeway.gui.record.pictures import decode_picture
from gazeway.gui.widgets import EmptyPanel, button, explain, plain_label, show_if_any
from gazeway.recording.preparation import PreparedStudy, file_stamp, prepare_study, size_warning

_THUMBNAIL = QSize(200, 160)


class StudyPreview(QStackedWidget):
    """Shows the chosen experiment's stimuli, or its mistakes.

    `study` is set only while it is the one last asked for, and has no mistake.
    """

    changed = Signal()

    def __init__(self, *ways_to_choose: QPushButton) -> None:
        super().__init__()
        self.study: PreparedStudy | None = None
        self._wanted: tuple[Path, Screen, MarkerLayout | None] | None = None
        self._jobs = Latest(self)
        self._stamp: object = None
        self._busy = EmptyPanel("timer-sand", "", "")
        self._telling = QTimer(self, interval=200)
        self._telling.timeout.connect(self._tell_progress)
        self._title = plain_label("", "title", wrap=True)
        self._found = plain_label("", "good")
        self.warning = plain_label("", "banner", wrap=True)
        self.warning.hide()
        self.versions = plain_label("", "banner", wrap=True)
        self.versions.hide()
        self.thumbnails = QListWidget()
        self.thumbnails.setViewMode(QListWidget.ViewMode.IconMode)
        self.thumbnails.setSpacing(8)
        self.thumbnails.setMovement(QListWidget.Movement.Static)
        self.thumbnails.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.thumbnails.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.thumbnails.setIconSize(_THUMBNAIL)
        self.thumbnails.setStyleSheet("QListWidget { background: transparent; border: none; }")
        self.mistakes = QPlainTextEdit(readOnly=True)
        self._ready = self._page(self._title, self._found, self.versions, self.warning, self.thumbnails)
        self._failed = self._page(
            plain_label("This experiment cannot run yet", "title"),
            plain_label("Mend the file, save it, and check again.", "danger"),
            self.mistakes,
        )
        advice = "An experiment is a TOML file that lists the instructions, stimuli and trials."
        empty = EmptyPanel("map-search-outline", "Choose an experiment", advice, *ways_to_choose)
        for page in (empty, self._busy, self._ready, self._failed):
            self.addWidget(page)

    @property
    def busy(self) -> bool:
        return self._jobs.busy

    def prepare(
        self, path: Path, screen: Screen, markers: MarkerLayout | None, *, afresh: bool = False
    ) -> None:
        if afresh or self._wanted != (path, screen, markers):
            self._wanted = path, screen, markers
            self.reload()

    def expect_accuracy(self, accuracy_deg: float) -> None:
        study = self.study
        show_if_any(self.warning, size_warning(study.stimuli, study.screen, accuracy_deg) if study else "")

    def warn_of_versions(self, warning: str) -> None:
        show_if_any(self.versions, warning)

    def adopt(self, study: PreparedStudy) -> None:
        self._wanted = study.experiment.path, study.screen, study.markers
        self._run(lambda: study)

    def reload(self) -> None:
        if self._wanted is not None:
            self._run(partial(prepare_study, *self._wanted))

    def follow_file(self) -> None:
        """Start over if the experiment, or a file behind its stimuli, was saved since it was prepared."""
        is_outdated = self.study is not None and self.study.is_outdated
        if self._wanted and (is_outdated or file_stamp(self._wanted[0]) != self._stamp):
            self.reload()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.WindowActivate) and self.isVisible():
            self.follow_file()
        return super().event(event)

    def _run(self, prepare: Callable[[], PreparedStudy]) -> None:
        assert self._wanted is not None
        self._stamp = file_stamp(self._wanted[0])
        self.study, scale = None, self.devicePixelRatioF()
        self._busy.title.setText(self._wanted[0].name)
        self.setCurrentWidget(self._busy)
        self._jobs.cancel()
        self._jobs.run(lambda: _with_thumbnails(prepare(), scale), self._done, self._done)
        self._tell_progress()
        self._telling.start()
        self.changed.emit()

    def _tell_progress(self) -> None:
        step, share = self._jobs.job.said
        self._busy.text.setText(f"{step}: {share:.0%}" if step else "Checking the experiment…")

    def _done(self, result: tuple[PreparedStudy, dict[str, QImage]] | Exception) -> None:
        self._telling.stop()
        if isinstance(result, Exception):
            self.mistakes.setPlainText(explain(result).replace("\n", "\n\n"))
            self.setCurrentWidget(self._failed)
        else:
            self.study, thumbnails = result
            self._title.setText(self.study.experiment.title)
            width_px, height_px = self.study.screen.size_px
            self._found.setText(
                f"No mistakes found. Every stimulus is drawn for {width_px} × {height_px} px."
            )
            self.thumbnails.clear()
            for name, thumbnail in thumbnails.items():
                QListWidgetItem(QIcon(QPixmap.fromImage(thumbnail)), name, self.thumbnails)
            self.setCurrentWidget(self._ready)
        self.changed.emit()

    def _page(self, title: QWidget, *rest: QWidget) -> QWidget:
        page = QWidget()
        column = QVBoxLayout(page)
        column.setContentsMargins(24, 18, 24, 18)
        top = QHBoxLayout()
        top.addWidget(title, 1)
        top.addWidget(button("Check again", "refresh", self.reload), 0, Qt.AlignmentFlag.AlignTop)
        column.addLayout(top)
        for widget in rest:
            column.addWidget(widget)
        return page


def _with_thumbnails(study: PreparedStudy, scale: float) -> tuple[PreparedStudy, dict[str, QImage]]:
    thumbnails = {}
    for name, shown in study.stimuli.items():
        thumbnails[name] = small = decode_picture(shown).scaled(
            _THUMBNAIL * scale, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        )
        with QPainter(small) as painter:
            painter.setPen(theme.color("border"))
            painter.drawRect(small.rect().adjusted(0, 0, -1, -1))
        small.setDevicePixelRatio(scale)
    return study, thumbnails
