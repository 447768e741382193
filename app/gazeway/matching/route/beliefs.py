"""What each hypothesis believes of the tracker's error: a Gaussian, updated as by a Kalman filter.

On each axis the error is a sum of terms: the smooth field of `tracker_error`, a local one that is
forgotten as the eyes move across the screen, and the eye's own scatter, which a short saccade keeps.
"""

import math

import numpy as np
from numpy.typing import NDArray

from gazeway.core.arrays import Floats, Ints
from gazeway.matching.route import children, habits, moves
from gazeway.matching.route.compiling import compiled
from gazeway.matching.route.moves import FREEDOM
from gazeway.matching.route.tracker_error import FIELD_TERMS, UNIT_DEG

LOCAL, SCATTER = FIELD_TERMS, FIELD_TERMS + 1
TERMS = FIELD_TERMS + 2
SIZE = 2 * TERMS

# Single precision halves the time, and is ample for a few degrees.
Singles = NDArray[np.float32]
# A link with less of its child's weight than this does not shape its belief.
_FAINTEST_PARENT = 0.05
# Slips within a trial are made dear. Were they cheap, a wrong line could be mended when it runs out.
_SLIP_SHARE = 1e-5
_SLIP_DEG = 0.8
SLIPPING = 3
# Beyond this squared Mahalanobis miss a look is wild, and this share of the excess counts as its own noise.
_USUAL_MISS = 5.0
_WILDNESS = 0.3


@compiled
def _fill_terms(x_deg: float, y_deg: float, terms: Singles) -> None:
    """As `field_terms`, and then the two that are the same everywhere."""
    x, y = x_deg / UNIT_DEG, y_deg / UNIT_DEG
    terms[0], terms[1], terms[2], terms[3], terms[4], terms[5] = 1, x, y, x * x, x * y, y * y
    terms[LOCAL], terms[SCATTER] = 1, 1


@compiled
def _project(covariance: Singles, row: int, terms: Singles, cross: Singles) -> tuple[float, float, float]:
    """Fill in the covariance of each term with the error at a place, and return that error's own."""
    for j in range(SIZE):
        x = y = np.float32(0)
        for i in range(TERMS):
            x, y = x + terms[i] * covariance[row, i, j], y + terms[i] * covariance[row, TERMS + i, j]
        cross[0, j], cross[1, j] = x, y
    xx = xy = yy = 0.0
    for i in range(TERMS):
        xx, xy = xx + cross[0, i] * terms[i], xy + cross[0, TERMS + i] * terms[i]
        yy += cross[1, TERMS + i] * terms[i]
    return xx, xy, yy


@compiled
def with_slips(beam: Ints, weight: Floats, mean: Singles, covariance: Singles) -> tuple[Ints, Floats]:
    """The beam and its weights, with copies of the first in which the tracker has just slipped.

    Their beliefs go into the spare rows.
    """
    count = len(weight)
    beams, weights = np.empty((len(mean), 3), np.int64), np.empty(len(mean))
    for row in range(len(mean)):
        source = row % count
        weights[row] = weight[source] * (1.0 if row < count else _SLIP_SHARE / SLIPPING / weight[0])
        for column in range(3):
            beams[row, column] = beam[source, column]
        for i in range(SIZE if row >= count else 0):
            mean[row, i] = mean[source, i]
            for j in range(SIZE):
                covariance[row, i, j] = covariance[source, i, j]
            covariance[row, i, i] += 0.0 if i % TERMS else _SLIP_DEG**2
    return beams, weights


@compiled
def forecast(
    mean: Singles, covariance: Singles, x: float, y: float, ageing: Floats, noise: float, fresh: float
) -> Floats:
    """Age the beliefs in place, and say where each expects the target of a look at (x, y).

    `ageing` is the variance that the offset gains; and for the local term and the scatter, the share kept and
    the variance gained. `noise` is the variance that no term holds, and `fresh` all that is new at this look.
    """
    found = np.empty((len(mean), moves.FORECAST))
    terms, cross = np.empty(TERMS, np.float32), np.empty((2, SIZE), np.float32)
    _fill_terms(x, y, terms)
    for row in range(len(mean)):
        for first in (0, TERMS):
            covariance[row, first, first] += ageing[0]
            for fading in range(2):
                i, kept = first + LOCAL + fading, np.float32(ageing[1 + 2 * fading])
                mean[row, i] *= kept
                for j in range(SIZE):
                    covariance[row, i, j] *= kept
                    covariance[row, j, i] *= kept
                covariance[row, i, i] += ageing[2 + 2 * fading]
        xx, xy, yy = _project(covariance, row, terms, cross)
        xx, yy = xx + noise, yy + noise
        error_x = error_y = 0.0
        for i in range(TERMS):
            error_x, error_y = error_x + terms[i] * mean[row, i], error_y + terms[i] * mean[row, TERMS + i]
        # The error belongs to the place looked at. Taken at the gaze, it would pull all towards the centre.
        a, b = _slopes(mean, row, 0, terms)
        c, d = _slopes(mean, row, TERMS, terms)
        a, d = a + 1, d + 1
        found[row, moves.AIM_X] = x - (d * error_x - b * error_y) / (a * d - b * c)
        found[row, moves.AIM_Y] = y - (a * error_y - c * error_x) / (a * d - b * c)
        determinant = max(xx * yy - xy * xy, noise * noise)
        found[row, moves.XX] = (a * a * yy - 2 * a * c * xy + c * c * xx) / determinant
        found[row, moves.XY] = (a * b * yy - (a * d + b * c) * xy + c * d * xx) / determinant
        found[row, moves.YY] = (b * b * yy - 2 * b * d * xy + d * d * xx) / determinant
        found[row, moves.PEAK] = 1 / (2 * math.pi * math.sqrt(determinant))
        found[row, moves.GAIN] = max(1 - 2 * fresh / (xx + yy), 0.0)
    return found


