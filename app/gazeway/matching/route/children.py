"""From the links at one look to the hypotheses that are kept."""

import math

import numpy as np

from gazeway.core.arrays import Floats, Ints
from gazeway.matching.route import habits, moves
from gazeway.matching.route.compiling import compiled
from gazeway.matching.route.moves import CELLS_ACROSS, FREEDOM

# Errors count as one within this many degrees or scatters, whichever is more. A cell is twice as wide.
_SAME_ERROR_DEG = 0.35
_SAME_ERROR_SCATTERS = 1.3
# A child's cost is how far its log weight lies behind its cell's best, and a small share of how far that lies
# behind the best of all. So another error stays in the search however faint: it may win at the trial's end.
_RIVALRY = 0.15
_HIGHEST_COST = 5.0
_RANKS = 200
# Columns of the places of links: where each lands on the screen, and its squared Mahalanobis miss.
TO_X, TO_Y, MISS = range(3)


@compiled
def gather(
    xy_px: Floats, at: Floats, forecast: Floats, links: Floats, head: Ints, most: int
) -> tuple[Ints, Floats, Ints, Floats]:
    """Merge the links that reach one state and agree on the tracker's error into children.

    Returns each link's child or -1 and its place; and the beam and weights of the `most` that are kept.
    A link's weight becomes its share of its child. `head` has a -1 for each state, and is left so.
    """
    size, same_deg = len(links), max(_SAME_ERROR_DEG, _SAME_ERROR_SCATTERS * at[moves.SCATTER])
    child_of, following = np.empty(size, np.int64), np.empty(size, np.int64)
    found, mass, error, places = (
        np.empty((size, 3), np.int64),
        np.zeros(size),
        np.empty((size, 2)),
        np.zeros((size, 3)),
    )
    count, top = 0, 0
    for link in range(size):
        parent, target, child = int(links[link, moves.PARENT]), int(links[link, moves.TARGET]), -1
        aim_x, aim_y, gain = (
            forecast[parent, moves.AIM_X],
            forecast[parent, moves.AIM_Y],
            forecast[parent, moves.GAIN],
        )
        x, y, on_line = at[moves.X] - aim_x, at[moves.Y] - aim_y, links[link, moves.MOVE] < habits.AWAY
        if on_line:
            to_x = xy_px[target >> 1, 0] * at[moves.SCALE] + at[moves.ORIGIN_X]
            to_y = xy_px[target >> 1, 1] * at[moves.SCALE] + at[moves.ORIGIN_Y]
            xx, xy, yy = forecast[parent, moves.XX], forecast[parent, moves.XY], forecast[parent, moves.YY]
            miss = moves.miss_of(aim_x - to_x, aim_y - to_y, xx, xy, yy)
            places[link, TO_X], places[link, TO_Y], places[link, MISS] = to_x, to_y, miss
            gain /= gain + (1 - gain) * max((FREEDOM + miss) / (FREEDOM + 2), 1.0)
            x, y, child = x + gain * (aim_x - to_x), y + gain * (aim_y - to_y), head[target]
            while child >= 0 and (error[child, 0] - x) ** 2 + (error[child, 1] - y) ** 2 > same_deg**2:
                child = following[child]
        if child < 0:
            child, count = count, count + 1
            found[child, moves.STATE], found[child, moves.AWAY] = target, not on_line
            error[child, 0], error[child, 1] = x, y
            if on_line:
                following[child], head[target] = head[target], child
        child_of[link] = child
        mass[child] += links[link, moves.WEIGHT]
        if mass[child] > mass[top]:
            top = child

    for child in range(count):
        if not found[child, moves.AWAY]:
            head[found[child, moves.STATE]] = -1
        cell = 0
        for axis in range(2):
            across = (error[child, axis] - error[top, axis]) / (2 * same_deg) + CELLS_ACROSS / 2
            cell = cell * CELLS_ACROSS + int(min(max(across, 0.0), CELLS_ACROSS - 1.0))
        found[child, moves.CELL] = cell
    number, beam, weight = _select(found[:count], mass, mass[top], most)
    for link in range(size):
        links[link, moves.WEIGHT] /= max(mass[child_of[link]], 1e-300)
        child_of[link] = number[child_of[link]]
    return child_of, places, beam, weight


@compiled
def _select(found: Ints, mass: Floats, top: float, most: int) -> tuple[Ints, Ints, Floats]:
    """Each child's row in the new beam or -1, that beam with the cheapest first, and its weights."""
    best_of, whole, left = np.zeros(CELLS_ACROSS**2), np.zeros(CELLS_ACROSS**2), np.zeros(CELLS_ACROSS**2)
    for child in range(len(found)):
        cell = found[child, moves.CELL]
        best_of[cell], whole[cell] = max(best_of[cell], mass[child]), whole[cell] + mass[child]
    behind = np.empty(CELLS_ACROSS**2)
    for cell in range(CELLS_ACROSS**2):
        behind[cell] = _RIVALRY * math.log(top / best_of[cell]) if best_of[cell] > 0 else _HIGHEST_COST
    number, first = np.empty(len(found), np.int64), np.zeros(_RANKS + 2, np.int64)
    for child in range(len(found)):
        cell = found[child, moves.CELL]
        cost = behind[cell] + math.log(max(best_of[cell], 1e-300) / max(mass[child], 1e-300))
        number[child] = int(min(cost / _HIGHEST_COST, 1.0) * _RANKS)
        first[number[child] + 1] += 1
    for rank in range(_RANKS):
        first[rank + 1] += first[rank]

    kept = min(first[_RANKS], most)
    beam, weight = np.empty((kept, 3), np.int64), np.empty(kept)
    for child in range(len(found)):
        row = first[number[child]]
        first[number[child]] += 1
        number[child] = row if row < kept else -1
        if row < kept:
            for column in range(3):
                beam[row, column] = found[child, column]
            weight[row] = mass[child]
            left[found[child, moves.CELL]] += mass[child]
    # What a cell loses goes to its other children, so that a rival is not worn down look by look.
    total = 0.0
    for row in range(kept):
        weight[row] *= whole[beam[row, moves.CELL]] / left[beam[row, moves.CELL]]
        total += weight[row]
    for row in range(kept):
        weight[row] /= total
    return number, beam, weight
