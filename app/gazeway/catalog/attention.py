"""Tells states apart by where people looked, on any stimulus.

Each state has a density of the fixations that others made in it on the same stimulus. A window goes to the
state under which its own fixations, and more faintly those just before it, are likeliest.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazeway.core.arrays import Floats, Ints

# A kernel for the place, and a wider one for a step: the place together with the one before it.
PLACE_DEG, STEP_DEG = 0.6, 1.0
# Each density gets this share of the states' mean, so that one stray look cannot decide.
_SHARED = 0.1
_FLOORS = np.array([1e-4, 1e-5], np.float32)[:, None, None, None]
# Of a stimulus's fixations, an even sample of this many makes the densities, so that time grows linearly.
_MOST_COMPARED = 4000
_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class ScanPath:
    """One phase's fixations."""

    stimulus: str
    xy_deg: Floats  # (n, 2), on the stimulus
    t_ms: Floats  # the middle of each
    windows_ms: Floats  # (windows, 2)

    def weights(self, memory_ms: float) -> Floats:
        """(windows, fixations): 1 inside a window, fading before it, and 0 after it."""
        start_ms, end_ms = self.windows_ms.T[..., None]
        faded = (
            np.exp(np.minimum(self.t_ms - start_ms, 0) / memory_ms) if memory_ms else self.t_ms >= start_ms
        )
        return np.asarray(faded * (self.t_ms < end_ms), np.float32)


class Likeness:
    """How near the fixations of one stimulus lie to those of each of its phases. It needs no labels."""

    def __init__(self, paths: Sequence[ScanPath], memory_ms: float) -> None:
        self._weights = [path.weights(memory_ms) for path in paths]
        self._counts = [len(path.t_ms) for path in paths]
        here = np.concatenate([path.xy_deg for path in paths]).astype(np.float32)
        before = np.concatenate([np.vstack([path.xy_deg[:1], path.xy_deg[:-1]]) for path in paths]).astype(
            np.float32
        )
        compared = np.unique(
            np.linspace(0, len(here) - 1, min(len(here), _MOST_COMPARED)).round().astype(int)
        )
        owner = np.eye(len(paths), dtype=np.float32)[np.repeat(np.arange(len(paths)), self._counts)[compared]]
        self._sizes = owner.sum(axis=0)
        # (kernels, fixations, phases)
        self._near = np.empty((2, len(here), len(paths)), np.float32)
        for first in range(0, len(here), _AT_ONCE):
            some = slice(first, first + _AT_ONCE)
            apart, apart_before = (
                _squares(here[some], here[compared]),
                _squares(before[some], before[compared]),
            )
            self._near[0, some] = _kernel(apart, PLACE_DEG) @ owner
            self._near[1, some] = _kernel(apart + apart_before, STEP_DEG) @ owner

    def estimate(self, labels: Ints, fold: Ints, states: int) -> Ints:
        """Give (labellings, windows) for labels (labellings, phases). A phase labelled -1 takes no part.

        No phase is judged by one of its own `fold`.
        """
        members = (labels.T[..., None] == np.arange(states)).astype(np.float32)
        estimates, first = [], 0
        for phase, (weights, count) in enumerate(zip(self._weights, self._counts, strict=True)):
            if labels[0, phase] < 0:
                estimates.append(np.zeros((len(labels), len(weights)), int))
                first += count
                continue
            others = fold != fold[phase]
            teaching = members[others].reshape(others.sum(), len(labels) * states)
            near = (self._near[:, first : first + count, others] @ teaching).reshape(
                2, count, len(labels), states
            )
            sizes = (self._sizes[others] @ teaching).reshape(len(labels), states)
            # A state that nobody else was in on this stimulus is taken to look like all of them together.
            pooled = near.sum(axis=-1, keepdims=True) / np.maximum(sizes.sum(axis=-1, keepdims=True), 1)
            density = np.where(sizes > 0, near / np.maximum(sizes, 1), pooled)
            evidence = np.log(density + _SHARED * pooled + _FLOORS).sum(axis=0)
            scores = weights @ evidence.reshape(count, len(labels) * states)
            estimates.append(scores.reshape(-1, len(labels), states).argmax(axis=-1).T)
            first += count
        return np.hstack(estimates)


def _squares(xy: NDArray[np.float32], other: NDArray[np.float32]) -> Floats:
    return np.asarray((xy[:, :1] - other[:, 0]) ** 2 + (xy[:, 1:] - other[:, 1]) ** 2)


def _kernel(squares: Floats, sigma: float) -> Floats:
    # Cut off, since numbers near the smallest that a float holds are a hundred times slower to multiply.
    return np.asarray(np.exp(np.maximum(squares * np.float32(-0.5 / sigma**2), -40)))


class AttentionModel:
    """Estimates the states of all windows of all phases, in their order."""

    def __init__(self, paths: Sequence[ScanPath], memory_ms: float) -> None:
        stimuli = np.array([path.stimulus for path in paths], object)
        self._window_phase = np.repeat(np.arange(len(paths)), [len(path.windows_ms) for path in paths])
        self._stimuli = [
            (own, Likeness([paths[each] for each in own.tolist()], memory_ms))
            for name in dict.fromkeys(stimuli)
            for own in [np.flatnonzero(stimuli == name)]
        ]

    def estimate(self, labels: Ints, fold: Ints, states: int) -> Ints:
        """As `Likeness.estimate`, over all stimuli."""
        estimates = np.zeros((len(labels), len(self._window_phase)), int)
        for own, likeness in self._stimuli:
            estimates[:, np.isin(self._window_phase, own)] = likeness.estimate(
                labels[:, own], fold[own], states
            )
        return estimates
