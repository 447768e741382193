"""How a simulated person finds a target, and plans a way. Aims are in the pixels of the first view."""

import math
from collections.abc import Iterator

import numpy as np
import shapely
from numpy.random import Generator

from gazeway.core.arrays import Floats, Objects
from gazeway.core.plan import PlannedPhase
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.simulation.aims import Aim, Behaviour, Done, look_s
from gazeway.simulation.answering import RIGHT_SHARE
from gazeway.stimuli.aois import areas_px
from gazeway.stimuli.clicks import Hit, target_shapes_px
from gazeway.stimuli.displays import Stimulus
from gazeway.stimuli.ways import LONGEST_LEG, WayTask

_SEARCH_S = 3.5
# The share of free looks that go to a drawn AOI, if there are any.
_ON_AOI = 0.4
_DETOUR_SHARE = 0.6


def with_drawn_aois(
    looks: Iterator[Aim], stimulus: Stimulus, target: str, screen: Screen, rng: Generator
) -> Iterator[Aim]:
    """The same looks, and between them some at drawn AOIs that are in view.

    The target is none of them, or it would have been found.
    """
    others = [aoi for aoi in stimulus.drawn if not Hit(aoi.name, parents=(aoi.group,)).is_target(target)]
    areas = _in_reach(areas_px(others, stimulus, screen), stimulus)
    reach_px = screen.height_px / 2 if stimulus.pan_zoom else math.inf
    for look in looks:
        near = areas[shapely.distance(areas, shapely.Point(look.xy_px)) <= reach_px]
        if len(near) and rng.random() < _ON_AOI:
            yield Aim(_point_on(near, rng), look_s(0.28, rng), "view")
        yield look


def search(
    looks: Iterator[Aim], stimulus: Stimulus, target: str, phase: PlannedPhase, screen: Screen, rng: Generator
) -> Behaviour:
    """Look around, and then at the target. Now and then something else is taken for it."""
    left_s = min(rng.lognormal(math.log(_SEARCH_S), 0.45), 0.6 * (phase.duration_s or math.inf))
    while left_s > 0:
        yield (look := next(looks))
        left_s -= look.duration_s
    shapes = _in_reach(target_shapes_px(stimulus, target, screen), stimulus)
    found_px = _point_on(shapes, rng) if len(shapes) and rng.random() < RIGHT_SHARE else next(looks).xy_px
    yield Aim(found_px, look_s(0.3, rng), "view")
    # The hand takes a moment to bring the pointer there.
    yield Aim(found_px, look_s(0.5, rng), "target")
    if phase.until != "time":
        yield Done(phase.until)
    yield from looks


def plan_way(task: WayTask, view: View, rng: Generator) -> Behaviour:
    """Look at A and B, and click along the shortest way or, more often, one with a detour."""
    way_map = task.shortest_map
    if rng.random() < _DETOUR_SHARE:
        apart_map = np.hypot(*(task.goal_map - task.start_map))
        via_map = way_map[len(way_map) // 2] + rng.normal(0, 0.12 * apart_map, 2)
        way_map = task.between(np.array([task.start_map, via_map, task.goal_map]))
    for end_map in (task.start_map, task.goal_map, task.start_map):
        yield Aim(view.screen_from_map(end_map), look_s(0.4, rng), "view")
    count = math.ceil(task.length_m(way_map) / (0.6 * LONGEST_LEG * task.shortest_m))
    stops = shapely.line_interpolate_point(
        shapely.LineString(way_map), np.linspace(0, 1, count + 1), normalized=True
    )
    for stop_px in view.screen_from_map(shapely.get_coordinates(stops[1:])):
        yield Aim(stop_px, look_s(0.3, rng), "route")
        yield Aim(stop_px, look_s(0.45, rng), "target")
        yield Done("click")


def _in_reach(shapes_px: Objects, stimulus: Stimulus) -> Objects:
    clipped = shapely.clip_by_rect(shapes_px, *stimulus.reach_px)
    return np.asarray(clipped[~shapely.is_empty(clipped)])


def _point_on(shapes_px: Objects, rng: Generator) -> Floats:
    return np.asarray(
        shapely.get_coordinates(shapely.point_on_surface(shapes_px[rng.integers(len(shapes_px))]))[0]
    )
