"""Sums each session's hits into the study's attention, a participant at a time."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gazeway.analysis.aoi.measures import measure
from gazeway.analysis.aoi.sequences import transitions, visits
from gazeway.analysis.results import Results
from gazeway.analysis.settings import Settings
from gazeway.analysis.study.aggregate import AVERAGED, Attention, Heat, Sequence, StimulusAttention, Visit
from gazeway.analysis.study.inclusion import Entry
from gazeway.analysis.study.selection import EVERYONE
from gazeway.analysis.tables.summary import trial_factors
from gazeway.core.arrays import Floats, Ints
from gazeway.sessions.model import Phase, ShownStimulus
from gazeway.sessions.reader import read_session
from gazeway.stimuli.displays import Stimulus

# Participants' measures wait until they are this many, since each sum has a cost of its own.
_MOST_WAITING = 16
# A stimulus, and the name of a phase.
_Cell = tuple[StimulusAttention, str]


@dataclass(frozen=True, eq=False)
class _Span:
    stimulus: str
    phase: Phase
    first_aoi: int
    fixated_ms: float
    # (n, 3): each fixation's x and y in the first view, and its duration.
    points: Floats
    stretches: list[tuple[bytes, float, float]]
    factors: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class SessionHits:
    """What a worker hands on of a session's `Hits`."""

    rows: pd.DataFrame
    spans: list[_Span]
    # By a stimulus's name: its digest, its AOIs and their attributes.
    stimuli: dict[str, tuple[bytes, pd.DataFrame, pd.DataFrame]]


def session_hits(results: Results, digests: Mapping[str, bytes]) -> SessionHits:
    hits, spans, stimuli = results.hits(), [], {}
    for span in hits.spans:
        result, name = span.result, span.result.trial.stimulus
        points = np.column_stack([result.first_view_px, result.fixations.duration_ms])
        own = points[result.phase_index == span.phase_index]
        lines = result.stretches(span.phase_index)
        factors = trial_factors(results.session, result.trial, results.settings.factors)
        spans.append(_Span(name, span.phase, span.first_aoi, span.fixated_ms, own, lines, factors))
        stimuli[name] = digests[name], result.aois.frame, result.aois.attributes
    return SessionHits(hits.rows, spans, stimuli)


@dataclass(frozen=True, eq=False)
class _Version:
    """A stimulus as it lay on one screen."""

    whole: StimulusAttention
    layout: int
    # For each of its AOIs, the row in `whole`.
    rows: Ints


@dataclass(eq=False)
class _Viewing:
    """One participant's phases of one name on one stimulus, as if they had followed each other."""

    number: int
    phase: Phase
    duration_ms: float = 0.0
    fixated_ms: float = 0.0
    layouts: set[int] = field(default_factory=set)
    points: list[Floats] = field(default_factory=list)
    # The same by (factor, level).
    points_at: dict[tuple[str, str], list[Floats]] = field(default_factory=lambda: defaultdict(list))
    stretches: list[tuple[bytes, float, float]] = field(default_factory=list)


