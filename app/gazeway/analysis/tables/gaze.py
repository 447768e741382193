"""Tables of a session's gaze: its samples, its fixations, and what those were matched to."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from gazeway.analysis.gaze.on_screen import every_sample, span_at
from gazeway.analysis.results import Results
from gazeway.analysis.settings import AUTO
from gazeway.analysis.tables.edits import EDIT_COLUMNS, edit_columns
from gazeway.analysis.tables.rows import TRIAL_COLUMNS, of_session, stacked, trial_values
from gazeway.analysis.trials import TrialResult
from gazeway.core.arrays import within
from gazeway.core.errors import GazewayError

_PART_SAMPLES = 100_000
_FIXATION_COLUMNS = (
    *TRIAL_COLUMNS,
    "phase",
    "detector",
    "fixation",
    "start_ms",
    "duration_ms",
    "x_px",
    "y_px",
    "x_map",
    "y_map",
    "crs",
    "category",
    "item",
    "region",
    "two_markers",
    "carried_over",
    "aoi",
)
_MATCH_COLUMNS = (
    "method",
    "feature_id",
    "feature_name",
    "layer",
    "distance_px",
    "on_route",
    "confidence",
    "runner_up_id",
    "runner_up_name",
    "runner_up_layer",
    "rival",
    "trial_rival",
    "corrected_x_px",
    "corrected_y_px",
    "corrected_x_map",
    "corrected_y_map",
    "street",
    "street_confidence",
)


def samples_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    return pd.concat(sample_parts(results), ignore_index=True)


def sample_parts(results: Results) -> Iterator[pd.DataFrame]:
    """The table of samples in one piece or more, so that a long session's need not fit in memory."""
    session = results.session
    if session.imported_fixations is not None:
        raise GazewayError(
            f"{session.path.name} holds imported fixations, and no samples. Export its fixations."
        )
    raw, phases = session.samples.rows, [phase for trial in session.trials for phase in trial.phases]
    of_trials = {
        "trial": pd.array([trial.number for trial in session.trials], "Int64"),
        "trial_name": pd.Categorical([trial.name for trial in session.trials]),
    }
    phase_names = pd.Categorical([phase.name for phase in phases])
    unit = "scene_px" if session.header.head_mounted else "px"
    pupil_unit = session.header.tracker.pupil_unit or "arbitrary"
    where_recorded = {
        **{f"{eye}_{axis}_{unit}": raw[f"{eye}_{axis}_px"] for eye in ("left", "right") for axis in "xy"},
        **{f"{eye}_pupil_{pupil_unit}": raw[f"{eye}_pupil"] for eye in ("left", "right")},
        "confidence": raw["confidence"],
        "device_time_s": raw["device_time_s"],
    }
    recorded = {name: values for name, values in where_recorded.items() if np.isfinite(values).any()}
    for span_ms in pairwise([-np.inf, *session.samples.t_ms[_PART_SAMPLES::_PART_SAMPLES], np.inf]):
        gaze = every_sample(session, results.settings, *span_ms)
        rows = within(session.samples.t_ms, *span_ms)
        in_trial = span_at(gaze.t_ms, [(trial.start_ms, trial.end_ms) for trial in session.trials])
        in_phase = span_at(gaze.t_ms, [(phase.start_ms, phase.end_ms) for phase in phases])
        columns = {name: values.take(in_trial, allow_fill=True) for name, values in of_trials.items()}
        columns |= {"phase": phase_names.take(in_phase, allow_fill=True), "t_ms": gaze.t_ms}
        columns |= zip(("x_px", "y_px"), gaze.xy_px.T, strict=True)
        if any(stored.correction for stored in session.validations):
            columns |= zip(("uncorrected_x_px", "uncorrected_y_px"), gaze.uncorrected_px.T, strict=True)
        if gaze.marker_count is not None:
            columns["marker_count"] = gaze.marker_count
            columns |= {f"{axis}_scene_px": raw[f"{axis}_px"][rows] for axis in "xy"}
        yield of_session(session, pd.DataFrame(columns | {name: own[rows] for name, own in recorded.items()}))


def _fixation_columns(result: TrialResult) -> dict[str, Any]:
    fixations = result.fixations
    drawn = np.array([*(aoi.name for aoi in result.drawn), ""], object)[result.drawn_shape]
    covering = np.array([*(name for name, _ in result.furniture), ""], object)
    return {
        **trial_values(result.trial),
        "phase": np.array([phase.name for phase in result.trial.phases], object)[result.phase_index],
        "detector": result.detector,
        "fixation": np.arange(1, len(fixations) + 1),
        "start_ms": fixations.start_ms,
        "duration_ms": fixations.duration_ms,
        "x_px": fixations.xy_px[:, 0],
        "y_px": fixations.xy_px[:, 1],
        "two_markers": result.two_markers,
        "carried_over": result.carried_over,
        "aoi": np.where(drawn != "", drawn, covering[result.furniture_part]),
        **edit_columns(result),
        **result.fixation_columns(),
    }


def fixations_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    return stacked(results.session, map(_fixation_columns, results.trials), _FIXATION_COLUMNS + EDIT_COLUMNS)


def _match_parts(result: TrialResult, methods: Sequence[str]) -> Iterator[dict[str, Any]]:
    columns, taken = _fixation_columns(result), set[tuple[int, str]]()
    for method in methods:
        # The default may stand for a matcher that was also asked for by name.
        new = set(enumerate(result.phase_methods(method))) - taken
        taken |= new
        rows = np.isin(result.phase_index, [index for index, _ in new])
        whole = columns | result.match_columns(method)
        yield {name: values[rows] if np.ndim(values) else values for name, values in whole.items()}


def matches_table(results: Results, methods: Sequence[str]) -> pd.DataFrame:
    """A row for each fixation and matcher, which is each task's own unless others are named."""
    parts = (part for result in results.trials for part in _match_parts(result, methods or [AUTO]))
    return stacked(results.session, parts, _FIXATION_COLUMNS + _MATCH_COLUMNS + EDIT_COLUMNS)
