"""Two successive intervals and the one above that holds both, as words that fit every catalog."""

from collections.abc import Sequence
from itertools import pairwise, product, starmap
from typing import NamedTuple

import numpy as np

from gazeway.catalog.graph import ContentGraph, Level
from gazeway.catalog.labels import Intervals
from gazeway.core.arrays import Floats, Ints


class Word(NamedTuple):
    first: Level
    second: Level
    meeting: Level  # of the two neighbours' lowest common ancestor; nowhere if either of them is
    parent: Level
    # Where the second item stands in the graph's order, seen from the first. Empty if they have none.
    order: str = ""


def _can_occur(word: Word) -> bool:
    narrower, wider = sorted(word[:2])
    if wider < Level.NOWHERE:
        return wider <= word.meeting <= word.parent < Level.NOWHERE
    if word.meeting < Level.NOWHERE:
        return False
    return narrower == Level.NOWHERE or narrower <= word.parent < Level.NOWHERE


# By the steps from one item to the other in the order, cut to -2 and 2.
_ORDERS = ("", "next higher", "far higher", "far lower", "next lower")
WORDS = tuple(filter(_can_occur, starmap(Word, product(Level, repeat=4))))
# With an order, a move from one item to another also says how the two compare.
ORDERED_WORDS = WORDS + tuple(
    word._replace(order=order)
    for word in WORDS
    if max(word.first, word.second) <= Level.ITEM < word.meeting
    for order in _ORDERS[1:]
)
_INDEX = np.full((*(len(Level),) * 4, len(_ORDERS)), -1, np.int64)
_INDEX[tuple(np.transpose([(*word[:4], _ORDERS.index(word.order)) for word in ORDERED_WORDS]))] = np.arange(
    len(ORDERED_WORDS)
)


def describe_word(index: int) -> str:
    """What the participant does, in a few words. Several words share a description."""
    first, second, meeting, _, order = ORDERED_WORDS[index]
    if order:
        return f"moving to the {order} item" if order.startswith("next") else f"jumping to a {order} item"
    match meeting:
        case Level.REGION:
            return "studying one picture or caption"
        case Level.ITEM:
            return "inspecting an item's picture and caption"
        case Level.CATEGORY if Level.CATEGORY in (first, second):
            return "browsing a category"
        case Level.CATEGORY:
            return "comparing within a category"
        case Level.CATALOG if Level.CATALOG in (first, second):
            return "ranging over the catalog"
        case Level.CATALOG if Level.CATEGORY in (first, second):
            return "moving on to another category"
        case Level.CATALOG:
            return "comparing across categories"
        case _:
            return "looking away from the products"


def find_triplets(levels: Sequence[Intervals], graph: ContentGraph) -> tuple[Floats, Ints]:
    """The time of the saccade between each triplet's neighbours, in order, and its row of ORDERED_WORDS."""
    level_of = graph.levels
    times_ms, words = [], []
    for finer, coarser in pairwise(levels):
        above = coarser.index_at(finer.start_ms)
        at = np.flatnonzero(above[:-1] == above[1:])
        first, second = finer.node[at], finer.node[at + 1]
        away = (first == graph.nowhere) | (second == graph.nowhere)
        meeting = np.where(away, graph.nowhere, graph.join(first, second))
        steps = np.nan_to_num(graph.ranks[second] - graph.ranks[first]).clip(-2, 2).astype(int)
        words.append(_INDEX[(*level_of[[first, second, meeting, coarser.node[above[at]]]], steps)])
        times_ms.append(finer.end_ms[at])
    t_ms = np.concatenate(times_ms)
    order = np.argsort(t_ms)
    return t_ms[order], np.concatenate(words)[order]
