"""The open sessions' stimuli for the AOI editor, which keeps their AOIs in the study file."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np
from PySide6.QtGui import QImage

from gazeway.analysis.parameter_file import MAX_TOML_BYTES
from gazeway.analysis.results import analyze_trial
from gazeway.analysis.study.file import STUDY_FILE, load_study, save_study, study_text
from gazeway.analysis.trials import TrialResult
from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.gui.analyze.in_memory import session_at
from gazeway.gui.analyze.kinds import KINDS, PLAIN_LAYOUT
from gazeway.gui.analyze.model import Model
from gazeway.gui.aois.document import Drawn
from gazeway.gui.aois.surface import Surface
from gazeway.rendering.canvas import png_image
from gazeway.rendering.pictures import whole_picture


class SessionLibrary:
    writes = True

    def __init__(self, model: Model) -> None:
        self._model, self._state = model, model.state
        state = model.state
        # The session on show comes first, so that the editor opens on the picture that the user sees.
        current = state.current.path if state.current else None
        self._listings = dict(sorted(state.listings.items(), key=lambda each: each[0] != current))
        kinds = {
            trial.stimulus: listing.kinds[trial.stimulus]
            for listing in self._listings.values()
            for trial in listing.trials
        }
        self.icons: Mapping[str, str] = {
            name: KINDS.get(kinds[name], PLAIN_LAYOUT).icon for name in sorted(kinds)
        }
        self.folder = next(iter(self._listings)).parent
        simulated = any(each.header.tracker.simulated for each in self._listings.values())
        self.home = (
            f"The AOIs hold for every participant, in {STUDY_FILE}.{' The gaze is simulated.' * simulated}"
        )
        self._session = lru_cache(maxsize=1)(session_at)

    def load(self, stimulus: str) -> Surface:
        """If any session does not know the picture's own size, that one decides: its frame suits all."""
        having = [path for path, each in self._listings.items() if stimulus in each.kinds]
        session = self._session(max(having, key=lambda path: stimulus in self._listings[path].unsized))
        shown = session.stimuli[stimulus]
        drawn = self._state.settings.drawn_on(stimulus, shown.stimulus)

        def draw() -> QImage:
            return whole_picture(shown.stimulus, png_image(shown.picture_png))

        return Surface(replace(shown.stimulus, name=stimulus, drawn=drawn), session.header.screen, draw)

    def fixations_px(self, surface: Surface) -> Iterator[Floats]:
        """Of the trials that count in the study, and of the one on show."""
        state, stimulus = self._state, surface.stimulus
        for path, listing in self._listings.items():
            included = state.included(path)
            numbers = {
                trial.number
                for trial in listing.trials
                if trial.stimulus == stimulus.name
                and (included is None or trial.number in included or (path, trial.number) == state.current)
            }
            if numbers and listing.kinds[stimulus.name] is type(stimulus):
                session = self._session(path)
                trials = (trial for trial in session.trials if trial.number in numbers)
                yield np.concatenate(
                    [_on(surface, analyze_trial(session, each, state.settings)) for each in trials]
                )

    def keep(self, changes: Mapping[str, Drawn], surfaces: Mapping[str, Surface]) -> None:
        """A study saves its own settings. Single sessions get the study file of their folder."""
        model, state = self._model, self._model.state
        settings = replace(state.settings, aois={**self._state.settings.aois, **changes})
        undone = state.settings.aois.keys() - settings.aois.keys()
        # With room left for later exclusions and comments.
        if len(study_text(settings).encode()) > 0.9 * MAX_TOML_BYTES:
            raise GazewayError(
                f"{STUDY_FILE} cannot hold this many AOIs. Delete some, or take a coarser grid."
            )
        model.change(settings=settings)
        if state.study is None:
            try:
                for folder in dict.fromkeys(path.parent for path in state.listings):
                    stored = load_study(folder)
                    others = {name: aois for name, aois in stored.aois.items() if name not in undone}
                    save_study(folder, replace(stored, aois={**others, **settings.aois}))
            except GazewayError as error:
                model.change(unsaved=f"Your AOIs hold in this window, but are not saved. {error}")
            else:
                model.change(unsaved="")


def _on(surface: Surface, result: TrialResult) -> Floats:
    """Put a trial's fixations on the editor's stimulus, which another screen may have scaled."""
    if surface.frames[0] == "screen":
        return np.asarray(
            result.fixations.xy_px * np.divide(surface.screen.size_px, result.header.screen.size_px)
        )
    return surface.stimulus.screen_from_own(result.shown.stimulus.own_from_screen(result.first_view_px))
