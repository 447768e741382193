"""Each trial of an experiment file with its defaults filled in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from gazeway.core.errors import suggest
from gazeway.core.plan import Interlude, PlannedPhase, PlannedTrial, Question, Task
from gazeway.experiment.definition import (
    MAX_TRIALS,
    STIMULUS_KINDS,
    BlockConfig,
    ExperimentConfig,
    TrialConfig,
)
from gazeway.experiment.mistakes import Mistake, Place
from gazeway.experiment.pages import list_pages
from gazeway.experiment.procedure_config import PhaseConfig, ProcedureConfig

_ROUTE_PHASES = (PhaseConfig(name="overview", task="view", duration_s=5), PhaseConfig(task="follow"))
_USUAL_CROSS_S = 0.5


@dataclass(frozen=True)
class ListedTrial:
    trial: PlannedTrial
    block_index: int
    # Those in which it is shown. A study without conditions has one, named "".
    conditions: frozenset[str]
    place: Place


def list_trials(keys: ExperimentConfig) -> list[ListedTrial]:
    """List the trials in the file's order. A name that one participant would meet again gets a number."""
    listed = []
    taken = {
        (trial.name, condition)
        for _, block, trial in _walk(keys)
        for condition in _shown_in(keys, block, trial)
    }
    places = (place for place, _, _ in _walk(keys))
    for index, block in enumerate(keys.all_blocks):
        for trial in block.trials:
            conditions = _shown_in(keys, block, trial)
            name, number = trial.name or trial.stimulus, 1
            while not trial.name and any((name, condition) in taken for condition in conditions):
                number += 1
                name = f"{trial.stimulus} ({number})"
            taken |= {(name, condition) for condition in conditions}
            before = (Interlude(trial.instructions),) if trial.instructions else ()
            phases = _phases(keys, block, trial)
            cross_s, waits = (_nearest(key, trial, block, keys) for key in ("cross_s", "cross_waits"))
            planned = PlannedTrial(
                name,
                trial.stimulus,
                phases,
                block.name,
                block.practice,
                before,
                _questions(keys, block, trial),
                factors=keys.factors | block.factors | trial.factors,
                target=trial.target or "",
                way=(trial.way.a, trial.way.b) if trial.way else None,
                cross_s=_USUAL_CROSS_S * bool(waits) if cross_s is None else cross_s,
                cross_waits=bool(waits),
            )
            listed.append(ListedTrial(planned, index, conditions, next(places)))
    return listed


def usual_phases(keys: ExperimentConfig, stimulus: str, **task: Any) -> tuple[PlannedPhase, ...]:
    """Those of a trial that names only its stimulus, and perhaps a target or a way."""
    trial = TrialConfig(stimulus=stimulus, **task)
    return _phases(keys, BlockConfig(trials=[trial]), trial)


def find_mistakes(keys: ExperimentConfig) -> Iterator[Mistake]:
    """Those that lie between keys, each of which is right by itself."""
    if not keys.stimuli:
        yield Mistake((), "There is nothing to show. Add a [maps.NAME] or a [catalogs.NAME].")
        return
    for kind in STIMULUS_KINDS:
        for name in getattr(keys, kind):
            if (first := keys.place_of(name)[0]) != kind:
                yield Mistake((kind, name), f'A {first[:-1]} is named "{name}" too. Rename one.')
    if keys.trials and keys.blocks:
        yield Mistake(("trials",), 'There are both "trials" and blocks. Move these trials into a block.')
    if sum(len(block.trials) for block in keys.all_blocks) > MAX_TRIALS:
        yield Mistake(("blocks",), f"There are more than {MAX_TRIALS:,} trials. Split the study.")
        return
    if len(set(keys.conditions)) < len(keys.conditions):
        yield Mistake(("conditions",), "A condition is listed twice. Name each one once.")
    for index, block in enumerate(keys.blocks or ()):
        yield from _unknown_conditions(keys, ("blocks", index), block.conditions)
    if keys.all_blocks[0].break_s:
        yield Mistake(
            ("blocks", 0, "break_s"),
            "A break comes before its block, and this is the first. Move it to the block after the break.",
        )

    yield from _page_mistakes(keys)
    named: set[tuple[str, str]] = set()
    used: set[str] = set()
    for place, block, trial in _walk(keys):
        yield from _unknown_conditions(keys, place, trial.conditions)
        conditions = _shown_in(keys, block, trial)
        used |= conditions
        if trial.conditions and block.conditions and not set(trial.conditions) & set(block.conditions):
            yield Mistake(place, "Nobody would see this trial. Give it one of its block's conditions.")
        if trial.name:
            if named & (uses := {(trial.name, condition) for condition in conditions}):
                yield Mistake((*place, "name"), f'Another trial is named "{trial.name}". Rename one.')
            named |= uses
        if trial.stimulus not in keys.stimuli:
            remedy = suggest(trial.stimulus, keys.stimuli)
            kind = " or ".join(kind[:-1] for kind in STIMULUS_KINDS if getattr(keys, kind))
            yield Mistake((*place, "stimulus"), f'There is no {kind} "{trial.stimulus}". {remedy}')
            continue
        phases = _phases(keys, block, trial)
        yield from _way_mistakes(keys, place, trial, phases)
        follows = any(phase.task == "follow" for phase in phases)
        if follows and trial.stimulus not in keys.maps:
            yield Mistake(
                place,
                f'"{trial.stimulus}" is a {keys.place_of(trial.stimulus)[0][:-1]}, '
                "so it has no route to follow. "
                'Give this trial its own "phases", with tasks such as "view" and "choose".',
            )
        elif follows and keys.maps[trial.stimulus].route is None:
            yield Mistake(
                place,
                f'The map "{trial.stimulus}" has no route to follow. '
                'Give it a "route", or give this trial phases with another task.',
            )
        stated = trial.phases or block.phases or keys.phases or ()
        moves = trial.stimulus in keys.maps and keys.maps[trial.stimulus].pan_zoom
        if not moves and any(phase.pan_zoom for phase in stated):
            yield Mistake(
                place, f'"{trial.stimulus}" does not pan and zoom. Add pan_zoom = true to its [maps.NAME].'
            )
        if len({phase.name for phase in phases}) < len(phases):
            yield Mistake(place, 'Two phases of this trial have the same name. Give each its own "name".')
        questions = _questions(keys, block, trial)
        if len({question.name for question in questions}) < len(questions):
            yield Mistake(place, 'Two questions of this trial have the same name. Give each its own "name".')
    for condition in keys.conditions:
        if condition not in used:
            yield Mistake(("conditions",), f'The condition "{condition}" has no trial. Give it one.')


