"""The fixation cross before a trial."""

from dataclasses import dataclass

import numpy as np

from gazeway.core.gaze import Gaze
from gazeway.core.screen import Screen
from gazeway.recording.steps.step import Step
from gazeway.stimuli.displays import CrossDisplay

RADIUS_DEG = 2.0
# A cross that waits gives up after this long, so that a drifted tracker cannot hold a session for ever.
PATIENCE_S = 10.0
# Of a longer hold only the end is judged, as live gaze reaches back two seconds.
_LONGEST_JUDGED_S = 1.0
_LEAST_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class CrossStep(Step):
    kind, title, is_viewing = "cross", "Fixation cross", True

    display: CrossDisplay


@dataclass(frozen=True, eq=False)
class WaitingCrossStep(CrossStep):
    """It stays until gaze has rested on it for `hold_s`."""

    title, waits_for_gaze = "Fixation cross, waiting for the gaze", True

    hold_s: float = 0.5

    def is_met(self, gaze: Gaze, onset_s: float, screen: Screen) -> bool:
        # Counted to the latest sample, since a head-mounted tracker's come late.
        if not len(gaze) or (now_ms := gaze.t_ms[-1]) < (onset_s + self.hold_s) * 1000:
            return False
        xy_px = gaze.xy_px[gaze.t_ms >= now_ms - 1000 * min(self.hold_s, _LONGEST_JUDGED_S)]
        seen_px = xy_px[np.isfinite(xy_px).all(axis=1)]
        near = np.hypot(*(seen_px - self.display.xy_px).T) <= RADIUS_DEG * screen.px_per_deg
        return bool(2 * len(near) >= len(xy_px) and near[0] and near[-1] and near.mean() >= _LEAST_SHARE)
