"""One set of parameters over a folder of sessions."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from threading import Event

import pandas as pd

from gazeway.analysis.cache.slots import Cache, Slot
from gazeway.analysis.catalogs import CatalogResult
from gazeway.analysis.edits.tally import TrialEdits, edit_notes
from gazeway.analysis.scores import score_table
from gazeway.analysis.settings import AOIS, PATTERNS, QUALITY, STATES, STREETS, Settings
from gazeway.analysis.states import StateStudy
from gazeway.analysis.study.aggregate import Attention, StimulusAttention
from gazeway.analysis.study.file import load_study, session_paths
from gazeway.analysis.study.findings import Findings
from gazeway.analysis.study.gathering import Gathering, SessionHits, session_hits
from gazeway.analysis.study.inclusion import Entry, Inclusion, read_entry
from gazeway.analysis.study.session_tables import (
    Packed,
    SessionTables,
    kept_stimuli,
    open_results,
    packed_tables,
)
from gazeway.analysis.study.workers import CancelledError, Fault, Workers
from gazeway.analysis.windows import PhaseWindows, SessionWindows, trial_windows
from gazeway.core.errors import GazewayError
from gazeway.core.text import counted, first_few
from gazeway.matching.methods import MATCHERS
from gazeway.sessions.filenames import natural_order, unfinished
from gazeway.stimuli.catalogs import CatalogStimulus

# Is told the step's name, how many of its parts are done, and how many it has.
Progress = Callable[[str, int, int], object]


@dataclass(frozen=True, eq=False, repr=False)
class StudyResults:
    """`inclusion` has the sessions, the quality tables and the exclusions. The rest is of included trials."""

    folder: Path
    settings: Settings
    inclusion: Inclusion
    stimuli: list[StimulusAttention]
    # None with no catalogs, or one phase; or too few for a comparison, as `notes` then says.
    states: StateStudy | None
    # Whole sentences on what was left out, and on what may mislead. They include the inclusion's.
    notes: list[str]
    # The matchers that were run.
    matchers: list[str]
    # The `score_table` of all trials with a route to follow.
    scores: pd.DataFrame
    session_tables: SessionTables
    findings: Findings
    cache: Cache
    # By the name that they were recorded under, the stimuli that were kept apart though they share it.
    namesakes: dict[str, list[StimulusAttention]] = field(default_factory=dict)
    # One for each included trial.
    edits: list[TrialEdits] = field(default_factory=list)

    def __repr__(self) -> str:
        facts = [
            counted(len(self.inclusion.grid), "participant"),
            f"{counted(self.inclusion.tally['included'], 'trial')} included",
        ]
        return (
            f"<Results of the study {self.folder.name}: {', '.join(facts + ['simulated'] * self.simulated)}>"
        )

    @property
    def simulated(self) -> bool:
        return self.inclusion.simulated

    @property
    def detectors(self) -> list[str]:
        plans = (each.header.plan for each in self.inclusion.entries if not each.fixations_only)
        return sorted(set(map(self.settings.detector_for, plans)))

    @property
    def methods(self) -> list[str]:
        """Those whose parameters bear on any result. The scores compare all matchers."""
        return [
            *self.detectors,
            *(MATCHERS if len(self.scores) else self.matchers),
            PATTERNS,
            STATES,
            QUALITY,
            AOIS,
            STREETS,
        ]

    def as_one(self, name: str) -> Settings:
        """The settings under which all versions of a stimulus are one, with the first one's names."""
        first, *others = (each.shown.stimulus for each in self.namesakes[name])
        renamed: dict[str, str] = {}
        for other in others:
            if isinstance(first, CatalogStimulus) and isinstance(other, CatalogStimulus):
                renamed |= first.names_for(other)
        return replace(self.settings, same={**self.settings.same, name: renamed})

    @property
    def levels(self) -> set[str]:
        """Those at which any stimulus has AOIs."""
        return {level for each in self.stimuli for level in each.levels}

    @property
    def attention(self) -> list[Attention]:
        """For each stimulus, phase and group."""
        return [each for stimulus in self.stimuli for each in stimulus.attention.values()]


