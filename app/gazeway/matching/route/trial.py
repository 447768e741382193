"""One pass over a whole trial, with hindsight."""

from dataclasses import dataclass

import numpy as np

from gazeway.core.arrays import Floats
from gazeway.matching.route.habits import TALLY, Habits
from gazeway.matching.route.looks import Looks
from gazeway.matching.route.moves import FREEDOM
from gazeway.matching.route.opinions import Opinions
from gazeway.matching.route.parameters import RouteParameters
from gazeway.matching.route.search import Search, hindsight
from gazeway.matching.route.tracker_error import Clue, Fields
from gazeway.matching.scene import Scene

# A long trial is settled in blocks of looks, each with a margin of later ones, so that memory is bounded.
_BLOCK = 600
_MARGIN = 600
LOOKS_PER_CLUE = 24
# Successive looks are unsure of the same thing, so doubt about a place counts several times.
_DOUBT = 3.0
_HEAVY_TAILS = FREEDOM / (FREEDOM - 2)


@dataclass(frozen=True, eq=False)
class Reading:
    """Where a trial's looks may have been, and what that says of the person and the tracker."""

    opinions: Opinions
    tally: Floats
    clues: list[Clue]


def read_trial(
    looks: Looks, scene: Scene, parameters: RouteParameters, error: Fields, tally: Floats, learns: bool
) -> Reading:
    """Fit a trial's path, from what is known of the person and of the error at the first look."""
    search, found, parts = Search(scene, parameters, error, tally, learns), np.zeros(TALLY), []
    for start in range(0, len(looks), _BLOCK):
        search.add(looks[start : start + _BLOCK])
        columns, last = search.columns, search.columns[-1].weight
        count = max(len(columns) - _MARGIN, 0)
        if start + _BLOCK >= len(looks):
            last, count = search.finish(found), len(columns)
        if count:
            parts.append(Opinions.of(columns[:count], hindsight(columns, last, found, count)))
            del columns[:count]
    opinions = Opinions.joined(parts)
    return Reading(opinions, found, clues_of(looks, opinions, search.habits))


def clues_of(looks: Looks, opinions: Opinions, habits: Habits) -> list[Clue]:
    """Each look's expected place tells the error there, less so in the directions in which it is unsure."""
    on_line, mean_px, covariance_px = opinions.places()
    target_deg: Floats = mean_px * looks.scale[:, None] + looks.origin_deg
    covariance = _DOUBT * covariance_px * looks.scale[
        :, None, None
    ] ** 2 + _HEAVY_TAILS * habits.scatter_deg**2 * np.eye(2)
    precision = np.linalg.inv(covariance) * on_line[:, None, None]
    miss_deg = looks.xy_deg - target_deg
    apart_deg = miss_deg - np.median(miss_deg, axis=0)
    squares = np.einsum("na,nab,nb->n", apart_deg, precision, apart_deg)
    precision *= np.minimum((FREEDOM + 2) / (FREEDOM + squares), 1)[:, None, None]
    return [
        Clue.of(float(looks.t_s[rows].mean()), target_deg[rows], miss_deg[rows], precision[rows], "following")
        for rows in np.array_split(np.arange(len(looks)), -(-len(looks) // LOOKS_PER_CLUE))
    ]
