"""Tables of what moved in a trial: the eyes between fixations, and the view of a map that pans."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gazeway.analysis.maps import MapResult
from gazeway.analysis.results import Results
from gazeway.analysis.tables.rows import TRIAL_COLUMNS, stacked, trial_values
from gazeway.analysis.trials import TrialResult
from gazeway.stimuli.projections import crs_code

# No saccade across a screen takes this long.
LONGEST_SACCADE_MS = 200.0
_ENDS = ("from_x_px", "from_y_px", "to_x_px", "to_y_px")
_BOUNDS = ("xmin_map", "ymin_map", "xmax_map", "ymax_map")


def saccades(result: TrialResult) -> dict[str, Any]:
    """The steps from each fixation to the next of its phase, as columns of the table `saccades`."""
    fixations, gaze, screen = result.fixations, result.gaze.on_screen, result.header.screen
    at = np.flatnonzero(np.diff(result.phase_index) == 0)
    start_ms, from_px, to_px = fixations.end_ms[at], fixations.xy_px[at], fixations.xy_px[at + 1]
    end_ms = np.maximum(fixations.start_ms[at + 1], start_ms)
    lost_before = np.searchsorted(gaze.t_ms[~gaze.valid], [start_ms, end_ms])
    right_mm, down_mm = ((to_px - from_px) / screen.size_px * (screen.width_mm, screen.height_mm)).T
    amplitude_deg = screen.angle_deg(from_px, to_px)
    return {
        "phase": np.array([phase.name for phase in result.trial.phases], object)[result.phase_index[at]],
        "from_fixation": at + 1,
        "start_ms": start_ms,
        "duration_ms": end_ms - start_ms,
        **dict(zip(_ENDS, [*from_px.T, *to_px.T], strict=True)),
        "amplitude_deg": amplitude_deg,
        "direction_deg": np.where(
            amplitude_deg > 0, np.degrees(np.arctan2(-down_mm, right_mm)) % 360, np.nan
        ),
        "interrupted": (lost_before[1] > lost_before[0]) | (end_ms - start_ms > LONGEST_SACCADE_MS),
    }


def saccades_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    columns = [*TRIAL_COLUMNS, "phase", "from_fixation", "start_ms", "duration_ms", *_ENDS]
    parts = (trial_values(result.trial) | saccades(result) for result in results.trials)
    return stacked(results.session, parts, [*columns, "amplitude_deg", "direction_deg", "interrupted"])


def _views(result: MapResult) -> Iterator[dict[str, Any]]:
    changes_ms, crs = result.track.changes_ms, crs_code(result.stimulus.crs_wkt)
    for index, phase in enumerate(result.trial.phases):
        inside_ms = changes_ms[(changes_ms > phase.start_ms) & (changes_ms < phase.end_ms)]
        edges_ms = np.unique([phase.start_ms, *inside_ms, phase.end_ms])
        if not (views := [result.track.at(t_ms) for t_ms in edges_ms[:-1]]):
            continue
        seen_ms = result.fixations[result.phase_index == index].middle_ms
        yield trial_values(result.trial) | {
            "phase": phase.name,
            "view": np.arange(1, len(views) + 1),
            "start_ms": edges_ms[:-1],
            "duration_ms": np.diff(edges_ms),
            **dict(zip(_BOUNDS, np.transpose([view.bounds_map for view in views]), strict=True)),
            "crs": crs,
            "zoom": np.array([view.relative_to(result.stimulus.view)[0] for view in views]),
            "fixations": np.histogram(seen_ms, edges_ms)[0],
        }


def views_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    moving = (each for each in results.trials if isinstance(each, MapResult) and each.trial.views)
    columns = [
        *TRIAL_COLUMNS,
        "phase",
        "view",
        "start_ms",
        "duration_ms",
        *_BOUNDS,
        "crs",
        "zoom",
        "fixations",
    ]
    return stacked(results.session, (part for result in moving for part in _views(result)), columns)
