"""Tells a first look from a fixation that was carried over from before the stimulus appeared."""

import numpy as np

from gazeway.core.arrays import Bools, Floats
from gazeway.core.gaze import Fixations, Gaze
from gazeway.core.screen import Screen
from gazeway.core.timing import usual_interval_ms

# A blink at the onset hides where the eyes were for no longer than this.
LOOK_BACK_MS = 500.0
_RESTING_MS = 60.0
_SAME_PLACE_DEG = 1.0


def carried_over(fixations: Fixations, gaze: Gaze, onset_ms: float, screen: Screen) -> Bools:
    """Mark the fixations of one phase on which the eyes already rested at its onset.

    That is the first, unless `gaze` shows the eyes elsewhere just before the onset or since. `gaze` starts
    LOOK_BACK_MS before the onset.
    """
    found = np.zeros(len(fixations), bool)
    if not len(fixations):
        return found
    same_px = _SAME_PLACE_DEG * screen.px_per_deg
    earlier = gaze.between(onset_ms - LOOK_BACK_MS, fixations.start_ms[0])
    t_ms, xy_px = earlier.t_ms[earlier.valid], earlier.xy_px[earlier.valid]
    before = t_ms < onset_ms
    resting = before & (t_ms > t_ms[before].max(initial=-np.inf) - _RESTING_MS)

    def elsewhere(points_px: Floats) -> bool:
        return bool(len(points_px) and np.hypot(*np.median(points_px, axis=0) - fixations.xy_px[0]) > same_px)

    unseen_ms = fixations.start_ms[0] - t_ms.max(initial=onset_ms)
    if elsewhere(xy_px[resting]) or elsewhere(xy_px[~before]) or unseen_ms > LOOK_BACK_MS:
        return found
    # The box detector cuts one look into a row of fixations, with no saccade between them.
    unbroken = fixations.start_ms[1:] - fixations.end_ms[:-1] < 1.5 * usual_interval_ms(gaze.t_ms)
    in_place = np.hypot(*(fixations.xy_px[1:] - fixations.xy_px[0]).T) < same_px / 2
    return np.logical_and.accumulate(np.append(True, unbroken & in_place))
