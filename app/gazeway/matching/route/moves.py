"""Every move that may lead from the hypotheses at one look to the next look, and its weight.

The compiled heart of the search. Lengths are degrees on the screen unless their name says otherwise.
"""

import math

import numpy as np

from gazeway.core.arrays import Floats, Ints
from gazeway.matching.route import habits
from gazeway.matching.route.compiling import compiled
from gazeway.matching.route.roads import HOP_DEG, OPENING_DEG, TILES, Graph

# Columns of a beam, which has a row for each hypothesis. One that is away keeps the state that it left.
STATE, AWAY, CELL = range(3)
# Hypotheses are grouped by their error, in a square grid of cells around the likeliest one's.
CELLS_ACROSS = 15
GROUPS = 3 * CELLS_ACROSS**2
# Columns of a forecast: where a hypothesis expects the look's target, the inverse covariance and peak
# density of a miss, and how much of a miss it would put down to the tracker.
AIM_X, AIM_Y, XX, XY, YY, PEAK, GAIN, FORECAST = range(8)
# Columns of the links. The last is the slope of a walk's log weight by the person's straightness.
PARENT, TARGET, MOVE, WEIGHT, TURNING = range(5)
# Columns of the ways that a walk finds. The last two are the chance of its turns, by either law.
_AT, _BEFORE, _WALKED_PX, _COUNTED, _STRAIGHT = range(5)

# A miss follows Student's t. The power in `_density` goes with this.
FREEDOM = 6.0
_WIDEST_MISS = 150.0
_WIDEST_LANDING = 30.0
# In scatters, since who strays further also cuts more: the detour that costs a way a factor of e, and the
# longest that is tried beyond half the straight distance.
_DETOUR = 14.0
_WINDING = 8.0
# The share of the steps that would pass a dead end and stop there.
_STOPS = 0.1
_FAR_DEG = 3.0
_FAR_ON_SAME_LINE = 0.02
_FAINTEST_WAY = 3e-4
_MOST_WAY_STEPS = 1000
_MOST_LINKS = 30_000
# A link is kept down to this share of the best in its own cell, so that all errors are searched alike.
_FAINTEST = 8e-3
# Before a cell's best is known, it is taken to do at least this well beside the best of all.
_LEAST_LUCK = 0.15
_FAINTEST_RIVAL = 1e-12
_BIN_DEG = 0.05
_BIN_OF = np.searchsorted(habits.STEP_EDGES_DEG, np.arange(0.5, 400) * _BIN_DEG).clip(1, habits.BINS) - 1
_LONGEST_DEG = float(habits.STEP_EDGES_DEG[-1])

# One look, the view then, and some of the `Habits`: these are the places of each in an array.
X, Y, SCALE, ORIGIN_X, ORIGIN_Y, _LEFT_PX, _TOP_PX, _RIGHT_PX, _BOTTOM_PX = range(9)
_LINES, _OPENINGS, _AREA, SCATTER, _JUMPS, _END_LEAPS, _STRAIGHTNESS = range(9, 16)


@compiled
def _bin(length_deg: float) -> int:
    return int(_BIN_OF[int(min(max(length_deg, 0.0), _LONGEST_DEG) / _BIN_DEG)])


@compiled
def miss_of(x: float, y: float, xx: float, xy: float, yy: float) -> float:
    """The squared Mahalanobis length of a vector, by an inverse covariance."""
    return xx * x * x + 2 * xy * x * y + yy * y * y


@compiled
def _density(miss: float) -> float:
    root = FREEDOM / (FREEDOM + miss)
    return (root * root) * (root * root)


