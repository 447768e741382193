"""Every move that may lead from the hypotheses at one look to the next look, and its weight.

The compiled heart of the search. Lengths are degrees on the screen unless their name says otherwise.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from gazeway.core.arrays import Floats, Ints
from gazeway.matching.route import habits
from gazeway.matching.route.roads import HOP_DEG, OPENING_DEG, TILES, Graph

compiled = njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
inlined = njit(inline="always")

# Columns of a forecast: where a hypothesis expects the look's target, the inverse covariance and peak
# density of a miss, and how much of a miss it would put down to the tracker.
AIM_X, AIM_Y, XX, XY, YY, PEAK, GAIN, FORECAST = range(8)
# Columns of a beam, which has a row for each hypothesis. One that is away keeps the state that it left.
STATE, AWAY, CELL = range(3)
_RANKS = 200
# Hypotheses are grouped by their error, in a square grid around the likeliest one's.
CELLS_ACROSS = 15
GROUPS = 3 * CELLS_ACROSS**2
# A miss follows Student's t. The power in `_density` goes with this.
FREEDOM = 6.0
_WIDEST_MISS = 150.0
_WIDEST_LANDING = 30.0
_FAR_DEG = 3.0
_FAR_ON_SAME_LINE = 0.02
_FAINTEST_WAY = 3e-4
_MOST_WAY_STEPS = 1500
_MOST_LINKS = 30_000
# A link is kept if it is this share of the best one, or this share of the best one of its own group.
_FAINTEST = 1e-4
_FAINTEST_IN_GROUP = 1e-2
_FAINTEST_RIVAL = 1e-12
_BIN_DEG = 0.05
_BIN_OF = np.searchsorted(habits.STEP_EDGES_DEG, np.arange(0.5, 400) * _BIN_DEG).clip(1, habits.BINS) - 1
_LONGEST_DEG = float(habits.STEP_EDGES_DEG[-1])


class Setting(NamedTuple):
    """One look, the view then, and the numbers of `Habits`."""

    x: float
    y: float
    scale: float
    origin_x: float
    origin_y: float
    left_px: float
    top_px: float
    right_px: float
    bottom_px: float
    lines_deg: float  # the visible lines' length, weighted by their appeal
    openings_deg: float  # the same, weighted by how near they are to a dead end
    area_deg2: float
    jump_share: float
    same_error_deg: float
    detour_deg: float
    pile: float
    end_leap: float
    faint: float
    rivalry: float
    highest: float
    winding: float
    straightness: float


@inlined
def _bin(length_deg: float) -> int:
    return int(_BIN_OF[int(min(length_deg, _LONGEST_DEG) / _BIN_DEG)])


@inlined
def miss_of(forecast: Floats, row: int, x: float, y: float) -> float:
    """The squared Mahalanobis distance of a place from a hypothesis's aim."""
    x, y = x - forecast[row, AIM_X], y - forecast[row, AIM_Y]
    return float(forecast[row, XX] * x * x + 2 * forecast[row, XY] * x * y + forecast[row, YY] * y * y)


@inlined
def _density(miss: float) -> float:
    root = FREEDOM / (FREEDOM + miss)
    return (root * root) * (root * root)


@inlined
def _shown(at: Setting, x_px: float, y_px: float) -> bool:
    return at.left_px <= x_px <= at.right_px and at.top_px <= y_px <= at.bottom_px