@compiled
def _slopes(mean: Singles, row: int, first: int, terms: Singles) -> tuple[float, float]:
    """Of one axis's error, along x and y. They are bounded, so that the screen cannot fold."""
    x, y = terms[1], terms[2]
    along_x = (mean[row, first + 1] + 2 * x * mean[row, first + 3] + y * mean[row, first + 4]) / UNIT_DEG
    along_y = (mean[row, first + 2] + x * mean[row, first + 4] + 2 * y * mean[row, first + 5]) / UNIT_DEG
    return min(max(along_x, -0.4), 0.4), min(max(along_y, -0.4), 0.4)


@compiled
def update(
    at: Floats,
    mean: Singles,
    covariance: Singles,
    expected: Floats,
    noise: float,
    links: Floats,
    child_of: Ints,
    places: Floats,
    count: int,
    spare: int,
) -> tuple[Singles, Singles, Ints, Floats]:
    """The beliefs of the children that are kept, each merged from its parents' by two moments.

    The arrays have `spare` rows more. Also returned are the links: rows of a parent, a child and a move; and
    rows of the link's share of its child, the slope of its log weight by the scatter's log variance, the
    information on that, and its slope by straightness.
    """
    size = 0
    for child in child_of:
        size += child >= 0
    ends, measures = np.empty((size, 3), np.int64), np.empty((size, 4))
    main, following, head = np.full(count, -1), np.empty(len(links), np.int64), np.full(count, -1)
    place, misses, size = np.empty((count, 2)), np.zeros(count), 0
    for link in range(len(links)):
        child = child_of[link]
        if child < 0:
            continue
        parent, share, move = (
            int(links[link, moves.PARENT]),
            links[link, moves.WEIGHT],
            int(links[link, moves.MOVE]),
        )
        ends[size, 0], ends[size, 1], ends[size, 2] = parent, child, move
        measures[size, 0], measures[size, 1], measures[size, 2] = share, 0.0, 0.0
        measures[size, 3] = links[link, moves.TURNING] if move < habits.FIRST_LEAP else 0.0
        if move < habits.AWAY:
            place[child, 0], place[child, 1] = places[link, children.TO_X], places[link, children.TO_Y]
            miss = places[link, children.MISS]
            misses[child] += share * miss
            own = 1 - expected[parent, moves.GAIN]
            measures[size, 1] = own * (miss * (FREEDOM + 2) / (FREEDOM + miss) / 2 - 1)
            measures[size, 2] = 0.4 * own * own
        if share > _FAINTEST_PARENT or head[child] < 0:
            following[size], head[child] = head[child], size
            if main[child] < 0 or share > measures[main[child], 0]:
                main[child] = size
        size += 1

    new_mean, new_covariance = (
        np.empty((count + spare, SIZE), np.float32),
        np.empty((count + spare, SIZE, SIZE), np.float32),
    )
    terms, cross = np.empty(TERMS, np.float32), np.empty((2, SIZE), np.float32)
    gain, moved = np.empty((2, SIZE), np.float32), np.empty((int(2 / _FAINTEST_PARENT), SIZE), np.float32)
    # Loops of a length that is known beforehand would be unrolled, and not vectorised.
    size = mean.shape[1]
    for child in range(count):
        parent, on_line = ends[main[child], 0], ends[main[child], 2] < habits.AWAY
        _fill_terms(place[child, 0] if on_line else 0.0, place[child, 1] if on_line else 0.0, terms)
        xx, xy, yy = _project(covariance, parent, terms, cross)
        # A wild look teaches less.
        spread = noise + max(misses[child] - _USUAL_MISS, 0.0) * ((xx + yy) / 2 + noise) * _WILDNESS
        xx, yy = xx + spread, yy + spread
        per = 1 / max(xx * yy - xy * xy, spread * spread) if on_line else 0.0
        for j in range(SIZE):
            gain[0, j] = (cross[0, j] * yy - cross[1, j] * xy) * per
            gain[1, j] = (cross[1, j] * xx - cross[0, j] * xy) * per
            new_mean[child, j] = 0

        link, parents, total = head[child], 0, 0.0
        while link >= 0:
            x, y = (at[moves.X] - place[child, 0], at[moves.Y] - place[child, 1]) if on_line else (0.0, 0.0)
            for i in range(TERMS):
                x, y = x - terms[i] * mean[ends[link, 0], i], y - terms[i] * mean[ends[link, 0], TERMS + i]
            for j in range(SIZE):
                moved[parents, j] = (
                    mean[ends[link, 0], j] + gain[0, j] * np.float32(x) + gain[1, j] * np.float32(y)
                )
                new_mean[child, j] += np.float32(measures[link, 0]) * moved[parents, j]
            link, parents, total = following[link], parents + 1, total + measures[link, 0]
        for j in range(SIZE):
            new_mean[child, j] /= np.float32(total)
        link = head[child]
        for row in range(parents):
            root = np.float32(math.sqrt(measures[link, 0] / total))
            for j in range(SIZE):
                moved[row, j] = (moved[row, j] - new_mean[child, j]) * root
            link = following[link]
        # What the look explains goes, and the parents' disagreement comes in.
        for i in range(size):
            by_x, by_y = gain[0, i], gain[1, i]
            for j in range(size):
                new_covariance[child, i, j] = (
                    covariance[parent, i, j] - by_x * cross[0, j] - by_y * cross[1, j]
                )
        for row in range(parents if parents > 1 else 0):
            for i in range(size):
                lever = moved[row, i]
                for j in range(size):
                    new_covariance[child, i, j] += lever * moved[row, j]
    return new_mean, new_covariance, ends, measures
