"""A session's results as tidy tables. docs/exports.md describes every column."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from gazeway.analysis.catalogs import CatalogResult
from gazeway.analysis.gaze.on_screen import every_sample, screen_gaze, span_at
from gazeway.analysis.gaze.quality import trial_quality
from gazeway.analysis.gaze.validations import target_table
from gazeway.analysis.maps import MapResult
from gazeway.analysis.results import Results
from gazeway.analysis.scores import score_table
from gazeway.analysis.settings import AUTO, check_matcher
from gazeway.analysis.states import StateStudy
from gazeway.analysis.trials import TrialResult, response_in
from gazeway.core.errors import GazewayError, suggest
from gazeway.exports.attention_tables import attention_table
from gazeway.exports.catalog_tables import CATALOG_TABLES, looked_at
from gazeway.exports.rows import TRIAL_COLUMNS, of_session, stacked, trial_values
from gazeway.exports.state_tables import STATE_TABLES, state_table
from gazeway.stimuli.projections import crs_code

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
)
MATCH_COLUMNS = (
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
)


def samples_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    session = results.session
    gaze, raw = every_sample(session, results.settings), session.samples.rows
    phases = [phase for trial in session.trials for phase in trial.phases]
    in_trial = span_at(gaze.t_ms, [(trial.start_ms, trial.end_ms) for trial in session.trials])
    in_phase = span_at(gaze.t_ms, [(phase.start_ms, phase.end_ms) for phase in phases])
    columns = {
        "trial": pd.array([trial.number for trial in session.trials], "Int64").take(
            in_trial, allow_fill=True
        ),
        "trial_name": pd.Categorical([trial.name for trial in session.trials]).take(
            in_trial, allow_fill=True
        ),
        "phase": pd.Categorical([phase.name for phase in phases]).take(in_phase, allow_fill=True),
        "t_ms": gaze.t_ms,
        "x_px": gaze.xy_px[:, 0],
        "y_px": gaze.xy_px[:, 1],
    }
    if any(stored.correction for stored in session.validations):
        columns |= {
            "uncorrected_x_px": gaze.uncorrected_px[:, 0],
            "uncorrected_y_px": gaze.uncorrected_px[:, 1],
        }
    if gaze.marker_count is not None:
        columns |= {"marker_count": gaze.marker_count, "x_scene_px": raw["x_px"], "y_scene_px": raw["y_px"]}
    unit = "scene_px" if session.header.head_mounted else "px"
    pupil_unit = session.header.tracker.pupil_unit or "arbitrary"
    where_recorded = {
        **{f"{eye}_{axis}_{unit}": raw[f"{eye}_{axis}_px"] for eye in ("left", "right") for axis in "xy"},
        **{f"{eye}_pupil_{pupil_unit}": raw[f"{eye}_pupil"] for eye in ("left", "right")},
        "confidence": raw["confidence"],
        "device_time_s": raw["device_time_s"],
    }
    columns |= {name: values for name, values in where_recorded.items() if np.isfinite(values).any()}
    return of_session(session, pd.DataFrame(columns))


def _fixation_columns(result: TrialResult) -> dict[str, object]:
    fixations = result.fixations
    columns = trial_values(result.trial) | {
        "phase": [result.trial.phases[index].name for index in result.phase_index],
        "detector": result.detector,
        "fixation": np.arange(1, len(fixations) + 1),
        "start_ms": fixations.start_ms,
        "duration_ms": fixations.duration_ms,
        "x_px": fixations.xy_px[:, 0],
        "y_px": fixations.xy_px[:, 1],
        "two_markers": result.two_markers,
    }
    if isinstance(result, MapResult):
        x_map, y_map = result.xy_map.T
        return columns | {"x_map": x_map, "y_map": y_map, "crs": crs_code(result.stimulus.crs_wkt)}
    return columns | dict(looked_at(result)) if isinstance(result, CatalogResult) else columns


def fixations_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    parts = (pd.DataFrame(_fixation_columns(result)) for result in results.trials)
    return stacked(results.session, parts, _FIXATION_COLUMNS)


def _match_columns(result: MapResult, method: str) -> dict[str, object]:
    matches, network = result.matches[method], result.map.scene.network
    texts = network.feature_ids, network.names, network.layers
    corrected_map = result.stimulus.view.map_from_screen(
        result.viewing.scene_from_screen(matches.corrected_px)
    )
    values = (
        result.methods(method),
        *map(matches.pick, texts),
        matches.distance_px,
        pd.arrays.BooleanArray(result.on_route(method), ~result.scored),
        matches.confidence,
        *map(replace(matches, segment=matches.runner_up).pick, texts),
        pd.array(matches.rival, "boolean"),
        pd.array(np.full(len(matches), matches.rival.any()), "boolean"),
        *matches.corrected_px.T,
        *corrected_map.T,
    )
    return dict(zip(MATCH_COLUMNS, values, strict=True))


def _match_rows(result: TrialResult, methods: Sequence[str]) -> pd.DataFrame:
    columns = _fixation_columns(result)
    if isinstance(result, MapResult):
        first, *others = (pd.DataFrame(columns | _match_columns(result, method)) for method in methods)
        # The default may stand for a matcher that was also asked for by name.
        return pd.concat([first, *others]).drop_duplicates(["method", "fixation"]) if others else first
    if isinstance(result, CatalogResult):
        columns |= {"method": "region", "feature_id": columns["item"], "feature_name": columns["item"]}
    return pd.DataFrame(columns)


def matches_table(results: Results, methods: Sequence[str]) -> pd.DataFrame:
    """Each task's own matcher unless others are named. With several, a fixation has several rows."""
    parts = (_match_rows(result, methods or [AUTO]) for result in results.trials)
    return stacked(results.session, parts, _FIXATION_COLUMNS + MATCH_COLUMNS)


