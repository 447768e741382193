"""A session's catalog trials as counts in windows of equal length: all that a study keeps of it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

import numpy as np

from gazeway.analysis.gaze.on_screen import screen_gaze
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.inclusion import counted_trials, fingerprint
from gazeway.catalog.patterns import Method, find_patterns
from gazeway.catalog.states import cut_windows
from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.core.gaze import Gaze
from gazeway.core.timing import usual_interval_ms
from gazeway.sessions.model import Phase, Session, Trial
from gazeway.sessions.reader import read_session
from gazeway.stimuli.catalogs import CatalogStimulus

METHODS: tuple[Method, ...] = get_args(Method)


@dataclass(frozen=True, eq=False)
class PhaseWindows:
    participant: str
    trial: Trial
    phase: Phase
    # Of the trial's raw samples, so that a copy is known under any name. None with no gaze.
    fingerprint: bytes | None
    # How many windows fit, and (windows, 2) those of them that hold enough gaze.
    fitting: int
    windows_ms: Floats
    counts: dict[Method, Floats]


@dataclass(frozen=True, eq=False)
class SessionWindows:
    path: Path
    simulated: bool = False
    phases: tuple[PhaseWindows, ...] = ()
    # Why the file could not be read, if it could not.
    fault: str = ""
    # Whole sentences on the trials that were excluded.
    notes: tuple[str, ...] = ()
    barred: frozenset[bytes] = frozenset()


def read_windows(path: Path, settings: Settings) -> SessionWindows:
    """Of the catalog trials that count in the study. One damaged file does not stop it."""
    try:
        session = read_session(path)
        trials, notes, barred = counted_trials(session, settings)
        return replace(session_windows(session, trials, settings), notes=tuple(notes), barred=barred)
    except GazewayError as error:
        return SessionWindows(path, fault=str(error))


def session_windows(session: Session, trials: Iterable[Trial], settings: Settings) -> SessionWindows:
    phases = [
        _phase_windows(session, trial, phase, catalog, settings)
        for trial in trials
        if isinstance(catalog := session.stimuli[trial.stimulus].stimulus, CatalogStimulus)
        for phase in trial.phases
    ]
    return SessionWindows(session.path, session.header.tracker.simulated, tuple(phases))


def _phase_windows(
    session: Session, trial: Trial, phase: Phase, catalog: CatalogStimulus, settings: Settings
) -> PhaseWindows:
    span_ms, window_ms = (phase.start_ms, phase.end_ms), settings.states.window_s * 1000
    gaze = screen_gaze(session, *span_ms, settings)
    fitting_ms = cut_windows(*span_ms, window_ms)
    enough = _tracked_ms(gaze, fitting_ms) >= window_ms * settings.states.min_gaze_percent / 100
    patterns = find_patterns(gaze, catalog, session.header.screen, *span_ms, settings.patterns)
    counts = {method: patterns.features(method, fitting_ms[enough]) for method in METHODS}
    mark = fingerprint(session, trial)
    return PhaseWindows(
        session.header.participant, trial, phase, mark, len(fitting_ms), fitting_ms[enough], counts
    )


def _tracked_ms(gaze: Gaze, windows_ms: Floats) -> Floats:
    """Samples that never came are lost time too."""
    if not gaze.valid.any():
        return np.zeros(len(windows_ms))
    first, past = np.searchsorted(gaze.t_ms[gaze.valid], windows_ms).T
    return np.asarray((past - first) * usual_interval_ms(gaze.t_ms))
