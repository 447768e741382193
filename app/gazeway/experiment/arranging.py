"""Add, rename, move and remove a draft's stimuli, blocks and trials, each in one undoable step.

A trial's place is ("trials", i) or ("blocks", b, "trials", i). Those that change one return the new place.
"""

from collections.abc import Collection
from contextlib import suppress
from copy import deepcopy
from dataclasses import asdict
from itertools import count
from typing import Any

from pydantic import ValidationError

from gazeway.core.errors import GazewayError
from gazeway.core.wording import Wording
from gazeway.experiment import restyling
from gazeway.experiment.definition import STIMULUS_KINDS, ExperimentConfig
from gazeway.experiment.draft import Draft
from gazeway.experiment.mistakes import Place
from gazeway.experiment.trials import usual_phases

Values = dict[str, Any]


def can_arrange(values: Values) -> bool:
    """Whether lists and tables stand where they belong, whatever they hold."""

    def fits(table: Any) -> bool:
        if not isinstance(table, dict):
            return False
        lists = [table.get(key, []) for key in ("blocks", "trials", "phases", "questions", "pages")]
        return all(isinstance(each, list) and all(map(fits, each)) for each in lists)

    kinds = [values.get(kind, {}) for kind in STIMULUS_KINDS]
    return fits(values) and all(isinstance(kind, dict) and all(map(fits, kind.values())) for kind in kinds)


def stimulus_kinds(values: Values) -> dict[str, str]:
    return {name: kind for kind in STIMULUS_KINDS for name in values.get(kind, {})}


def trial_lists(values: Values) -> dict[Place, list[Values]]:
    """The lists of trials, by the place of their block or () for the study's own.

    Trials that are only implied are filled in.
    """
    if not values.get("blocks"):
        values.pop("blocks", None)
        values.setdefault("trials", [{"stimulus": name} for name in stimulus_kinds(values)])
    own: dict[Place, list[Values]] = {(): values["trials"]} if "trials" in values else {}
    blocks = enumerate(values.get("blocks", []))
    return own | {("blocks", index): block.setdefault("trials", []) for index, block in blocks}


def written_out(draft: Draft) -> Values:
    values: Values = draft.get()
    trial_lists(values)
    return values


def value_at(values: Any, place: Place) -> Any:
    for key in place:
        values = values[key]
    return values


def stimulus_at(draft: Draft, place: Place) -> str:
    """The name of the stimulus that stands there, or that the trial there shows."""
    if place and place[0] in STIMULUS_KINDS:
        return str(place[1])
    return str(value_at(written_out(draft), place).get("stimulus", "")) if "trials" in place[:-1] else ""


def put(draft: Draft, place: Place, value: object, *, typing: bool = False) -> None:
    """Set a value, also in a trial that was only implied."""
    with draft.step(place if typing else None):
        if place[0] == "trials":
            draft.replace(written_out(draft))
        draft.set(place, value)


def inherited(values: Values, place: Place, key: str) -> tuple[Place | None, list[Values]]:
    """The nearest of a trial, its block and the study that gives `key`, and what it gives."""
    for depth in range(len(place), -1, -2):
        if key in (table := value_at(values, place[:depth])):
            return place[:depth], table[key]
    return None, []


def wording_of(draft: Draft) -> Wording:
    """The study's texts, as far as they can be read."""
    texts = draft.get("texts")
    own = tuple((name, str(text).strip()) for name, text in texts.items()) if isinstance(texts, dict) else ()
    return Wording(str(draft.get("language", default="en")).strip().lower(), own)


def page_names(values: Values) -> list[str]:
    return [str(page.get("name")) for table in tables_of(values) for page in table.get("pages", [])]


def factor_levels(values: Values) -> dict[str, list[str]]:
    """Each factor that the study has anywhere, with its levels."""
    levels: dict[str, dict[str, None]] = {}
    for factors in (table.get("factors") for table in tables_of(values)):
        for name, level in factors.items() if isinstance(factors, dict) else ():
            levels.setdefault(name, {})[str(level)] = None
    return {name: list(each) for name, each in levels.items()}


