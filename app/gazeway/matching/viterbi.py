"""The exact Viterbi search where most transitions are equally likely. It knows nothing of roads."""

from collections.abc import Iterable

import numpy as np
import scipy

from gazeway.core.arrays import Floats, Ints, places_in_runs

# Keeps float noise from dropping a state that ties for the best.
_SLACK = 1e-9
# A step on a regional map holds 0.2 MB, so those that are decided are let go this often.
_SETTLE_EVERY = 100


class Transitions:
    """From state i, state j follows with probability weight[i, j] / (the sum of row i).

    Each weight is 1, but for those stored in `weights`, which are 1 or more. Only `states` exist: the
    matrix may have further rows and columns, all empty.
    """

    def __init__(self, weights: "scipy.sparse.csr_array", states: Ints) -> None:
        self.log_weights = scipy.sparse.csr_array(
            (np.log(weights.data), weights.indices, weights.indptr), weights.shape
        )
        self._by_target = self.log_weights.T.tocsr()
        self.log_sums: Floats = np.log(len(states) + weights.sum(axis=1) - np.diff(weights.indptr))
        self.max_log_weight = float(self.log_weights.data.max(initial=0))
        # A state whose log emission is further than this below another's is on no best path: going
        # through the other instead loses at most the greatest weight twice, and the spread of the sums.
        self.margin = 2 * self.max_log_weight + float(np.ptp(self.log_sums[states])) + _SLACK

    def best_sources(self, targets: Ints, states: Ints, scores: Floats) -> Ints:
        """Those of `states` from which some target is best reached. The best of `scores` is 0."""
        leaving = np.full(len(self.log_sums), -np.inf)
        leaving[states] = scores
        target, source, log_weight = _entries(self._by_target, targets)
        arriving, best = leaving[source] + log_weight, np.zeros(len(targets))
        np.maximum.at(best, target, arriving)
        sources = np.where(best > 0, len(leaving), states[scores.argmax()])
        wins = arriving == best[target]
        np.minimum.at(sources, target[wins], source[wins])
        return np.unique(sources)


def _entries(matrix: "scipy.sparse.csr_array", rows: Ints) -> tuple[Ints, Ints, Floats]:
    """Each stored value's index in `rows`, its column, and itself. For few rows, `matrix[rows]` is slow."""
    starts = matrix.indptr[rows]
    owner, place = places_in_runs(matrix.indptr[rows + 1] - starts)
    at = starts[owner] + place
    return owner, matrix.indices[at], matrix.data[at]


def best_path(emissions: Iterable[tuple[Ints, Floats]], transitions: Transitions) -> Ints:
    """The likeliest states, from a uniform start. Ties go to the lowest state.

    `emissions` gives for each step some states in rising order, and their log emissions. It may leave out
    those more than `transitions.margin` below the step's best.
    """
    # For each step: the states that a best path may leave from, and their scores on leaving by a weight of 1.
    lattice: list[tuple[Ints, Floats]] = []
    settled: list[int] = []
    # The best score on arriving at each state. Scores are kept relative to the best, so the floor is 0.
    arrival = np.zeros(len(transitions.log_sums))
    for states, log_emissions in emissions:
        scores = arrival[states] + log_emissions
        final = states[scores.argmax()]
        scores -= transitions.log_sums[states]
        scores -= scores.max()
        alive = np.flatnonzero(scores >= -transitions.max_log_weight - _SLACK)
        states, scores = states[alive], scores[alive]
        lattice.append((states, scores))
        if len(lattice) % _SETTLE_EVERY == 0:
            settled += _settle(lattice, np.union1d(states, [final]), transitions)
        source, target, log_weight = _entries(transitions.log_weights, states)
        arrival.fill(0)
        np.maximum.at(arrival, target, log_weight + scores[source])
    if not lattice:
        return np.empty(0, np.int64)
    return np.array([*settled, *_settle(lattice, np.array([final]), transitions), final], np.int64)


def _settle(lattice: list[tuple[Ints, Floats]], ends: Ints, transitions: Transitions) -> list[int]:
    """Remove the steps on which the best paths to all `ends` of the last step agree; give their states."""
    backwards = []
    for states, scores in reversed(lattice[:-1]):
        ends = transitions.best_sources(ends, states, scores)
        if len(ends) == 1:
            backwards.append(int(ends[0]))
    del lattice[: len(backwards)]
    return backwards[::-1]
