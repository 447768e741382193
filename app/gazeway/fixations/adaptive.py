"""Whole fixations with true durations, by thresholds in degrees that follow the recording's noise.

Gaze is cut where its mean position steps, and each piece is trimmed to where the eye is at rest.
The constants were tuned on the trials that tests/benchmarks/bench_fixations.py calls "tuning".
"""

from itertools import pairwise

import numpy as np
from pydantic import Field

from gazeway.core.arrays import Bools, Floats, Ints
from gazeway.core.gaze import Fixations, Gaze
from gazeway.core.parameters import Parameters
from gazeway.core.screen import Screen
from gazeway.core.timing import TOLERANCE_MS
from gazeway.fixations.steps import LEVEL_WINDOW_MS, Steps
from gazeway.fixations.trace import Trace, excess, spans_around

# The eye rests where it is this close to its mean over the next 22 ms, or the last 40 ms.
_REST_DEG = 0.15
_AHEAD_MS, _BEHIND_MS = 22.0, 40.0
# It passes through its resting place as it wobbles after a saccade, so it must stay there.
_HOLD_MS = 14.0
# Noise hides a saccade's slow ends, for this long times the root of the noise in degrees.
_HIDDEN_TAIL_MS, _HIDDEN_ONSET_MS = 36.0, 5.0
# Anything shorter between two looks at one place is a spike.
_SPIKE_MS = 25.0
# No quarter of a fixation lies farther than this from its centre.
_MAX_WANDER_DEG = 1.0


class AdaptiveParameters(Parameters):
    noise_factor: float = Field(
        default=4.0,
        ge=1,
        le=20,
        title="Noise factor",
        description="How many times larger than the recording's noise a shift must be to end a fixation.",
    )
    min_saccade_deg: float = Field(
        default=0.5,
        ge=0.05,
        le=10,
        title="Smallest saccade",
        description="A smaller shift does not end a fixation, however clean the recording.",
    )
    min_duration_ms: float = Field(
        default=50.0,
        ge=1,
        le=2000,
        title="Shortest fixation",
        description="Shorter fixations are left out.",
    )
    max_gap_ms: float = Field(
        default=75.0,
        ge=0,
        le=1000,
        title="Longest gap",
        description="A fixation goes on across lost gaze up to this long.",
    )
    max_drift_deg_s: float = Field(
        default=4.5,
        gt=0,
        le=100,
        title="Fastest drift",
        description="Gaze that glides faster, as in pursuit or under a closing eyelid, is no fixation.",
    )


def detect_adaptive(gaze: Gaze, screen: Screen, parameters: AdaptiveParameters) -> Fixations:
    """A fixation starts and ends between samples, so that its duration does not depend on the rate."""
    if not gaze.valid.any():
        return Fixations.none()
    trace = Trace(gaze, screen, parameters.max_gap_ms)
    steps = Steps(trace, parameters.noise_factor, parameters.min_saccade_deg)
    first, past, noise_deg = _rests(trace, steps.cuts())
    first, past = _join_across_spikes(trace, steps, first, past, parameters.max_gap_ms)
    first, past = _split_wandering(trace, steps, first, past, parameters.noise_factor)
    start_ms, end_ms = _times_ms(trace, first, past, noise_deg)
    kept = end_ms - start_ms >= parameters.min_duration_ms - TOLERANCE_MS
    kept &= ~_gliding(trace, steps, first, past, parameters)
    centres_px = [_centre_px(trace.xy_px[a:b]) for a, b in zip(first[kept], past[kept], strict=True)]
    return Fixations(start_ms[kept], (end_ms - start_ms)[kept], np.reshape(centres_px, (-1, 2)))


def _rests(trace: Trace, cuts: Bools) -> tuple[Ints, Ints, Floats]:
    """Each piece from its first to its last sample at rest, and the noise of single samples.

    A start is judged by what follows and an end by what went before, so neither is blurred by the saccade.
    """
    index = trace.index
    first, past = spans_around(cuts)
    ahead, behind = trace.samples_in(_AHEAD_MS, 2), trace.samples_in(_BEHIND_MS, 2)
    ahead_deg = trace.mean_deg(np.minimum(index + 1, past - 1), np.minimum(index + 1 + ahead, past))
    behind_deg = trace.mean_deg(np.maximum(index - behind, first), index)
    noise_deg = trace.noise_of(trace.xy_deg - ahead_deg, ahead + 1)
    moving = excess(trace.xy_deg - ahead_deg, _REST_DEG, 2.5 * noise_deg) > 1
    moved = np.concatenate([[0], np.cumsum(moving)])
    arrived = moved[np.minimum(index + trace.samples_in(_HOLD_MS), past)] == moved[:-1]
    staying = excess(trace.xy_deg - behind_deg, _REST_DEG, 3.3 * noise_deg) <= 1

    pieces = np.flatnonzero(cuts)
    first = np.minimum.reduceat(np.where(arrived, index, len(trace)), pieces)
    past = np.maximum.reduceat(np.where(staying, index + 1, 0), pieces)
    kept = past - first >= trace.samples_in(_SPIKE_MS, 2)
    return first[kept], past[kept], noise_deg.mean(axis=1)


