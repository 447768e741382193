"""Compares dwell between the kinds of region on a page, such as price against brand."""

from itertools import combinations

import pandas as pd

from gazeway.analysis.study.contrasts import COLUMNS, MOST_LEVELS, contrast_table, corrected, levels_of
from gazeway.analysis.study.run import StudyResults
from gazeway.analysis.tables.summary import dwell_column

_LEVELS = "attribute", "group"


def dwell_contrasts(results: StudyResults) -> pd.DataFrame:
    """Compare the dwell on pairs of AOIs, as `contrasts` does levels.

    Only trials that show both AOIs of a pair count.
    """
    summary, parts = results.findings.summary, list[pd.DataFrame]()
    together = dict.fromkeys(
        (level, pair)
        for stimulus in results.stimuli
        for level in _LEVELS
        for pair in _pairs(stimulus.aois.loc[stimulus.aois["level"] == level, "aoi"], summary)
    )
    for level, pair in together:
        dwell_ms = summary.set_index("participant")[list(map(dwell_column, pair))].dropna().astype(float)
        long = dwell_ms.set_axis(pair, axis=1).melt(var_name=level, value_name="dwell_ms", ignore_index=False)
        long = long.reset_index()
        if len(rows := contrast_table(long["participant"], long[[level]], long[["dwell_ms"]])):
            parts.append(rows)
    return corrected(pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=list(COLUMNS)))


def _pairs(names: pd.Series, summary: pd.DataFrame) -> list[tuple[str, str]]:
    measured = [name for name in levels_of(names) if dwell_column(name) in summary]
    return list(combinations(measured, 2)) if len(measured) <= MOST_LEVELS else []
