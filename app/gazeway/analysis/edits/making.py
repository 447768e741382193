"""Make edits on an analysed trial, and put them in words."""

from typing import Any

import numpy as np
import pandas as pd
import shapely

from gazeway.analysis.edits.fitting import Fit, overrules
from gazeway.analysis.edits.model import Edit, Reassignment, Shift
from gazeway.analysis.trials import TrialResult
from gazeway.core.arrays import Floats
from gazeway.core.text import counted

# Enough to tell a study's trials apart.
_FINGERPRINT_BYTES = 4
# One level of each surface is offered: its smallest AOIs that a user can point at.
_OFFERED = ("feature", "region", "drawn", "furniture")


def _on(result: TrialResult, fingerprint: bytes | None, reason: str) -> dict[str, Any]:
    return {
        "participant": result.header.participant,
        "trial": result.trial.name,
        "attempt": result.trial.attempt,
        "recording": (fingerprint or b"")[:_FINGERPRINT_BYTES].hex(),
        "reason": reason,
    }


def make_shift(
    result: TrialResult, fingerprint: bytes | None, first: int, last: int, by_px: tuple[int, int], reason: str
) -> Shift:
    """Shift the fixations `first` to `last`. A stretch that holds an end of the trial stays open there."""
    fixations = result.fixations
    return Shift(
        **_on(result, fingerprint, reason),
        start_ms=round(fixations.start_ms[first], 3) if first else None,
        end_ms=round(fixations.end_ms[last], 3) if last < len(fixations) - 1 else None,
        right_px=by_px[0],
        down_px=by_px[1],
    )


def make_reassignment(
    result: TrialResult, fingerprint: bytes | None, fixation: int, aoi: int, reason: str
) -> Reassignment:
    """Give a fixation to the AOI of this number, or with -1 to nothing."""
    target: dict[str, Any] = {"to": "nothing"}
    if aoi >= 0:
        row = result.aois.frame.iloc[aoi]
        target = {"to": row["level"], "name": row["aoi"]}
        if row["level"] == "feature":
            target |= {"name": row["feature_id"], "layer": row["layer"]}
    return Reassignment(
        **_on(result, fingerprint, reason),
        start_ms=round(result.fixations.start_ms[fixation], 3),
        duration_ms=round(result.fixations.duration_ms[fixation], 3),
        **target,
    )


def replaced_by(result: TrialResult, fixation: int, aoi: int) -> list[Edit]:
    """The edits of which nothing is left once this fixation is given to this AOI."""
    surface = result.aois.parts_of(aoi)[0] if aoi >= 0 else None
    return [
        fit.edit
        for fit in result.fits
        if isinstance(fit.edit, Reassignment)
        and fixation in fit.fixations
        and overrules(surface, fit.surface)
    ]


def aois_near(result: TrialResult, fixation: int, xy_px: Floats, most: int) -> list[int]:
    """The AOIs that a fixation could be given to, the nearest to a point of its screen first.

    An area that holds the point counts as a little off, so that a line or a smaller
    area on top of it can be picked.
    """
    aois, found = result.aois, []
    for index, level in enumerate(aois.levels):
        if level.name in _OFFERED:
            parts = np.flatnonzero(level.of_part >= 0)
            shapes_px, distances_px = result.part_distances_px(fixation, xy_px, level.surface, parts)
            area_px = shapely.area(shapes_px)
            rank = distances_px + result.header.screen.px_per_deg / 4 * area_px / (area_px + 10_000)
            found.append(np.column_stack([rank, aois.of_parts(index, parts)]))
    rows = np.concatenate([np.empty((0, 2)), *found])
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    rows = rows[np.isfinite(rows[:, 0])]
    return [int(aoi) for aoi in pd.unique(rows[:, 1])[:most]]


def aoi_text(result: TrialResult, aoi: int) -> str:
    """Name an AOI, as in "Main Street (roads 17)"."""
    if aoi < 0:
        return "nothing"
    row = result.aois.frame.iloc[aoi]
    if row["level"] == "feature" and row["feature_name"]:
        return f"{row['aoi']} ({row['layer']} {row['feature_id']})"
    return f"{row['aoi']} (drawn)" if row["level"] == "drawn" else str(row["aoi"])


def shift_text(right_px: float, down_px: float) -> str:
    """Describe a shift, as in "12 px right and 5 px up"."""
    ways = (right_px, ("left", "right")), (down_px, ("up", "down"))
    return " and ".join(f"{abs(by_px):g} px {words[by_px > 0]}" for by_px, words in ways if by_px)


def fit_text(result: TrialResult, fit: Fit) -> str:
    """Say what an edit does, or was to do, with times from the trial's start."""
    edit, trial = fit.edit, result.trial
    start_s, end_s = (np.clip(edit.span_ms, trial.start_ms, trial.end_ms) - trial.start_ms) / 1000
    numbers = (fit.fixations + 1).tolist()
    if isinstance(edit, Reassignment):
        if fit.problem:
            return f"The fixation at {start_s:.2f} s to {edit.name or edit.to}"
        return f"Fixation {numbers[0]} to {aoi_text(result, fit.aoi)}"
    if edit.start_ms is None and edit.end_ms is None:
        what = "The whole trial"
    elif not numbers:
        what = f"From {start_s:.2f} to {end_s:.2f} s"
    else:
        what = f"Fixations {numbers[0]} to {numbers[-1]}" if len(numbers) > 1 else f"Fixation {numbers[0]}"
    return f"{what} shifted {shift_text(edit.right_px, edit.down_px)}"


def unfit_text(result: TrialResult) -> str:
    """Tell of a trial's edits that are not applied, or give "" if all are."""
    problems = [fit.problem for fit in result.fits if fit.problem]
    if not problems:
        return ""
    verbs = "no longer fit, and are" if len(problems) > 1 else "no longer fits, and is"
    return (
        f"{counted(len(problems), 'edit')} by hand {verbs} not applied: {'; '.join(dict.fromkeys(problems))}."
    )