def trials_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    """A row for each phase, with the response that was given in it."""
    rows = []
    for trial in results.session.trials:
        for phase in trial.phases:
            gaze = screen_gaze(results.session, phase.start_ms, phase.end_ms, results.settings)
            response = response_in(trial, phase)
            rows.append(
                (
                    *trial_values(trial).values(),
                    *(phase.name, phase.task, phase.start_ms, phase.end_ms - phase.start_ms),
                    *(len(gaze), int(gaze.on_screen.valid.sum())),
                    *((response.value, response.t_ms - phase.start_ms) if response else ("", np.nan)),
                    *(response.xy_px if response and response.xy_px else (np.nan, np.nan)),
                )
            )
    columns = [*TRIAL_COLUMNS, "phase", "task", "start_ms", "duration_ms", "samples", "valid_samples"]
    columns += ["response", "response_time_ms", "response_x_px", "response_y_px"]
    return of_session(results.session, pd.DataFrame(rows, columns=columns))


def answers_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    rows = [
        (*trial_values(trial).values(), each.question, each.answer, each.choice, each.response_time_ms)
        for trial in results.session.trials
        for each in trial.answers
    ]
    columns = [*TRIAL_COLUMNS, "question", "answer", "choice", "response_time_ms"]
    return of_session(results.session, pd.DataFrame(rows, columns=columns))


def scores_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    return of_session(results.session, score_table(results.trials).drop(columns=["participant", "simulated"]))


def quality_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    session, settings = results.session, results.settings
    return of_session(
        session, settings.selection.judge(session.header.participant, trial_quality(session, settings))
    )


def validations_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    return of_session(results.session, target_table(results.session, results.settings))


TABLES: dict[str, Callable[[Results, Sequence[str]], pd.DataFrame]] = {
    "samples": samples_table,
    "fixations": fixations_table,
    "matches": matches_table,
    "features": partial(attention_table, level="features"),
    "streets": partial(attention_table, level="streets"),
    "trials": trials_table,
    "answers": answers_table,
    "scores": scores_table,
    "quality": quality_table,
    "validations": validations_table,
    **CATALOG_TABLES,
}


def table(results: Results | StateStudy, what: str, *, methods: Sequence[str] = ()) -> pd.DataFrame:
    offered = STATE_TABLES if isinstance(results, StateStudy) else TABLES
    if what not in offered:
        raise GazewayError(f'There is no table "{what}". {suggest(what, offered)}')
    if isinstance(results, StateStudy):
        return state_table(results, what)
    return TABLES[what](results, [check_matcher(method) for method in methods])
