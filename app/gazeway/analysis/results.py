"""A session together with the settings of its analysis."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from gazeway.analysis.aoi.hits import Hits
from gazeway.analysis.catalogs import analyze_catalog
from gazeway.analysis.maps import MapResult, analyze_map
from gazeway.analysis.scrolling import analyze_picture
from gazeway.analysis.settings import AUTO, DEFAULT_SETTINGS, Settings
from gazeway.analysis.tracker_error import tracker_fit
from gazeway.analysis.trials import TrialResult, detect_fixations
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.progress import reporting
from gazeway.core.text import counted
from gazeway.sessions.model import Session, Trial
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.pictures import PictureStimulus

# For each kind of stimulus with content of its own: what makes its subclass of TrialResult.
_KINDS: dict[type, Callable[[TrialResult, Any, Session], TrialResult]] = {
    MapStimulus: analyze_map,
    CatalogStimulus: analyze_catalog,
    PictureStimulus: analyze_picture,
}


def analyze_trial(session: Session, trial: Trial, settings: Settings) -> TrialResult:
    """Analyse one trial. A matcher runs when it is first asked for."""
    fit = tracker_fit(session, settings)
    result = fit.corrected(detect_fixations(session, trial, settings))
    if of_kind := _KINDS.get(type(stimulus := result.shown.stimulus)):
        result = of_kind(result, stimulus, session)
    if isinstance(result, MapResult):
        result = replace(result, followed=fit.followed.get(trial.number, {}))
    return result


class Results:
    """A session's analysis, of all its trials or of those with the numbers in `only`.

    Nothing is computed until it is asked for.
    """

    def __init__(
        self, session: Session, settings: Settings = DEFAULT_SETTINGS, only: Collection[int] | None = None
    ) -> None:
        self.session, self.settings, self._only = _renamed(session, settings.same), settings, only
        self._hits: dict[tuple[str, ...], Hits] = {}

    def __repr__(self) -> str:
        header = self.session.header
        facts = [counted(len(self.session.trials), "trial"), *["simulated"] * header.tracker.simulated]
        return f"<Results of {header.participant}: {', '.join(facts)}>"

    @cached_property
    def trials(self) -> tuple[TrialResult, ...]:
        wanted = [each for each in self.session.trials if self._only is None or each.number in self._only]
        steps = reporting("Analyzing the trials", wanted)
        return tuple(analyze_trial(self.session, trial, self.settings) for trial in steps)

    def hits(self, methods: Sequence[str] = ()) -> Hits:
        """By each task's own matcher, unless others are named."""
        if (key := tuple(methods or [AUTO])) not in self._hits:
            self._hits[key] = Hits(self.trials, key)
        return self._hits[key]

    def trial(self, which: int | str) -> TrialResult:
        """By its name, which gives the last completed attempt if there is one, or by its number."""
        return analyze_trial(self.session, self._find(which), self.settings)

    def _find(self, which: int | str) -> Trial:
        trials = self.session.trials
        found = [trial for trial in trials if trial.name == which]
        found = found or [trial for trial in trials if str(trial.number) == str(which)]
        if not found:
            raise GazewayError(
                f'{self.session.path} has no trial "{which}". {suggest(str(which), (t.name for t in trials))}'
            )
        return max(found, key=lambda trial: (trial.outcome == "completed", trial.number))


def _renamed(session: Session, same: Mapping[str, Mapping[str, str]]) -> Session:
    """Give the products that were renamed during a study the names that the study file says."""
    if not any(same.values()):
        return session
    stimuli = dict(session.stimuli)
    for name, shown in stimuli.items():
        if (names := same.get(name)) and isinstance(catalog := shown.stimulus, CatalogStimulus):
            items = tuple(replace(item, name=names.get(item.name, item.name)) for item in catalog.items)
            if len({item.name for item in items}) < len(items):
                raise GazewayError(f'The study file gives two products of "{name}" one name. Check [same].')
            stimuli[name] = replace(shown, stimulus=replace(catalog, items=items))

    def with_names(trial: Trial) -> Trial:
        names = same.get(trial.stimulus, {})
        responses = (replace(each, value=names.get(each.value, each.value)) for each in trial.responses)
        return replace(trial, responses=tuple(responses))

    return replace(session, stimuli=stimuli, trials=tuple(map(with_names, session.trials)))
