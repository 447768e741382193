"""A session's catalog trials as tables. Each phase is measured by itself."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from gazeway.analysis.aoi.hits import Hits
from gazeway.analysis.aoi.measures import MEASURES, measure_spans
from gazeway.analysis.aoi.model import PLACES
from gazeway.analysis.aoi.sequences import comparisons, share_over_time
from gazeway.analysis.catalogs import CatalogResult
from gazeway.analysis.results import Results
from gazeway.analysis.tables.attention import AOIColumns, span_rows, taken
from gazeway.analysis.tables.rows import TRIAL_COLUMNS, of_session, stacked, trial_values
from gazeway.catalog.triplets import Word, describe_word

_OF_PHASE = (*TRIAL_COLUMNS, "phase")
_NAMES = {"region": ("category", "item", "region"), "item": ("category", "item"), "category": ("category",)}


@cache
def word_rows(words: tuple[Word, ...]) -> pd.DataFrame:
    """A row for each kind of triplet, with the levels that make it."""
    rows = [
        (index + 1, describe_word(index), *(level.name.lower() for level in word[:4]), word.order)
        for index, word in enumerate(words)
    ]
    return pd.DataFrame(rows, columns=["word", "activity", "first", "second", "meeting", "parent", "order"])


def _catalogs(results: Results) -> list[CatalogResult]:
    return [result for result in results.trials if isinstance(result, CatalogResult)]


def _hits(results: Results) -> Hits:
    """Of the catalogs alone, so that no map is matched for these tables."""
    catalogs = _catalogs(results)
    return results.hits() if len(catalogs) == len(results.trials) else Hits(catalogs)


def _chosen(result: Any, column: str) -> str | None:
    """The `item` or the `category` of a catalog trial's last choice."""
    item = result.choice and result.catalog.items[result.choice.item]
    return item and (item.name if column == "item" else str(item.widest_category))


def dwell_table(results: Results, _methods: Sequence[str], *, level: str) -> pd.DataFrame:
    hits = _hits(results)
    found = measure_spans(hits, [level], "all")
    key = "category" if level == "category" else "item"
    choices = taken(pd.DataFrame({key: [_chosen(span.result, key) for span in hits.spans]}), found["span"])[
        key
    ]
    chosen = (taken(hits.aois[[key]], found["aoi"])[key] == choices).astype("boolean").mask(choices.isna())
    measures = found.assign(chosen=chosen)[["aoi", "chosen", *MEASURES]]
    if level != "category":
        places = taken(hits.aois[PLACES if level == "region" else ["position"]], found["aoi"])
        measures = measures.join(places.astype({"position": "Int64"}))
    rows = AOIColumns((level,), _NAMES[level]).beside(measures, hits.aois, hits.attributes)
    return of_session(
        results.session, pd.concat([span_rows(hits, found["span"], method=False), rows], axis=1)
    )


def comparisons_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    hits = _hits(results)
    found = comparisons(hits.at("item"))
    sides = (
        taken(hits.aois[["category", "item"]], found[f"{side}_aoi"]).add_prefix(f"{side}_") for side in "xy"
    )
    rows = pd.concat([span_rows(hits, found["span"], method=False), *sides], axis=1)
    rows["same_category"] = rows["x_category"] == rows["y_category"]
    return of_session(results.session, rows.join(found[["start_ms", "return_ms"]]))


def share_on_item(hits: Hits, span: int, item: int, bin_ms: float = 500.0) -> pd.DataFrame:
    """`share_over_time` of the item with this index in the span's catalog."""
    own, levels = hits.spans[span], hits.spans[span].result.aois.frame["level"].to_numpy()
    items = own.first_aoi + np.flatnonzero(levels == "item")
    rows = hits.rows[(hits.rows["span"].to_numpy() == span) & np.isin(hits.rows["aoi"].to_numpy(), items)]
    return share_over_time(rows, items[item], own.phase.start_ms, own.phase.end_ms, bin_ms)


def choice_share_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    """The share of gaze on the chosen item over time.

    It covers every phase, since a liking may show before the choice and last after it.
    """
    hits, parts = _hits(results), []
    for index, span in enumerate(hits.spans):
        if isinstance(result := span.result, CatalogResult) and result.choice:
            # Where a trial asks more than once, a phase leads up to the next choice.
            choice = next(
                (each for each in result.choices if each.phase_index >= span.phase_index), result.choice
            )
            bins = {
                str(name): each.to_numpy() for name, each in share_on_item(hits, index, choice.item).items()
            }
            which = {"phase": span.phase.name, "item": result.catalog.items[choice.item].name}
            parts.append(trial_values(result.trial) | which | bins)
    return stacked(
        results.session, parts, [*_OF_PHASE, "item", "start_ms", "end_ms", "before_end_ms", "share"]
    )


def _intervals(result: CatalogResult) -> Iterator[dict[str, Any]]:
    for phase, patterns in zip(result.trial.phases, result.patterns, strict=True):
        levels = np.array([node.level.name.lower() for node in patterns.graph.nodes], object)
        labels = np.array([node.name for node in patterns.graph.nodes], object)
        for scale, intervals in enumerate(patterns.levels):
            parent = pd.array(np.full(len(intervals), np.nan), "Int64")
            for coarser in patterns.levels[scale + 1 : scale + 2]:
                parent = pd.array(coarser.index_at(intervals.start_ms) + 1, "Int64")
            yield trial_values(result.trial) | {
                "phase": phase.name,
                "scale_ms": patterns.scales_ms[scale],
                "interval": np.arange(1, len(intervals) + 1),
                "parent_interval": parent,
                "start_ms": intervals.start_ms,
                "duration_ms": intervals.end_ms - intervals.start_ms,
                "level": levels[intervals.node],
                "label": labels[intervals.node],
            }


def intervals_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    columns = ["scale_ms", "interval", "parent_interval", "start_ms", "duration_ms", "level", "label"]
    parts = (part for result in _catalogs(results) for part in _intervals(result))
    return stacked(results.session, parts, [*_OF_PHASE, *columns])


def triplets_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    words, parts = (
        {str(name): each.to_numpy() for name, each in word_rows(results.settings.patterns.words).items()},
        [],
    )
    for result in _catalogs(results):
        for phase, patterns in zip(result.trial.phases, result.patterns, strict=True):
            counts = patterns.features("triplets", np.array([[-np.inf, np.inf]]))[0]
            found = {
                "phase": phase.name,
                "count": counts.astype(int),
                "share": counts / (counts.sum() or np.nan),
            }
            parts.append(trial_values(result.trial) | words | found)
    return stacked(results.session, parts, [*_OF_PHASE, *words, "count", "share"])
