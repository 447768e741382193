"""A study's user states as files."""

import json
import math
from importlib.metadata import version
from pathlib import Path

from gazeway.analysis.settings import PATTERNS, STATES
from gazeway.analysis.states import StateStudy
from gazeway.analysis.tables.states import figures_of, state_table, state_tables
from gazeway.core.files import check_replaceable, enter_in_ledger, writing_output
from gazeway.exports.descriptions import with_description
from gazeway.exports.formats import write_table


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
            | {name: None if math.isnan(value) else value for name, value in figures_of(each).items()}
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
    paths, record = (
        {what: folder / f"states-{what}.csv" for what in state_tables(study)},
        folder / "states.json",
    )
    check_replaceable(record, *(each for path in paths.values() for each in with_description(path)))
    # An old record is known only by the tables, which are replaced first.
    if record.is_file():
        enter_in_ledger(record)
    for what, path in paths.items():
        write_table(state_table(study, what), path, what)
    with writing_output(record) as draft:
        draft.write_text(states_json(study), encoding="utf-8")
