"""How likely each turn at a junction is, for someone who follows a route.

Routes lead somewhere, so they seldom enter dead ends or make needless loops. The turns are therefore
counted on many sensible ways through the network, between places drawn at random.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from gazeway.core.arrays import Floats, Ints
from gazeway.matching.route.compiling import compiled

# Apart from the counts, straight on is e times as likely as a right angle.
_STRAIGHT_ON = 2.0
_UNCOUNTED = 0.25
_TRAFFIC_POWER = 0.5
# A sensible way is the shortest once each line's length has been multiplied by a random factor.
_LOG_FACTOR_SPREADS = (0.3, 0.7)
_DRAWS = 64
_STARTS_PER_DRAW = 8
_FEW_WAYS = 0.02
_SHUNNING = 0.5


class Turns(NamedTuple):
    """Between runs: 2 * line runs along a line, and 2 * line + 1 against it."""

    left: Ints
    entered: Ints
    share: Floats  # of the turns that leave the same run
    traffic: Floats  # for each line, relative to the mean


def count_turns(nodes: Ints, headings: Floats, lengths: Floats, boldness: Floats, effort: int) -> Turns:
    """For each run the node at which it starts and its heading there; for each line its length and boldness.

    `effort` bounds the number of runs visited.
    """
    count = len(nodes)
    if not count:
        return Turns(nodes, nodes, np.empty((0, 2)), lengths)
    starts = csr_array((np.ones(count), (np.arange(count), nodes)), shape=(count, count))
    back, entered = (starts @ starts.T).nonzero()
    back, entered = back[back != entered].astype(np.int64), entered[back != entered].astype(np.int64)
    order = np.lexsort((entered, back ^ 1))
    left, entered = back[order] ^ 1, entered[order]
    bend = 1 + (headings[left ^ 1] * headings[entered]).sum(axis=1)
    flow = _flows(left, entered, (lengths / boldness**_SHUNNING).repeat(2), lengths.repeat(2), effort)
    leaving = np.bincount(left, flow, count)

    def shares(weights: Floats) -> Floats:
        return np.asarray(weights / np.bincount(left, weights, count)[left])

    # Where few ways passed, the counts say little.
    doubt = (_UNCOUNTED * leaving + _FEW_WAYS * leaving.mean() + 1e-9)[left]
    counted = shares(flow + doubt * shares(np.exp(-bend) * boldness[entered >> 1]))
    straight = shares(np.exp(-_STRAIGHT_ON * bend) * boldness[entered >> 1] * counted**_TRAFFIC_POWER)
    traffic = leaving.reshape(-1, 2).sum(axis=1) + 1e-9
    return Turns(
        left, entered, np.column_stack([counted, straight]), traffic / np.average(traffic, weights=lengths)
    )


def _flows(left: Ints, entered: Ints, tolls: Floats, lengths: Floats, effort: int) -> Floats:
    count, rng = len(lengths), np.random.default_rng(0)
    first = np.searchsorted(left, np.arange(count + 1))
    flow = np.zeros(len(left))
    for draw in range(np.clip(effort // (count * _STARTS_PER_DRAW), 1, _DRAWS) if len(left) else 0):
        costs = tolls * rng.lognormal(
            0, _LOG_FACTOR_SPREADS[draw % len(_LOG_FACTOR_SPREADS)], count // 2
        ).repeat(2)
        graph = csr_array((costs[entered], entered, first), shape=(count, count))
        starts = rng.choice(count, _STARTS_PER_DRAW, p=lengths / lengths.sum())
        distances, trees = dijkstra(graph, indices=starts, return_predecessors=True)
        # Compiled code may assume that every number is finite.
        for distance, before in zip(
            np.minimum(distances, costs.sum() + 1), trees.astype(np.int64), strict=True
        ):
            _add_ways(flow, first, entered, lengths, distance, before)
    # A way serves in both directions.
    reverse = np.searchsorted(left * count + entered, (entered ^ 1) * count + (left ^ 1))
    return np.asarray(flow + flow[reverse])


@compiled
def _add_ways(
    flow: Floats, first: Ints, entered: Ints, lengths: Floats, distance: Floats, before: Ints
) -> None:
    """Add to each turn the length of all lines whose shortest way, in the tree `before`, takes it."""
    goals, branches = np.zeros(len(lengths)), np.zeros(len(lengths), np.int64)
    for run in range(len(lengths)):
        if before[run] >= 0:
            branches[before[run]] += 1
            # Each line is a goal by the nearer of its two ends.
            goals[run] = lengths[run] * (distance[run] <= distance[run ^ 1])
    # From each leaf towards the root, as far as all branches have been summed.
    for leaf in range(len(lengths)):
        run = leaf
        while branches[run] == 0 and before[run] >= 0:
            parent = before[run]
            for turn in range(first[parent], first[parent + 1]):
                flow[turn] += goals[run] * (entered[turn] == run)
            goals[parent] += goals[run]
            branches[run], branches[parent] = -1, branches[parent] - 1
            run = parent
