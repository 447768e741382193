"""An edit by hand while it is being made."""

from dataclasses import dataclass, replace

import numpy as np

from gazeway.analysis.edits.making import aois_near
from gazeway.analysis.edits.model import MOST_SHIFT_PX
from gazeway.analysis.trials import TrialResult
from gazeway.core.arrays import Floats

_MOST_CHOICES = 12


@dataclass(frozen=True)
class ShiftDraft:
    """A shift of the fixations `first` to `last`, in pixels of the participant's screen."""

    first: int
    last: int
    by_px: tuple[int, int] = (0, 0)

    def moved(self, by_px: Floats | tuple[int, int]) -> "ShiftDraft":
        right_px, down_px = np.clip(np.add(self.by_px, by_px), -MOST_SHIFT_PX, MOST_SHIFT_PX).tolist()
        return replace(self, by_px=(round(right_px), round(down_px)))


@dataclass(frozen=True)
class ReassignDraft:
    fixation: int
    # AOIs by their numbers, the nearest first, and last -1 for nothing.
    choices: tuple[int, ...]
    aoi: int

    @classmethod
    def near(cls, result: TrialResult, fixation: int, xy_px: Floats) -> "ReassignDraft":
        """Offer what lay near a point of the screen during the fixation."""
        choices = (*aois_near(result, fixation, xy_px, _MOST_CHOICES), -1)
        return cls(fixation, choices, choices[0])

    def stepped(self, by: int) -> "ReassignDraft":
        return replace(self, aoi=self.choices[(self.choices.index(self.aoi) + by) % len(self.choices)])


EditDraft = ShiftDraft | ReassignDraft
