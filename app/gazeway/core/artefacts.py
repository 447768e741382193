"""Gaze that a tracker calls valid, though it is no look at the screen: off it, or frozen."""

import numpy as np

from gazeway.core.arrays import Bools, Floats, runs
from gazeway.core.screen import Screen

# A look at the screen's edge is often measured a little beyond it.
EDGE_DEG = 1.0
# No eye and no camera keep still to the last digit for this long.
_FROZEN_MS = 500.0
# For gaze that holds each value anyway, as after a tracker's own fixation filter.
_FROZEN_FILTERED_MS = 9_900.0


def off_screen(xy_px: Floats, screen: Screen) -> Bools:
    """Mark the positions (n, 2) that lie more than EDGE_DEG outside the screen."""
    edge_px, (x_px, y_px) = EDGE_DEG * screen.px_per_deg, xy_px.T
    beside = (x_px < -edge_px) | (x_px > screen.width_px + edge_px)
    return np.asarray(beside | (y_px < -edge_px) | (y_px > screen.height_px + edge_px))


def frozen(t_ms: Floats, xy_px: Floats, longest_hold_ms: float = _FROZEN_FILTERED_MS) -> Bools:
    """Mark the samples of each stretch in which the tracker repeats one position for too long.

    Give the raw positions (n, 2) of all the recording there is. Where the rest of it jitters, half a second
    is too long, and else `longest_hold_ms`.
    """
    found = np.zeros(len(t_ms), bool)
    x_px, y_px = xy_px.T
    repeats = (x_px[1:] == x_px[:-1]) & (y_px[1:] == y_px[:-1])
    first, last = runs(repeats)
    held_ms = t_ms[last] - t_ms[first]
    long = held_ms >= _FROZEN_MS
    if not long.any():
        return found
    moves = np.count_nonzero(~repeats & np.isfinite(x_px[1:] + x_px[:-1]))
    # A filtered stream moves a few times between its holds, and a raw one at nearly every sample.
    if moves < 30 * np.count_nonzero(held_ms >= _FROZEN_MS / 5):
        long = held_ms >= longest_hold_ms
    for start, end in zip(first[long], last[long], strict=True):
        found[start : end + 1] = True
    return found
