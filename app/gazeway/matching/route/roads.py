"""The lines around a view as closely spaced points, and the ways from each point to the next."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from gazeway.core.arrays import Floats, Ints
from gazeway.core.view import Box
from gazeway.matching.route.turns import Turns, count_turns
from gazeway.matching.scene import Scene

HOP_DEG = 1.5
_MOST_POINTS = 500_000
_TILES_PER_SIDE = 4
# Points are filed in a grid with this many tiles a side.
TILES = 64
OPENING_DEG = 0.8
_BOLDNESS_POWER = 0.5
_NO_END_PX = 1e30
# The share of leaps that go to busy lines, and not to any.
_BY_TRAFFIC = 0.6
# Steps of counting turns. A moved view is sampled while gaze is waiting, and soon replaced.
_EFFORT = 1_500_000
_MOVED_EFFORT = 60_000


class Graph(NamedTuple):
    """A state is a point and a direction: 2 * point along its line, 2 * point + 1 against it."""

    xy_px: Floats
    length_px: Floats  # of the piece of line that the point stands for
    segment: Ints  # a row of the network
    appeal: Floats  # how much more than others a point draws a leap
    around_px: Floats  # the length of line within a hop of a point, weighted by appeal and by nearness
    room_px: Floats  # for each state, how far ahead its segment comes to a dead end; or very far
    first_link: Ints  # a state's links are first_link[state]:first_link[state + 1]
    link_state: Ints
    link_share: Floats
    tile_px: Floats  # the grid's left and top, and a tile's width and height
    first_in_tile: Ints
    by_tile: Ints  # the points, row by row and tile by tile


@dataclass(frozen=True, eq=False)
class Roads:
    """The lines that can be followed as a graph, in the scene's pixels."""

    graph: Graph
    exit_px: Floats  # for each state, where it leaves its piece of line
    heading: Floats  # for each state, a unit vector

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.graph.xy_px)

    def states_like(self, other: "Roads", states: Ints) -> Ints:
        """The states that stand where another sampling's do, or -1 where none does."""
        if not len(self.heading) or not len(other.heading):
            return np.full(len(states), -1)
        apart_px, points = self.tree.query(other.graph.xy_px[states // 2])
        against = (self.heading[2 * points] * other.heading[states]).sum(axis=1) < 0
        near = apart_px <= self.graph.length_px[points] + other.graph.length_px[states // 2]
        return np.where(near & (states >= 0), 2 * points + against, -1)


@dataclass(frozen=True, eq=False)
class Sight:
    """What one view shows of the lines. Lengths are weighted by their appeal."""

    roads: Roads
    scale: float  # degrees on the screen for a pixel of the scene
    visible_px: tuple[float, ...]
    lines_deg: float
    openings_deg: float  # what lies just inside a dead end
    area_deg2: float

    def ending(self, states: Ints) -> Floats:
        """How much likelier than at any place a way ends at these states, if it ends where a line does."""
        room_deg = np.append(self.roads.graph.room_px, np.inf)[states] * self.scale
        return np.asarray(np.exp(-room_deg / OPENING_DEG) * 2 * self.lines_deg / self.openings_deg)


@lru_cache(maxsize=64)
def sight_of(scene: Scene, scale: float, visible_px: tuple[float, ...], spacing_deg: float) -> Sight:
    roads = _roads_around(scene, scale, np.reshape(visible_px, (2, 2)), spacing_deg)
    graph, screen = roads.graph, scene.screen
    shown = ((graph.xy_px >= visible_px[:2]) & (graph.xy_px <= visible_px[2:])).all(axis=1)
    lengths_deg = (graph.length_px * graph.appeal)[shown] * scale
    openings = np.exp(-graph.room_px.reshape(-1, 2)[shown] * scale / OPENING_DEG).sum(axis=1)
    return Sight(
        roads,
        scale,
        visible_px,
        max(float(lengths_deg.sum()), 1.0),
        max(float(lengths_deg @ openings), 1.0),
        float(np.prod(screen.size_px)) / screen.px_per_deg**2,
    )


def _roads_around(scene: Scene, scale: float, visible_px: Floats, spacing_deg: float) -> Roads:
    """Zoom and place are rounded, so that nearby views share one sampling."""
    zoom = 2 ** (round(2 * math.log2(scale * scene.screen.px_per_deg)) / 2)
    viewport_px = np.reshape(scene.view.viewport_px, (2, 2))
    tile_px = (viewport_px[1] - viewport_px[0]) / zoom / _TILES_PER_SIDE
    low, high = ((visible_px - viewport_px[0]) / tile_px).round(6)
    left, top = viewport_px[0] + np.floor(low) * tile_px - 1 / zoom
    right, bottom = viewport_px[0] + np.ceil(high) * tile_px + 1 / zoom
    effort = _EFFORT if zoom == 1 and np.allclose(visible_px, viewport_px) else _MOVED_EFFORT
    return _sampled(scene, (left, top, right, bottom), scene.screen.px_per_deg / zoom, spacing_deg, effort)


@lru_cache(maxsize=32)  # a study comes back to each of its maps with every participant
def _sampled(scene: Scene, box_px: Box, px_per_deg: float, spacing_deg: float, effort: int) -> Roads:
    network, spacing_px = scene.network, spacing_deg * px_per_deg
    rows = scene.lines_in_view
    lines, source = shapely.get_parts(
        shapely.clip_by_rect(scene.segments_px[rows], *box_px), return_index=True
    )
    lengths_px = shapely.length(lines)
    lines, rows, lengths_px = lines[lengths_px > 0], rows[source[lengths_px > 0]], lengths_px[lengths_px > 0]

    counts = np.ceil(lengths_px / max(spacing_px, lengths_px.sum() / _MOST_POINTS)).astype(np.int64)
    line = np.repeat(np.arange(len(lines)), counts)
    last = np.cumsum(counts) - 1
    first = last - counts + 1
    index, length_px = np.arange(len(line)) - first[line], (lengths_px / counts)[line]

    # All lines are laid end to end, so that one interpolation places every point.
    vertices_px, owner = shapely.get_coordinates(lines, return_index=True)
    vertices = vertices_px @ [1, 1j]
    along_px = np.cumsum(np.abs(np.diff(vertices, prepend=0)))
    starts = np.searchsorted(owner, np.arange(len(lines)))
    wanted_px = along_px[starts][line, None] + (index[:, None] + [1, 0, 0.5]) * length_px[:, None]
    placed = np.interp(wanted_px, along_px, vertices) if len(line) else wanted_px
    xy_px, exit_px = _pairs(placed[:, 2]), _pairs(placed[:, :2].ravel())
    heading = _pairs(np.exp(1j * np.angle(placed[:, :2] - placed[:, 1::-1]).ravel()))

    entries = np.column_stack([2 * first, 2 * last + 1]).ravel()
    ends = np.column_stack([vertices[starts], vertices[np.roll(starts, -1) - 1]]).ravel()
    nodes = np.unique(ends, return_inverse=True)[1]
    boldness = (np.maximum(network.width_px[rows], 1.0) / 7.5) ** _BOLDNESS_POWER
    turns = count_turns(nodes, heading[entries], lengths_px / px_per_deg, boldness, effort)
    behind_px = (index + 0.5) * length_px
    is_dead_end = (np.bincount(nodes)[nodes] == 1).reshape(-1, 2)[line, ::-1]
    room_px = np.where(is_dead_end, np.column_stack([lengths_px[line] - behind_px, behind_px]), _NO_END_PX)
    appeal = ((1 - _BY_TRAFFIC + _BY_TRAFFIC * turns.traffic) * boldness)[line]
    appeal /= appeal.mean() if len(line) else 1
    side_px = np.subtract(box_px[2:], box_px[:2]) / TILES
    tile = ((xy_px - box_px[:2]) / side_px).astype(np.int64).clip(0, TILES - 1) @ (1, TILES)
    by_tile = np.argsort(tile, kind="stable")
    graph = Graph(
        *(xy_px, length_px, rows[line], appeal),
        _within_hop(tile, length_px * appeal, side_px / px_per_deg),
        room_px.ravel(),
        *_links(entries, turns, len(heading)),
        *(np.append(box_px[:2], side_px), np.searchsorted(tile[by_tile], np.arange(TILES**2 + 1)), by_tile),
    )
    return Roads(graph, exit_px, heading)


def _within_hop(tile: Ints, amounts: Floats, side_deg: Floats) -> Floats:
    """For each point, the sum of all points' amounts under the law of hops."""
    x, y = np.outer(side_deg / HOP_DEG, np.arange(1 - TILES, TILES)) ** 2
    shape = (2 * TILES, 2 * TILES)
    grid = np.bincount(tile, amounts, TILES**2).reshape(TILES, TILES)
    sums = np.fft.irfft2(np.fft.rfft2(grid, shape) * np.fft.rfft2(1 / (1 + x + y[:, None]) ** 2, shape))
    return np.asarray(sums[TILES - 1 : -1, TILES - 1 : -1].ravel()[tile])


def _links(entries: Ints, turns: Turns, count: int) -> tuple[Ints, Ints, Floats]:
    """Among `count` states, of which `entries` begin each run of a line."""
    inner = np.setdiff1d(np.arange(count), entries ^ 1)
    source = np.concatenate([inner, entries[turns.left ^ 1] ^ 1])
    target = np.concatenate([inner + 2 - 4 * (inner % 2), entries[turns.entered]])
    share = np.concatenate([np.ones((len(inner), 2)), turns.share])
    order = np.argsort(source, kind="stable")
    return np.searchsorted(source[order], np.arange(count + 1)), target[order], share[order]


def _pairs(places: NDArray[np.complex128]) -> Floats:
    return np.column_stack([places.real, places.imag])
