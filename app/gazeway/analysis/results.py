"""A session together with the settings of its analysis."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path

from gazeway.analysis.catalogs import analyze_catalog
from gazeway.analysis.gaze.validations import error_left
from gazeway.analysis.maps import analyze_map
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.file import load_study
from gazeway.analysis.trials import TrialResult, detect_fixations
from gazeway.core.errors import GazewayError, suggest
from gazeway.sessions.model import Session, Trial
from gazeway.sessions.reader import read_session
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.maps import MapStimulus


def analyze_trial(
    session: Session, trial: Trial, settings: Settings, methods: Iterable[str] = ()
) -> TrialResult:
    """A MapResult, a CatalogResult, or else only what every trial has.

    The matchers in `methods` run now, and any other when its matches are first asked for.
    """
    common = detect_fixations(session, trial, settings)
    stimulus = common.shown.stimulus
    if isinstance(stimulus, MapStimulus):
        result = analyze_map(common, stimulus, settings, error_left(session, trial, settings))
        for method in methods:
            result.matches[method]
        return result
    if isinstance(stimulus, CatalogStimulus):
        return analyze_catalog(common, stimulus, settings)
    return common


@dataclass(frozen=True, eq=False)
class Results:
    """Nothing is computed until it is asked for."""

    session: Session
    settings: Settings = field(default_factory=Settings)

    @cached_property
    def trials(self) -> tuple[TrialResult, ...]:
        return tuple(analyze_trial(self.session, trial, self.settings) for trial in self.session.trials)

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


def analyze(
    session: Session | str | PathLike[str],
    *,
    fixations: str | None = None,
    correction: bool | None = None,
    camera: str | PathLike[str] | None = None,
    **parameters: Mapping[str, object],
) -> Results:
    """Analyse a session or its file, as in `analyze("P01.h5", fixations="box", hmm={"sigma_px": 40})`.

    What is not given is as the study.toml beside it says.
    """
    study = load_study((session.path if isinstance(session, Session) else Path(session)).parent)
    settings = study.overruled(fixations, parameters, correction=correction, camera=camera)
    return Results(session if isinstance(session, Session) else read_session(Path(session)), settings)