def tables_of(values: Values) -> list[Values]:
    """Those of the study, its blocks and its trials."""
    owners = [values, *values.get("blocks", [])]
    return [*owners, *(trial for owner in owners for trial in owner.get("trials", []))]


def default_phases_at(draft: Draft, place: Place) -> list[Values]:
    """Those that the trial there has when nothing names any. None for a block or the study."""
    if not (stimulus := stimulus_at(draft, place)):
        return []
    task = {"target": "x", "way": {"a": "x", "b": "x"}}
    return default_phases(draft.get(), stimulus, **{key: task[key] for key in task if draft.get(*place, key)})


def _has_route(maps: Values, name: str) -> bool:
    with suppress(GazewayError):
        return "route" in restyling.in_effect(maps, name)
    return False


def default_phases(values: Values, stimulus: str, **task: Any) -> list[Values]:
    """Those that a stimulus has when nothing names any, as they would be written."""
    kind = stimulus_kinds(values).get(stimulus, "pictures")
    alike = {
        "maps": {
            "layers": "x",
            "route": "x" if kind == "maps" and _has_route(values["maps"], stimulus) else None,
        },
        "catalogs": {"products": "x"},
        "pictures": "x",
    }
    keys = ExperimentConfig.model_validate({kind: {"x": alike[kind]}})
    with suppress(ValidationError):
        keys = ExperimentConfig.model_validate(
            {kind: {"x": alike[kind]}} | {key: values[key] for key in ("language", "texts") if key in values}
        )
    phases = usual_phases(keys, "x", **task)
    return [
        {key: each for key, each in asdict(phase).items() if each and key != "pan_zoom"} for phase in phases
    ]


def free_name(wanted: str, taken: Collection[str]) -> str:
    names = (wanted[:190] + (f"-{number}" if number > 1 else "") for number in count(1))
    return next(name for name in names if name not in taken)


def add_stimulus(draft: Draft, kind: str, name: str, keys: Values, near: Place = ()) -> Place:
    """Add a stimulus, and a trial that shows it."""
    values = written_out(draft)
    name = free_name(name, stimulus_kinds(values))
    values.setdefault(kind, {})[name] = keys
    _add_trial(values, name, near)
    draft.replace(values)
    return kind, name


def add_trial(draft: Draft, stimulus: str, near: Place = ()) -> Place:
    """Add a trial: after the one at `near`, or last in that block, or else last of all."""
    place = _add_trial(values := written_out(draft), stimulus, near)
    draft.replace(values)
    return place


def _add_trial(values: Values, stimulus: str, near: Place) -> Place:
    lists, kinds = trial_lists(values), stimulus_kinds(values)
    after_trial = near[-2:-1] == ("trials",) and near[:-2] in lists
    block = near[:-2] if after_trial else near if near and near in lists else list(lists)[-1]
    trials, trial = lists[block], dict[str, Any](stimulus=stimulus)
    others = {kinds.get(str(each.get("stimulus"))) for each in trials}
    if inherited(values, block, "phases")[1] and others and kinds[stimulus] not in others:
        # Those phases were written for another kind of stimulus.
        is_catalog = kinds[stimulus] == "catalogs"
        trial["phases"] = default_phases(values, stimulus) if is_catalog else [{"until": "key"}]
    index = int(near[-1]) + 1 if after_trial else len(trials)
    # The versions of a trial stay together, or their conditions would meet the new one at different times.
    while 0 < index < len(trials) and trials[index].get("name", "") == trials[index - 1].get("name"):
        index += 1
    trials.insert(index, trial)
    return *block, "trials", index


def add_block(draft: Draft) -> Place:
    """The first one takes the trials that there are."""
    values = written_out(draft)
    blocks = values.setdefault("blocks", [])
    name = free_name(f"Block {len(blocks) + 1}", [str(block.get("name")) for block in blocks])
    blocks.append({"name": name, "trials": values.pop("trials", [])})
    draft.replace(values, moving=True)
    return "blocks", len(blocks) - 1