def _walk(keys: ExperimentConfig) -> Iterator[tuple[Place, BlockConfig, TrialConfig]]:
    for block_index, block in enumerate(keys.all_blocks):
        for index, trial in enumerate(block.trials):
            if keys.blocks:
                yield ("blocks", block_index, "trials", index), block, trial
            else:
                yield ("trials", index) if keys.trials else keys.place_of(trial.stimulus), block, trial


def _shown_in(keys: ExperimentConfig, block: BlockConfig, trial: TrialConfig) -> frozenset[str]:
    everyone = keys.conditions or [""]
    return frozenset(block.conditions or everyone) & frozenset(trial.conditions or everyone)


def _unknown_conditions(keys: ExperimentConfig, place: Place, conditions: Sequence[str]) -> Iterator[Mistake]:
    for condition in conditions:
        if condition not in keys.conditions:
            remedy = 'List them all under "conditions" at the top of the file.'
            if keys.conditions:
                remedy = suggest(condition, keys.conditions)
            yield Mistake((*place, "conditions"), f'There is no condition "{condition}". {remedy}')


def _page_mistakes(keys: ExperimentConfig) -> Iterator[Mistake]:
    named: set[tuple[str, str]] = set()
    for listed in list_pages(keys):
        name, given = listed.page.name, reduce(_entry, listed.place, keys)
        yield from _unknown_conditions(keys, listed.place, given.conditions)
        if named & (uses := {(name, condition) for condition in listed.conditions}):
            yield Mistake((*listed.place, "name"), f'Another page is named "{name}". Rename one.')
        named |= uses


def _entry(parent: Any, key: str | int) -> Any:
    return parent[key] if isinstance(key, int) else getattr(parent, key)


def _way_mistakes(
    keys: ExperimentConfig, place: Place, trial: TrialConfig, phases: Sequence[PlannedPhase]
) -> Iterator[Mistake]:
    count = sum(phase.task == "plan" for phase in phases)
    if (count or trial.way) and trial.stimulus not in keys.maps:
        yield Mistake(
            place, f'"{trial.stimulus}" is no map, so no way can be planned on it. Change the task.'
        )
    elif count and not trial.way:
        yield Mistake(place, 'This trial plans a way, and lacks its ends. Give it a "way", with "a" and "b".')
    elif trial.way and count != 1:
        yield Mistake((*place, "way"), 'A way is planned in one phase. Give exactly one the task "plan".')


def _nearest(key: str, *tables: ProcedureConfig) -> Any:
    """What the first of them that has the key gives. An empty list or a 0 so turns off the others'."""
    return next((value for each in tables if (value := getattr(each, key)) is not None), None)


def _questions(keys: ExperimentConfig, block: BlockConfig, trial: TrialConfig) -> tuple[Question, ...]:
    return tuple(each.planned() for each in _nearest("questions", trial, block, keys) or ())


def _usual(keys: ExperimentConfig, trial: TrialConfig, has_route: bool) -> Sequence[PhaseConfig]:
    if trial.target or trial.way:
        return [PhaseConfig()]
    if trial.stimulus not in keys.catalogs:
        return _ROUTE_PHASES if has_route else [PhaseConfig()]
    # Those of the 2013 study.
    wording = keys.wording
    return [
        PhaseConfig(name="input", duration_s=30, instructions=wording["catalog_input"]),
        PhaseConfig(name="decision", task="choose", instructions=wording["catalog_decision"]),
        PhaseConfig(name="free", duration_s=60, instructions=wording["catalog_free"]),
    ]


def _phases(keys: ExperimentConfig, block: BlockConfig, trial: TrialConfig) -> tuple[PlannedPhase, ...]:
    is_catalog = trial.stimulus in keys.catalogs
    has_route = trial.stimulus in keys.maps and keys.maps[trial.stimulus].route is not None
    phases = trial.phases or block.phases or keys.phases or _usual(keys, trial, has_route)
    # A target or a way makes a task of the last phase, unless a phase names that task itself.
    own_task: Task | None = "plan" if trial.way else "search" if trial.target else None
    own_task = None if any(phase.task == own_task for phase in phases) else own_task
    planned = []
    for number, phase in enumerate(phases, 1):
        task = (
            phase.task or (own_task if number == len(phases) else None) or ("follow" if has_route else "view")
        )
        by_click = (is_catalog and task == "choose") or (trial.target and task in ("search", "choose"))
        until = phase.until or ("click" if by_click else "time" if phase.duration_s else "key")
        name, is_free = phase.name or task, phase.pan_zoom is not False
        until = "click" if task == "plan" else until
        planned.append(PlannedPhase(name, task, phase.duration_s, until, phase.instructions, is_free))
    return tuple(planned)
