"""`trial_summary`: one row for each trial, with its factors, its response, its answers and its gaze."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gazeway.analysis.aoi.choices import LOOKS, TrialChoice, TrialChoices, chosen_name, names_of
from gazeway.analysis.aoi.measures import measure
from gazeway.analysis.aoi.model import AOIs
from gazeway.analysis.gaze.on_screen import span_at
from gazeway.analysis.gaze.quality import trial_quality
from gazeway.analysis.results import Results
from gazeway.analysis.tables.choices import aoi_rows, decisions_of
from gazeway.analysis.tables.columns import Role, describe, typed, with_roles
from gazeway.analysis.tables.movements import saccades
from gazeway.analysis.tables.rows import TRIAL_COLUMNS, of_session, trial_values, with_verdicts
from gazeway.analysis.trials import TrialResult
from gazeway.core.text import folded
from gazeway.sessions.model import Answer, Session, Trial

NAME = "trial_summary"
_RESPONSE = ("trial_task", "target", "response", "correct", "response_time_ms", "chosen")
_CHOSEN = ("chosen_position", "chosen_category", "chosen_layer", "chosen_feature_id")
_LOOKS = (*(f"{look}_aoi" for look in LOOKS), *(f"{look}_is_chosen" for look in LOOKS))
_GAZE = ("fixations", "mean_fixation_ms", "mean_saccade_deg", "scan_path_deg")
# A session has these only where it has a value.
_OPTIONAL = (
    *(
        "answer_time_ms",
        "way_m",
        "shortest_way_m",
        "detour",
        "offered",
        *_CHOSEN,
        "target_first_look_ms",
        "target_dwell_ms",
    ),
    "edited_fixations",
    *(f"mean_pupil_{unit}" for unit in ("mm", "px", "arbitrary")),
)
_WHOSE = ("participant", "group", "session", "condition", "simulated", *TRIAL_COLUMNS)
_VERDICT = ("included", "response_included", "decided_by", "decision_reason")
_OWN = {*_WHOSE, *_VERDICT, *_RESPONSE, *_LOOKS, *_GAZE, *_OPTIONAL, "duration_ms"}

# The levels whose AOIs each get a column of dwell, if a stimulus has no more than _MOST_GROUPS of them.
_GROUP_LEVELS = ("attribute", "group", "drawn", "furniture", "category", "layer")
_MOST_GROUPS = 12
_NOBODYS_QUESTION = ("markers", "credit", "scroll bar")
# Not 007, which is a code.
_NUMBER = re.compile(r"[-+]?(0|[1-9]\d{0,14})(\.\d+)?")
_YES_NO = {
    **dict.fromkeys(("1", "true", "yes", "correct", "wahr", "vrai"), True),
    **dict.fromkeys(("0", "false", "no", "incorrect", "falsch", "faux"), False),
}


def column_of(name: str, role: Role) -> str:
    """The column of a user's factor or question: its own name, unless that is one of the summary's."""
    is_taken = folded(name) in _OWN or re.fullmatch(r"chosen_.+|dwell_.+_ms", name)
    return f"{name}_{role}" if is_taken else name


def trial_levels(session: Session, trial: Trial) -> dict[str, tuple[Role, str]]:
    """By column, the role and the value of a trial's factors and answers, and of its participant's."""
    found: dict[str, tuple[Role, str]] = {}
    for name, level in trial.factors.items():
        is_free = name == "condition" and not session.header.plan.condition
        found[name if is_free else column_of(name, "factor")] = "factor", level
    factors = {name for each in session.header.plan.trials for name in each.factors}
    given: list[tuple[Role, Sequence[Answer]]] = [("answer", trial.answers), ("participant", session.answers)]
    for role, answers in given:
        for each in answers:
            if not (each.question == "correct" and _told_correct(trial) is not None):
                name = column_of(each.question, "answer") + "_answer" * (each.question in factors)
                # Two pages may ask one question, as before and after the trials.
                found[f"{name}_{each.page}" if name in found else name] = role, each.answer
    return found


def is_named(column: str, names: Iterable[str]) -> bool:
    """Whether the user means this column of answers by one of these names."""
    return any(folded(column) in (folded(name), folded(column_of(name, "answer"))) for name in names)


def trial_factors(session: Session, trial: Trial, named: Sequence[str]) -> dict[str, str]:
    """A trial's level of each factor, among which are the answers that the user has `named`."""
    found = trial_levels(session, trial).items()
    return {
        name: level for name, (role, level) in found if level and (role == "factor" or is_named(name, named))
    }


def _told_correct(trial: Trial) -> bool | None:
    """Imported responses may say themselves whether they were right."""
    said = (each.answer for each in trial.answers if each.question == "correct")
    return _YES_NO.get(folded(next(said, ""))) if trial.correct is None else None


