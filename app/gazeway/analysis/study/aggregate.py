"""Attention to each stimulus over a study, gathered participant by participant in a bounded space."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from gazeway.analysis.aoi.measures import MEASURES, Unseen, listed
from gazeway.analysis.aoi.model import KEYS, NAMES, AOIs, attribute_frame, main_levels
from gazeway.analysis.cache.slots import digest
from gazeway.analysis.tables.attention import AOIS, AOIColumns
from gazeway.analysis.tables.rows import TIME_DECIMALS
from gazeway.core.arrays import Floats, Ints, distances_along, points_along
from gazeway.core.plan import Task
from gazeway.core.view import Box
from gazeway.sessions.model import Header, ShownStimulus
from gazeway.stimuli.aois import DrawnAOI
from gazeway.stimuli.extents import around
from gazeway.stimuli.pictures import PictureStimulus

MOST_SEQUENCES = 100
_HEAT_CELLS = 320  # along the screen's longer side
_MOST_HEAT_CELLS = 640  # along that of a map that pans
AVERAGED = [name for name, each in MEASURES.items() if each.combined != "any"]
# About one step of the eyes along a line.
STRETCH_DEG = 2.0


class Stretch(NamedTuple):
    """One of the equal pieces into which a line is cut."""

    line_wkb: bytes
    piece: int
    pieces: int

    @property
    def line_map(self) -> shapely.LineString:
        # shapely's own `substring` takes ten times as long, and a figure has thousands of these.
        xy = shapely.get_coordinates(shapely.from_wkb(self.line_wkb))
        if self.pieces > 1:
            along = distances_along(xy)
            start, end = along[-1] * self.piece / self.pieces, along[-1] * (self.piece + 1) / self.pieces
            xy = points_along(xy, np.array([start, *along[(along > start) & (along < end)], end]))
        return shapely.LineString(xy)


@dataclass(frozen=True)
class Visit:
    label: str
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
class Order:
    """In what order the AOIs of one level were looked at, by their labels."""

    # Of the first MOST_SEQUENCES participants.
    sequences: list[Sequence] = field(default_factory=list)
    # By (from, to). Fixations on nothing are passed over.
    transitions: Counter[tuple[str, str]] = field(default_factory=Counter)
    # The time from the start of each visit to its end, over all participants.
    visited_ms: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, sequence: Sequence, moves: Counter[tuple[str, str]]) -> None:
        self.transitions.update(moves)
        for visit in sequence.visits:
            self.visited_ms[visit.label] += visit.end_ms - visit.start_ms
        if len(self.sequences) < MOST_SEQUENCES:
            self.sequences.append(sequence)


@dataclass(eq=False)
class Heat:
    """Where gaze fell on one stimulus in the phases of one name, at one level of a factor."""

    stimulus: "StimulusAttention" = field(repr=False)
    phase: str
    factor: str
    level: str
    # As in `Attention`.
    heat_ms: Floats = field(repr=False)
    participants: int = 0
    trials: int = 0


@dataclass(eq=False)
class Attention:
    """The attention of one group, or of EVERYONE, to one stimulus in the phases of one name."""

    stimulus: "StimulusAttention" = field(repr=False)
    phase: str
    task: Task
    group: str
    # Fixation time in each cell (rows, columns) of the stimulus's `heat_box_px`, summed and not smoothed.
    heat_ms: Floats = field(repr=False)
    participants: int = 0
    trials: int = 0
    # For each of the stimulus's main levels.
    order: dict[str, Order] = field(default_factory=lambda: defaultdict(Order), repr=False)
    # Expected dwell on each stretch of a map's lines, over all participants.
    stretch_ms: dict[Stretch, float] = field(default_factory=lambda: defaultdict(float), repr=False)
    # How many participants were shown each set of the stimulus's layouts.
    layouts: Counter[frozenset[int]] = field(default_factory=Counter, repr=False)
    # By AOI: `participants_looked`, each measure's sum, and under `with_MEASURE` how many have a value.
    totals: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)

    def table(self, about: AOIColumns = AOIS, unseen: Unseen = "few") -> pd.DataFrame:
        """A row for each AOI, with the measures of docs/studies.md."""
        return self.stimulus.named(pd.DataFrame(self.measures(about.levels, unseen)), about)

    def measures(self, levels: Collection[str], unseen: Unseen = "few") -> dict[str, NDArray[Any]]:
        """The numbers of `table`, with each AOI's row of the stimulus's `aois` under `aoi`."""
        aois, shown = self.stimulus.aois, np.zeros(len(self.stimulus.aois), int)
        for layouts, count in self.layouts.items():
            shown[np.concatenate([self.stimulus.layouts[each] for each in layouts])] += count
        wanted = listed(aois, levels, unseen)
        wanted[self.totals.index.to_numpy(int)] = True
        rows = np.flatnonzero(wanted & listed(aois, levels, "all") & (shown > 0))
        columns = ["participants_looked", *AVERAGED, *(f"with_{name}" for name in AVERAGED)]
        totals = self.totals.reindex(index=rows, columns=columns, fill_value=0).to_numpy(float)
        total = dict(zip(columns, totals.T, strict=True))
        found = {"aoi": rows, "participants": shown[rows], "participants_looked": totals[:, 0].astype(int)}
        for name, each in MEASURES.items():
            if each.summed_in_study:
                found[name] = total[name].astype(int if each.kind == "integer" else float)
        for name in AVERAGED:
            among = shown[rows] if MEASURES[name].combined == "sum" else total[f"with_{name}"]
            found[f"mean_{name}"] = total[name] / np.where(among > 0, among, np.nan)
        return {
            name: own.round(TIME_DECIMALS) if name.endswith("_ms") else own for name, own in found.items()
        }


class StimulusAttention:
    """One stimulus of a study. `shown` and `screen` are the first participant's, as are all pixels here."""

    def __init__(
        self, name: str, shown: ShownStimulus, stored: bytes, header: Header, drawn: tuple[DrawnAOI, ...]
    ) -> None:
        self.name, self.shown, self.drawn = name, shown, drawn
        # The digest of the stimulus as it is stored.
        self._stored = stored
        self.screen, self.markers = header.screen, header.markers
        # By (phase, factor, level), for the factors of trials.
        self.heat: dict[tuple[str, str, str], Heat] = {}
        # By (phase, group), in the order in which they came.
        self.attention: dict[tuple[str, str], Attention] = {}
        # The NAMES and the attributes of every AOI that was on anybody's screen.
        self.aois, self.attributes = AOIs([]).frame[NAMES], pd.DataFrame()
        # For each set of AOIs that someone was shown, their rows of `aois` in order.
        self.layouts: list[Ints] = []
        self._pieces: dict[bytes, int] = {}
        self.levels: list[str] = []
        self.main_levels: list[str] = []
        # By its row, the level and the label of each AOI at a main level.
        self.main_labels: dict[int, tuple[str, str]] = {}

    @cached_property
    def heat_box_px(self) -> Box:
        """The picture, and around it all that could be panned to."""
        return around((0, 0, *self.screen.size_px), self.shown.stimulus.reach_px)

    def named(self, measures: pd.DataFrame, about: AOIColumns) -> pd.DataFrame:
        """Put the names of the AOIs under `aoi` beside their measures."""
        # An item may stand elsewhere for each participant.
        about = replace(about, names=tuple(name for name in about.names if name != "position"))
        return about.beside(measures, self.aois, self.attributes)

    def digest(self) -> str:
        """Tell this from any other stimulus or attention to it, so that a figure of it can be kept."""
        parts = [self, *self.attention.values(), *self.heat.values()]
        links = "shown", "attention", "heat", "stimulus"
        return digest(
            [{name: own for name, own in vars(each).items() if name not in links} for each in parts]
        )

    def is_like(self, other: ShownStimulus) -> bool:
        """Whether that is this stimulus, perhaps on another screen, and not just one of the same name."""
        return self.shown.stimulus.is_like(other.stimulus) or (
            other.picture_png == self.shown.picture_png and isinstance(other.stimulus, PictureStimulus)
        )

    def enrol(self, aois: pd.DataFrame, attributes: pd.DataFrame) -> tuple[int, Ints]:
        """Take in one session's AOIs. Give the number of their layout, and each one's row here."""
        rows = pd.MultiIndex.from_frame(self.aois[KEYS]).get_indexer(pd.MultiIndex.from_frame(aois[KEYS]))
        if (new := rows < 0).any():
            rows[new] = len(self.aois) + np.arange(new.sum())
            self.aois = pd.concat([self.aois, aois.loc[new, NAMES]], ignore_index=True)
            self.attributes = attribute_frame(
                pd.concat([self.attributes, attributes[new]], ignore_index=True)
            )
            self.levels = list(self.aois["level"].unique())
            self.main_levels = main_levels(self.levels)
            main = self.aois.loc[self.aois["level"].isin(self.main_levels), ["level", "aoi"]]
            self.main_labels = {row: (level, label) for row, level, label in main.itertuples()}
        self._drop_disputed(rows, attributes)
        own = np.sort(rows)
        layout = next((at for at, each in enumerate(self.layouts) if np.array_equal(each, own)), None)
        if layout is None:
            layout = len(self.layouts)
            self.layouts.append(own)
        return layout, rows

    def _drop_disputed(self, rows: Ints, attributes: pd.DataFrame) -> None:
        """An attribute that differs between participants, as a discounted price does, has no one value."""
        for name in self.attributes.columns.intersection(attributes.columns):
            own, theirs = self.attributes[name].to_numpy(object)[rows], attributes[name].to_numpy(object)
            if (disputed := (own != theirs) & pd.notna(own) & pd.notna(theirs)).any():
                self.attributes.loc[rows[disputed], name] = np.nan

    def stretch_at(self, line_wkb: bytes, along: float) -> Stretch:
        """The stretch at this share of the way along a line."""
        if line_wkb not in self._pieces:
            line_px = shapely.transform(shapely.from_wkb(line_wkb), self.shown.stimulus.screen_from_own)
            self._pieces[line_wkb] = max(1, round(line_px.length / self.screen.px_per_deg / STRETCH_DEG))
        pieces = self._pieces[line_wkb]
        return Stretch(line_wkb, min(int(along * pieces), pieces - 1), pieces)

    def heat_of(self, points: Floats) -> Floats:
        """Sum fixations (n, 3), each x, y and duration, into the cells of `heat_box_px`."""
        left, top, right, bottom = self.heat_box_px
        size_px = np.array([bottom - top, right - left])
        cell_px = max(max(self.screen.size_px) / _HEAT_CELLS, size_px.max() / _MOST_HEAT_CELLS)
        x_px, y_px, duration_ms = points.T
        cells = np.ceil(size_px / cell_px).astype(int)
        return np.histogram2d(y_px, x_px, cells, [(top, bottom), (left, right)], weights=duration_ms)[0]
