"""Keeps the learned states up with the open sessions, off the GUI thread."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject

from gazeway.analysis.settings import PATTERNS, QUALITY, STATES, STREETS, Settings
from gazeway.analysis.states import StateStudy
from gazeway.analysis.windows import SessionWindows, read_windows
from gazeway.catalog.states import StateParameters
from gazeway.fixations.methods import DETECTORS
from gazeway.gui.analyze.model import Learned, Listing, Model
from gazeway.gui.jobs import Latest
from gazeway.gui.widgets import explain
from gazeway.stimuli.catalogs import CatalogStimulus


def _learn(sessions: tuple[SessionWindows, ...], settings: Settings) -> Learned:
    study = StateStudy(sessions, settings)
    # Asking fits the model, which must not be left to the GUI thread.
    _ = study.learned_states
    return Learned(sessions, study)


class Learner(QObject):
    """Reads one session at a time, and none again unless a setting changes its windows."""

    def __init__(self, model: Model, parent: QObject) -> None:
        super().__init__(parent)
        self._model = model
        self._jobs = Latest(self)
        self._asked: object = None
        self._reading = Settings()
        self._windows: dict[Listing, SessionWindows] = {}
        model.watch("sessions unread settings study inclusion states_wanted", self._start_over)

    def _start_over(self) -> None:
        state = self._model.state
        # The permutation test waits until it is asked for.
        chosen = state.settings.states.model_copy(update={"permutations": 0})
        cut = StateParameters(window_s=chosen.window_s, min_gaze_percent=chosen.min_gaze_percent)
        # `route` estimates the tracker's error, which is taken out of the gaze.
        bearing = (*DETECTORS, "route", STREETS, PATTERNS, QUALITY)
        changed = {name: state.settings.parameters(name) for name in bearing}
        reading = replace(state.settings, changed=changed | {STATES: cut})
        wanted = state.has_states and (state.states_wanted or bool(state.having(CatalogStimulus)))
        listings = list(state.counting().values()) if wanted else []
        asked = wanted, listings, state.settled, reading, chosen
        if asked == self._asked:
            return
        kept = self._windows if reading == self._reading else {}
        self._windows = {listing: kept[listing] for listing in listings if listing in kept}
        self._asked, self._reading = asked, reading
        self._jobs.cancel()
        self._model.change(learned=None)
        if listings and state.settled:
            self._go_on(reading.with_parameters(STATES, chosen))
        elif state.settled and wanted:
            self._model.change(learned="Every trial is excluded. The Study tab gives the reasons.")

    def _go_on(self, settings: Settings) -> None:
        model, listings = self._model, self._model.state.counting()

        def enter(listing: Listing, windows: SessionWindows) -> None:
            self._windows[listing] = windows
            self._go_on(settings)

        def fail(error: Exception) -> None:
            model.change(learned=explain(error))

        for path, listing in listings.items():
            if listing not in self._windows:
                self._jobs.run(partial(read_windows, path, settings), partial(enter, listing), fail)
                return
        sessions = tuple(self._windows[listing] for listing in listings.values())
        self._jobs.run(partial(_learn, sessions, settings), lambda made: model.change(learned=made), fail)
