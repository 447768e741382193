"""The one list of a study's tables: its own, and those of its sessions, stacked."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from gazeway.analysis.aoi.measures import Unseen
from gazeway.analysis.study.dwell import dwell_contrasts
from gazeway.analysis.study.run import StudyResults
from gazeway.analysis.study.scan_paths import similarity_parts, typical_paths
from gazeway.analysis.study.session_tables import batched, united
from gazeway.analysis.tables.attention import AOIS, FEATURES, STREETS, AOIColumns, taken
from gazeway.analysis.tables.columns import USERS_OWN, Column, describe, with_missing_values
from gazeway.analysis.tables.registry import TABLES
from gazeway.analysis.tables.rows import labelled
from gazeway.analysis.tables.states import STATE_TABLES, state_table, state_tables
from gazeway.core.errors import GazewayError, suggest
from gazeway.core.text import number_text


@dataclass(frozen=True)
class StudyTable:
    # It completes "A row for each".
    row: str
    # Gives it in pieces.
    build: Callable[[StudyResults], Iterable[pd.DataFrame]]


def _means(results: StudyResults, *, about: AOIColumns, unseen: Unseen) -> Iterator[pd.DataFrame]:
    for number, stimulus in enumerate(results.stimuli):
        # The first gives the columns of a table with no rows.
        if not (number and about.levels) or set(about.levels) & set(stimulus.levels):
            found = [each.measures(about.levels, unseen) for each in stimulus.attention.values()]
            rows = pd.DataFrame({name: np.concatenate([each[name] for each in found]) for name in found[0]})
            whose = pd.DataFrame(stimulus.attention.keys(), columns=["phase", "group"])
            whose = labelled(whose, {"simulated": results.simulated, "stimulus": stimulus.name})
            whose = taken(whose, pd.Series(np.repeat(whose.index, [len(each["aoi"]) for each in found])))
            yield pd.concat([whose, stimulus.named(rows, about)], axis=1)


def _of_states(results: StudyResults, *, name: str) -> list[pd.DataFrame]:
    return (
        [state_table(results.states, name)] if results.states and name in state_tables(results.states) else []
    )


def _marked(
    build: Callable[[StudyResults], Iterable[pd.DataFrame]],
) -> Callable[[StudyResults], Iterator[pd.DataFrame]]:
    """Have a table say whether its gaze is simulated."""
    return lambda results: (
        labelled(rows, {"simulated": results.simulated}) for rows in batched(build(results))
    )


STUDY_TABLES = {
    "contrasts": StudyTable(
        "factor, pair of its levels and measure: the difference and its test",
        _marked(lambda results: [results.findings.contrasts]),
    ),
    "task_contrasts": StudyTable(
        "task and contrast, where a factor spans several tasks",
        _marked(
            lambda results: (
                labelled(own.contrasts, {"trial_task": task})
                for task, own in results.findings.by_task.items()
            )
        ),
    ),
    "dwell_contrasts": StudyTable(
        "pair of kinds of region, or of groups of AOIs: the difference in dwell and its test",
        _marked(lambda results: [dwell_contrasts(results)]),
    ),
    "participant_means": StudyTable(
        "factor, level, participant and measure: what the contrasts compare",
        _marked(lambda results: [results.findings.means]),
    ),
    "study_choices": StudyTable(
        "product, position and value of an attribute: how often it was chosen, overall and by factor",
        _marked(lambda results: [results.findings.choice_shares]),
    ),
    "study_looks": StudyTable(
        "first, last and longest look: how often it was at the choice, overall and by factor",
        _marked(lambda results: [results.findings.look_shares]),
    ),
    "study_cascade": StudyTable(
        "tenth of a second before the choice: the share of gaze on it, overall and by factor",
        _marked(lambda results: [results.findings.cascade]),
    ),
    "path_similarity": StudyTable(
        "stimulus, phase and pair of participants: how alike their scan paths are",
        _marked(lambda results: similarity_parts(results.attention)),
    ),
    "typical_paths": StudyTable(
        "stimulus, phase and group: the most typical scan path",
        _marked(lambda results: [typical_paths(results.attention)]),
    ),
    "study_aois": StudyTable(
        "stimulus, phase, group and AOI, at every level", partial(_means, about=AOIS, unseen="few")
    ),
    "study_features": StudyTable(
        "stimulus, phase, group and feature or item", partial(_means, about=FEATURES, unseen="all")
    ),
    "study_streets": StudyTable(
        "stimulus, phase, group and street", partial(_means, about=STREETS, unseen="all")
    ),
    "quality": StudyTable(
        "attempt, with its figures, whether it is included, and why not",
        lambda results: [results.inclusion.trials],
    ),
    **{f"states-{name}": StudyTable("", partial(_of_states, name=name)) for name in STATE_TABLES},
}
# In Python, a study's features and streets are its means, and their files' rows have other names.
_PYTHON_NAMES = {
    "features": "study_features",
    "streets": "study_streets",
    "session_features": "features",
    "session_streets": "streets",
}


def file_name_of(name: str) -> str:
    """The name of the files of the table that Python calls `name`."""
    known = [*_PYTHON_NAMES, *STUDY_TABLES, *TABLES]
    if name not in known:
        raise GazewayError(f'A study has no table "{name}". {suggest(name, known)}')
    return _PYTHON_NAMES.get(name, name)


def study_parts(results: StudyResults, name: str) -> tuple[list[Column], Iterable[pd.DataFrame]]:
    """A table's columns, and its rows in pieces that may lack some. A table with no rows has neither."""
    if name not in STUDY_TABLES:
        columns = results.session_tables.columns(name)
        return columns, (_spelt_alike(part, columns) for part in results.session_tables.parts(name))
    parts = list(batched(STUDY_TABLES[name].build(results)))
    columns = united(describe(part, name.removeprefix("states-")) for part in parts)
    return columns, [_spelt_alike(part, columns) for part in parts]


def _spelt_alike(rows: pd.DataFrame, columns: list[Column]) -> pd.DataFrame:
    """A user's column may have numbers on one stimulus and text on another. Then 2 is "2" on both."""

    def spelt(value: object) -> str:
        return number_text(value) if isinstance(value, float) else str(value)

    texts = [
        each.name for each in columns if each.kind == "text" and (each.role or each.meaning == USERS_OWN)
    ]
    mixed = [name for name in texts if name in rows and not isinstance(rows[name].dtype, pd.StringDtype)]
    if mixed:
        rows = rows.copy(deep=False)
        for name in mixed:
            rows[name] = rows[name].astype(object).map(spelt, na_action="ignore").astype("str")
    return rows


def study_table(results: StudyResults, name: str) -> pd.DataFrame:
    columns, parts = study_parts(results, name := file_name_of(name))
    if not columns and name in STUDY_TABLES:
        return next(iter(STUDY_TABLES[name].build(results)), pd.DataFrame())
    rows = pd.concat(parts, ignore_index=True) if columns else pd.DataFrame()
    return with_missing_values(rows[[column.name for column in columns]])