def _users_values(session: Session) -> tuple[pd.DataFrame, dict[str, Role]]:
    found = [trial_levels(session, trial) for trial in session.trials]
    roles = {name: role for own in found for name, (role, _) in own.items()}
    columns = {}
    for name, role in roles.items():
        texts = [own[name][1] or None if name in own else None for own in found]
        if role != "factor" and all(_NUMBER.fullmatch(text) for text in texts if text):
            is_whole = not any("." in text for text in texts if text)
            numbers = [float(text) if text else None for text in texts]
            columns[name] = pd.Series(numbers, dtype="Int64" if is_whole else float)
        else:
            columns[name] = pd.Series(texts, dtype="string")
    return pd.DataFrame(columns, pd.RangeIndex(len(found))), roles


def _response(decision: TrialChoice) -> dict[str, Any]:
    trial, phase, response = decision.trial, decision.phase, decision.response
    graded_ms = [each.response_time_ms for each in trial.answers if each.correct is not None]
    found = trial_values(trial) | {
        "trial_task": phase.task if phase else "",
        "target": trial.target,
        "correct": _told_correct(trial) if trial.correct is None else trial.correct,
        "chosen": chosen_name(response),
        "offered": len(decision.offered) or None,
        "answer_time_ms": sum(graded_ms) if graded_ms else None,
        "duration_ms": sum(each.end_ms - each.start_ms for each in trial.phases),
    }
    if phase and response:
        found |= {"response": response.value, "response_time_ms": response.time_ms(phase)}
    if trial.ways and trial.ways[-1].reached:
        way_m, shortest_m = trial.ways[-1].length_m, trial.ways[-1].shortest_m
        found |= {"way_m": way_m, "shortest_way_m": shortest_m}
        found["detour"] = round(way_m / shortest_m - 1, 6) + 0.0 if shortest_m else None
    return found


def _chosen(decisions: TrialChoices) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Role]]:
    """Where each choice stood, and its attributes."""
    known = {at: each for at, each in enumerate(decisions.each) if len(each.chosen) == 1}
    found = aoi_rows([(each.aois, each.chosen) for each in known.values()])
    names, attributes = (each.set_axis(list(known)) for each in found)
    on_map = names["level"] == "feature"
    places = {
        "chosen_position": names["position"],
        "chosen_category": names["parent"].mask(on_map),
        "chosen_layer": names["layer"],
        "chosen_feature_id": names["feature_id"].where(on_map),
    }
    attributes = attributes.rename(
        columns=lambda name: f"chosen_{name}" + "_attribute" * (f"chosen_{name}" in _OWN)
    )
    # A feature's numbers are often codes, of which a mean says nothing.
    roles: dict[str, Role] = {
        str(name): "product" if values[~on_map].notna().any() else "feature"
        for name, values in attributes.items()
    }
    return pd.DataFrame(places), attributes, roles


def _mean(values: Any) -> float:
    return float(values.mean()) if len(values) else np.nan


def _pupil(session: Session, result: TrialResult) -> float:
    """The mean of each eye's mean during fixations, which leaves out blinks."""
    fixations, gaze = result.fixations, result.gaze
    inside = span_at(gaze.t_ms, list(zip(fixations.start_ms, fixations.end_ms, strict=True))) >= 0
    eyes = (session.samples.rows[f"{eye}_pupil"][gaze.rows[inside & gaze.valid]] for eye in ("left", "right"))
    return _mean(np.array([own[own > 0].mean(dtype=float) for own in eyes if (own > 0).any()]))


def _gaze(session: Session, result: TrialResult, decisions: TrialChoices, at: int) -> dict[str, Any]:
    steps, decision = saccades(result), decisions.each[at]
    found = {
        "fixations": len(result.fixations),
        "mean_fixation_ms": _mean(result.fixations.duration_ms),
        "mean_saccade_deg": _mean(steps["amplitude_deg"][~steps["interrupted"]]),
        "scan_path_deg": steps["amplitude_deg"].sum() if len(result.fixations) else np.nan,
        f"mean_pupil_{session.header.tracker.pupil_unit or 'arbitrary'}": _pupil(session, result),
        "edited_fixations": int(result.edited.sum()) if result.settings.edits else None,
    }
    for look, of_trial in decisions.looks.items():
        if (aoi := of_trial.get(at)) is not None:
            found[f"{look}_aoi"] = names_of(decision.aois).aoi[aoi]
            found[f"{look}_is_chosen"] = aoi in decision.chosen if decision.is_choice else None
    if len(decision.target):
        found["target_first_look_ms"] = decisions.on_target["first_look_ms"].get(at)
        found["target_dwell_ms"] = decisions.on_target["dwell_ms"].get(at, 0.0)
    return found