@compiled
def walk(
    graph: Graph, start: int, goal_x: float, goal_y: float, reach_px: float, least: float, ways: Floats
) -> int:
    """Follow every way from a state that can still pass a goal within reach, and return how many rows.

    A row of `ways` is a state, the row before it, the pixels walked, and the chance of the turns taken.
    """
    xy_px, length_px, first_link = graph.xy_px, graph.length_px, graph.first_link
    link_state, link_share = graph.link_state, graph.link_share
    ways[0, 0], ways[0, 1], ways[0, 2], ways[0, 3], ways[0, 4] = start, -1, 0.0, 1.0, 1.0
    row, count = 0, 1
    while row < count:
        state = int(ways[row, 0])
        for link in range(first_link[state], first_link[state + 1]):
            point = link_state[link] >> 1
            counted, straight = ways[row, 3] * link_share[link, 0], ways[row, 4] * link_share[link, 1]
            walked = ways[row, 2] + (length_px[state >> 1] + length_px[point]) / 2
            x, y, left = xy_px[point, 0] - goal_x, xy_px[point, 1] - goal_y, reach_px - walked
            if (
                left > 0
                and x * x + y * y < left * left
                and max(counted, straight) >= least
                and count < len(ways)
            ):
                ways[count, 0], ways[count, 1] = link_state[link], row
                ways[count, 2], ways[count, 3], ways[count, 4] = walked, counted, straight
                count += 1
        row += 1
    return count


@inlined
def reach_deg(straight_deg: float, spread_deg: float, winding: float) -> float:
    """How far a way may lead that ends within some spreads of a place at this distance."""
    return min(1.5 * straight_deg + winding, _LONGEST_DEG) + 3.5 * spread_deg


def room() -> tuple[Floats, Floats]:
    """For the ways of one walk, and for the links of one look."""
    return np.empty((_MOST_WAY_STEPS, 5)), np.empty((_MOST_LINKS, 5))


@compiled
def weigh(
    graph: Graph,
    at: Setting,
    step_density: Floats,
    overshoot: Floats,
    chances: Floats,
    beam: Ints,
    weight: Floats,
    forecast: Floats,
    ways: Floats,
    links: Floats,
) -> tuple[int, Floats]:
    """Fill `links` with rows of a parent, a state, a move and a weight, and return how many.

    A leap forgets where it set out, so each group of parents leaps as one, led by its first. Also returned
    are for each parent its group, its weight in that group's leap, and its chance to pass a dead end.
    """
    xy_px, length_px, room_px, scale = graph.xy_px, graph.length_px, graph.room_px, at.scale
    state, away, cell = beam[:, STATE], beam[:, AWAY], beam[:, CELL]
    leavings = np.zeros((len(state), 3))
    leader, pooled, best_of = np.full(GROUPS, -1), np.zeros(GROUPS), np.zeros(GROUPS)
    count, best = 0, 0.0
    for parent in range(len(state)):
        source, own = state[parent], cell[parent]
        leaves = chances[habits.STILL_AWAY if away[parent] else habits.AWAY]
        links[count, 0], links[count, 1] = parent, source
        links[count, 2] = habits.STILL_AWAY if away[parent] else habits.AWAY
        links[count, 3] = weight[parent] * leaves / at.area_deg2
        best, best_of[own] = max(best, links[count, 3]), max(best_of[own], links[count, 3])
        count += 1

        stays, origin, leaps = weight[parent] * (1 - leaves), habits.FROM_NOWHERE, 1.0
        if source >= 0:
            leavings[parent, 2] = overshoot[_bin(room_px[source] * scale)]
            stopped = at.end_leap * leavings[parent, 2]
            origin = habits.FROM_END if stopped > at.jump_share else habits.FROM_MIDDLE
            leaps = at.jump_share + (1 - at.jump_share) * stopped
        group = 3 * own + origin
        leavings[parent, 0], leavings[parent, 1] = group, stays * leaps
        pooled[group] += stays * leaps
        if leader[group] < 0:
            leader[group] = parent
        if source < 0:
            continue

        from_x, from_y = xy_px[source >> 1, 0], xy_px[source >> 1, 1]
        goal_x = (forecast[parent, AIM_X] - at.origin_x) / scale
        goal_y = (forecast[parent, AIM_Y] - at.origin_y) / scale
        straight = scale * math.sqrt((goal_x - from_x) ** 2 + (goal_y - from_y) ** 2)
        reach_px = (
            reach_deg(straight, 1 / math.sqrt(min(forecast[parent, XX], forecast[parent, YY])), at.winding)
            / scale
        )
        prior = stays * (1 - at.jump_share) * forecast[parent, PEAK]
        for back in range(2):
            least = max(best * _FAINTEST_RIVAL, best_of[own] * at.faint)
            turns = max(_FAINTEST_WAY, least / (prior * (0.05 if back else 0.2)))
            for row in range(walk(graph, source ^ back, goal_x, goal_y, reach_px, turns, ways)):
                target = int(ways[row, 0])
                x_px, y_px = xy_px[target >> 1, 0], xy_px[target >> 1, 1]
                miss = miss_of(forecast, parent, x_px * scale + at.origin_x, y_px * scale + at.origin_y)
                walked = ways[row, 2] * scale
                move = _bin(walked)
                # Half of the starting point's piece of line lies on either side.
                chance = step_density[back, move] * length_px[target >> 1] * scale * (1.0 if row else 0.5)
                if not back and room_px[target] < length_px[target >> 1]:
                    chance += at.pile * overshoot[move]
                turns = ways[row, 3] + at.straightness * (ways[row, 4] - ways[row, 3])
                chance *= prior * turns * _density(miss)
                if chance <= least or miss > _WIDEST_MISS or not _shown(at, x_px, y_px):
                    continue
                direct = scale * math.sqrt((x_px - from_x) ** 2 + (y_px - from_y) ** 2)
                chance *= math.exp((direct - walked) / at.detour_deg)
                if chance > least and count < len(links) - len(state):
                    # After a step back, the eyes go on in the old direction.
                    links[count, 0], links[count, 1] = parent, target ^ back
                    links[count, 2], links[count, 3] = back * habits.BINS + move, chance
                    links[count, 4] = (ways[row, 4] - ways[row, 3]) / turns
                    best, best_of[own] = max(best, chance), max(best_of[own], chance)
                    count += 1

    for parent in range(len(state)):
        group = int(leavings[parent, 0])
        if leader[group] == parent:
            own = cell[parent]
            least = max(best * _FAINTEST_RIVAL, best_of[own] * at.faint)
            leap = pooled[group] * forecast[parent, PEAK]
            count = _leap(
                graph, at, chances, parent, state[parent], group % 3, leap, forecast, least, links, count
            )
    return count, leavings


