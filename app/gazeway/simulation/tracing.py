"""How eyes trace a line: their steps, their scatter and the corners that they cut."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gazeway.core.arrays import Floats

# Of the scatter's Student's t distribution: a few looks land far off.
DEGREES_OF_FREEDOM = 6


@dataclass(frozen=True)
class Tracing:
    """Fitted to three people who traced mazes (Li et al., 2022). docs/simulation.md gives the method."""

    step_deg: float = 2.8  # the mean, along the line
    step_shape: float = 2.0  # of the steps' gamma distribution
    stay_share: float = 0.1  # of looks, at the same place again
    backward_share: float = 0.02
    corner_deg: float = 3.0  # the eyes aim at the mean of the line within this distance to either side
    scatter_deg: float = 0.75  # the scale along one axis
    persistence: float = 0.6  # the correlation of one look's scatter with the next's


def aim_point(way_px: Floats, at: int, corner_px: float) -> Floats:
    """Where the eyes go for a way's point: the mean of those around it, which lies inside a bend."""
    reach = min(round(corner_px), at, len(way_px) - 1 - at)
    return np.asarray(way_px[at - reach : at + reach + 1].mean(axis=0))


def trace(
    way_px: Floats, px_per_deg: Callable[[], float], rng: Generator, eyes: Tracing
) -> Iterator[tuple[Floats, Floats]]:
    """Each point looked at, from a way's start to its end, and how far off the eyes land, in degrees.

    The way's points are about a pixel apart.
    """
    at, last = 0, len(way_px) - 1
    scatter = rng.normal(size=2)
    while True:
        cut_deg = (aim_point(way_px, at, eyes.corner_deg * px_per_deg()) - way_px[at]) / px_per_deg()
        spread = math.sqrt(DEGREES_OF_FREEDOM / rng.chisquare(DEGREES_OF_FREEDOM))
        yield way_px[at], cut_deg + eyes.scatter_deg * spread * scatter
        if at == last:
            return
        scatter = rng.normal(eyes.persistence * scatter, math.sqrt(1 - eyes.persistence**2))
        step = math.ceil(rng.gamma(eyes.step_shape, eyes.step_deg / eyes.step_shape) * px_per_deg())
        whim = rng.random()
        if whim < eyes.backward_share:
            at = max(at - step, 0)
        elif whim < 1 - eyes.stay_share:
            at = min(at + step, last)
