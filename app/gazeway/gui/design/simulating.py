"""A pilot of the whole study by simulated participants."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QObject, Signal

from gazeway.core.screen import Screen
from gazeway.experiment.draft import Draft
from gazeway.gui.design.checking import in_lines
from gazeway.gui.design.saving import save_for_pilot
from gazeway.gui.jobs import run_in_background
from gazeway.recording.simulate import simulate_sessions


class Simulation(QObject):
    """Its sessions lie in a temporary folder, so they never mix with a real study's."""

    # How many sessions are done, and of how many.
    progressed = Signal(int, int)
    # One of the sessions or None, and what went wrong or "".
    ended = Signal(object, str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_running = False
        self.sessions: list[Path] = []
        self._wanted = 0
        self._folder: TemporaryDirectory[str] | None = None

    def start(self, study: Draft, screen: Screen, participants: int) -> None:
        """`study` is the simulation's own copy."""

        def sessions() -> Iterator[Path]:
            folder = save_for_pilot(study, within)
            yield from simulate_sessions(study.file, folder, participants=participants, seed=1, screen=screen)

        self._folder = self._folder or TemporaryDirectory(prefix="gazeway-pilot-", ignore_cleanup_errors=True)
        within = self._folder.name
        self.is_running, self.sessions, self._wanted = True, [], participants
        self._record_next(sessions())

    def stop(self) -> None:
        """Stop after the participant who is under way."""
        self._wanted = 0

    def _record_next(self, sessions: Iterator[Path]) -> None:
        def go_on(path: Path) -> None:
            self.sessions.append(path)
            self._record_next(sessions)

        def fail(error: Exception) -> None:
            self._end("\n".join(text for _, text in in_lines(error)))

        if len(self.sessions) >= self._wanted:
            self._end("")
        else:
            self.progressed.emit(len(self.sessions), self._wanted)
            run_in_background(self, lambda: next(sessions), go_on, fail)

    def _end(self, trouble: str) -> None:
        self.is_running = False
        self.ended.emit(next(iter(self.sessions), None), trouble)
