"""The matcher for search and free viewing: any kind of feature, no path and no offset.

A fixation is a look at some point of a visible feature, plus a Gaussian error. Which kinds of feature draw
this reader's looks, and how wide the error is, are weighed over the whole trial, in whatever order.
"""

import math
from dataclasses import replace
from itertools import groupby, product

import numpy as np
import scipy
import shapely
from pydantic import Field

from gazeway.core.arrays import Bools, Floats
from gazeway.core.gaze import Fixations
from gazeway.core.parameters import Parameters
from gazeway.matching.evidence import AREAS, Evidence, features_in_view
from gazeway.matching.scene import MOST_CANDIDATES, UNMATCHED, Matches, Scene
from gazeway.matching.viewing import Viewing

# The mean length of a round Gaussian error, in standard deviations.
_MEAN_ERROR = math.sqrt(math.pi / 2)
# The eye itself lands beside what it looks at, however good the tracker.
_LEAST_ACCURACY_DEG = 0.25
# The trial's error may be these multiples of the stated one, with these prior probabilities.
_ERROR_FACTORS = np.array([0.12, 0.3, 0.6, 1, 1.7])
_ERROR_PRIOR = np.array([0.04, 0.08, 0.2, 0.5, 0.18])
# The habits that a reader may have: each a weight for every one of `evidence.WAYS`.
# In none does land use come first.
_HABITS = np.array(list(product(*[(0.03, 1)] * 5, (0.003, 0.03, 0.3), (0.01,))))
_HABITS = _HABITS[_HABITS[:, :5].max(axis=1) == 1]
_HABITS /= _HABITS.sum(axis=1, keepdims=True)
# A close call rests on the habits assumed, so it goes to the feature that is simply nearest.
_ODDS_TO_OVERRULE = 1.7
# An area gets looks up to this many mean errors beside it. Those further off are at the blank page.
_AREA_REACH = 2
_MOST_FEATURES = 40
# Fixations are weighed together for speed, and no more than these for memory.
_BATCH = 32


class NearestParameters(Parameters):
    radius_deg: float = Field(
        default=2.0,
        gt=0,
        le=20,
        title="Radius",
        description="How far from a feature a fixation may lie and still be matched to it.",
    )
    accuracy_deg: float = Field(
        default=0.5,
        ge=0.05,
        le=10,
        title="Accuracy",
        description="The tracker's mean error, for gaze that has no validation to say.",
    )


def match_nearest(
    fixations: Fixations, scene: Scene, parameters: NearestParameters, viewing: Viewing | None = None
) -> Matches:
    return likeliest_features(scene, fixations.xy_px, parameters, viewing, np.ones(len(scene.network), bool))


def likeliest_features(
    scene: Scene, xy_px: Floats, parameters: NearestParameters, viewing: Viewing | None, among: Bools
) -> Matches:
    """Match screen positions (n, 2) to their likeliest features, `among` some rows of the network."""
    viewing = Viewing.still(len(xy_px)) if viewing is None else viewing
    found = Matches.none(len(xy_px))
    if evidence := _gather(scene, xy_px, parameters, viewing, among):
        # (fixations, errors, habits)
        likelihood = np.array([each.total for each in evidence.values()]) @ _HABITS.T
        belief = scipy.special.softmax(np.log(likelihood).sum(axis=0) + np.log(_ERROR_PRIOR)[:, None])
        for (index, each), own in zip(evidence.items(), likelihood, strict=True):
            chances = np.einsum("fsw,sw->f", each.density, (belief / own) @ _HABITS)
            odds = np.append(chances[:1] * _ODDS_TO_OVERRULE, chances[1:])
            ranked = np.argsort(-odds.round(12), kind="stable")
            if len(ranked):
                found.segment[index], found.confidence[index] = each.rows[ranked[0]], chances[ranked[0]]
                found.runner_up[index] = each.rows[ranked[1]] if len(ranked) > 1 else UNMATCHED
                kept = ranked[:MOST_CANDIDATES]
                found.candidates[index, : len(kept)] = each.rows[kept]
                found.probabilities[index, : len(kept)] = chances[kept]
    reach_px = _AREA_REACH * _accuracy_deg(parameters, viewing) * scene.screen.px_per_deg
    far = np.flatnonzero(scene.matches(xy_px, found.segment, viewing).distance_px > reach_px)
    far = far[shapely.get_dimensions(scene.segments_px[found.segment[far]]) == AREAS]
    found.segment[far], found.runner_up[far], found.confidence[far] = UNMATCHED, UNMATCHED, np.nan
    tied = scene.matches(xy_px, found.segment, viewing)
    return replace(
        tied,
        confidence=found.confidence,
        street_confidence=found.confidence,
        runner_up=found.runner_up,
        candidates=found.candidates,
        probabilities=found.probabilities,
    )


def _accuracy_deg(parameters: NearestParameters, viewing: Viewing) -> float:
    if viewing.accuracy_deg is not None and math.isfinite(viewing.accuracy_deg):
        return max(viewing.accuracy_deg, _LEAST_ACCURACY_DEG)
    return parameters.accuracy_deg


def _gather(
    scene: Scene, xy_px: Floats, parameters: NearestParameters, viewing: Viewing, among: Bools
) -> dict[int, Evidence]:
    """By the index of each fixation that has a position."""
    sigmas_px = _ERROR_FACTORS * _accuracy_deg(parameters, viewing) / _MEAN_ERROR * scene.screen.px_per_deg
    radius_px = parameters.radius_deg * scene.screen.px_per_deg
    in_scene_px, visible_px = viewing.scene_from_screen(xy_px), viewing.visible_px(scene.view.viewport_px)
    evidence: dict[int, Evidence] = {}
    matchable = np.flatnonzero(scene.matchable(xy_px)).tolist()
    for shown_px, run in groupby(matchable, lambda index: visible_px[index].tolist()):
        alike, features = list(run), features_in_view(scene)
        visible = scene.visible(scene.in_view, np.array(shown_px)) & among[scene.in_view]
        sight = features.sight(visible, np.array(shown_px), viewing.zoom[alike[0]])
        for first in range(0, len(alike), _BATCH):
            batch = alike[first : first + _BATCH]
            found = features.evidence(sight, in_scene_px[batch], sigmas_px, radius_px)
            evidence.update(zip(batch, map(_trimmed, found), strict=True))
    return evidence


def _trimmed(evidence: Evidence) -> Evidence:
    """Only the features that could win, so that a long trial on a crowded map stays small."""
    if len(evidence.rows) <= _MOST_FEATURES:
        return evidence
    share = (evidence.density / np.maximum(evidence.total, 1e-300)).max(axis=(1, 2), initial=0)
    share[:1] = np.inf
    kept = np.sort(np.argsort(-share, kind="stable")[:_MOST_FEATURES])
    return Evidence(evidence.rows[kept], evidence.density[kept], evidence.total)
