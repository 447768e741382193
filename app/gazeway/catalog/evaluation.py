"""How well states are told apart in gaze that the classifier has not seen."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from gazeway.catalog.classifier import Training, classify, root_frequencies
from gazeway.catalog.threads import one_thread
from gazeway.core.arrays import Floats, Ints
from gazeway.core.statistics import t_margin

HoldOut = Literal["participant", "phase"]
# From labels (labellings, phases) and each phase's fold to estimates (labellings, windows).
Estimator = Callable[[Ints, Ints], Ints]
# Bounds the memory of a long permutation test.
_LABELLINGS_AT_ONCE = 1000


@dataclass(frozen=True, eq=False)
class Examples:
    """Windows of equal length. A phase is one showing of one stimulus to one participant."""

    counts: Floats  # (windows, features)
    phase: Ints  # (windows,), an index into the next two
    participant: Ints  # (phases,), from 0
    state: Ints  # (phases,), from 0

    def among(self, states: tuple[int, ...]) -> "Examples":
        """Keep only these states, given in rising order, and number everything anew."""
        kept = np.isin(self.state[self.phase], states)
        phases, phase = np.unique(self.phase[kept], return_inverse=True)
        participant = np.unique(self.participant[phases], return_inverse=True)[1]
        return Examples(self.counts[kept], phase, participant, np.searchsorted(states, self.state[phases]))


@dataclass(frozen=True, eq=False)
class Evaluation:
    # Windows by (participant, true state, estimated state).
    confusions: Ints
    # The balanced accuracy under each permutation of the labels.
    permuted: Floats

    @property
    def confusion(self) -> Ints:
        return np.asarray(self.confusions.sum(axis=0))

    @property
    def accuracy(self) -> float:
        return float(balanced_accuracy(self.confusion))

    @property
    def interval(self) -> tuple[float, float]:
        """Student's, with the jackknife's error over participants. NaN where there are too few of them."""
        people = len(self.confusions)
        without_each = self.confusion - self.confusions
        if not without_each.any(axis=-1).all():
            return np.nan, np.nan
        error = np.sqrt((people - 1) * balanced_accuracy(without_each).var())
        reach = float(t_margin(error, people - 1))
        return max(self.accuracy - reach, 0.0), min(self.accuracy + reach, 1.0)

    @property
    def p_value(self) -> float:
        """The true labelling counts as one of the permutations, so this is never 0."""
        as_good = int((self.permuted >= self.accuracy - 1e-12).sum())
        return (1 + as_good) / (1 + len(self.permuted)) if len(self.permuted) else np.nan


def balanced_accuracy(confusion: Ints) -> Floats:
    """The mean over the true states of the share that was recognised."""
    return np.asarray((np.diagonal(confusion, axis1=-2, axis2=-1) / confusion.sum(axis=-1)).mean(axis=-1))


def permuted_states(examples: Examples, count: int, random: np.random.Generator) -> Ints:
    """(count, phases): whole phases change labels, and only within their participant."""
    labels = np.tile(examples.state, (count, 1))
    for participant in np.unique(examples.participant):
        own = examples.participant == participant
        labels[:, own] = random.permuted(labels[:, own], axis=1)
    return labels


def _linear_estimates(examples: Examples, labels: Ints, fold: Ints, shrinkage: float) -> Ints:
    phases, states = len(examples.state), int(examples.state.max()) + 1
    # Patterns that never occur change no result, only the time that it takes.
    rows = root_frequencies(examples.counts[:, examples.counts.any(axis=0)])
    everything = Training.of(rows, examples.phase, phases)
    estimates = np.empty((len(labels), len(rows)), np.int64)
    for held in (fold[examples.phase] == each for each in np.unique(fold)):
        training = everything - Training.of(rows[held], examples.phase[held], phases)
        estimates[:, held] = classify(training, labels, states, rows[held], shrinkage)
    return estimates


@one_thread()
def evaluate(
    examples: Examples,
    *,
    hold_out: HoldOut = "participant",
    shrinkage: float = 1.0,
    permutations: int = 0,
    estimate: Estimator | None = None,
) -> Evaluation:
    """Evaluate `estimate`, or else the linear classifier on the examples' counts.

    Every state must occur in at least two of the units that are held out.
    """
    states = int(examples.state.max()) + 1
    labels = np.vstack([examples.state, permuted_states(examples, permutations, np.random.default_rng(0))])
    fold = examples.participant if hold_out == "participant" else np.arange(len(examples.state))
    estimate = estimate or partial(_linear_estimates, examples, shrinkage=shrinkage)
    batches = np.array_split(labels, math.ceil(len(labels) / _LABELLINGS_AT_ONCE))
    estimates = np.vstack([estimate(some, fold).astype(np.int8) for some in batches])

    participant = examples.participant[examples.phase]
    shape = int(participant.max()) + 1, states, states

    def confusions(labelling: int) -> Ints:
        cell = np.ravel_multi_index(
            (participant, labels[labelling, examples.phase], estimates[labelling]), shape
        )
        return np.bincount(cell, minlength=np.prod(shape)).reshape(shape)

    permuted = [balanced_accuracy(confusions(each).sum(axis=0)) for each in range(1, len(labels))]
    return Evaluation(confusions(0), np.array(permuted, float))
