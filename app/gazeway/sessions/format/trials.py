"""Reading the trials of a finished session, with all that the participant did in them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

import h5py
import numpy as np

from gazeway.core.plan import Plan, PlannedTrial
from gazeway.core.view import View
from gazeway.sessions import model
from gazeway.sessions.format.datasets import read_records
from gazeway.sessions.format.layout import BOUNDS_COLUMNS, BOX_COLUMNS
from gazeway.sessions.format.values import Record, restore


def read_trials(file: h5py.File, plan: Plan) -> tuple[model.Trial, ...]:
    """Every attempt, in order of time."""
    rows: dict[tuple[str, int], list[Record]] = defaultdict(list)
    for table in ("phases", "cut_phases", "responses", "answers", "views", "ways"):
        for row in read_records(file, table):
            rows[table, row["trial"]].append(row)

    def trial(row: Record) -> model.Trial:
        number, planned = row["trial"], plan.trials[row["plan_index"]]
        read = restore(
            model.Trial,
            row | {"number": number},
            phases=tuple(restore(model.Phase, phase) for phase in rows["phases", number]),
            cut_phases=tuple(restore(model.Phase, phase) for phase in rows["cut_phases", number]),
            responses=tuple(map(_response, rows["responses", number])),
            answers=tuple(map(_answer, rows["answers", number])),
            views=tuple(map(_view, rows["views", number])),
            ways=tuple(map(_way, rows["ways", number])),
            factors=planned.factors,
            target=planned.target,
        )
        return replace(read, correct=_is_correct(read, planned))

    return _with_showings(map(trial, read_records(file, "trials")))


def read_page_answers(file: h5py.File) -> tuple[model.Answer, ...]:
    """The answers given on pages that stand alone. Of two to one question, the later counts."""
    answers = (_answer(row) for row in read_records(file, "answers") if row.get("page"))
    return tuple({(each.page, each.question): each for each in answers}.values())


def _is_correct(trial: model.Trial, planned: PlannedTrial) -> bool | None:
    """Time that ran out before a click counts as wrong. A question that was skipped leaves it open."""
    if trial.outcome not in ("completed", "repeated") or len(trial.phases) < len(planned.phases):
        return None
    verdicts = [each.correct for each in trial.answers if each.correct is not None]
    is_open = len(verdicts) < sum(bool(question.right) for question in planned.questions)
    if planned.target and any(phase.until == "click" and phase.task != "plan" for phase in planned.phases):
        clicks = [each.correct for each in trial.responses if each.correct is not None]
        verdicts.append(bool(clicks) and clicks[-1])
    # With no time limit everyone reaches B, which would only dilute the other trials' verdicts.
    if trial.ways and any(phase.task == "plan" and phase.duration_s for phase in planned.phases):
        verdicts.append(trial.ways[-1].reached)
    return None if not verdicts or (is_open and all(verdicts)) else all(verdicts)


def _point(row: Record, frame: str) -> tuple[float, float] | None:
    return None if math.isnan(row.get(f"x_{frame}", math.nan)) else (row[f"x_{frame}"], row[f"y_{frame}"])


def _verdict(row: Record) -> bool | None:
    return None if math.isnan(row.get("correct", math.nan)) else bool(row["correct"])


def _response(row: Record) -> model.Response:
    return restore(
        model.Response, row, xy_px=_point(row, "px"), xy_map=_point(row, "map"), correct=_verdict(row)
    )


def _answer(row: Record) -> model.Answer:
    return restore(model.Answer, row, correct=_verdict(row))


def _way(row: Record) -> model.Way:
    xy_map = np.array(row["points_map"].split(), float).reshape(-1, 2)
    return restore(model.Way, row, xy_map=xy_map, goal_map=(row["goal_x_map"], row["goal_y_map"]))


def _view(row: Record) -> tuple[float, View]:
    boxes = {"bounds_map": BOUNDS_COLUMNS, "viewport_px": BOX_COLUMNS}
    return float(row["t_ms"]), restore(View, {box: [row[c] for c in boxes[box]] for box in boxes})


def _with_showings(trials: Iterable[model.Trial]) -> tuple[model.Trial, ...]:
    """Number the showings of each phase."""
    marked = []
    shown: Counter[tuple[str, str]] = Counter()
    for trial in trials:
        cut = []
        for phase in trial.cut_phases:
            shown[trial.name, phase.name] += 1
            cut.append(replace(phase, showing=shown[trial.name, phase.name]))
        phases = tuple(replace(phase, showing=shown[trial.name, phase.name] + 1) for phase in trial.phases)
        shown.update({(trial.name, phase.name) for phase in phases})
        marked.append(replace(trial, phases=phases, cut_phases=tuple(cut)))
    return tuple(marked)
