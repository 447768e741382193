"""A study's user states as tables."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from gazeway.analysis.states import Comparison, StateStudy
from gazeway.analysis.tables.catalogs import word_rows
from gazeway.analysis.tables.rows import rounded_times, trial_values
from gazeway.analysis.windows import PhaseWindows
from gazeway.catalog.evaluation import balanced_accuracy
from gazeway.core.errors import GazewayError, suggest


def _which(comparison: Comparison) -> dict[str, object]:
    return {"states": " vs ".join(comparison.states), "method": comparison.method}


def figures_of(comparison: Comparison) -> dict[str, float]:
    evaluation = comparison.evaluation
    return {
        "accuracy": evaluation.accuracy,
        "chance": 1 / len(comparison.states),
        "low": evaluation.interval[0],
        "high": evaluation.interval[1],
        "p_value": evaluation.p_value,
        "leave_one_out": comparison.leave_one_out,
        "windows": int(evaluation.confusion.sum()),
    }


def _accuracy(study: StateStudy) -> pd.DataFrame:
    return pd.DataFrame(_which(each) | figures_of(each) for each in study.compare())


def _confusion(study: StateStudy) -> pd.DataFrame:
    return pd.DataFrame(
        _which(each)
        | {"true": each.states[true], "estimated": each.states[estimated], "windows": windows}
        | {"share": windows / each.evaluation.confusion[true].sum()}
        for each in study.compare()
        for (true, estimated), windows in np.ndenumerate(each.evaluation.confusion)
    )


def _participants(study: StateStudy) -> pd.DataFrame:
    return pd.DataFrame(
        _which(each)
        | {"participant": participant, "windows": confusion.sum()}
        | {"accuracy": float(balanced_accuracy(confusion)) if confusion.any(axis=1).all() else np.nan}
        for each in study.compare()
        for participant, confusion in zip(each.participants, each.evaluation.confusions, strict=True)
    )


def _whose(each: PhaseWindows) -> dict[str, object]:
    return {"participant": each.participant, **trial_values(each.trial), "phase": each.phase.name}


def _phases(study: StateStudy) -> pd.DataFrame:
    return pd.DataFrame(
        _whose(each)
        | {"start_ms": each.phase.start_ms, "duration_ms": each.phase.end_ms - each.phase.start_ms}
        | {"fitting_windows": each.fitting, "windows": len(each.windows_ms)}
        for each in study.all_phases
    )


def _mixtures(study: StateStudy) -> pd.DataFrame:
    windows = [(each, window_ms) for each in study.phases for window_ms in each.windows_ms]
    return pd.DataFrame(
        _whose(each) | {"start_ms": start_ms, "end_ms": end_ms, "learned_state": state.name, "share": share}
        for (each, (start_ms, end_ms)), mixture in zip(windows, study.model.mixtures, strict=True)
        for state, share in zip(study.learned_states, mixture, strict=True)
    )


def _learned_states(study: StateStudy) -> pd.DataFrame:
    return pd.concat(
        (
            word_rows(study.settings.patterns.words).assign(
                learned_state=state.name, state_share=state.share, probability=words
            )
            for state, words in zip(study.learned_states, study.model.words, strict=True)
        ),
        ignore_index=True,
    )


STATE_TABLES: dict[str, Callable[[StateStudy], pd.DataFrame]] = {
    "accuracy": _accuracy,
    "confusion": _confusion,
    "participants": _participants,
    "phases": _phases,
    "mixtures": _mixtures,
    "learned_states": _learned_states,
}


def state_tables(study: StateStudy) -> list[str]:
    """The names of those that this study has."""
    of_triplets = ("mixtures", "learned_states")
    return [name for name in STATE_TABLES if "triplets" in study.methods or name not in of_triplets]


def state_table(study: StateStudy, what: str) -> pd.DataFrame:
    if what not in STATE_TABLES:
        raise GazewayError(f'There is no table "{what}". {suggest(what, STATE_TABLES)}')
    if what not in state_tables(study):
        raise GazewayError(f'The table "{what}" is of triplets, which take samples on catalogs.')
    return rounded_times(STATE_TABLES[what](study)).assign(simulated=study.simulated)