@inlined
def opening(room_deg: float) -> float:
    """How much a place counts as a line's end, from the distance to it."""
    return math.exp(-min(room_deg / OPENING_DEG, 30.0))


@compiled
def _leap(
    graph: Graph,
    at: Setting,
    chances: Floats,
    parent: int,
    source: int,
    origin: int,
    prior: float,
    forecast: Floats,
    least: float,
    links: Floats,
    count: int,
) -> int:
    """Add the links of one group's leap, and return how many links there then are."""
    xy_px, scale, first = graph.xy_px, at.scale, habits.FIRST_LEAP + 3 * origin
    anywhere = chances[first + habits.ANYWHERE] / (2 * at.lines_deg)
    nearby = (
        chances[first + habits.NEARBY] / (2 * graph.around_px[source >> 1] * scale) if source >= 0 else 0.0
    )
    at_end = chances[first + habits.AT_END] / at.openings_deg
    # Further out than this, not even the likeliest landing would be kept.
    widest = min(
        FREEDOM * ((prior * (anywhere + nearby + at_end) * 0.5 / least) ** 0.25 - 1), _WIDEST_LANDING
    )
    if widest <= 0:
        return count
    radius_px = math.sqrt(widest / min(forecast[parent, XX], forecast[parent, YY])) / scale
    aim_x = (forecast[parent, AIM_X] - at.origin_x) / scale
    aim_y = (forecast[parent, AIM_Y] - at.origin_y) / scale
    tiles, tile_px = graph.first_in_tile, graph.tile_px
    left, right = (
        _tile(aim_x - radius_px, tile_px[0], tile_px[2]),
        _tile(aim_x + radius_px, tile_px[0], tile_px[2]),
    )
    top, bottom = (
        _tile(aim_y - radius_px, tile_px[1], tile_px[3]),
        _tile(aim_y + radius_px, tile_px[1], tile_px[3]),
    )
    for row in range(top, bottom + 1):
        for index in range(tiles[row * TILES + left], tiles[row * TILES + right + 1]):
            point = graph.by_tile[index]
            x_px, y_px = xy_px[point, 0], xy_px[point, 1]
            miss = miss_of(forecast, parent, x_px * scale + at.origin_x, y_px * scale + at.origin_y)
            if miss > widest or not _shown(at, x_px, y_px):
                continue
            chance, hop = prior * _density(miss) * graph.length_px[point] * scale * graph.appeal[point], 0.0
            if source >= 0:
                square = (
                    (x_px - xy_px[source >> 1, 0]) ** 2 + (y_px - xy_px[source >> 1, 1]) ** 2
                ) * scale**2
                hop = nearby / (1 + square / HOP_DEG**2) ** 2
                # Eyes that leap leave their line: they seldom land far along the same one.
                if square > _FAR_DEG**2 and graph.segment[point] == graph.segment[source >> 1]:
                    chance *= _FAR_ON_SAME_LINE
            for target in range(2 * point, 2 * point + 2):
                behind = graph.room_px[target ^ 1] * scale
                end = at_end * opening(behind) if behind < 6 * OPENING_DEG else 0.0
                for landing, share in enumerate((hop, anywhere, end)):
                    if chance * share > least and count < len(links):
                        links[count, 0], links[count, 1] = parent, target
                        links[count, 2], links[count, 3] = first + landing, chance * share
                        count += 1
    return count


