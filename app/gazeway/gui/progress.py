"""A long job's progress, with a button that cancels it."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QApplication, QProgressBar, QWidget

from gazeway.gui.jobs import Job, Latest
from gazeway.gui.widgets import ShrinkingLabel, button, explain, hbox, show_error, vbox

_Result = TypeVar("_Result")


def show_share(bar: QProgressBar, share: float) -> None:
    """Until something is done, the bar only shows that work goes on."""
    bar.setMaximum(1000 if share else 0)
    bar.setValue(round(1000 * share))


class ProgressRow(QWidget):
    """Shown only while a job runs. A new job cancels the one before, which then does not report."""

    busy_changed = Signal()
    cancelled = Signal()

    def __init__(self, subject: str = "", *, temporary: bool = False) -> None:
        """`subject` stands before whatever the job says. What is `temporary` would not outlast quitting."""
        super().__init__()
        self._subject, self.temporary = subject, temporary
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
            text = "Cancelling…" if job.cancel.is_set() else text
            self._text.setText(": ".join(filter(None, [self._subject, text])) or "Starting…")
            show_share(self._bar, share)
            self.cancel_button.setEnabled(not job.cancel.is_set())


class ProgressRows(QWidget):
    """A row for each of the jobs that run side by side."""

    def __init__(self) -> None:
        super().__init__()
        self._column = vbox(self)

    @property
    def busy(self) -> bool:
        return any(row.busy for row in self.findChildren(ProgressRow))

    def add(self, subject: str) -> ProgressRow:
        """A row for one job, which goes with it."""
        row = ProgressRow(subject)
        row.setContentsMargins(10, 4, 8, 4)
        row.busy_changed.connect(lambda: None if row.busy else row.deleteLater())
        self._column.addWidget(row)
        return row