@compiled
def _walk(
    graph: Graph, start: int, goal_x: float, goal_y: float, reach_px: float, least: float, ways: Floats
) -> int:
    """Fill `ways` with every way from a state that can still pass a goal within reach. Returns how many."""
    xy_px, length_px, first_link = graph.xy_px, graph.length_px, graph.first_link
    link_state, link_share = graph.link_state, graph.link_share
    ways[0, _AT], ways[0, _BEFORE], ways[0, _WALKED_PX] = start, -1, 0.0
    ways[0, _COUNTED], ways[0, _STRAIGHT] = 1.0, 1.0
    row, count = 0, 1
    while row < count:
        state = int(ways[row, _AT])
        for link in range(first_link[state], first_link[state + 1]):
            point = link_state[link] >> 1
            counted = ways[row, _COUNTED] * link_share[link, 0]
            straight = ways[row, _STRAIGHT] * link_share[link, 1]
            walked = ways[row, _WALKED_PX] + (length_px[state >> 1] + length_px[point]) / 2
            x, y, left = xy_px[point, 0] - goal_x, xy_px[point, 1] - goal_y, reach_px - walked
            if (
                left > 0
                and x * x + y * y < left * left
                and counted + straight >= 2 * least
                and count < len(ways)
            ):
                ways[count, _AT], ways[count, _BEFORE], ways[count, _WALKED_PX] = (
                    link_state[link],
                    row,
                    walked,
                )
                ways[count, _COUNTED], ways[count, _STRAIGHT] = counted, straight
                count += 1
        row += 1
    return count


def room() -> tuple[Floats, Floats]:
    """For the ways of one walk, and for the links of one look."""
    return np.empty((_MOST_WAY_STEPS, _STRAIGHT + 1)), np.empty((_MOST_LINKS, TURNING + 1))


