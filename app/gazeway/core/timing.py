"""The pace of a recording, and its gaps."""

import math
from typing import Literal

import numpy as np

from gazeway.core.arrays import Bools, Floats

TimeUnit = Literal["s", "ms", "us", "ns"]
SECONDS_PER: dict[TimeUnit, float] = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}

# Time stamps made from seconds miss a whole millisecond by a rounding error.
TOLERANCE_MS = 1e-3
# No tracker is slower, so a longer step is always missing data.
_LONGEST_INTERVAL_MS = 100.0
_SHORTEST_INTERVAL_MS = 0.05
# Fewer samples tell no rate, and more tell it no better.
_FEWEST_FOR_RATE, _MOST_FOR_RATE = 30, 200_000
# Within this share, a measured rate confirms the one that a tracker states.
_RATE_TOLERANCE = 0.02


def usual_interval_ms(t_ms: Floats) -> float:
    """The mean step over a run of samples, so stamps may repeat, jitter or come in bursts.

    Single samples that were left out lengthen it.
    """
    steps_ms = np.diff(t_ms)
    steps_ms = steps_ms[steps_ms <= _LONGEST_INTERVAL_MS + TOLERANCE_MS]
    if not len(steps_ms):
        return _LONGEST_INTERVAL_MS
    per_stamp = len(steps_ms) // max(1, int(np.count_nonzero(steps_ms)))
    span = min(16 * per_stamp, len(steps_ms))
    reached_ms = np.concatenate([[0], np.cumsum(steps_ms)])
    return max(float(np.median(reached_ms[span:] - reached_ms[:-span])) / span, _SHORTEST_INTERVAL_MS)


def sample_interval_ms(t_ms: Floats) -> float:
    """The time from one sample to the next when none is left out. NaN if it cannot be told.

    It is measured, because the rate that a tracker announces is often not the one that it keeps.
    """
    steps_ms = np.diff(t_ms)
    if not steps_ms.any():
        return math.nan
    median_ms = float(np.median(steps_ms))
    regular = np.abs(steps_ms - median_ms) < 0.3 * median_ms
    if (np.abs(steps_ms - steps_ms.round()) < TOLERANCE_MS).all():
        # In whole milliseconds, 300 Hz steps by 3, 3, 4. A doubled step is still a sample left out.
        regular |= (np.abs(steps_ms - median_ms) < 1.25) & (steps_ms < 1.75 * median_ms)
    if regular.mean() > 0.6:
        return float(steps_ms[regular].mean())
    # Stamps that come in bursts, or from two eye cameras in turn.
    return usual_interval_ms(t_ms)


def measured_rate_hz(t_ms: Floats) -> float | None:
    """The samples' rate, to a tenth. None if it cannot be told."""
    interval_ms = sample_interval_ms(t_ms)
    return round(1000 / interval_ms, 1) if interval_ms > 0 else None


def true_rate_hz(stated_hz: float | None, t_ms: Floats) -> float | None:
    """The measured rate. Where that confirms the stated one, as 59.9 does 60, the stated one."""
    if len(t_ms) < _FEWEST_FOR_RATE or not (rate_hz := measured_rate_hz(t_ms[:_MOST_FOR_RATE])):
        return stated_hz
    return stated_hz if stated_hz and math.isclose(rate_hz, stated_hz, rel_tol=_RATE_TOLERANCE) else rate_hz


def samples_due(received: int, duration_ms: float, interval_ms: float) -> int:
    """How many samples a stretch would hold if none had been left out. At least 1."""
    by_time = int(duration_ms / interval_ms + 1e-6) if interval_ms > 0 else 0
    return max(received, by_time, 1)


def follows_gap(t_ms: Floats, interval_ms: float, max_gap_ms: float) -> Bools:
    """For each sample, whether more than `max_gap_ms` of samples is missing before it. So for the first."""
    # Whole samples are missing, so a step up to half an interval late is jitter.
    longest_step_ms = interval_ms + max(max_gap_ms, interval_ms / 2) + TOLERANCE_MS
    return np.diff(t_ms, prepend=-np.inf) > longest_step_ms
