"""A stimulus's AOIs as one frame, at every level.

A fixation is located once on each surface, at one of its smallest parts: a road segment, a product's caption,
a drawn shape. Each level says which of its AOIs that part belongs to.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gazeway.core.arrays import Floats, Ints
from gazeway.core.text import number_text

# The stimulus's own content, the names written on that, what was drawn on it, and what covers it.
# Each takes the same gaze by itself.
Surface = Literal["own", "label", "drawn", "furniture"]

# Gazeway's own levels, with what one AOI of each is called. A user's attribute is a level of its own name.
LEVELS = {
    "drawn": "AOI",
    "group": "AOI group",
    "street": "street",
    "feature": "feature",
    "layer": "layer",
    "label": "label",
    "region": "region",
    "item": "item",
    "category": "category",
    "attribute": "kind of region",
    "furniture": "furniture",
}
# What tells an AOI from the others of its stimulus, in any session.
KEYS = ["level", "aoi", "layer", "feature_id"]
NAMES = [*KEYS, "parent", "feature_name", "street", "category", "item", "region"]
PLACES = ["position", "left_px", "top_px", "right_px", "bottom_px"]
# Past this many, a level's AOIs are listed only where they were looked at, and an attribute is no level.
MOST_LISTED = 200


@dataclass(frozen=True, eq=False)
class Level:
    """The AOIs of one level."""

    name: str
    surface: Surface
    # A row for each AOI: its label under `aoi`, and those of NAMES and PLACES that apply.
    aois: pd.DataFrame
    # For each part of the surface, its row of `aois`, or -1.
    of_part: Ints
    # The user's own values, in the rows of `aois`.
    attributes: pd.DataFrame = field(default_factory=pd.DataFrame)

    @classmethod
    def by_label(cls, name: str, surface: Surface, labels: ArrayLike, column: str = "aoi") -> "Level":
        """Make one AOI of the parts that share a label. A part with an empty label belongs to none."""
        texts = pd.Series(labels, dtype=object)
        of_part, found = pd.factorize(texts.mask(texts == ""))
        return cls(name, surface, pd.DataFrame({"aoi": found, column: found}, dtype=str), of_part)

    def grouped(self, name: str, labels: ArrayLike, column: str = "aoi") -> "Level":
        """Make the wider level in which this one's AOIs of one label are one."""
        wider = Level.by_label(name, self.surface, labels, column)
        return replace(wider, of_part=np.append(wider.of_part, -1)[self.of_part])

    def by_attributes(self) -> Iterator["Level"]:
        """Make a level of each attribute, with an AOI for each of its values."""
        for name, values in self.attributes.items():
            if values.nunique() <= MOST_LISTED:
                labels = values.map({value: label_of(value) for value in values.dropna().unique()})
                yield self.grouped(f"{name} (attribute)" if name in LEVELS else str(name), labels)


def level_title(level: str) -> str:
    """What one AOI of a level is called, as a heading."""
    noun = LEVELS.get(level, level)
    return noun[:1].upper() + noun[1:]


def label_of(value: Any) -> str:
    return value if isinstance(value, str) else number_text(value)


def attribute_frame(rows: pd.DataFrame) -> pd.DataFrame:
    """Give each column of users' values one type, numbers or else text. Empty text is missing."""
    columns = {}
    for name, values in rows.items():
        if not pd.api.types.is_numeric_dtype(values):
            values = values.mask(values == "").infer_objects()
        if values.dtype == object:
            values = values.map(label_of, na_action="ignore")
        if values.notna().any():
            columns[name] = values.astype(float) if pd.api.types.is_numeric_dtype(values) else values
    return pd.DataFrame(columns, rows.index)


def reading_order(boxes_px: Floats) -> Ints:
    """Number boxes (n, 4) from 1, row by row from the top left."""
    line, reached_px = np.zeros(len(boxes_px)), -np.inf
    for index in np.argsort(boxes_px[:, 1], kind="stable"):
        _, top_px, _, bottom_px = boxes_px[index]
        # A box starts a new line if its top is below the middle of the box that began the last.
        if top_px > reached_px:
            reached_px = (top_px + bottom_px) / 2
        line[index] = reached_px
    return np.argsort(np.lexsort((boxes_px[:, 0], line))) + 1


def placed(boxes_px: Floats, position: ArrayLike | None = None) -> dict[str, Any]:
    """The columns PLACES."""
    position = reading_order(boxes_px) if position is None else position
    return dict(zip(PLACES, [position, *boxes_px.T], strict=True))


@dataclass(frozen=True, eq=False)
class Located:
    """The parts that a trial's fixations fell on."""

    # By surface, each fixation's part or -1. A level's name stands for a choice of its own at that level.
    parts: Mapping[str, Ints]
    # Where the own surface's parts are uncertain: flat arrays of a fixation, a part and its probability.
    chances: tuple[Ints, Ints, Floats] | None = None


class AOIs:
    """All AOIs of one stimulus. An AOI's number is its row in `frame` and in `attributes`."""

    def __init__(self, levels: Iterable[Level]) -> None:
        named: dict[str, Level] = {}
        for level in (each for each in levels if len(each.aois)):
            name = f"{level.name} ({level.surface})" if level.name in named else level.name
            named[name] = replace(level, name=name)
        self.levels = list(named.values())
        counts = np.array([len(level.aois) for level in self.levels], int)
        self._firsts = np.cumsum(counts) - counts
        self.frame = _stacked([level.aois.assign(level=level.name) for level in self.levels])
        own = [level.attributes.reindex(level.aois.index) for level in self.levels]
        self.attributes = attribute_frame(pd.concat(own, ignore_index=True)) if own else pd.DataFrame()

    def __len__(self) -> int:
        return len(self.frame)

    def numbers(self, located: Located) -> Ints:
        """(levels, fixations): the number of the AOI that each fixation is on, or -1."""
        count = len(next(iter(located.parts.values())))
        found = [
            self.of_parts(index, located.parts.get(level.name if level.name in LEVELS else "", own))
            for index, level in enumerate(self.levels)
            for own in [located.parts[level.surface]]
        ]
        return np.array(found, np.int64).reshape(len(self.levels), count)

    def of_own_parts(self, parts: Ints) -> Ints:
        """(levels, parts): the AOI that each part of the own surface belongs to, or -1."""
        found = [
            self.of_parts(index, parts if level.surface == "own" else np.full(len(parts), -1))
            for index, level in enumerate(self.levels)
        ]
        return np.array(found, np.int64).reshape(len(self.levels), len(parts))

    def parts_of(self, aoi: int) -> tuple[Surface, Ints]:
        """The surface and the parts that make up an AOI."""
        index = int(np.searchsorted(self._firsts, aoi, side="right")) - 1
        level = self.levels[index]
        return level.surface, np.flatnonzero(level.of_part == aoi - self._firsts[index])

    def of_parts(self, index: int, parts: Ints) -> Ints:
        """The AOI of the level `index` that each part of its surface belongs to, or -1."""
        rows = np.where(parts >= 0, self.levels[index].of_part[parts], -1)
        return np.where(rows >= 0, rows + self._firsts[index], -1)


def _stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    frame = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
    names = frame.reindex(columns=NAMES).astype(object).fillna("").astype(str)
    return names.join(frame.reindex(columns=PLACES).astype(float))


def main_levels(levels: Iterable[str]) -> list[str]:
    """Of a stimulus's levels, those that a summary tells of: what was drawn, and the plainest of its own."""
    levels = list(levels)
    own = [name for name in ("street", "item", "feature") if name in levels]
    return [name for name in ("drawn", *own[:1]) if name in levels]
