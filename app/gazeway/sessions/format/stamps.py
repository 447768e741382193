"""Timing samples by their arrival, where the tracker's stamps tell no time."""

from collections.abc import Iterable

import numpy as np

from gazeway.core.arrays import Floats, Rows

# Stamps are compared with arrivals over stretches of this length, which evens out bursts.
_STRETCH_S = 1.0
_FEWEST_STRETCHES = 2
# A mistaken unit slows stamps a thousandfold. A backlog slows them far less, and is no fault of theirs.
_LEAST_PACE = 0.25
# Stamps that rest for this long while samples keep arriving cannot time a fixation.
_COARSE_S = 0.1
# No tracker is slower, so samples that arrive together after a silence are not spread over all of it.
_LONGEST_INTERVAL_S = 0.1


def stamps_tell_time(blocks: Iterable[Rows]) -> bool:
    """False if, for most of one part's samples, the stamps crawl, stand still or move in large steps."""
    return sum(len(rows) * _verdict(rows) for rows in blocks) >= 0


def _verdict(rows: Rows) -> int:
    """1 for stamps that keep time, -1 for those that do not, and 0 if these rows cannot tell."""
    device_s, arrival_s = rows["device_time_s"], rows["arrival_time_s"]
    known = np.flatnonzero(np.isfinite(device_s) & np.isfinite(arrival_s))
    order = known[np.argsort(arrival_s[known], kind="stable")]
    device_s, arrival_s = device_s[order], arrival_s[order]
    marks = np.flatnonzero(np.diff(arrival_s // _STRETCH_S, prepend=-np.inf))
    if len(marks) <= _FEWEST_STRETCHES:
        return 0
    if np.median(np.abs(np.diff(device_s[marks])) / np.diff(arrival_s[marks])) < _LEAST_PACE:
        return -1
    steps_s = np.abs(np.diff(device_s))
    moved = steps_s > 0
    # Where a burst shares one stamp, it shares its arrival too, and that is no better.
    arrivals_are_finer = np.count_nonzero(np.diff(arrival_s)) > 2 * moved.sum()
    return -1 if arrivals_are_finer and np.median(steps_s[moved]) >= _COARSE_S else 1


def times_by_arrival_s(rows: Rows) -> Floats:
    """Host times. Samples that arrived together are spread evenly over the time since those before."""
    times_s = np.array(rows["host_time_s"])
    known = np.flatnonzero(np.isfinite(rows["arrival_time_s"]))
    order = known[np.argsort(rows["arrival_time_s"][known], kind="stable")]
    arrivals_s, firsts, counts = np.unique(
        rows["arrival_time_s"][order], return_index=True, return_counts=True
    )
    intervals_s = np.diff(arrivals_s, prepend=-np.inf) / counts
    usual_s = np.median(intervals_s[1:]) if len(counts) > 1 else 0.0
    intervals_s = np.where(intervals_s > _LONGEST_INTERVAL_S, np.minimum(intervals_s, usual_s), intervals_s)
    later_in_burst = np.repeat(firsts + counts - 1, counts) - np.arange(len(order))
    times_s[order] = np.repeat(arrivals_s, counts) - later_in_burst * np.repeat(intervals_s, counts)
    return times_s