def dwell_column(aoi: str) -> str:
    return f"dwell_{'_'.join(aoi.split())}_ms"


def _dwell_columns(aois: AOIs) -> dict[int, str]:
    """By AOI, the column that holds its dwell. A drawn AOI that is in a group has none of its own."""
    names, found = names_of(aois), dict[int, str]()
    for level in (each for each in _GROUP_LEVELS if each in names.levels):
        own = np.flatnonzero(names.level == level)
        if level == "drawn" and "group" in names.levels:
            own = own[aois.frame["parent"].to_numpy(object)[own] == ""]
        if len(own) <= _MOST_GROUPS:
            listed = (aoi for aoi in own if level != "furniture" or names.aoi[aoi] not in _NOBODYS_QUESTION)
            found |= {int(aoi): dwell_column(names.aoi[aoi]) for aoi in listed}
    return found


def _dwell(decisions: TrialChoices, measured: Iterable[int]) -> pd.DataFrame:
    """Dwell on each group of AOIs: 0 if it was not looked at, and missing where the stimulus lacks it."""
    of_stimulus = {aois: _dwell_columns(aois) for aois in {decisions.each[at].aois for at in measured}}
    columns = {at: of_stimulus[decisions.each[at].aois] for at in measured}
    found = {at: dict.fromkeys(own.values(), 0.0) for at, own in columns.items()}
    rows = decisions.rows
    column = [columns.get(at, {}).get(aoi) for at, aoi in zip(rows["trial"], rows["aoi"], strict=True)]
    if any(column):
        # A map's own legend and one drawn over it are one.
        rows = rows.assign(column=column).drop_duplicates(["trial", "fixation", "column"])
        dwell_ms = measure(rows, ["trial", "column"], ["dwell_ms"])["dwell_ms"]
        for (at, name), own_ms in zip(dwell_ms.index, dwell_ms, strict=True):
            found[at][name] = own_ms
    return pd.DataFrame(list(found.values()), list(found), dtype=float)


def _own_columns(rows: pd.DataFrame, always: Sequence[str]) -> pd.DataFrame:
    rows = rows.reindex(columns=[*always, *(name for name in _OPTIONAL if name in rows)])
    rows = typed(rows, describe(rows, NAME))
    return rows.drop(columns=[name for name in _OPTIONAL if name in rows and rows[name].isna().all()])


def summary_rows(results: Results, measured: Mapping[int, TrialResult]) -> pd.DataFrame:
    """The summary, before `with_verdicts`. Only the trials in `measured`, by number, get measures of gaze."""
    session, decisions = results.session, decisions_of(results)
    seen = {at: measured[each.number] for at, each in enumerate(session.trials) if each.number in measured}
    (users, roles), (places, attributes, of_chosen) = _users_values(session), _chosen(decisions)
    responses = _own_columns(
        pd.DataFrame(map(_response, decisions.each)).join(places), [*TRIAL_COLUMNS, "duration_ms", *_RESPONSE]
    )
    gaze = pd.DataFrame([_gaze(session, result, decisions, at) for at, result in seen.items()], list(seen))
    dwell, factors = _dwell(decisions, seen), [name for name, role in roles.items() if role == "factor"]
    parts = [
        responses[list(TRIAL_COLUMNS)].assign(included=True, response_included=True),
        users[factors].drop(columns="condition", errors="ignore"),
        responses.drop(columns=list(TRIAL_COLUMNS)),
        attributes,
        users.drop(columns=factors),
        _own_columns(gaze, [*_LOOKS, *_GAZE]),
        dwell,
        pd.DataFrame({"decided_by": "", "decision_reason": ""}, responses.index),
    ]
    rows = of_session(session, pd.concat([part.reindex(responses.index) for part in parts], axis=1))
    if roles.pop("condition", None):
        rows["condition"] = users["condition"].fillna("")
    return with_roles(rows, roles | of_chosen | dict.fromkeys(map(str, dwell.columns), "dwell"))


def summary_for_study(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    """A study analyses only the trials that it includes, and adds its own verdicts."""
    return summary_rows(results, {each.trial.number: each for each in results.trials})


def summary_table(results: Results, _methods: Sequence[str]) -> pd.DataFrame:
    session, settings = results.session, results.settings
    judged = settings.selection.judge(session.header.participant, trial_quality(session, settings))
    # Practice and earlier attempts do not count, but nothing is wrong with their gaze.
    sound = set(
        judged.loc[judged["included"] | (judged["usable"] & (judged["decided_by"] == "design")), "trial"]
    )
    rows = summary_rows(
        results, {each.trial.number: each for each in results.trials if each.trial.number in sound}
    )
    return with_verdicts(rows, judged)
