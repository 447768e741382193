"""One set of parameters over a folder of sessions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from threading import Event
from typing import Any

import pandas as pd

from gazeway.analysis.attention import NAMES, Level, PhaseLooks, looks_by_phase
from gazeway.analysis.maps import MapResult
from gazeway.analysis.results import Results
from gazeway.analysis.scores import score_table
from gazeway.analysis.settings import PATTERNS, QUALITY, STATES, Settings
from gazeway.analysis.states import StateStudy
from gazeway.analysis.study.aggregate import Attention, StimulusAttention, Viewed, carried_over
from gazeway.analysis.study.file import load_study, session_paths
from gazeway.analysis.study.inclusion import Entry, Roll, read_entry
from gazeway.analysis.study.workers import Fault, Workers
from gazeway.analysis.windows import PhaseWindows, SessionWindows, session_windows
from gazeway.core.arrays import Floats, Ints
from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.matching.methods import MATCHERS
from gazeway.sessions.filenames import natural_order, unfinished
from gazeway.sessions.model import ShownStimulus
from gazeway.sessions.reader import read_session, with_shared_stimuli
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.pictures import PictureStimulus

# Is told the step's name, how many of its parts are done, and how many it has.
Progress = Callable[[str, int, int], object]

_MOST_KEPT_STIMULI = 48
_kept: dict[tuple[bytes, Screen], ShownStimulus] = {}


@dataclass(frozen=True, eq=False)
class StudyResults:
    """`roll` has the sessions, the quality tables and the exclusions. The rest is of included trials."""

    folder: Path
    settings: Settings
    roll: Roll
    stimuli: list[StimulusAttention]
    # None with no catalogs, or too few for a comparison; `notes` then says why.
    states: StateStudy | None
    # Whole sentences on what was left out, and on what may mislead. They include the roll's.
    notes: list[str]
    # The matchers that were run.
    matchers: list[str]
    # The `score_table` of all trials with a route to follow.
    scores: pd.DataFrame

    @property
    def simulated(self) -> bool:
        return self.roll.simulated

    @property
    def detectors(self) -> list[str]:
        return sorted({self.settings.detector_for(each.header.plan) for each in self.roll.entries})

    @property
    def methods(self) -> list[str]:
        """Those whose parameters bear on any result. The scores compare all matchers."""
        return [
            *self.detectors,
            *(MATCHERS if len(self.scores) else self.matchers),
            PATTERNS,
            STATES,
            QUALITY,
        ]

    @property
    def attention(self) -> list[Attention]:
        """For each stimulus, phase and group."""
        return [each for stimulus in self.stimuli for each in stimulus.attention.values()]

    def parts(self, level: Level) -> Iterator[pd.DataFrame]:
        """`table` in pieces."""
        for each in self.attention:
            which = {"simulated": self.simulated, "stimulus": each.stimulus.name, "phase": each.phase}
            which["group"] = each.group
            rows = each.table(level)
            yield rows.assign(**which)[[*which, *rows.columns]]

    def table(self, level: Level = "features") -> pd.DataFrame:
        """A row for each stimulus, phase, group and target. The level is "features" or "streets"."""
        if level not in NAMES:
            raise GazewayError(f'A study has no table "{level}". Choose {" or ".join(NAMES)}.')
        parts = list(self.parts(level))
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


@dataclass(frozen=True, eq=False)
class _Seen:
    stimulus: str
    digest: bytes
    looks: PhaseLooks
    # On the map if the stimulus is one, and else on the screen.
    xy: Floats


@dataclass(frozen=True, eq=False)
class _Analysed:
    seen: list[_Seen]
    windows: tuple[PhaseWindows, ...]
    matchers: set[str]
    scores: pd.DataFrame
    extra: Any


def read_roll(
    folder: str | PathLike[str],
    settings: Settings,
    *,
    progress: Progress = lambda *_: None,
    cancel: Event | None = None,
) -> Roll:
    """The quality and the exclusions alone, which takes no matching."""
    return _read_roll(session_paths(folder), settings, Workers(1, 1, cancel), progress)


def _read_roll(paths: list[Path], settings: Settings, workers: Workers, progress: Progress) -> Roll:
    read: list[Entry | Fault] = []
    progress("Reading", 0, len(paths))
    for each in workers.run([(path, partial(read_entry, path, settings)) for path in paths]):
        read.append(each)
        progress("Reading", len(read), len(paths))
    return Roll(read, settings.selection)


def run_study(
    folder: str | PathLike[str],
    settings: Settings | None = None,
    *,
    workers: int | None = None,
    progress: Progress = lambda *_: None,
    cancel: Event | None = None,
    extract: Callable[[Results], Any] = lambda _: None,
    take: Callable[[Entry, Roll, Any], object] = lambda *_: None,
) -> StudyResults:
    """With the study file's settings, unless others are given. Setting `cancel` raises CancelledError.

    `extract` runs in a worker, on each session's included trials. `take` gets its results here, in order.
    """
    folder = Path(folder)
    if folder.is_file():
        raise GazewayError(f"{folder} is a file. Give the folder that holds the study's sessions.")
    paths, settings = session_paths(folder), settings or load_study(folder)
    gathered, faults = _Gathered(), {}
    try:
        with Workers(workers, len(paths), cancel) as pool:
            roll = _read_roll(paths, settings, pool, progress)
            if not roll.entries:
                raise GazewayError(" ".join([f"No session in {folder} can be read.", *roll.notes]))
            included = roll.trials[roll.trials["included"]].groupby("session")["trial"].agg(list)
            entries = [each for each in roll.entries if each.path.name in included]
            jobs = [
                (each.path, partial(_analyse, each.path, settings, included[each.path.name], extract))
                for each in entries
            ]
            progress("Analysing", 0, len(jobs))
            for done, (entry, analysed) in enumerate(zip(entries, pool.run(jobs), strict=True), 1):
                if isinstance(analysed, Fault):
                    faults[entry.path] = analysed
                else:
                    gathered.add(entry, roll.participant(entry), roll.group(entry), analysed)
                    take(entry, roll, analysed.extra)
                progress("Analysing", done, len(jobs))
    finally:
        _kept.clear()
    gathered.close_participant()
    if faults:
        roll = roll.without(faults)
    notes = [*roll.notes, *gathered.notes]
    notes += [
        f"{path.name} was interrupted or is still being recorded. Use gazeway recover to include all of it."
        for path in unfinished(folder)
    ]
    if not gathered.stimuli:
        notes.append("No trial is included. The quality table gives the reasons.")
    if any(
        isinstance(each.shown.stimulus, PictureStimulus) and each.shown.stimulus.blank
        for each in gathered.stimuli
    ):
        notes.append("Some imported trials are not attached to a map or a catalog, so they have no features.")
    detectors = sorted({settings.detector_for(each.header.plan) for each in entries})
    if len(detectors) > 1:
        notes.append(
            f"The sessions ask for different fixation detectors ({', '.join(detectors)}), whose fixations "
            "do not compare. Choose one for the whole study."
        )
    states = _states(gathered.windows, settings, notes, progress, pool)
    stimuli = sorted(gathered.stimuli, key=lambda each: natural_order(each.name))
    scores = pd.concat(gathered.scores or [score_table([])], ignore_index=True)
    return StudyResults(folder, settings, roll, stimuli, states, notes, sorted(gathered.matchers), scores)


def _analyse(
    path: Path, settings: Settings, numbers: list[int], extract: Callable[[Results], Any]
) -> _Analysed:
    session = read_session(path)
    session = replace(session, trials=tuple(each for each in session.trials if each.number in numbers))
    session, digests = with_shared_stimuli(session, _kept)
    for key in list(_kept)[: -max(_MOST_KEPT_STIMULI, len(digests))]:
        del _kept[key]
    results, seen, matchers = Results(session, settings), [], set()
    for result in results.trials:
        name, xy = result.trial.stimulus, result.fixations.xy_px
        if isinstance(result, MapResult):
            # Gaze beside the map is at no place on it.
            xy = result.xy_map
            xy[~result.stimulus.view.holds(result.fixations.xy_px)] = float("nan")
            matchers |= {settings.matcher_for(phase.task) for phase in result.trial.phases}
        seen += [_Seen(name, digests[name], looks, xy[looks.rows]) for looks in looks_by_phase(result)]
    windows = session_windows(session, session.trials, settings)
    return _Analysed(seen, windows, matchers, score_table(results.trials), extract(results))


@dataclass(frozen=True, eq=False)
class _Version:
    """A stimulus as it lay on one screen."""

    whole: StimulusAttention
    numbers: dict[Level, Ints]
    catalog: CatalogStimulus | None

    def viewed(self, seen: _Seen) -> Viewed:
        own, xy = self.whole.shown.stimulus, seen.xy
        if isinstance(own, MapStimulus):
            xy = own.view.screen_from_map(xy)
        elif isinstance(own, CatalogStimulus) and self.catalog:
            xy = carried_over(xy, self.catalog, own)
        target = {level: self.numbers[level][rows] for level, rows in seen.looks.target.items()}
        return Viewed(replace(seen.looks, target=target), xy)


class _Gathered:
    """Takes sessions in the roll's order."""

    def __init__(self) -> None:
        self.stimuli: list[StimulusAttention] = []
        self.windows: list[SessionWindows] = []
        self.matchers: set[str] = set()
        self.scores: list[pd.DataFrame] = []
        self.notes: list[str] = []
        self._by_name: dict[str, list[StimulusAttention]] = {}
        self._versions: dict[tuple[str, bytes], _Version] = {}
        self._who = "", ""
        self._viewed: dict[tuple[StimulusAttention, str], list[Viewed]] = {}

    def add(self, entry: Entry, participant: str, group: str, analysed: _Analysed) -> None:
        if self._who != (participant, group):
            self.close_participant()
            self._who = participant, group
        digests = {each.stimulus: each.digest for each in analysed.seen}
        if new := [key for key in digests.items() if key not in self._versions]:
            stimuli = read_session(entry.path).stimuli
            self._versions |= {key: self._version(key[0], stimuli[key[0]], entry) for key in new}
        for seen in analysed.seen:
            version = self._versions[seen.stimulus, seen.digest]
            self._viewed.setdefault((version.whole, seen.looks.phase.name), []).append(version.viewed(seen))
        self.windows += [SessionWindows(entry, analysed.windows)] if analysed.windows else []
        self.matchers |= analysed.matchers
        self.scores += [analysed.scores.assign(participant=participant)] if len(analysed.scores) else []

    def close_participant(self) -> None:
        for (stimulus, _), viewed in self._viewed.items():
            stimulus.add(*self._who, viewed)
        self._viewed = {}

    def _version(self, name: str, shown: ShownStimulus, entry: Entry) -> _Version:
        namesakes = self._by_name.setdefault(name, [])
        whole = next((each for each in namesakes if each.is_like(shown)), None)
        if whole is None:
            own_name = f"{name} ({len(namesakes) + 1})" if namesakes else name
            if namesakes:
                self.notes.append(
                    f'"{name}" in {entry.path.name} is another stimulus than "{name}" in the sessions before '
                    f'it. The study\'s tables and figures call it "{own_name}".'
                )
            whole = StimulusAttention(own_name, shown, entry.header.screen)
            namesakes.append(whole)
            self.stimuli.append(whole)
        catalog = shown.stimulus if isinstance(shown.stimulus, CatalogStimulus) else None
        return _Version(whole, whole.enrol(shown), catalog)


def _states(
    windows: list[SessionWindows], settings: Settings, notes: list[str], progress: Progress, pool: Workers
) -> StateStudy | None:
    if not windows:
        return None
    try:
        states = StateStudy(windows, settings)
        states.check_comparable()
        _ = states.model
    except GazewayError as error:
        notes.append(f"Catalog states were not estimated. {error}")
        return None
    for done, _ in enumerate(states.compare(), 1):
        pool.check()
        progress("Estimating states", done, len(states.planned))
    notes += states.window_notes
    return states
