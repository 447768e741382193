"""A long job's progress, with a button that cancels it."""

from collections.abc import Callable
from functools import partial
from threading import Event
from typing import TypeVar

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QApplication, QProgressBar, QWidget

from gazeway.gui.jobs import Latest
from gazeway.gui.widgets import ShrinkingLabel, button, explain, hbox, show_error

_Result = TypeVar("_Result")


class _CancelledError(Exception):
    pass


class Job:
    """The worker's side."""

    def __init__(self) -> None:
        self.cancel = Event()
        self.said = "Starting…", 0.0

    def say(self, text: str, share: float) -> None:
        self.said = text, share

    def check(self) -> None:
        if self.cancel.is_set():
            raise _CancelledError


class ProgressRow(QWidget):
    """Shown only while a job runs. A new job cancels the one before, which then does not report."""

    busy_changed = Signal()
    cancelled = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._job: Job | None = None
        self._jobs = Latest(self)
        self._text = ShrinkingLabel(role="muted")
        self._bar = QProgressBar(maximum=1000, textVisible=False)
        self._bar.setFixedSize(220, 8)
        self.cancel_button = button("Cancel", "close", self.cancel)
        self.cancel_button.setAutoDefault(False)
        row = hbox(self, spacing=10)
        row.addWidget(self._bar)
        row.addWidget(self._text, 1)
        row.addWidget(self.cancel_button)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._refresh)
        if app := QApplication.instance():
            app.aboutToQuit.connect(self.cancel)
        self.hide()

    @property
    def busy(self) -> bool:
        return self._job is not None

    def run(self, work: Callable[[Job], _Result], on_done: Callable[[_Result], object]) -> None:
        """Work that returns although it was cancelled still reports what it has."""
        self.cancel()
        job = Job()

        def finish(result: _Result) -> None:
            self._set(None)
            on_done(result)

        def fail(error: Exception) -> None:
            self._set(None)
            if job.cancel.is_set():
                self.cancelled.emit()
            else:
                show_error(self.parentWidget(), explain(error))

        self._set(job)
        self._jobs.run(partial(work, job), finish, fail)

    def cancel(self) -> None:
        if self._job:
            self._job.cancel.set()
            self._refresh()

    def _set(self, job: Job | None) -> None:
        self._job = job
        self.setVisible(self.busy)
        if job:
            self._timer.start()
        else:
            self._timer.stop()
        self._refresh()
        self.busy_changed.emit()

    def _refresh(self) -> None:
        if job := self._job:
            text, share = job.said
            self._text.setText("Cancelling…" if job.cancel.is_set() else text)
            self._bar.setValue(round(1000 * share))
            self.cancel_button.setEnabled(not job.cancel.is_set())
