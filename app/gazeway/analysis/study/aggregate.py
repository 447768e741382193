"""Attention to each stimulus over a study, gathered participant by participant in a bounded space."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, pairwise

import numpy as np
import pandas as pd
import shapely

from gazeway.analysis.attention import NAMES, Level, PhaseLooks, targets_of
from gazeway.analysis.study.selection import EVERYONE
from gazeway.catalog.measures import arrivals_at, measure_targets, visit_spans
from gazeway.core.arrays import Floats, Ints
from gazeway.core.plan import Task
from gazeway.core.screen import Screen
from gazeway.core.view import Box
from gazeway.sessions.model import ShownStimulus
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.maps import MapStimulus

MOST_SEQUENCES = 60
_HEAT_CELLS = 320  # along the screen's longer side
_MOST_HEAT_CELLS = 640  # along that of a map that pans
_SUMMED = ("participants_looked", "dwell_ms", "dwell_share", "fixations", "visits", "first_look_ms")


@dataclass(frozen=True)
class Visit:
    label: str  # a street, a feature or an item
    start_ms: float  # from the phase's start
    end_ms: float


@dataclass(frozen=True)
class Sequence:
    """One row of a scarf plot."""

    participant: str
    group: str
    duration_ms: float
    visits: tuple[Visit, ...]


@dataclass(eq=False)
class Attention:
    """Of one group, or of EVERYONE, to one stimulus in the phases of one name."""

    stimulus: "StimulusAttention" = field(repr=False)
    phase: str
    task: Task
    group: str
    # Fixation time in each cell (rows, columns) of the stimulus's `heat_box_px`, summed and not smoothed.
    heat_ms: Floats = field(repr=False)
    # How many were shown it.
    participants: int = 0
    # Of the first MOST_SEQUENCES participants.
    sequences: list[Sequence] = field(default_factory=list, repr=False)
    # By (from, to), with the labels of `sequences`. Fixations on nothing are passed over.
    transitions: Counter[tuple[str, str]] = field(default_factory=Counter, repr=False)
    # By label: the time from the start of each visit to its end, over all participants.
    visited_ms: dict[str, float] = field(default_factory=dict, repr=False)
    _sums: dict[tuple[Level, int], Floats] = field(default_factory=dict, repr=False)

    def table(self, level: Level = "features", *, unseen: bool = True) -> pd.DataFrame:
        """A row for each target, `unseen` ones too: NAMES[level], and the measures of docs/studies.md.

        They are `participants`, `participants_looked`, the sums `dwell_ms`, `fixations` and `visits`, their
        means over `participants` (`mean_dwell_ms`, ...), `mean_dwell_share` and `mean_first_look_ms`.
        """
        keys = list(self.stimulus.rows[level])
        sums = np.zeros((len(keys), len(_SUMMED)))
        for (own_level, row), values in self._sums.items():
            if own_level == level:
                sums[row] = values
        kept = unseen | (sums[:, 0] > 0)
        names = pd.DataFrame(list(compress(keys, kept)), columns=NAMES[level], dtype=str)
        looked, dwell_ms, share, fixations, visits, first_ms = sums[kept].T
        measures = {
            "participants": self.participants,
            "participants_looked": looked.astype(int),
            "dwell_ms": dwell_ms.round(6),
            "fixations": fixations.astype(int),
            "visits": visits.astype(int),
            "mean_dwell_ms": (dwell_ms / self.participants).round(6),
            "mean_dwell_share": share / self.participants,
            "mean_fixations": fixations / self.participants,
            "mean_visits": visits / self.participants,
            "mean_first_look_ms": (first_ms / np.where(looked > 0, looked, np.nan)).round(6),
        }
        return pd.DataFrame(dict(names) | measures)


@dataclass(frozen=True, eq=False)
class Viewed:
    """One participant's looks in one phase, with the rows and pixels of a StimulusAttention."""

    looks: PhaseLooks
    picture_px: Floats


