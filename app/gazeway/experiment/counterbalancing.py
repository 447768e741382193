"""Make two versions of a draft's trial, and deal them out among the participants."""

from copy import deepcopy
from typing import Any

from gazeway.core.errors import GazewayError
from gazeway.experiment.arranging import Values, free_name, tables_of, trial_lists, value_at, written_out
from gazeway.experiment.draft import Draft
from gazeway.experiment.mistakes import Place
from gazeway.experiment.restyling import listed


def counterbalance(draft: Draft, place: Place, other: str, factor: str) -> None:
    """Show half the participants this trial as it is, and the others the same on the stimulus `other`.

    The halves are the conditions `FACTOR-1` and `FACTOR-2`, crossed with those that the study has. They take
    turns at each level, so one such trial varies the factor between participants, and several vary it within.
    """
    values = written_out(draft)
    trial, trials = value_at(values, place), [each for own in trial_lists(values).values() for each in own]
    if "name" in trial and sum(each.get("name") == trial["name"] for each in trials) > 1:
        raise GazewayError("This trial has versions already. Remove the others first, or give it a new name.")
    halves = [f"{factor.replace(',', '').replace('+', '')}-{number}" for number in (1, 2)]
    if not any(halves[0] in _parts(each) for each in listed(values.get("conditions", []))):
        _cross(values, halves)

    known = {str(each.get("stimulus")): level for each in trials if (level := _level(each, factor))}
    level = _level(trial, factor) or known.get(trial["stimulus"]) or "AB"[known.get(other) == "A"]
    other_level = known[other] if known.get(other, level) != level else "AB"[level == "A"]
    of_first_half = [
        _level(each, factor)
        for each in trials
        if each is not trial and any(halves[0] in _parts(one) for one in listed(each.get("conditions", [])))
    ]
    if of_first_half.count(level) > of_first_half.count(other_level):
        halves.reverse()

    names = [str(each.get("name")) for each in trials]
    trial.setdefault("name", free_name(str(trial.get("target") or trial["stimulus"]), names))
    shown_to = [_parts(each) - {*halves} for each in listed(trial.get("conditions") or values["conditions"])]
    twin = deepcopy(trial) | {"stimulus": other}
    for version, own, half in ((trial, level, halves[0]), (twin, other_level, halves[1])):
        version["factors"] = version.get("factors", {}) | {factor: own}
        version["conditions"] = [each for each in values["conditions"] if _parts(each) ^ {half} in shown_to]
    beside, after = value_at(values, place[:-1]), int(place[-1]) + 1
    # The plain trial that came with the other stimulus has no more use.
    beside[after:] = [twin, *(each for each in beside[after:] if each != {"stimulus": other})]
    draft.replace(values)


def _parts(condition: object) -> set[str]:
    return set(str(condition).split("+"))


def _level(trial: Values, factor: str) -> Any:
    return trial.get("factors", {}).get(factor)


def _cross(values: Values, halves: list[str]) -> None:
    """Split each condition in two, wherever it is named."""
    tables = tables_of(values)
    for table in (*tables, *(page for each in tables for page in each.get("pages", []))):
        if named := listed(table.get("conditions", [])):
            table["conditions"] = [f"{each}+{half}" for half in halves for each in named]
    for catalog in values.get("catalogs", {}).values():
        for key in {"condition_sheets", "condition_columns"} & catalog.keys():
            own = catalog[key]
            catalog[key] = {f"{each}+{half}": deepcopy(own[each]) for half in halves for each in own}
    values["conditions"] = values.get("conditions") or list(halves)
