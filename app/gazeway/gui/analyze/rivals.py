"""Finds the trials that have a rival explanation, off the GUI thread."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from gazeway.analysis.maps import MapResult
from gazeway.analysis.results import analyze_trial
from gazeway.analysis.scores import has_rival
from gazeway.analysis.settings import Settings
from gazeway.core.progress import reporting
from gazeway.gui.analyze.in_memory import session_at
from gazeway.gui.analyze.model import Listing, Model
from gazeway.gui.jobs import Latest
from gazeway.stimuli.maps import MapStimulus


def _with_rivals(path: Path, settings: Settings) -> set[int]:
    session = session_at(path)
    results = (
        analyze_trial(session, trial, settings)
        for trial in reporting("Looking for rivals", session.trials)
        if isinstance(session.stimuli[trial.stimulus].stimulus, MapStimulus)
    )
    return {each.trial.number for each in results if isinstance(each, MapResult) and has_rival(each)}


class RivalFinder(QObject):
    """It goes through the sessions that are `wanted`, one at a time, once the trial on show is ready."""

    changed = Signal()

    def __init__(self, model: Model, parent: QObject) -> None:
        super().__init__(parent)
        self._model = model
        self._wanted: list[Path] = []
        # The trials' numbers. None for a session that could not be analysed.
        self.found: dict[Listing, set[int] | None] = {}
        self._looking = False
        self._jobs = Latest(self)
        model.watch("settings", self._start_over)
        model.watch("computing sessions", self._go_on)

    @property
    def busy(self) -> bool:
        return self._jobs.busy

    def want(self, paths: list[Path]) -> None:
        self._wanted = paths
        self._go_on()

    def _start_over(self) -> None:
        self._jobs.cancel()
        self.found, self._looking = {}, False
        self.changed.emit()
        self._go_on()

    def _go_on(self) -> None:
        state = self._model.state
        for path, listing in state.having(MapStimulus).items():
            if path in self._wanted and listing not in self.found and not (self._looking or state.computing):
                self._looking = True
                enter = partial(self._enter, listing)
                self._jobs.run(partial(_with_rivals, path, state.settings), enter, enter)

    def _enter(self, listing: Listing, outcome: set[int] | Exception) -> None:
        self.found[listing], self._looking = None if isinstance(outcome, Exception) else outcome, False
        self.changed.emit()
        self._go_on()
