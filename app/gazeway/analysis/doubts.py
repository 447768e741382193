"""Which trials deserve a look by hand, and why."""

import numpy as np

from gazeway.analysis.edits.making import unfit_text
from gazeway.analysis.maps import MapResult
from gazeway.analysis.scores import has_rival
from gazeway.analysis.settings import AUTO
from gazeway.analysis.trials import TrialResult

_LARGE_OFFSET_DEG = 1.0
_MANY_UNSURE = 0.25


def doubt(result: TrialResult) -> str:
    """Say in a sentence what is most doubtful about a trial, or give "" if nothing is."""
    if unfit := unfit_text(result):
        return unfit
    count = len(result.fixations)
    # Where only drawn AOIs cover a part of the stimulus, a look at none is ordinary.
    if not count or not any(level.surface == "own" for level in result.aois.levels):
        return ""
    unsure = np.less(list(result.locate().parts.values()), 0).all(axis=0)
    where = "nothing"
    if isinstance(result, MapResult):
        matches = result.matches[AUTO]
        if has_rival(result):
            return "Another path explains part of it about as well."
        offset_deg = np.asarray(result.header.screen.angle_deg(result.fixations.xy_px, matches.corrected_px))
        offset_deg = offset_deg[np.isfinite(offset_deg)]
        if len(offset_deg) and np.median(offset_deg) >= _LARGE_OFFSET_DEG:
            return f"Its gaze seems to be off by {np.median(offset_deg):.1f}°."
        # In free viewing of a town no feature is ever likely, so only a followed line is held to this.
        followed = matches.matched & (result.methods() == "route")
        unsure |= followed & (np.fmax(matches.confidence, matches.street_confidence) < 0.5)
        where = "nothing, or on an unsure street" if followed.any() else where
    open_count = int((unsure & ~result.reassigned).sum())
    return f"{open_count} of its {count} fixations are on {where}." * (open_count >= _MANY_UNSURE * count)
