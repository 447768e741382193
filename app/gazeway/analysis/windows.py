"""A session's catalog trials as counts in windows of equal length: all that a study keeps of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np

from gazeway.analysis.edits.fitting import edits_of, shifted_gaze
from gazeway.analysis.gaze.on_screen import screen_gaze
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.inclusion import Entry, entry_of
from gazeway.analysis.study.workers import Fault
from gazeway.catalog.patterns import Method, find_patterns
from gazeway.catalog.states import cut_windows
from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.core.files import without_folders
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
    # How many windows fit, and (windows, 2) those of them that hold enough gaze.
    fitting: int
    windows_ms: Floats
    counts: dict[Method, Floats]


@dataclass(frozen=True, eq=False)
class SessionWindows:
    entry: Entry | Fault
    phases: tuple[PhaseWindows, ...] = ()


def read_windows(path: Path, settings: Settings) -> SessionWindows:
    """Read the windows of a session's catalog trials that count. A damaged file gives its fault."""
    try:
        session = read_session(path)
        entry = entry_of(session, settings)
        return SessionWindows(entry, session_windows(session, entry.counted(session, settings), settings))
    except GazewayError as error:
        return SessionWindows(Fault(path, without_folders(str(error), path.parent)))


def session_windows(
    session: Session, trials: Iterable[Trial], settings: Settings
) -> tuple[PhaseWindows, ...]:
    return tuple(
        _phase_windows(session, trial, phase, catalog, settings)
        for trial in trials
        if isinstance(catalog := session.stimuli[trial.stimulus].stimulus, CatalogStimulus)
        for phase in trial.phases
    )


def _phase_windows(
    session: Session, trial: Trial, phase: Phase, catalog: CatalogStimulus, settings: Settings
) -> PhaseWindows:
    span_ms, window_ms = (phase.start_ms, phase.end_ms), settings.states.window_s * 1000
    edits = edits_of(settings.edits, session, trial)
    gaze = shifted_gaze(screen_gaze(session, *span_ms, settings).on_screen, edits)
    fitting_ms = cut_windows(*span_ms, window_ms)
    enough = _tracked_ms(gaze, fitting_ms) >= window_ms * settings.states.min_gaze_percent / 100
    patterns = find_patterns(gaze, catalog, session.header.screen, *span_ms, settings.patterns)
    counts = {method: patterns.features(method, fitting_ms[enough]) for method in METHODS}
    return PhaseWindows(session.header.participant, trial, phase, len(fitting_ms), fitting_ms[enough], counts)


def _tracked_ms(gaze: Gaze, windows_ms: Floats) -> Floats:
    """Samples that never came are lost time too."""
    if not gaze.valid.any():
        return np.zeros(len(windows_ms))
    first, past = np.searchsorted(gaze.t_ms[gaze.valid], windows_ms).T
    return np.asarray((past - first) * usual_interval_ms(gaze.t_ms))
