"""A pilot of the whole study by simulated participants."""

from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QObject, Signal

from gazeway.core.screen import Screen
from gazeway.experiment.draft import Draft
from gazeway.gui.design.checking import in_plain_words
from gazeway.gui.design.saving import save_for_pilot
from gazeway.gui.progress import ProgressRow
from gazeway.recording.simulate import simulate_sessions


class Simulation(QObject):
    """Its sessions lie in a temporary folder, so they never mix with a real study's."""

    # One of the sessions or None, and what went wrong or "".
    ended = Signal(object, str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        # The workspace shows it.
        self.progress = ProgressRow(temporary=True)
        self.progress.setContentsMargins(12, 4, 8, 4)
        self.progress.cancelled.connect(self._end)
        self.sessions: list[Path] = []
        self._folder: TemporaryDirectory[str] | None = None

    @property
    def is_running(self) -> bool:
        return self.progress.busy

    def start(self, study: Draft, screen: Screen, participants: int) -> None:
        """`study` is the simulation's own copy."""

        def simulate() -> str:
            try:
                folder = save_for_pilot(study, within)
                for path in simulate_sessions(
                    study.file, folder, participants=participants, seed=1, screen=screen
                ):
                    self.sessions.append(path)
            except Exception as error:
                return in_plain_words(error)
            return ""

        self._folder = self._folder or TemporaryDirectory(prefix="gazeway-pilot-", ignore_cleanup_errors=True)
        within, self.sessions = self._folder.name, []
        self.progress.run(lambda job: job.do(simulate), self._end)

    def stop(self) -> None:
        """The participants who are done are kept."""
        self.progress.cancel()

    def _end(self, trouble: str = "") -> None:
        self.ended.emit(next(iter(self.sessions), None), trouble)