class StimulusAttention:
    """`shown` and `screen` are as the first participant had them. All pixels here are of that picture."""

    def __init__(self, name: str, shown: ShownStimulus, screen: Screen) -> None:
        self.name, self.shown, self.screen = name, shown, screen
        # By (phase, group), in the order in which they came.
        self.attention: dict[tuple[str, str], Attention] = {}
        # The number of each target that was on anybody's screen, by its NAMES.
        self.rows: dict[Level, dict[tuple[str, ...], int]] = {level: {} for level in NAMES}
        self._labels: list[str] = []

    @cached_property
    def heat_box_px(self) -> Box:
        """The picture, and around it all that a map could be panned to."""
        corners_px = np.array([(0, 0), self.screen.size_px], float)
        if isinstance(stimulus := self.shown.stimulus, MapStimulus) and stimulus.pan_zoom:
            reach_px = stimulus.view.screen_from_map(np.reshape(stimulus.reach_map, (2, 2)))
            corners_px = np.vstack([corners_px, reach_px])
        return (*corners_px.min(axis=0).tolist(), *corners_px.max(axis=0).tolist())

    @cached_property
    def sequence_level(self) -> Level:
        """Streets, if the map names any."""
        return "streets" if len(targets_of(self.shown.stimulus).names["streets"]) else "features"

    def is_like(self, other: ShownStimulus) -> bool:
        """Whether that is this stimulus, perhaps on another screen, and not just one of the same name."""
        own, theirs = self.shown.stimulus, other.stimulus
        if isinstance(own, MapStimulus) and isinstance(theirs, MapStimulus):
            boxes = shapely.box(*own.view.bounds_map), shapely.box(*theirs.view.bounds_map)
            shared = boxes[0].intersection(boxes[1]).area
            return own.crs_wkt == theirs.crs_wkt and bool(shared > min(box.area for box in boxes) / 2)
        if isinstance(own, CatalogStimulus) and isinstance(theirs, CatalogStimulus):
            return {item.name for item in own.items} == {item.name for item in theirs.items}
        return self.shown.picture_png == other.picture_png

    def enrol(self, other: ShownStimulus) -> dict[Level, Ints]:
        """For each of its targets the number here, and a last -1 that answers for none."""
        numbers = {}
        for level, names in targets_of(other.stimulus).names.items():
            rows = self.rows[level]
            keys = map(tuple, names.tolist())
            numbers[level] = np.array([*(rows.setdefault(key, len(rows)) for key in keys), -1])
        self._labels = [
            key[0] if self.sequence_level == "streets" else key[2] or f"{key[0]} {key[1]}"
            for key in self.rows[self.sequence_level]
        ]
        return numbers

    def add(self, participant: str, group: str, viewed: list[Viewed]) -> None:
        """All of one participant's phases of one name. They count as if they had followed each other."""
        phase = viewed[0].looks.phase
        offsets_ms = np.cumsum([0, *(each.looks.phase.end_ms - each.looks.phase.start_ms for each in viewed)])
        sums = _measure(viewed, offsets_ms)
        visits, moves = self._visits(viewed, offsets_ms)
        heat_ms = self._heat_ms(viewed)
        for name in dict.fromkeys([EVERYONE, group or EVERYONE]):
            if (phase.name, name) not in self.attention:
                self.attention[phase.name, name] = Attention(self, phase.name, phase.task, name, heat_ms * 0)
            attention = self.attention[phase.name, name]
            attention.participants += 1
            attention.heat_ms += heat_ms
            attention.transitions.update(moves)
            for each in visits:
                so_far_ms = attention.visited_ms.get(each.label, 0)
                attention.visited_ms[each.label] = so_far_ms + each.end_ms - each.start_ms
            for key, values in sums.items():
                attention._sums[key] = attention._sums.get(key, 0) + values
            if len(attention.sequences) < MOST_SEQUENCES:
                attention.sequences.append(Sequence(participant, group, float(offsets_ms[-1]), visits))

    def _visits(
        self, viewed: list[Viewed], offsets_ms: Floats
    ) -> tuple[tuple[Visit, ...], list[tuple[str, str]]]:
        visits: list[Visit] = []
        moves: list[tuple[str, str]] = []
        for each, offset_ms in zip(viewed, offsets_ms, strict=False):
            target, fixations = each.looks.target[self.sequence_level], each.looks.fixations
            start_ms, end_ms = np.add(
                [fixations.start_ms, fixations.end_ms], offset_ms - each.looks.phase.start_ms
            )
            visits += [
                Visit(self._labels[target[first]], float(start_ms[first]), float(end_ms[last]))
                for first, last in zip(*visit_spans(target), strict=True)
            ]
            path = (self._labels[row] for row in target[arrivals_at(target)])
            moves += [move for move in pairwise(path) if move[0] != move[1]]
        return tuple(visits), moves

    def _heat_ms(self, viewed: list[Viewed]) -> Floats:
        left, top, right, bottom = self.heat_box_px
        size_px = np.array([bottom - top, right - left])
        cell_px = max(max(self.screen.size_px) / _HEAT_CELLS, size_px.max() / _MOST_HEAT_CELLS)
        x_px, y_px = np.concatenate([each.picture_px for each in viewed]).T
        duration_ms = np.concatenate([each.looks.fixations.duration_ms for each in viewed])
        cells = np.ceil(size_px / cell_px).astype(int)
        return np.histogram2d(y_px, x_px, cells, [(top, bottom), (left, right)], weights=duration_ms)[0]


def _measure(viewed: list[Viewed], offsets_ms: Floats) -> dict[tuple[Level, int], Floats]:
    """One participant's values of _SUMMED, for each target that they looked at."""
    fixated_ms = sum(each.looks.fixations.duration_ms.sum() for each in viewed)
    sums: dict[tuple[Level, int], Floats] = {}
    for each, offset_ms in zip(viewed, offsets_ms, strict=False):
        for level, target in each.looks.target.items():
            seen = np.unique(target[target >= 0])
            among_seen = np.where(target >= 0, np.searchsorted(seen, target), -1)
            since_ms = each.looks.phase.start_ms - offset_ms
            found = measure_targets(each.looks.fixations, among_seen, len(seen), since_ms)
            found |= {
                "participants_looked": np.ones(len(seen)),
                "dwell_share": found["dwell_ms"] / fixated_ms,
            }
            for row, values in zip(seen.tolist(), np.column_stack([found[c] for c in _SUMMED]), strict=True):
                if (level, row) in sums:
                    sums[level, row][1:-1] += values[1:-1]  # the person and their first look count once
                else:
                    sums[level, row] = values
    return sums


def carried_over(xy_px: Floats, theirs: CatalogStimulus, own: CatalogStimulus) -> Floats:
    """Points on one layout of a catalog, at the same place by the same region on another."""
    if not len(xy_px) or (theirs.regions == own.regions and theirs.items == own.items):
        return xy_px
    boxes_px = {(own.items[each.item].name, each.kind): each.box_px for each in own.regions}
    nowhere = (np.nan,) * 4
    to_px = np.array(
        [boxes_px.get((theirs.items[each.item].name, each.kind), nowhere) for each in theirs.regions]
    )
    nearest = theirs.region_at(xy_px, np.inf)
    old, new = theirs.boxes_px[nearest], to_px[nearest]
    return np.asarray(
        new[:, :2] + (xy_px - old[:, :2]) * (new[:, 2:] - new[:, :2]) / (old[:, 2:] - old[:, :2])
    )