@inlined
def _tile(at_px: float, first_px: float, side_px: float) -> int:
    return int(min(max((at_px - first_px) / side_px, 0.0), TILES - 1.0))


@compiled
def gather(
    graph: Graph, at: Setting, forecast: Floats, links: Floats, head: Ints, most: int
) -> tuple[Ints, Ints, Floats]:
    """Merge the links that reach one state and agree on the tracker's error into children.

    Returns each link's child or -1, and the beam and weights of the `most` that are kept. A link's weight
    becomes its share of its child.     `head` has a -1 for each state, and is left so.
    """
    size = len(links)
    child_of, state, following = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.int64)
    mass, error = np.zeros(size), np.empty((size, 2))
    count, top = 0, 0
    for link in range(size):
        parent, target, child = int(links[link, 0]), int(links[link, 1]), -1
        x, y = at.x - forecast[parent, AIM_X], at.y - forecast[parent, AIM_Y]
        on_line = links[link, 2] < habits.AWAY
        if on_line:
            to_x = graph.xy_px[target >> 1, 0] * at.scale + at.origin_x
            to_y = graph.xy_px[target >> 1, 1] * at.scale + at.origin_y
            gain = forecast[parent, GAIN]
            wild = max((FREEDOM + miss_of(forecast, parent, to_x, to_y)) / (FREEDOM + 2), 1.0)
            gain /= gain + (1 - gain) * wild
            x, y = x + gain * (forecast[parent, AIM_X] - to_x), y + gain * (forecast[parent, AIM_Y] - to_y)
            child = head[target]
            while (
                child >= 0 and (error[child, 0] - x) ** 2 + (error[child, 1] - y) ** 2 > at.same_error_deg**2
            ):
                child = following[child]
        if child < 0:
            child, count = count, count + 1
            state[child], error[child, 0], error[child, 1] = target, x, y
            following[child] = -2
            if on_line:
                following[child], head[target] = head[target], child
        child_of[link] = child
        mass[child] += links[link, 3]
        if mass[child] > mass[top]:
            top = child

    cell, best_of = np.empty(count, np.int64), np.zeros(CELLS_ACROSS**2)
    for child in range(count):
        if following[child] > -2:
            head[state[child]] = -1
        cell[child] = 0
        for axis in range(2):
            across = (error[child, axis] - error[top, axis]) / (2 * at.same_error_deg) + CELLS_ACROSS / 2
            cell[child] = cell[child] * CELLS_ACROSS + int(min(max(across, 0.0), CELLS_ACROSS - 1.0))
        best_of[cell[child]] = max(best_of[cell[child]], mass[child])
    # The best few for another error stay, however faint: they may win at the trial's very end.
    rank, first = np.empty(count, np.int64), np.zeros(_RANKS + 2, np.int64)
    for child in range(count):
        behind = math.log(mass[top] / max(mass[child], 1e-300))
        within = math.log(best_of[cell[child]] / max(mass[child], 1e-300))
        rank[child] = int(min((within + at.rivalry * (behind - within)) / at.highest, 1.0) * _RANKS)
        first[rank[child] + 1] += 1
    for index in range(_RANKS):
        first[index + 1] += first[index]
    kept = min(first[_RANKS], most)
    number, beam, weight = np.empty(count, np.int64), np.zeros((kept, 3), np.int64), np.empty(kept)
    whole, left = np.zeros(CELLS_ACROSS**2), np.zeros(CELLS_ACROSS**2)
    for child in range(count):
        row = first[rank[child]]
        first[rank[child]] += 1
        number[child] = row if row < kept else -1
        whole[cell[child]] += mass[child]
        if row < kept:
            beam[row, STATE], beam[row, AWAY], beam[row, CELL] = (
                state[child],
                following[child] == -2,
                cell[child],
            )
            weight[row] = mass[child]
            left[cell[child]] += mass[child]
    # What a cell loses goes to its other children, so that a rival is not worn down look by look.
    total = 0.0
    for row in range(kept):
        weight[row] *= whole[beam[row, CELL]] / max(left[beam[row, CELL]], 1e-300)
        total += weight[row]
    for row in range(kept):
        weight[row] /= total
    for link in range(size):
        links[link, 3] /= max(mass[child_of[link]], 1e-300)
        child_of[link] = number[child_of[link]]
    return child_of, beam, weight


