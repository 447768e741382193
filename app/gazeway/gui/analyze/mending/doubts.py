"""Steps from one doubtful trial to the next, which it looks for off the GUI thread."""

from functools import lru_cache, partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from gazeway.analysis.doubts import doubt
from gazeway.analysis.results import Results
from gazeway.analysis.settings import Settings
from gazeway.gui.analyze.in_memory import session_at
from gazeway.gui.analyze.model import Model, TrialKey
from gazeway.gui.jobs import Latest
from gazeway.gui.widgets import action, explain


def _first_doubtful(keys: list[TrialKey], settings: Settings) -> tuple[TrialKey, str] | None:
    session = lru_cache(maxsize=1)(session_at)
    for key in keys:
        if why := doubt(Results(session(key.path), settings, [key.number]).trials[0]):
            return key, why
    return None


class DoubtFinder(QObject):
    said = Signal(str)

    def __init__(self, model: Model, parent: QWidget) -> None:
        super().__init__(parent)
        self._model = model
        self._jobs = Latest(self)
        self._looking = False
        self.actions = [
            action(parent, "Previous doubtful trial", "", partial(self._step, -1), "Shift+N"),
            action(parent, "Next doubtful trial", "help-rhombus-outline", partial(self._step, 1), "N"),
        ]
        # Whoever has gone elsewhere meanwhile must not be taken away from there.
        model.watch("current settings draft", self._stop)

    @property
    def busy(self) -> bool:
        return self._jobs.busy

    def _stop(self) -> None:
        if self.busy and self._looking:
            self.said.emit("")
        self._looking = False
        self._jobs.cancel()

    def _step(self, by: int) -> None:
        state = self._model.state
        trials = {
            TrialKey(path, each.number): each.outcome == "completed"
            and not each.practice
            and (included is None or each.number in included)
            for path, listing in state.listings.items()
            for included in [state.included(path)]
            for each in listing.trials
        }
        if state.current not in (keys := list(trials)[::by]):
            return
        self._jobs.cancel()
        self._looking = True
        further = [key for key in keys[keys.index(state.current) + 1 :] if trials[key]]
        self.said.emit("Looking for a doubtful trial…")
        self._jobs.run(
            partial(_first_doubtful, further, state.settings),
            partial(self._show, "later" if by > 0 else "earlier"),
            lambda error: self.said.emit(explain(error)),
        )

    def _show(self, where: str, found: tuple[TrialKey, str] | None) -> None:
        if found and found[0].path in self._model.state.listings:
            self._model.change(current=found[0])
        self.said.emit(f"Doubtful trial. {found[1]}" if found else f"No {where} trial is doubtful.")
