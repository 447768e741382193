"""A session's trials in windows of equal length: all that a study of states keeps of it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from gazeway.analysis.catalogs import CatalogResult
from gazeway.analysis.results import analyze_trial
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.inclusion import Entry, entry_of
from gazeway.analysis.study.workers import Fault, Workers
from gazeway.analysis.trials import IMPORTED, TrialResult
from gazeway.catalog.patterns import Events, Method, find_speeds
from gazeway.catalog.states import cut_windows
from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.core.files import without_folders
from gazeway.core.gaze import Fixations, Gaze
from gazeway.core.timing import usual_interval_ms
from gazeway.sessions.model import Phase, Session, Trial
from gazeway.sessions.reader import read_session
from gazeway.stimuli.catalogs import CatalogStimulus

# A longer time between two imported fixations is no saccade, but lost gaze.
_LONGEST_SACCADE_MS = 150.0
# A worker takes longer to start than a session does to read.
_SESSIONS_PER_WORKER = 3


@dataclass(frozen=True, eq=False)
class PhaseWindows:
    participant: str
    trial: Trial
    phase: Phase
    # How many windows fit, and (windows, 2) those of them that hold enough gaze.
    fitting: int
    windows_ms: Floats
    # For each of the counting methods that its stimulus and its gaze allow.
    counts: dict[Method, Floats]
    # Its fixations' middles in time, and their places in the stimulus's own frame, with that frame's scale.
    t_ms: Floats
    xy_own: Floats
    deg_per_unit: float


@dataclass(frozen=True, eq=False)
class SessionWindows:
    entry: Entry | Fault
    phases: tuple[PhaseWindows, ...] = ()


def read_all_windows(paths: Sequence[Path], settings: Settings) -> Iterator[SessionWindows]:
    """Read each session's windows, on all cores."""
    with Workers(None, len(paths) // _SESSIONS_PER_WORKER) as pool:
        for each in pool.run([(path, partial(read_windows, path, settings)) for path in paths]):
            yield SessionWindows(each) if isinstance(each, Fault) else each


def read_windows(path: Path, settings: Settings) -> SessionWindows:
    """Read the windows of a session's trials that count: of its catalogs if it has any, and else of all.

    A damaged file gives its fault.
    """
    try:
        session = read_session(path)
        entry = entry_of(session, settings)
        trials = entry.counted(session, settings)
        windows = session_windows(session, trials, settings) or _windows(session, trials, settings)
        return SessionWindows(entry, windows)
    except GazewayError as error:
        return SessionWindows(Fault(path, without_folders(str(error), path.parent)))


def session_windows(
    session: Session, trials: Iterable[Trial], settings: Settings
) -> tuple[PhaseWindows, ...]:
    """The windows of those of the trials that showed a catalog."""
    catalogs = (
        each for each in trials if isinstance(session.stimuli[each.stimulus].stimulus, CatalogStimulus)
    )
    return _windows(session, catalogs, settings)


def _windows(session: Session, trials: Iterable[Trial], settings: Settings) -> tuple[PhaseWindows, ...]:
    return tuple(each for trial in trials for each in trial_windows(analyze_trial(session, trial, settings)))


def trial_windows(result: TrialResult) -> Iterator[PhaseWindows]:
    settings, screen, stimulus = result.settings, result.header.screen, result.shown.stimulus
    window_ms, on_screen = settings.states.window_s * 1000, result.gaze.on_screen
    xy_own = stimulus.own_from_screen(result.first_view_px)
    unit_px = float(np.ptp(stimulus.screen_from_own(np.array([(0.0, 0.0), (1.0, 0.0)]))[:, 0]))
    for index, (phase, fixations) in enumerate(zip(result.trial.phases, result.by_phase, strict=True)):
        gaze = on_screen.between(phase.start_ms, phase.end_ms)
        fitting_ms = cut_windows(phase.start_ms, phase.end_ms, window_ms)
        events: dict[Method, Events] = {}
        if result.detector == IMPORTED:
            tracked_ms = _fixated_ms(fixations, fitting_ms)
        elif isinstance(result, CatalogResult):
            tracked_ms, events = _tracked_ms(gaze, fitting_ms), dict(result.patterns[index].events)
        else:
            tracked_ms = _tracked_ms(gaze, fitting_ms)
            events["saccades"] = find_speeds(gaze, screen, settings.patterns)
        windows_ms = fitting_ms[tracked_ms >= window_ms * settings.states.min_gaze_percent / 100]
        own = xy_own[result.phase_index == index]
        placed = np.isfinite(own).all(axis=1)
        yield PhaseWindows(
            result.header.participant,
            result.trial,
            phase,
            len(fitting_ms),
            windows_ms,
            {method: each.counts(windows_ms) for method, each in events.items()},
            fixations.middle_ms[placed],
            own[placed],
            unit_px / screen.px_per_deg,
        )


def _fixated_ms(fixations: Fixations, windows_ms: Floats) -> Floats:
    """The time in each window that fixations and the saccades between them take."""
    until_ms = np.minimum(fixations.end_ms + _LONGEST_SACCADE_MS, np.append(fixations.start_ms, np.inf)[1:])
    spans_ms = np.clip([fixations.start_ms, until_ms], windows_ms[:, :1, None], windows_ms[:, 1:, None])
    return np.asarray((spans_ms[:, 1] - spans_ms[:, 0]).sum(axis=1))


def _tracked_ms(gaze: Gaze, windows_ms: Floats) -> Floats:
    """Samples that never came are lost time too."""
    if not gaze.valid.any():
        return np.zeros(len(windows_ms))
    first, past = np.searchsorted(gaze.t_ms[gaze.valid], windows_ms).T
    return np.asarray((past - first) * usual_interval_ms(gaze.t_ms))
