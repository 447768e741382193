"""A detector on gaze that is still coming in."""

from collections.abc import Callable

import numpy as np

from gazeway.core.gaze import Fixations, Gaze

# Enough for a detector to measure the noise.
_KEPT_MS = 3000.0
_EVERY_MS = 30.0
# A fixation that goes on is reported at this age, so that nobody waits for the end of a long look.
_REPORTED_AT_MS = 120.0
_ENDED_AFTER_MS = 50.0


class LiveDetector:
    """Runs `detect` on the latest gaze, and gives each fixation once, with its duration so far."""

    def __init__(self, detect: Callable[[Gaze], Fixations]) -> None:
        self._detect = detect
        self._gaze = Gaze(np.empty(0), np.empty((0, 2)))
        self._detected_ms = -np.inf
        # How long the last fixation reported is known to have gone on.
        self.fixating_until_ms = -np.inf

    @property
    def kept_from_ms(self) -> float:
        """Nothing earlier is looked at again."""
        return float(self._gaze.t_ms[0]) if len(self._gaze) else -np.inf

    def add(self, gaze: Gaze) -> Fixations:
        """Samples from before the newest one that it has are left out, so batches may overlap."""
        old = self._gaze
        new = gaze.between(old.t_ms[-1] + 1e-3, np.inf) if len(old) else gaze
        self._gaze = Gaze(np.append(old.t_ms, new.t_ms), np.vstack([old.xy_px, new.xy_px]))
        now_ms = self._gaze.t_ms.max(initial=-np.inf)
        if not len(new) or now_ms < self._detected_ms + _EVERY_MS:
            return Fixations.none()
        self._detected_ms = now_ms
        found = self._detect(self._gaze)
        # Where a fixation began, if one is near: `box` starts each square where the last one ended.
        starts_ms = found.start_ms[np.abs(found.start_ms - (now_ms - _KEPT_MS)) < _KEPT_MS / 10]
        self._gaze = self._gaze.between(starts_ms[-1] if len(starts_ms) else now_ms - _KEPT_MS, np.inf)
        is_due = (found.duration_ms >= _REPORTED_AT_MS) | (found.end_ms < now_ms - _ENDED_AFTER_MS)
        found = found[is_due]
        # Edges shift a little from one run to the next.
        is_new = found.start_ms + np.minimum(found.duration_ms / 2, _ENDED_AFTER_MS) > self.fixating_until_ms
        self.fixating_until_ms = found.end_ms.max(initial=self.fixating_until_ms)
        return found[is_new]
