"""Which heat maps of a study belong side by side, and how one is laid over another."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from gazeway.analysis.study.aggregate import Heat, StimulusAttention
from gazeway.analysis.study.selection import EVERYONE
from gazeway.core.arrays import Floats
from gazeway.sessions.filenames import natural_order
from gazeway.stimuli.pictures import PictureStimulus


def heats_of(stimulus: StimulusAttention, grouping: str) -> list[Heat]:
    """For each phase: everyone's, which has no factor, each level's, and each group's under `grouping`."""
    of_groups = (
        Heat(stimulus, each.phase, factor, each.group, each.heat_ms, each.participants, each.trials)
        for each in stimulus.attention.values()
        for factor in [grouping * (each.group != EVERYONE)]
    )
    return sorted([*stimulus.heat.values(), *of_groups], key=lambda each: natural_order(each.level))


def can_overlay(one: StimulusAttention, other: StimulusAttention) -> bool:
    """Whether they show the same ground or the same products, or are pictures of one size."""
    own, theirs = one.shown.stimulus, other.shown.stimulus
    if isinstance(own, PictureStimulus) and isinstance(theirs, PictureStimulus):
        return own.size_px == theirs.size_px
    return one is other or own.is_like(theirs)


def overlaid(heat: Heat, onto: StimulusAttention) -> Floats:
    """Heat at the same places of another stimulus, such as at the same products in another layout."""
    if heat.stimulus is onto:
        return heat.heat_ms
    cells, (low_px, high_px) = np.argwhere(heat.heat_ms), np.reshape(heat.stimulus.heat_box_px, (2, 2))
    xy_px = low_px + (cells + 0.5)[:, ::-1] / heat.heat_ms.shape[::-1] * (high_px - low_px)
    carried_px = onto.shown.stimulus.carried_from(heat.stimulus.shown.stimulus, xy_px)
    return onto.heat_of(np.column_stack([carried_px, heat.heat_ms[tuple(cells.T)]]))


def _pairs(heats: list[Heat]) -> Iterator[tuple[Heat, Heat]]:
    """Of one factor and phase: two levels on one stimulus, or two stimuli that match only each other."""
    shown = Counter(each.stimulus for each in heats)
    for stimulus in (each for each, count in shown.items() if count == 2):
        one, other = (each for each in heats if each.stimulus is stimulus)
        yield one, other

    def other_levels(heat: Heat) -> set[tuple[str, str, str]]:
        return {key for key in heat.stimulus.heat if key[0] == heat.phase and key[1] != heat.factor}

    alone = [each for each in heats if shown[each.stimulus] == 1]
    alone.sort(key=lambda each: natural_order(each.level))
    found = [
        (a, b)
        for a, b in combinations(alone, 2)
        if a.level != b.level and can_overlay(a.stimulus, b.stimulus)
    ]
    for candidates in (found, [(a, b) for a, b in found if other_levels(a) == other_levels(b)]):
        partners = Counter(key for a, b in candidates for key in ((a, b.level), (b, a.level)))
        yield from ((a, b) for a, b in candidates if partners[a, b.level] == partners[b, a.level] == 1)


def heat_pairs(stimuli: Sequence[StimulusAttention], grouping: str) -> list[tuple[Heat, Heat]]:
    """The pairs that differ in one factor. Of two that divide gaze alike, the trials' own names it."""
    by_factor: dict[tuple[str, str], list[Heat]] = {}
    for heat in (each for stimulus in stimuli for each in heats_of(stimulus, grouping) if each.factor):
        by_factor.setdefault((heat.factor, heat.phase), []).append(heat)
    found: dict[frozenset[object], tuple[Heat, Heat]] = {}
    for key in sorted(by_factor, key=lambda key: key[0] == grouping):
        for pair in _pairs(by_factor[key]):
            sides = (
                (each.stimulus, each.phase, each.participants, np.count_nonzero(each.heat_ms))
                for each in pair
            )
            found.setdefault(frozenset(sides), pair)
    return list(found.values())