def _join_across_spikes(
    trace: Trace, steps: Steps, first: Ints, past: Ints, max_ms: float
) -> tuple[Ints, Ints]:
    same_place = steps.strength(first[:-1], past[:-1], first[1:], past[1:]) < 1
    joints = np.flatnonzero(same_place & (trace.from_ms[first[1:]] - trace.to_ms[past[:-1] - 1] <= max_ms))
    return np.delete(first, joints + 1), np.delete(past, joints)


def _split_wandering(
    trace: Trace, steps: Steps, first: Ints, past: Ints, noise_factor: float
) -> tuple[Ints, Ints]:
    """Halve what creeps too far for one position to stand for it, as a mouse pointer does."""
    while True:
        count = past - first
        centre_deg = trace.mean_deg(first, past)
        noise_deg = noise_factor * steps.noise_deg(first, np.maximum(count // 4, 1), count)
        edges = [first + count * quarter // 4 for quarter in range(5)]
        wander = [
            excess(trace.mean_deg(*span) - centre_deg, _MAX_WANDER_DEG, noise_deg) for span in pairwise(edges)
        ]
        middles = edges[2][(np.max(wander, axis=0) > 1) & (count >= trace.samples_in(2 * LEVEL_WINDOW_MS, 8))]
        if not len(middles):
            return first, past
        first, past = np.union1d(first, middles), np.union1d(past, middles)


def _gliding(trace: Trace, steps: Steps, first: Ints, past: Ints, parameters: AdaptiveParameters) -> Bools:
    middle = (first + past) // 2
    shift_deg = trace.mean_deg(middle, past) - trace.mean_deg(first, middle)
    half_s = (trace.t_ms[past - 1] - trace.t_ms[first])[:, None] / 2000
    noise_deg = 2 * parameters.noise_factor * steps.noise_deg(middle, middle - first, past - middle)
    return excess(shift_deg, parameters.max_drift_deg_s * half_s + 0.05, noise_deg) > 1


def _times_ms(trace: Trace, first: Ints, past: Ints, noise_deg: Floats) -> tuple[Floats, Floats]:
    """Starts and ends, with room for the part of each saccade that noise or a slow rate hides."""
    last = past - 1
    hidden = np.sqrt(noise_deg)
    start_ms = trace.from_ms[first] + _HIDDEN_TAIL_MS * hidden[first] * (first > 0)
    end_ms = trace.to_ms[last] - _HIDDEN_ONSET_MS * hidden[last] * (past < len(trace))

    level, edge = trace.samples_in(LEVEL_WINDOW_MS), trace.samples_in(_HOLD_MS)
    from_deg = trace.mean_deg(np.maximum(first, past - level), past)[:-1]
    saccade_deg = trace.mean_deg(first, np.minimum(past, first + level))[1:] - from_deg
    amplitude_deg = np.maximum(np.hypot(*saccade_deg.T), 1e-6)
    # The mean share of the way done over a span around a saccade places its middle between samples.
    before, after = np.maximum(past - edge, first)[:-1], np.minimum(first + edge, past)[1:]
    done = ((trace.mean_deg(before, after) - from_deg) * saccade_deg).sum(axis=1) / amplitude_deg**2
    middle_ms = np.interp(after - 0.5 - done.clip(0, 1) * (after - before), trace.index, trace.t_ms)
    # The main sequence, with the wobble at its end, overrules the samples by less than one interval.
    leeway_ms = 0.7 * trace.interval_ms * (trace.stretch[last[:-1]] == trace.stretch[first[1:]])
    end_ms[:-1] -= np.clip(end_ms[:-1] - (middle_ms - 7.5 - 1.1 * amplitude_deg), 0, leeway_ms)
    start_ms[1:] += np.clip(middle_ms + 16 + 2 * amplitude_deg - start_ms[1:], 0, leeway_ms)
    return start_ms, end_ms


def _centre_px(xy_px: Floats) -> Floats:
    """The mean, without spikes."""
    distances_px = np.hypot(*(xy_px - np.median(xy_px, axis=0)).T)
    return np.asarray(xy_px[distances_px <= 5 * distances_px.mean()].mean(axis=0))
