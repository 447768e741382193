"""The measures of attention to an AOI. One entry here reaches every table, level and study mean."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from gazeway.analysis.aoi.hits import Hits
from gazeway.analysis.aoi.model import MOST_LISTED
from gazeway.core.arrays import Bools


@dataclass(frozen=True)
class Measure:
    meaning: str
    # Each hit's value, from the columns of `Hits.rows`, and how those on one AOI become one.
    of_hits: Callable[[pd.DataFrame], pd.Series]
    combined: Literal["sum", "first", "any"] = "sum"
    kind: Literal["number", "integer", "boolean"] = "number"
    # A study gives its mean over participants, and for some its sum too.
    summed_in_study: bool = False

    @property
    def unseen(self) -> float | bool:
        """Its value for an AOI that was not looked at."""
        return {"sum": 0, "first": np.nan, "any": False}[self.combined]


MEASURES = {
    "dwell_ms": Measure(
        "The summed duration of the fixations on it", lambda hits: hits["duration_ms"], summed_in_study=True
    ),
    "dwell_share": Measure(
        "Its share of all fixation time in the phase, from 0 to 1",
        lambda hits: hits["duration_ms"] / hits["fixated_ms"],
    ),
    "fixations": Measure(
        "How many fixations fell on it",
        lambda hits: hits["fixation"] >= 0,
        kind="integer",
        summed_in_study=True,
    ),
    "visits": Measure(
        "How many unbroken runs of fixations fell on it",
        lambda hits: hits["opens_visit"],
        kind="integer",
        summed_in_study=True,
    ),
    "first_look_ms": Measure(
        "From the phase's onset to the first fixation on it that began after the onset; empty with none",
        lambda hits: (hits["start_ms"] - hits["onset_ms"]).where(hits["timed"] & ~hits["carried_over"]),
        "first",
    ),
    "first_fixation_ms": Measure(
        "How long the first look's fixation lasted; empty with none",
        lambda hits: hits["duration_ms"].where((hits["fixation"] >= 0) & ~hits["carried_over"]),
        "first",
    ),
    "carried_over": Measure(
        "Whether the eyes already rested on it at the phase's onset. That is dwell, but no first look",
        lambda hits: hits["carried_over"],
        "any",
        "boolean",
    ),
    "expected_dwell_ms": Measure(
        "Dwell with each fixation weighted by the probability that it was on it",
        lambda hits: hits["expected_ms"],
    ),
}

# Which AOIs get a row though they were not looked at: all, those of levels with few, or a catalog's items.
Unseen = Literal["all", "few", "items"]


def measure(hits: pd.DataFrame, by: list[str], names: Collection[str] = tuple(MEASURES)) -> pd.DataFrame:
    """Give the measures in `names` for each group of hits, indexed by the columns `by`."""
    values = pd.DataFrame({name: MEASURES[name].of_hits(hits) for name in names})
    groups = values.groupby([hits[name] for name in by])
    found = []
    for how in dict.fromkeys(MEASURES[name].combined for name in names):
        found.append(groups[[name for name in names if MEASURES[name].combined == how]].agg(how))
    return pd.concat(found, axis=1)[list(names)]


def listed(aois: pd.DataFrame, levels: Collection[str], unseen: Unseen) -> Bools:
    """Mark the AOIs of a stimulus that get a row whether or not they were looked at."""
    level_of, names = pd.factorize(aois["level"])
    sizes = zip(names.tolist(), np.bincount(level_of).tolist(), strict=True)
    wanted = [
        (not levels or name in levels)
        and {"all": True, "few": size <= MOST_LISTED, "items": name == "item"}[unseen]
        for name, size in sizes
    ]
    return np.asarray(np.array(wanted, bool)[level_of])


def measure_spans(hits: Hits, levels: Collection[str] = (), unseen: Unseen = "few") -> pd.DataFrame:
    """Measure each span's AOIs at these levels, or at all. The columns are `span`, `aoi` and MEASURES."""
    found = measure(hits.at(*levels), ["span", "aoi"])
    count = max(len(hits.aois), 1)
    found.index = found.index.get_level_values("span") * count + found.index.get_level_values("aoi")
    always = {aois: np.flatnonzero(listed(aois.frame, levels, unseen)) for aois in hits.firsts}
    wanted = (always[span.result.aois] + span.first_aoi + count * at for at, span in enumerate(hits.spans))
    keys = np.unique(np.concatenate([found.index.to_numpy(int), *wanted]))
    span, aoi = np.divmod(keys, count)
    rows = {name: found[name].reindex(keys, fill_value=each.unseen) for name, each in MEASURES.items()}
    unfixated = np.array([each.fixated_ms == 0 for each in hits.spans], bool)[span]
    rows["dwell_share"] = rows["dwell_share"].mask(unfixated)
    return pd.DataFrame({"span": span, "aoi": aoi} | {name: each.to_numpy() for name, each in rows.items()})