@dataclass(frozen=True, eq=False)
class _Analysed:
    hits: SessionHits
    windows: tuple[PhaseWindows, ...]
    matchers: set[str]
    scores: pd.DataFrame
    tables: Packed
    edits: list[TrialEdits]


def read_inclusion(
    folder: str | PathLike[str], settings: Settings, *, cancel: Event | None = None
) -> Inclusion:
    """The quality and the exclusions alone, which takes no matching."""
    cache = Cache(Path(folder), session_paths(folder))
    return _read_inclusion(cache, settings, Workers(1, 1, cancel), lambda *_: None)


def _read_inclusion(cache: Cache, settings: Settings, workers: Workers, progress: Progress) -> Inclusion:
    read: list[Entry | Fault] = []
    of_quality = Settings(
        None, {QUALITY: settings.limits}, correction=settings.correction, camera=settings.camera
    )
    slots = {path: cache.of_session(path, "quality", of_quality) for path in cache.contents}
    jobs = [(path, partial(read_entry, path, of_quality, slot)) for path, slot in slots.items()]
    progress("Reading", 0, len(jobs))
    for each in workers.run(jobs, list(slots.values())):
        read.append(each)
        progress("Reading", len(read), len(jobs))
    return Inclusion(read, settings.selection)


def run_study(
    folder: str | PathLike[str],
    settings: Settings | None = None,
    *,
    workers: int | Workers | None = None,
    progress: Progress = lambda *_: None,
    cancel: Event | None = None,
    tables: Iterable[str] = (),
) -> StudyResults:
    """Analyse a folder with its study file's settings, unless others are given.

    The sessions' `tables` are made on the way. Setting `cancel` raises CancelledError. `workers` may
    be a pool that the caller goes on using, with a `cancel` of its own.
    """
    folder = Path(folder)
    if folder.is_file():
        raise GazewayError(f"{folder} is a file. Give the folder that holds the study's sessions.")
    paths, settings = session_paths(folder), settings or load_study(folder)
    cache = Cache(folder, paths)
    using = nullcontext(workers) if isinstance(workers, Workers) else Workers(workers, len(paths), cancel)
    count = workers.count if isinstance(workers, Workers) else workers
    gathering, kept, faults = Gathering(settings), SessionTables(settings, tables, count), {}
    windows: list[SessionWindows] = []
    edits: list[TrialEdits] = []
    matchers, scores = set[str](), list[pd.DataFrame]()
    try:
        with using as pool:
            inclusion = _read_inclusion(cache, settings, pool, progress)
            if not inclusion.entries:
                raise GazewayError(" ".join([f"No session in {folder} can be read.", *inclusion.notes]))
            entries = [each for each in inclusion.entries if len(each.quality)]
            jobs, slots, fits = [], [], [cache.of_session(each.path, "fit") for each in entries]
            for entry, fit in zip(entries, fits, strict=True):
                basis = entry.own_settings(settings), inclusion.included(entry.path), kept.names
                slots.append(slot := cache.of_session(entry.path, f"tables-{len(kept.names)}", basis))
                jobs.append((entry.path, partial(slot.value, partial(_analyse, entry.path, *basis, fit))))
            progress("Analysing", 0, len(jobs))
            for number, (entry, analysed) in enumerate(zip(entries, pool.run(jobs, slots), strict=True)):
                if isinstance(analysed, Fault):
                    faults[entry.path] = analysed
                else:
                    who = inclusion.participant(entry)
                    names = gathering.add(entry, who, inclusion.group(entry), analysed.hits)
                    kept.add(entry.path, inclusion.judged(entry), names, fits[number], analysed.tables)
                    windows += [SessionWindows(entry, analysed.windows)] if analysed.windows else []
                    scores += [analysed.scores.assign(participant=who)] if len(analysed.scores) else []
                    matchers |= analysed.matchers
                    edits += analysed.edits
                progress("Analysing", number + 1, len(jobs))
    finally:
        kept_stimuli.clear()
    gathering.finish()
    inclusion = inclusion.without(faults) if faults else inclusion
    if not inclusion.entries:
        raise GazewayError(" ".join([f"No session in {folder} can be analysed.", *inclusion.notes]))
    notes = [*inclusion.notes, *gathering.notes, *_notes(folder, settings, inclusion, gathering)]
    notes += (findings := Findings(kept, settings.factors)).notes
    notes += edit_notes(settings.edits, inclusion.entries, edits)
    states = _states(windows, settings, notes, progress, pool, cache)
    stimuli = sorted(gathering.stimuli, key=lambda each: natural_order(each.name))
    all_scores = pd.concat(scores or [score_table([])], ignore_index=True)
    namesakes = {name: own for name, own in gathering.namesakes.items() if len(own) > 1}
    return StudyResults(
        folder,
        settings,
        inclusion,
        stimuli,
        states,
        notes,
        sorted(matchers),
        all_scores,
        kept,
        findings,
        cache,
        namesakes,
        edits,
    )


