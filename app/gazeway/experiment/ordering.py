"""Which trials one participant sees, and in what order."""

import hashlib
from collections import defaultdict
from dataclasses import replace

from gazeway.core.errors import GazewayError
from gazeway.core.plan import Interlude, Page, Plan, PlannedTrial, PlannedValidation
from gazeway.experiment.loading import Experiment
from gazeway.experiment.mistakes import Place
from gazeway.experiment.pages import list_pages
from gazeway.experiment.trials import list_trials


def plan_session(experiment: Experiment, participant_number: int) -> Plan:
    """The same file and number, counted from 1, always give the same plan."""
    if participant_number < 1:
        raise GazewayError(f"There is no participant number {participant_number}. Count from 1.")
    keys = experiment.keys
    conditions = keys.conditions or [""]
    # The row moves on only after each round of conditions, so that every condition gets every row.
    row, turn = divmod(participant_number - 1, len(conditions))
    listed = [each for each in list_trials(keys) if conditions[turn] in each.conditions]

    pages: dict[tuple[Place, str], list[Page]] = defaultdict(list)
    for each in list_pages(keys):
        if conditions[turn] in each.conditions:
            pages[each.place[:-2], each.when].append(each.page)

    planned: list[PlannedTrial] = []
    # Those that come before the next trial, or at the end if none does.
    due: list[Page] = []
    for index, block in enumerate(keys.all_blocks):
        trials = [each for each in listed if each.block_index == index]
        if not trials:
            continue
        order = block.order or keys.order
        if order == "shuffled":
            trials.sort(key=lambda each: _lot(keys.seed, participant_number, each.trial.name))
        elif order == "latin-square":
            trials = [trials[position] for position in latin_square_row(len(trials), row)]
        opening = (
            [Interlude(keys.wording["break"], block.break_s)] if planned and block.break_s is not None else []
        )
        opening += [Interlude(block.instructions)] if block.instructions else []
        due += pages[("blocks", index), "before"]
        for entry in trials:
            due += pages[entry.place, "before"]
            planned.append(replace(entry.trial, before=(*opening, *entry.trial.before), pages=tuple(due)))
            opening, due = [], list(pages[entry.place, "after"])
        due += pages[("blocks", index), "after"]
    return Plan(
        title=experiment.title,
        trials=tuple(planned),
        participant_number=participant_number,
        condition=conditions[turn],
        welcome=keys.welcome,
        closing=keys.wording["closing"] if keys.closing is None else keys.closing,
        fixation_method=keys.fixations,
        validation=PlannedValidation(**keys.validation.model_dump()),
        first_pages=tuple(pages[(), "before"]),
        last_pages=(*due, *pages[(), "after"]),
        language=keys.language,
        texts=keys.texts,
    )


def latin_square_row(size: int, row: int) -> list[int]:
    """A row of Williams' (1949) design: each item is equally often in each position and after each other.

    That takes `size` rows if it is even, and twice as many, the second half mirrored, if it is odd.
    """
    first = [(position + 1) // 2 if position % 2 else -(position // 2) for position in range(size)]
    items = [(item + row) % size for item in first]
    return items[::-1] if size % 2 and row // size % 2 else items


def _lot(seed: int, participant_number: int, trial_name: str) -> bytes:
    # Unlike a library's shuffle, a hash gives the same order in every version.
    return hashlib.sha256(f"{seed}/{participant_number}/{trial_name}".encode()).digest()
