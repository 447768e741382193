"""A study's user states as tables and as JSON."""

import json
import math
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from gazeway.analysis.settings import PATTERNS, STATES
from gazeway.analysis.states import Comparison, StateStudy
from gazeway.analysis.windows import PhaseWindows
from gazeway.catalog.evaluation import balanced_accuracy
from gazeway.core.files import check_replaceable, enter_in_ledger, writing_output
from gazeway.exports.catalog_tables import word_rows
from gazeway.exports.columns import with_description
from gazeway.exports.formats import write_table
from gazeway.exports.rows import rounded_times, trial_values


def _which(comparison: Comparison) -> dict[str, object]:
    return {"states": " vs ".join(comparison.states), "method": comparison.method}


def _figures(comparison: Comparison) -> dict[str, float]:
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
    return pd.DataFrame(_which(each) | _figures(each) for each in study.compare())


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
            word_rows().assign(learned_state=state.name, state_share=state.share, probability=words)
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


def state_table(study: StateStudy, what: str) -> pd.DataFrame:
    return rounded_times(STATE_TABLES[what](study)).assign(simulated=study.simulated)


def states_json(study: StateStudy) -> str:
    comparisons = list(study.compare())
    of_all = [each for each in comparisons if each.states == study.states]
    report = {
        "accuracy": {each.method: each.evaluation.accuracy for each in of_all},
        "leave_one_out": {each.method: each.leave_one_out for each in of_all},
        "simulated": study.simulated,
        "states": study.states,
        "participants": study.participants,
        "notes": study.notes,
        "comparisons": [
            {"states": each.states, "method": each.method}
            | {name: None if math.isnan(value) else value for name, value in _figures(each).items()}
            | {"confusion": each.evaluation.confusion.tolist()}
            for each in comparisons
        ],
        "learned_states": [
            {"name": state.name, "share": state.share, "activities": dict(state.activities)}
            for state in study.learned_states
        ],
        "parameters": {name: study.settings.parameters(name).model_dump() for name in (PATTERNS, STATES)},
        "correction": study.settings.correction,
        "software_version": version("gazeway"),
    }
    return json.dumps(report, indent=2)


def export_states(study: StateStudy, folder: Path) -> None:
    """Every table, and states.json with the parameters that gave them."""
    paths, record = {what: folder / f"states-{what}.csv" for what in STATE_TABLES}, folder / "states.json"
    check_replaceable(record, *(each for path in paths.values() for each in with_description(path)))
    # An old record is known only by the tables, which are replaced first.
    if record.is_file():
        enter_in_ledger(record)
    for what, path in paths.items():
        write_table(state_table(study, what), path, what)
    with writing_output(record) as draft:
        draft.write_text(states_json(study), encoding="utf-8")
