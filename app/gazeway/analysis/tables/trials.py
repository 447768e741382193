"""Tables of what happened in a session's trials, and of how good they are."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gazeway.analysis.gaze.on_screen import screen_gaze
from gazeway.analysis.gaze.quality import trial_quality
from gazeway.analysis.gaze.validations import target_table
from gazeway.analysis.results import Results
from gazeway.analysis.scores import score_table
from gazeway.analysis.tables.rows import TRIAL_COLUMNS, of_session, trial_values
from gazeway.analysis.trials import response_in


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
                    phase.showing,
                )
            )
    columns = [*TRIAL_COLUMNS, "phase", "task", "start_ms", "duration_ms", "samples", "valid_samples"]
    columns += ["response", "response_time_ms", "response_x_px", "response_y_px", "showing"]
    return of_session(results.session, pd.DataFrame(rows, columns=columns))


def answers_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    rows = [
        (
            *trial_values(trial).values(),
            each.question,
            each.answer,
            each.choice,
            each.response_time_ms,
            each.asked_again,
        )
        for trial in results.session.trials
        for each in trial.answers
    ]
    columns = [*TRIAL_COLUMNS, "question", "answer", "choice", "response_time_ms", "asked_again"]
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
