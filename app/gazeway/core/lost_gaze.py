"""The one rule by which a tracker's numbers mean "no gaze", in a file or in a stream."""

from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from gazeway.core.arrays import Bools, Floats

# Written in both x and y for lost gaze.
LOST_CODES = (0, -1, -99, -999, -9999, 9999)
# No screen or picture reaches this far. EyeLink's -32768 and 1e8 lie beyond it.
FARTHEST = 30_000


def is_lost(xy: ArrayLike, codes: Collection[float] = LOST_CODES) -> Bools:
    """For points (..., 2), whether x and y are the same code, or either is NaN or beyond any screen.

    Give the numbers as the tracker wrote them: a change of unit or origin would hide the codes.
    """
    points = np.asarray(xy, float)
    x, y = points[..., 0], points[..., 1]
    coded = (x == y) & np.isin(x, list(codes))
    return np.asarray(coded | ~((np.abs(x) < FARTHEST) & (np.abs(y) < FARTHEST)))


def lost_as_nan(xy: ArrayLike) -> Floats:
    """A copy of points (..., 2), with NaN for both x and y wherever `is_lost`."""
    return np.where(is_lost(xy)[..., None], np.nan, np.asarray(xy, float))
