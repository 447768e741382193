"""Tables of what happened in a session's trials, and of how good they are."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import shapely

from gazeway.analysis.gaze.on_screen import screen_gaze
from gazeway.analysis.gaze.quality import trial_quality
from gazeway.analysis.gaze.validations import TARGET_COLUMNS, target_rows
from gazeway.analysis.results import Results
from gazeway.analysis.scores import score_table
from gazeway.analysis.tables.columns import users_columns
from gazeway.analysis.tables.rows import TRIAL_COLUMNS, of_session, trial_values
from gazeway.analysis.trials import response_in
from gazeway.core.plan import PlannedPhase
from gazeway.sessions.model import Answer, Response, Session, Trial, Way

_RESPONSE_COLUMNS = (
    *("response", "response_time_ms", "response_x_px", "response_y_px", "showing"),
    *("response_x_map", "response_y_map", "hit", "hit_id", "target", "correct"),
    *("way_m", "shortest_way_m", "way_wkt"),
)
_NO_RESPONSE = Response(np.nan, "", "", None)
_NOWHERE = np.nan, np.nan


def trials_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    """A row for each phase, with the response that was given in it."""
    rows, owners = [], []
    planned = {trial.name: trial.phases for trial in results.session.header.plan.trials}
    for trial in results.session.trials:
        for phase, plan in zip(trial.phases, planned[trial.name], strict=False):
            gaze = screen_gaze(results.session, phase.start_ms, phase.end_ms, results.settings)
            response = response_in(trial, phase) or _NO_RESPONSE
            way = next(
                (each for each in trial.ways[::-1] if phase.start_ms <= each.t_ms <= phase.end_ms), None
            )
            way = way if phase.task == "plan" else None
            owners.append(trial)
            rows.append(
                (
                    *trial_values(trial).values(),
                    *(phase.name, phase.task, phase.start_ms, phase.end_ms - phase.start_ms),
                    *(len(gaze), int(gaze.on_screen.valid.sum())),
                    *(response.value, response.time_ms(phase), *(response.xy_px or _NOWHERE)),
                    *(phase.showing, *(response.xy_map or _NOWHERE), response.hit, response.hit_id),
                    *(trial.target, _correct(trial, plan, response, way)),
                    *((way.length_m, way.shortest_m, _as_text(way)) if way else (np.nan, np.nan, "")),
                )
            )
    columns = [*TRIAL_COLUMNS, "phase", "task", "start_ms", "duration_ms", "samples", "valid_samples"]
    table = pd.DataFrame(rows, columns=[*columns, *_RESPONSE_COLUMNS]).astype({"correct": "boolean"})
    return of_session(results.session, table.join(factor_columns(results.session, owners)))


def _correct(trial: Trial, plan: PlannedPhase, response: Response, way: Way | None) -> bool | None:
    """A phase's part in `trial.correct`: a way counts under a time limit, and no click in time is wrong."""
    if trial.correct is None or response.correct is not None:
        return response.correct
    if plan.task == "plan":
        return way.reached if way and plan.duration_s else None
    return False if trial.target and plan.until == "click" else None


def answers_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    """A row for each answer, in order of time. Those given on a page have no trial."""
    session = results.session
    given: list[tuple[Trial | None, Answer]] = [(None, each) for each in session.answers]
    given += [(trial, each) for trial in session.trials for each in trial.answers]
    given.sort(key=lambda pair: pair[1].t_ms)
    rows = [
        (
            *(trial_values(trial).values() if trial else [None] * len(TRIAL_COLUMNS)),
            *(each.question, each.answer, each.choice if each.kind == "choice" else None),
            *(each.response_time_ms, each.asked_again, each.correct, each.page),
        )
        for trial, each in given
    ]
    columns = ["question", "answer", "choice", "response_time_ms", "asked_again", "correct", "page"]
    kinds = dict.fromkeys(("trial", "attempt", "choice"), "Int64")
    kinds |= dict.fromkeys(("repeat", "practice", "correct"), "boolean")
    table = pd.DataFrame(rows, columns=[*TRIAL_COLUMNS, *columns]).astype(kinds)
    return of_session(session, table.join(factor_columns(session, [trial for trial, _ in given])))


def factor_columns(session: Session, trials: Sequence[Trial | None]) -> pd.DataFrame:
    """A column for each factor of the session's plan, with a row for each of these trials."""
    names = list(dict.fromkeys(name for trial in session.header.plan.trials for name in trial.factors))
    levels = {name: [trial.factors.get(name) if trial else None for trial in trials] for name in names}
    return users_columns(pd.DataFrame(levels, pd.RangeIndex(len(trials)), dtype="str"))


def _as_text(way: Way) -> str:
    return str(shapely.to_wkt(shapely.LineString(way.xy_map), 2)) if len(way.xy_map) > 1 else ""


def scores_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    return of_session(results.session, score_table(results.trials).drop(columns=["participant", "simulated"]))


def quality_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    session, settings = results.session, results.settings
    return of_session(
        session, settings.selection.judge(session.header.participant, trial_quality(session, settings))
    )


def validations_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    rows = target_rows(results.session, results.settings)
    return of_session(results.session, pd.DataFrame(rows, columns=TARGET_COLUMNS))
