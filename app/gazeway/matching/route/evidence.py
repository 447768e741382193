"""What a participant's session offers to `route`. It is light to import."""

import math
from dataclasses import dataclass

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.core.gaze import Fixations
from gazeway.core.screen import Screen
from gazeway.matching.scene import Scene
from gazeway.matching.viewing import Viewing

# How far gaze lies from a validation's target on each axis, the tracker's smooth error aside.
TARGET_SPREAD_DEG = 0.25
_GRID = np.array([(x, y) for y in (0.1, 0.5, 0.9) for x in (0.1, 0.5, 0.9)])
_USUAL_AGE_MS = 30_000.0


@dataclass(frozen=True, eq=False)
class Following:
    """The fixations of one stretch in which lines were followed. It begins at `start_ms` of the session."""

    start_ms: float
    fixations: Fixations
    scene: Scene
    viewing: Viewing


@dataclass(frozen=True, eq=False)
class KnownLooks:
    """Looks at known places of the screen at about one time: a validation's targets, or a click."""

    t_ms: float
    gaze_px: Floats  # (n, 2)
    target_px: Floats
    spread_deg: float = TARGET_SPREAD_DEG

    @classmethod
    def summed_up(
        cls, accuracy_deg: float | None, offset_px: Floats | None, screen: Screen
    ) -> "KnownLooks | None":
        """Targets that stand for a validation shortly before time 0, of which only the result is at hand."""
        if accuracy_deg is None or not math.isfinite(accuracy_deg):
            return None
        offset_px = np.zeros(2) if offset_px is None else np.nan_to_num(offset_px)
        unexplained_deg = math.sqrt(
            max(accuracy_deg**2 - float(offset_px @ offset_px) / screen.px_per_deg**2, 0)
        )
        target_px = _GRID * screen.size_px
        return cls(-_USUAL_AGE_MS, target_px + offset_px, target_px, TARGET_SPREAD_DEG + unexplained_deg)