def rename(draft: Draft, place: Place, name: str) -> Place:
    values, name = draft.get(), name.strip()
    if place[0] not in STIMULUS_KINDS:
        value_at(values := written_out(draft), place)["name"] = name or None
        draft.replace(values)
        return place
    kind, old = map(str, place)
    if not name or name == old:
        return place
    if name in stimulus_kinds(values):
        raise GazewayError(f'Another stimulus is named "{name}". Choose another name.')
    values[kind] = {name if each == old else each: keys for each, keys in values[kind].items()}
    if kind == "maps":
        restyling.follow_rename(values[kind], old, name)
    for table in (values, *values.get("blocks", [])):
        for trial in table.get("trials", []):
            if str(trial.get("stimulus")) == old:
                trial["stimulus"] = name
    draft.replace(values, moving=True)
    return kind, name


def duplicate(draft: Draft, place: Place) -> Place:
    values = written_out(draft)
    twin = deepcopy(value_at(values, place))
    if place[0] in STIMULUS_KINDS:
        return add_stimulus(draft, str(place[0]), str(place[1]), twin)
    everything = [*values.get("blocks", []), *(t for each in trial_lists(values).values() for t in each)]
    taken = [str(each.get("name")) for each in everything]
    pages = page_names(values)
    for each in (twin, *twin.get("trials", [])):
        if "name" in each:
            each["name"] = free_name(str(each["name"]), taken)
            taken.append(each["name"])
        for page in each.get("pages", []):
            if "name" in page:
                page["name"] = free_name(str(page["name"]), pages)
                pages.append(page["name"])
    value_at(values, place[:-1]).insert(index := int(place[-1]) + 1, twin)
    draft.replace(values)
    return *place[:-1], index


def remove(draft: Draft, place: Place) -> None:
    """A stimulus takes its trials with it, and so does a block."""
    is_stimulus = place[0] in STIMULUS_KINDS
    values = draft.get() if is_stimulus else written_out(draft)
    if place[0] == "maps":
        restyling.release(values["maps"], str(place[1]))
    del value_at(values, place[:-1])[place[-1]]
    for table in (values, *values.get("blocks", [])):
        if is_stimulus and "trials" in table:
            table["trials"] = [each for each in table["trials"] if str(each.get("stimulus")) != place[1]]
    if values.get("blocks") == []:
        del values["blocks"]
        values.setdefault("trials", [])
    if not stimulus_kinds(values) and values.get("trials") == []:
        del values["trials"]
    draft.replace(values)


def move(draft: Draft, place: Place, before: Place) -> Place:
    """Put a trial or a block where another is now. A list's length stands for its end."""
    values = written_out(draft) if place[-2] == "trials" else draft.get()
    source, target = value_at(values, place[:-1]), value_at(values, before[:-1])
    index = int(before[-1]) - (source is target and int(place[-1]) < int(before[-1]))
    target.insert(index, source.pop(place[-1]))
    draft.replace(values, moving=True)
    return *before[:-1], index


def one_trial(draft: Draft, place: Place) -> Draft:
    """A study of only this trial or stimulus, with what it inherits, and no validation."""
    values = written_out(draft)
    if place[0] in STIMULUS_KINDS:
        shown_at = (
            (*block, "trials", index)
            for block, trials in trial_lists(values).items()
            for index, trial in enumerate(trials)
            if str(trial.get("stimulus")) == place[1]
        )
        place = next(shown_at, ()) or _add_trial(values, str(place[1]), ())
    trial = value_at(values, place) | {"conditions": None}
    for key in ("phases", "questions", "cross_s", "cross_waits"):
        trial[key] = inherited(values, place, key)[1] or None
    trial["pages"] = [page | {"conditions": None} for page in trial.get("pages", [])] or None
    name = str(trial.get("stimulus"))
    kind = stimulus_kinds(values).get(name)
    if kind == "maps":
        values[kind][name] = restyling.in_effect(values[kind], name)
    alone = draft.copy()
    alone.replace(
        {key: values.get(key) for key in ("title", "fixations", "language", "texts")}
        | {
            "welcome": "This is a pilot. The mouse pointer stands for your gaze.\n\nEsc ends it at any time.",
            "closing": "That was the pilot.",
            "validation": {"before": False, "after": False},
            "trials": [trial],
        }
        | ({kind: {name: values[kind][name]}} if kind else {})
    )
    return alone