@compiled
def weigh(
    graph: Graph,
    at: Floats,
    steps: Floats,
    chances: Floats,
    beam: Ints,
    weight: Floats,
    forecast: Floats,
    ways: Floats,
    links: Floats,
) -> tuple[int, Floats]:
    """Fill `links` with the glances away, walks and leaps of a beam, and return how many.

    A leap forgets where it set out, so each group of parents leaps as one, led by its first. Also returned
    is for each parent its group, its weight in that group's leap, and its chance to pass a dead end.
    """
    xy_px, length_px, room_px, scale, jumps = (
        graph.xy_px,
        graph.length_px,
        graph.room_px,
        at[SCALE],
        at[_JUMPS],
    )
    left_px, top_px, right_px, bottom_px = at[_LEFT_PX], at[_TOP_PX], at[_RIGHT_PX], at[_BOTTOM_PX]
    leavings, leader = np.zeros((len(beam), 3)), np.full(GROUPS, -1)
    pooled, best_of = np.zeros(GROUPS), np.zeros(GROUPS)
    # For a plain 0, numba would compile `_leap` a second time.
    count, best, luck = 0 * len(beam), 0.0, 0.0
    for parent in range(len(beam)):
        source, cell = beam[parent, STATE], beam[parent, CELL]
        move = habits.STILL_AWAY if beam[parent, AWAY] else habits.AWAY
        glance, stays = weight[parent] * chances[move] / at[_AREA], weight[parent] * (1 - chances[move])
        links[count, PARENT], links[count, TARGET] = parent, source
        links[count, MOVE], links[count, WEIGHT] = move, glance
        count, best = count + 1, max(best, glance)
        best_of[cell] = max(best_of[cell], glance, weight[parent] * luck * _LEAST_LUCK)

        origin, leaps = habits.FROM_NOWHERE, 1.0
        if source >= 0:
            leavings[parent, 2] = steps[habits.FURTHER, _bin(room_px[source] * scale)]
            stopped = at[_END_LEAPS] * leavings[parent, 2]
            origin = habits.FROM_END if stopped > jumps else habits.FROM_MIDDLE
            leaps = jumps + (1 - jumps) * stopped
        group = 3 * cell + origin
        leavings[parent, 0], leavings[parent, 1] = group, stays * leaps
        pooled[group] += stays * leaps
        if leader[group] < 0:
            leader[group] = parent
        if source < 0:
            continue

        from_x, from_y = xy_px[source >> 1, 0], xy_px[source >> 1, 1]
        goal_x = (forecast[parent, AIM_X] - at[ORIGIN_X]) / scale
        goal_y = (forecast[parent, AIM_Y] - at[ORIGIN_Y]) / scale
        xx, xy, yy = forecast[parent, XX], forecast[parent, XY], forecast[parent, YY]
        straight, spread = scale * math.hypot(goal_x - from_x, goal_y - from_y), 1 / math.sqrt(min(xx, yy))
        reach_px = (min(1.5 * straight + _WINDING * at[SCATTER], _LONGEST_DEG) + 3.5 * spread) / scale
        prior, own_best = stays * (1 - jumps) * forecast[parent, PEAK], best_of[cell]
        for back in range(2):
            least = max(best * _FAINTEST_RIVAL, own_best * _FAINTEST)
            utmost = prior * spread * steps[habits.HIGHEST + back, _bin(straight - spread)]
            if utmost < least:
                continue
            faintest = max(_FAINTEST_WAY, least / utmost)
            for row in range(_walk(graph, source ^ back, goal_x, goal_y, reach_px, faintest, ways)):
                target, walked = int(ways[row, _AT]), ways[row, _WALKED_PX] * scale
                x_px, y_px, piece_px = xy_px[target >> 1, 0], xy_px[target >> 1, 1], length_px[target >> 1]
                miss, step = (
                    miss_of((x_px - goal_x) * scale, (y_px - goal_y) * scale, xx, xy, yy),
                    _bin(walked),
                )
                # Half of the starting point's piece of line lies on either side.
                chance = steps[back, step] * piece_px * scale * (1.0 if row else 0.5)
                if not back and room_px[target] < piece_px:
                    chance += _STOPS * steps[habits.FURTHER, step]
                turning = ways[row, _STRAIGHT] - ways[row, _COUNTED]
                turns = ways[row, _COUNTED] + at[_STRAIGHTNESS] * turning
                chance *= prior * turns * _density(miss)
                shown = left_px <= x_px <= right_px and top_px <= y_px <= bottom_px
                if chance <= least or miss > _WIDEST_MISS or not shown:
                    continue
                direct = scale * math.sqrt((x_px - from_x) ** 2 + (y_px - from_y) ** 2)
                chance *= math.exp((direct - walked) / (_DETOUR * at[SCATTER]))
                if chance > least and count < len(links) - len(beam):
                    # After a step back, the eyes go on in the old direction.
                    links[count, PARENT], links[count, TARGET] = parent, target ^ back
                    links[count, MOVE], links[count, WEIGHT] = back * habits.BINS + step, chance
                    links[count, TURNING] = turning / turns
                    count, own_best, luck = (
                        count + 1,
                        max(own_best, chance),
                        max(luck, chance / weight[parent]),
                    )
                    least = max(least, chance * _FAINTEST)
        best, best_of[cell] = max(best, own_best), own_best

    for parent in range(len(beam)):
        group = int(leavings[parent, 0])
        if leader[group] == parent:
            least = max(best * _FAINTEST_RIVAL, best_of[group // 3] * _FAINTEST)
            first = habits.FIRST_LEAP + 3 * (group % 3)
            count = _leap(
                graph,
                at,
                chances,
                first,
                parent,
                beam[parent, STATE],
                pooled[group],
                forecast,
                least,
                links,
                count,
            )
    return count, leavings


@compiled
def _leap(
    graph: Graph,
    at: Floats,
    chances: Floats,
    first: int,
    parent: int,
    source: int,
    weight: float,
    forecast: Floats,
    least: float,
    links: Floats,
    count: int,
) -> int:
    """Add the links of one group's leap, whose moves begin at `first`. Returns how many there then are."""
    xy_px, scale, prior = graph.xy_px, at[SCALE], weight * forecast[parent, PEAK]
    anywhere = chances[first + habits.ANYWHERE] / (2 * at[_LINES])
    nearby = (
        chances[first + habits.NEARBY] / (2 * graph.around_px[source >> 1] * scale) if source >= 0 else 0.0
    )
    at_end = chances[first + habits.AT_END] / at[_OPENINGS]
    # Further out than this, not even the likeliest landing would be kept.
    widest = min(FREEDOM * ((prior * (anywhere + nearby + at_end) / 2 / least) ** 0.25 - 1), _WIDEST_LANDING)
    if widest <= 0:
        return count
    xx, xy, yy = forecast[parent, XX], forecast[parent, XY], forecast[parent, YY]
    radius_px, tile_px = math.sqrt(widest / min(xx, yy)) / scale, graph.tile_px
    aim_x = (forecast[parent, AIM_X] - at[ORIGIN_X]) / scale
    aim_y = (forecast[parent, AIM_Y] - at[ORIGIN_Y]) / scale
    left, right = _tiles(aim_x - tile_px[0], radius_px, tile_px[2])
    top, bottom = _tiles(aim_y - tile_px[1], radius_px, tile_px[3])
    for row in range(top, bottom):
        for index in range(graph.first_in_tile[row * TILES + left], graph.first_in_tile[row * TILES + right]):
            point = graph.by_tile[index]
            x_px, y_px = xy_px[point, 0], xy_px[point, 1]
            miss = miss_of((x_px - aim_x) * scale, (y_px - aim_y) * scale, xx, xy, yy)
            shown = at[_LEFT_PX] <= x_px <= at[_RIGHT_PX] and at[_TOP_PX] <= y_px <= at[_BOTTOM_PX]
            if miss > widest or not shown:
                continue
            chance, hop = prior * _density(miss) * graph.length_px[point] * scale * graph.appeal[point], 0.0
            if source >= 0:
                x, y = (x_px - xy_px[source >> 1, 0]) * scale, (y_px - xy_px[source >> 1, 1]) * scale
                hop = nearby / (1 + (x * x + y * y) / HOP_DEG**2) ** 2
                # Eyes that leap leave their line: they seldom land far along the same one.
                if x * x + y * y > _FAR_DEG**2 and graph.segment[point] == graph.segment[source >> 1]:
                    chance *= _FAR_ON_SAME_LINE
            for target in range(2 * point, 2 * point + 2):
                openings = graph.room_px[target ^ 1] * scale / OPENING_DEG
                end = at_end * math.exp(-openings) if openings < 6 else 0.0
                for landing, share in enumerate((hop, anywhere, end)):
                    if chance * share > least and count < len(links):
                        links[count, PARENT], links[count, TARGET] = parent, target
                        links[count, MOVE], links[count, WEIGHT] = first + landing, chance * share
                        count, least = count + 1, max(least, chance * share * _FAINTEST)
    return count


@compiled
def _tiles(centre_px: float, radius_px: float, side_px: float) -> tuple[int, int]:
    """On one axis, the first tile within a radius and the one after the last."""
    low, high = (centre_px - radius_px) / side_px, (centre_px + radius_px) / side_px + 1
    return int(min(max(low, 0.0), TILES - 1.0)), int(min(max(high, 1.0), float(TILES)))


@compiled
def way_between(graph: Graph, exit_px: Floats, start: int, end: int, scale: float, ways: Floats) -> Floats:
    """The corners of the likeliest walk from one point to another, or none if it takes a leap."""
    xy_px, corners, best = graph.xy_px, np.empty((0, 2)), 0.0
    x, y = xy_px[end, 0], xy_px[end, 1]
    reach_px = min(
        1.5 * math.hypot(x - xy_px[start, 0], y - xy_px[start, 1]) + 3 / scale, _LONGEST_DEG / scale
    )
    for state in range(2 * start, 2 * start + (2 if start != end else 0)):
        last = 0
        for row in range(_walk(graph, state, x, y, reach_px, _FAINTEST_WAY, ways)):
            if int(ways[row, _AT]) >> 1 == end:
                chance = ways[row, _COUNTED] * math.exp(-ways[row, _WALKED_PX] * scale)
                if chance > best:
                    best, last = chance, row
        row, count = last, 0
        while row > 0:
            row, count = int(ways[row, _BEFORE]), count + 1
        if count:
            corners = np.empty((count + 2, 2))
            corners[0, 0], corners[0, 1] = xy_px[start, 0], xy_px[start, 1]
            corners[count + 1, 0], corners[count + 1, 1] = x, y
            for index in range(count, 0, -1):
                last = int(ways[last, _BEFORE])
                passed = int(ways[last, _AT])
                corners[index, 0], corners[index, 1] = exit_px[passed, 0], exit_px[passed, 1]
    return corners