class Gathering:
    """Takes each participant's sessions together. `finish` completes `stimuli`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.stimuli: list[StimulusAttention] = []
        self.notes: list[str] = []
        # By the name that they were recorded under.
        self.namesakes: dict[str, list[StimulusAttention]] = {}
        self._versions: dict[tuple[str, bytes], _Version] = {}
        self._attention: dict[Attention, int] = {}
        self._totals: list[pd.DataFrame] = []
        # Of the participant at hand.
        self._who = "", ""
        self._viewings: dict[_Cell, _Viewing] = {}
        self._rows: list[pd.DataFrame] = []
        self._span_count = 0

    def add(self, entry: Entry, participant: str, group: str, hits: SessionHits) -> dict[str, str]:
        """Add a session, and give the study's name for each of its stimuli."""
        if self._who != (participant, group):
            self._close_participant()
            self._who = participant, group
        versions, shown = self._versions_of(entry, hits)
        aoi = np.zeros(sum(len(each.rows) for each in versions.values()), int)
        of_span = np.zeros((len(hits.spans), 2))
        for index, span in enumerate(hits.spans):
            version, phase = versions[span.stimulus], span.phase
            viewing = self._viewings.setdefault(
                (version.whole, phase.name), _Viewing(len(self._viewings), phase)
            )
            aoi[span.first_aoi : span.first_aoi + len(version.rows)] = version.rows
            of_span[index] = viewing.number, phase.start_ms - viewing.duration_ms
            viewing.duration_ms += phase.end_ms - phase.start_ms
            viewing.fixated_ms += span.fixated_ms
            viewing.layouts.add(version.layout)
            viewing.stretches += span.stretches
            xy_px = span.points[:, :2]
            if span.stimulus in shown:
                xy_px = version.whole.shown.stimulus.carried_from(shown[span.stimulus], xy_px)
            viewing.points.append(np.column_stack([xy_px, span.points[:, 2]]))
            for at in span.factors.items():
                viewing.points_at[at].append(viewing.points[-1])
        number, onset_ms = of_span[hits.rows["span"]].T
        own = {"viewing": number.astype(int), "onset_ms": onset_ms, "aoi": aoi[hits.rows["aoi"]]}
        self._rows.append(hits.rows.assign(**own, span=hits.rows["span"] + self._span_count))
        self._span_count += len(hits.spans)
        return {name: version.whole.name for name, version in versions.items()}

    def finish(self) -> None:
        self._close_participant()
        if self._totals:
            attention = list(self._attention)
            for number, totals in self._summed().groupby(level="attention"):
                attention[number].totals = totals.droplevel("attention")

    def _versions_of(
        self, entry: Entry, hits: SessionHits
    ) -> tuple[dict[str, _Version], dict[str, Stimulus]]:
        """By name, each stimulus's version, and the stimulus if it lay otherwise than the study's own."""
        keys = {name: (name, digest) for name, (digest, *_) in hits.stimuli.items()}
        other = [name for name, key in keys.items() if key not in self._versions]
        stimuli = Results(read_session(entry.path), self._settings).session.stimuli if other else {}
        versions = {name: self._versions[key] for name, key in keys.items() if name not in other}
        for name in other:
            whole = self._whole(*keys[name], stimuli[name], entry)
            versions[name] = _Version(whole, *whole.enrol(*hits.stimuli[name][1:]))
            # Only the first is kept, since a shuffled page has another version for each participant.
            if whole.shown is stimuli[name]:
                self._versions[keys[name]] = versions[name]
        return versions, {name: stimuli[name].stimulus for name in other}

    def _whole(self, name: str, digest: bytes, shown: ShownStimulus, entry: Entry) -> StimulusAttention:
        namesakes = self.namesakes.setdefault(name, [])
        for each in namesakes:
            if name in self._settings.same or each.is_like(shown):
                return each
        own_name = f"{name} ({len(namesakes) + 1})" if namesakes else name
        if namesakes:
            self.notes.append(
                f'"{name}" in {entry.path.name} is another stimulus than "{name}" in the sessions before it. '
                f'The study\'s tables and figures call it "{own_name}", unless you declare them the same.'
            )
        drawn = self._settings.drawn_on(name, shown.stimulus)
        namesakes.append(whole := StimulusAttention(own_name, shown, digest, entry.header, drawn))
        self.stimuli.append(whole)
        return whole

    def _close_participant(self) -> None:
        if not self._viewings:
            self._rows = []
            return
        rows = pd.concat(self._rows, ignore_index=True)
        rows["fixated_ms"] = np.array([each.fixated_ms for each in self._viewings.values()])[rows["viewing"]]
        found = measure(rows, ["viewing", "aoi"])
        viewing, aoi = (found.index.get_level_values(name).to_numpy(int) for name in found.index.names)
        totals = pd.concat(
            [found[AVERAGED].astype(float), found[AVERAGED].notna().add_prefix("with_")], axis=1
        )
        totals["participants_looked"] = found["fixations"] > 0
        seen, moved = _orders(rows, list(self._viewings))
        for group in dict.fromkeys([EVERYONE, self._who[1] or EVERYONE]):
            numbers = np.array([self._enter(cell, group, seen, moved) for cell in self._viewings])
            index = pd.MultiIndex.from_arrays([numbers[viewing], aoi], names=["attention", "aoi"])
            self._totals.append(totals.set_axis(index).astype(float))
        for (stimulus, phase), own in self._viewings.items():
            for at, points in own.points_at.items():
                heat_ms = stimulus.heat_of(np.concatenate(points))
                heat = stimulus.heat.setdefault((phase, *at), Heat(stimulus, phase, *at, heat_ms * 0))
                heat.heat_ms += heat_ms
                heat.participants += 1
                heat.trials += len(points)
        if len(self._totals) > _MOST_WAITING:
            self._totals = [self._summed()]
        self._viewings, self._rows = {}, []

    def _summed(self) -> pd.DataFrame:
        return pd.concat(self._totals).groupby(level=["attention", "aoi"]).sum()

    def _enter(self, cell: _Cell, group: str, seen: "_Visits", moved: "_Moves") -> int:
        """Count the participant in, with their heat and their order of looks. Give the attention's number."""
        (stimulus, phase), viewing = cell, self._viewings[cell]
        heat_ms = stimulus.heat_of(np.concatenate(viewing.points))
        if (phase, group) not in stimulus.attention:
            stimulus.attention[phase, group] = Attention(
                stimulus, phase, viewing.phase.task, group, heat_ms * 0
            )
        attention = stimulus.attention[phase, group]
        attention.participants += 1
        attention.trials += len(viewing.points)
        attention.heat_ms += heat_ms
        for line, along, dwell_ms in viewing.stretches:
            attention.stretch_ms[stimulus.stretch_at(line, along)] += dwell_ms
        attention.layouts[frozenset(viewing.layouts)] += 1
        for level in stimulus.main_levels:
            sequence = Sequence(*self._who, viewing.duration_ms, tuple(seen[viewing.number, level]))
            attention.order[level].add(sequence, moved[viewing.number, level])
        return self._attention.setdefault(attention, len(self._attention))


# Each by a viewing's number and a level.
_Visits = dict[tuple[int, str], list[Visit]]
_Moves = dict[tuple[int, str], Counter[tuple[str, str]]]


def _orders(rows: pd.DataFrame, cells: list[_Cell]) -> tuple[_Visits, _Moves]:
    """One participant's visits and moves at each stimulus's main levels, by the AOIs' labels."""
    seen: _Visits = defaultdict(list)
    moved: _Moves = defaultdict(Counter)
    labels = [stimulus.main_labels for stimulus, _ in cells]
    for viewing, aoi, start_ms, end_ms, onset_ms in visits(rows)[
        ["viewing", "aoi", "start_ms", "end_ms", "onset_ms"]
    ].itertuples(index=False):
        if named := labels[viewing].get(aoi):
            seen[viewing, named[0]].append(Visit(named[1], start_ms - onset_ms, end_ms - onset_ms))
    viewing_of = dict(zip(rows["span"].tolist(), rows["viewing"].tolist(), strict=True))
    for span, start, end, count in transitions(rows).itertuples(index=False):
        own = labels[viewing_of[span]]
        if start in own and own[start] != own[end]:
            moved[viewing_of[span], own[start][0]][own[start][1], own[end][1]] += count
    return seen, moved
