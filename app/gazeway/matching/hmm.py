"""The hidden Markov model of Kiefer and Giannopoulos (2012). Its states are the segments in view."""

import math

import numpy as np
import scipy
from pydantic import Field

from gazeway.core.arrays import Floats, Ints
from gazeway.core.gaze import Fixations
from gazeway.matching.closest import ClosestParameters
from gazeway.matching.scene import UNMATCHED, Matches, Scene
from gazeway.matching.viewing import Viewing
from gazeway.matching.viterbi import Transitions, best_path


class HmmParameters(ClosestParameters):
    """The limits keep `other_weight` the smallest weight, on which the sparse search relies."""

    sigma_px: float = Field(
        default=60.0,
        ge=0.1,
        le=10_000,
        title="Sigma",
        description="The standard deviation of a fixation's distance from the segment looked at.",
    )
    same_weight: float = Field(
        default=5.0, ge=1, le=1e9, title="Same segment", description="The weight of staying on a segment."
    )
    adjacent_weight: float = Field(
        default=4.0,
        ge=1,
        le=1e9,
        title="Next segment",
        description="The weight of moving to a segment that shares a node.",
    )
    one_between_weight: float = Field(
        default=2.0, ge=1, le=1e9, title="One between", description="The weight of skipping one segment."
    )
    other_weight: float = Field(
        default=1.0, ge=0.001, le=1, title="Any other", description="The weight of jumping anywhere else."
    )


def match_hmm(
    fixations: Fixations, scene: Scene, parameters: HmmParameters, viewing: Viewing | None = None
) -> Matches:
    """The likeliest sequence of segments. What `closest` leaves unmatched is then unmatched here too."""
    xy_px = fixations.xy_px
    viewing = Viewing.still(len(xy_px)) if viewing is None else viewing
    in_scene_px, visible_px = viewing.scene_from_screen(xy_px), viewing.visible_px(scene.view.viewport_px)
    segments, nearest_px = scene.nearest(xy_px, viewing)
    rows = np.flatnonzero(segments != UNMATCHED)
    if len(rows):
        transitions = _transitions(scene, parameters)
        emissions = (
            _emissions(
                scene,
                in_scene_px[row],
                visible_px[row],
                nearest_px[row] / zoom,
                parameters.sigma_px / zoom,
                transitions.margin,
            )
            for row, zoom in zip(rows, viewing.zoom[rows], strict=True)
        )
        segments[rows] = best_path(emissions, transitions)
    return scene.matches(xy_px, np.where(nearest_px <= parameters.radius_px, segments, UNMATCHED), viewing)


def _transitions(scene: Scene, parameters: HmmParameters) -> Transitions:
    by_closeness = np.array(
        [
            parameters.other_weight,
            parameters.one_between_weight,
            parameters.adjacent_weight,
            parameters.same_weight,
        ]
    )
    closeness = scene.closeness
    weights = by_closeness[closeness.data] / parameters.other_weight
    return Transitions(
        scipy.sparse.csr_array((weights, closeness.indices, closeness.indptr), closeness.shape),
        scene.lines_in_view,
    )


def _emissions(
    scene: Scene, xy_px: Floats, visible_px: Floats, nearest_px: float, sigma_px: float, margin: float
) -> tuple[Ints, Floats]:
    """The Gaussian log emissions within `margin` of the best, but for a constant. In the scene's pixels."""
    segments, distances_px = scene.within(xy_px, math.hypot(nearest_px, sigma_px * math.sqrt(2 * margin)))
    seen = scene.visible(segments, visible_px)
    return segments[seen], (nearest_px**2 - distances_px[seen] ** 2) / (2 * sigma_px**2)
