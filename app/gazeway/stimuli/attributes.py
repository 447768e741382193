"""The columns of a map's file that go with its features into the results."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from gazeway.core.arrays import Floats, Objects
from gazeway.stimuli import osm
from gazeway.stimuli.sources import Source

MAX_ATTRIBUTES = 250
# A session stores each of a column's texts at the length of its longest.
MAX_TEXT_LENGTH = 500

# With a leading zero or more digits than a float holds, it is a code.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?(e[-+]?\d+)?", re.ASCII)


def read_attributes(
    source: Source,
    skipped: Collection[str | None],
    chosen: Sequence[str] | None = None,
    needed: Sequence[str] = (),
) -> dict[str, Floats | Objects]:
    """The `chosen` columns that the layer has, in any letter case; or else all that say something.

    `skipped` are those that give ids and names, and `needed` are kept in any case.
    docs/maps.md states the limits.
    """
    columns: dict[str, Objects] = {}
    if chosen is None:
        columns = {
            name: values
            for name, values in osm.with_common_tags(source).items()
            if name and name not in (*skipped, "fid") and 0 < max(map(len, values)) <= MAX_TEXT_LENGTH
        }
        if len(columns) > MAX_ATTRIBUTES:
            fullest = sorted(columns, key=lambda name: np.count_nonzero(columns[name] == ""))
            for name in fullest[MAX_ATTRIBUTES:]:
                del columns[name]
    if wanted := {name.casefold() for name in (*(chosen or ()), *needed)}:
        every = osm.with_tags(source, lambda tag, _: tag.casefold() in wanted)
        columns |= {name: values for name, values in every.items() if name.casefold() in wanted}
    return {
        name: values if name in source.text_fields else _typed(values) for name, values in columns.items()
    }


def _typed(texts: Objects) -> Floats | Objects:
    """Numbers, if every value is one."""
    if all(_NUMBER.fullmatch(text) for text in set(texts) if text):
        return np.where(texts == "", "nan", texts).astype(float)
    return texts
