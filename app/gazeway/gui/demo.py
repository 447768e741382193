"""Simulated sessions of the bundled studies, for a first look."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QObject, Signal

from gazeway.core.progress import listening
from gazeway.gui.jobs import Job
from gazeway.gui.progress import ProgressRow
from gazeway.gui.widgets import explain

# A real street map says more than the study's first case, which is one line.
FIRST_SHOWN = "case-08"
_PARTICIPANTS = 2


def _simulate(out: Path) -> Iterator[Path]:
    from gazeway.recording.demo import record_demo

    yield from record_demo(out, map_participants=_PARTICIPANTS)


class Demo(QObject):
    """Its sessions lie in a temporary folder, so they never mix with a real study's."""

    recorded = Signal(Path)
    # What went wrong, or "".
    ended = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._folders: list[TemporaryDirectory[str]] = []
        # The window shows it.
        self.progress = ProgressRow("Demo", temporary=True)
        self.progress.setContentsMargins(12, 4, 8, 4)
        self.progress.cancelled.connect(lambda: self.ended.emit(""))

    @property
    def folder(self) -> Path:
        return Path(self._folders[-1].name)

    def start(self) -> None:
        self._folders.append(TemporaryDirectory(prefix="gazeway-demo-", ignore_cleanup_errors=True))
        self._record_next(_simulate(self.folder))

    def _record_next(self, sessions: Iterator[Path]) -> None:
        def record(job: Job) -> Path | str:
            try:
                with listening(job.hear):
                    path = next(sessions, "")
                job.check()
                return path
            except Exception as error:
                return explain(error)

        def go_on(outcome: Path | str) -> None:
            if isinstance(outcome, str):
                self.ended.emit(outcome)
            else:
                self.recorded.emit(outcome)
                self._record_next(sessions)

        self.progress.run(record, go_on)