@compiled
def way_between(graph: Graph, exit_px: Floats, start: int, end: int, scale: float, ways: Floats) -> Floats:
    """The corners of the likeliest walk from one point to another, or none if it takes a leap."""
    xy_px, corners, best = graph.xy_px, np.empty((0, 2)), 0.0
    x, y = xy_px[end, 0], xy_px[end, 1]
    reach_px = (
        reach_deg(scale * math.sqrt((x - xy_px[start, 0]) ** 2 + (y - xy_px[start, 1]) ** 2), 0.2, 3.0)
        / scale
    )
    for state in range(2 * start, 2 * start + (2 if start != end else 0)):
        last = 0
        for row in range(walk(graph, state, x, y, reach_px, _FAINTEST_WAY, ways)):
            chance = ways[row, 3] * math.exp(-ways[row, 2] * scale) if int(ways[row, 0]) >> 1 == end else 0.0
            if chance > best:
                best, last = chance, row
        row, count = last, 0
        while row > 0:
            row, count = int(ways[row, 1]), count + 1
        if count:
            corners = np.empty((count + 2, 2))
            corners[0, 0], corners[0, 1] = xy_px[start, 0], xy_px[start, 1]
            corners[count + 1, 0], corners[count + 1, 1] = x, y
            for index in range(count, 0, -1):
                last = int(ways[last, 1])
                corners[index, 0], corners[index, 1] = (
                    exit_px[int(ways[last, 0]), 0],
                    exit_px[int(ways[last, 0]), 1],
                )
    return corners
