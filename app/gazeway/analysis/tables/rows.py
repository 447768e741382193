"""The columns that say whose a row is, and of which trial."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from gazeway.sessions.model import Session, Trial

TRIAL_COLUMNS = ("trial", "trial_name", "attempt", "repeat", "outcome", "practice", "block", "stimulus")
# Subtracting clock readings leaves noise such as 3399.9999999999773.
TIME_DECIMALS = 6


def trial_values(trial: Trial) -> dict[str, object]:
    values = (
        trial.number,
        trial.name,
        trial.attempt,
        trial.seen_before,
        trial.outcome,
        trial.practice,
        trial.block,
        trial.stimulus,
    )
    return dict(zip(TRIAL_COLUMNS, values, strict=True))


def labelled(rows: pd.DataFrame, labels: Mapping[str, object]) -> pd.DataFrame:
    """Put these values in a table's first columns."""
    replaced = [name for name in labels if name in rows]
    rows = rows.drop(columns=replaced) if replaced else rows.copy(deep=False)
    for place, (name, value) in enumerate(labels.items()):
        # pandas would convert a text once for each row.
        own = pd.Series([value]).array.take(np.zeros(len(rows), int)) if isinstance(value, str) else value
        rows.insert(place, name, own)
    return rows


def with_verdicts(rows: pd.DataFrame, judged: pd.DataFrame) -> pd.DataFrame:
    """Say of each row whether its trial's gaze counts, and its responses. `judged` is `Selection.judge`'s."""
    own = judged.set_index("trial").reindex(rows["trial"]).set_axis(rows.index)
    return rows.assign(
        included=own["included"],
        response_included=own["included"] | (own["decided_by"] == "rule"),
        **{name: own[name] for name in ("decided_by", "decision_reason") if name in rows},
    )


def rounded_times(rows: pd.DataFrame) -> pd.DataFrame:
    times = (name for name, dtype in rows.dtypes.items() if str(name).endswith("_ms") and dtype.kind == "f")
    return rows.assign(**{str(name): rows[name].round(TIME_DECIMALS) for name in times})


def of_session(session: Session, rows: pd.DataFrame) -> pd.DataFrame:
    """Every row says whose it is, so that the tables of a study can simply be stacked."""
    header = session.header
    whose = {
        "participant": header.participant,
        "condition": header.plan.condition,
        "simulated": header.tracker.simulated,
    }
    return labelled(rounded_times(rows), whose)


def stacked(session: Session, parts: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> pd.DataFrame:
    """Stack parts whose columns are arrays or single values. A column that a part lacks is empty there."""
    # One frame for each set of columns takes a fraction of the time of one for each part.
    frames = []
    sized = ((part, max(len(each) for each in part.values() if np.ndim(each))) for part in parts if part)
    for names, alike in groupby((each for each in sized if each[1]), lambda each: tuple(each[0])):
        own, counts = zip(*alike, strict=True)
        frames.append(pd.DataFrame({name: _column([part[name] for part in own], counts) for name in names}))
    rows = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
    return of_session(session, rows.reindex(columns=list(columns)))


def _column(pieces: list[Any], counts: Sequence[int]) -> Any:
    if not np.ndim(pieces[0]):
        return pd.Series(pieces).repeat(counts).array
    if isinstance(pieces[0], np.ndarray):
        return np.concatenate(pieces)
    return pd.concat(map(pd.Series, pieces)).array
