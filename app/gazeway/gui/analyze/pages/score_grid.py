"""The open sessions' scores, laid out as the 2012 paper's Table 2."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from gazeway.gui.analyze.model import Listing
from gazeway.matching.methods import MATCHERS
from gazeway.sessions.filenames import natural_order

MEAN = "Mean"
_MEAN_TITLE = "Everyone"


def session_titles(listings: Mapping[Path, Listing]) -> dict[Path, str]:
    """The participant's id, numbered where several sessions share it."""
    seen = Counter([_MEAN_TITLE])
    titles = {}
    for path, listing in listings.items():
        title = listing.header.participant + (" (simulated)" if listing.header.tracker.simulated else "")
        seen[title] += 1
        titles[path] = title if seen[title] == 1 else f"{title} #{seen[title]}"
    return titles


def row_title(listings: Mapping[Path, Listing], path: Path, trial_name: str) -> str:
    """Trials of different studies stay apart, even where they share a name."""
    studies = {listing.header.plan.title for listing in listings.values()}
    return trial_name if len(studies) == 1 else f"{listings[path].header.plan.title}: {trial_name}"


def score_grid(listings: Mapping[Path, Listing], tables: Mapping[Path, pd.DataFrame]) -> pd.DataFrame:
    """A row for each trial, and last their mean; a column for each (session, matcher), the mean first.

    `tables` holds the `score_table` of some of the sessions. The last attempt at a trial counts.
    """
    titles, parts = session_titles(listings), {}
    for path in listings:
        if path in tables and len(tables[path]):
            scores = tables[path].drop_duplicates("trial_name", keep="last").set_index("trial_name")
            scores.index = [row_title(listings, path, name) for name in scores.index]
            parts[titles[path]] = scores[list(MATCHERS)].astype(float)
    if not parts:
        return pd.DataFrame()
    if len(parts) > 1:
        simulated = any(listing.header.tracker.simulated for listing in listings.values())
        title = _MEAN_TITLE + (" (with simulated)" if simulated else "")
        parts = {title: pd.concat(parts.values()).groupby(level=0).mean(), **parts}
    grid = pd.concat(parts, axis=1)
    grid = grid.loc[sorted(grid.index, key=natural_order)]
    return pd.concat([grid, grid.mean().to_frame(MEAN).T])


def rival_cells(
    listings: Mapping[Path, Listing], tables: Mapping[Path, pd.DataFrame]
) -> list[tuple[str, str]]:
    """The row's and the session's title of each trial in the grid that has a rival explanation."""
    titles = session_titles(listings)
    return [
        (row_title(listings, path, name), titles[path])
        for path, table in tables.items()
        for name in table.drop_duplicates("trial_name", keep="last").query("rival == True")["trial_name"]
    ]


def flat(grid: pd.DataFrame, rivals: list[tuple[str, str]]) -> pd.DataFrame:
    """Give the grid one row of headings, for a file or the clipboard."""
    headings = [f"{session}: {MATCHERS[method].title}" for session, method in grid.columns]
    rows = grid.set_axis(headings, axis=1)
    rows["Rival explanation"] = [
        "; ".join(whose for row, whose in rivals if row == name) for name in grid.index
    ]
    return rows.rename_axis("Trial").reset_index()