def _analyse(
    path: Path, settings: Settings, included: frozenset[int], tables: list[str], fit: Slot
) -> _Analysed:
    results, digests = open_results(path, settings, included, fit)
    return _Analysed(
        session_hits(results, digests),
        tuple(
            each for own in results.trials if isinstance(own, CatalogResult) for each in trial_windows(own)
        ),
        {span.method for span in results.hits().spans} & MATCHERS.keys(),
        score_table(results.trials),
        packed_tables(results, tables),
        list(map(TrialEdits.of, results.trials)),
    )


def _notes(folder: Path, settings: Settings, inclusion: Inclusion, gathering: Gathering) -> Iterator[str]:
    for path in unfinished(folder):
        yield f"{path.name} was interrupted or is still being recorded. Use gazeway recover to include it."
    if not gathering.stimuli:
        yield "No trial is included. The quality table gives the reasons."
    if bare := [f'"{each.name}"' for each in gathering.stimuli if not each.main_levels]:
        which = first_few(bare, 3)
        yield f"There is no dwell to measure on {which}. Draw AOIs there, or attach a map or a catalog."
    for each in gathering.stimuli:
        if isinstance(page := each.shown.stimulus, CatalogStimulus) and page.design_sha256 and each.drawn:
            yield (
                f'"{each.name}" is shuffled, so its drawn AOIs measure places on the screen, and not the '
                "products that stood there when they were drawn."
            )
    shown = {trial.stimulus for each in inclusion.entries for trial in each.header.plan.trials}
    for name in sorted({*settings.aois, *settings.same} - shown):
        yield f'The study file names the stimulus "{name}", but no session has that. Check the spelling.'
    plans = (each.header.plan for each in inclusion.counting_entries if not each.fixations_only)
    if len(detectors := sorted(set(map(settings.detector_for, plans)))) > 1:
        yield (
            f"The sessions ask for different fixation detectors ({', '.join(detectors)}), whose fixations "
            "do not compare. Choose one for the whole study."
        )


def _states(
    windows: list[SessionWindows],
    settings: Settings,
    notes: list[str],
    progress: Progress,
    pool: Workers,
    cache: Cache,
) -> StateStudy | None:
    def each_done(count: int) -> None:
        pool.check()
        progress("Estimating states", count, len(states.planned))

    if not windows:
        return None
    try:
        states = StateStudy(windows, settings)
        if len(states.states) < 2:
            return None  # The study was not made to tell any apart.
        states.check_comparable()
        states.compare_once(cache.of_study("states"), each_done)
    except CancelledError:
        raise
    except GazewayError as error:
        notes.append(f"Catalog states were not estimated. {error}")
        return None
    notes += states.window_notes
    return states
