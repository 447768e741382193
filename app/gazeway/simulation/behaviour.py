"""What a simulated person chooses to look at: one behaviour for each kind of display."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import shapely
from numpy.random import Generator

from gazeway.core.arrays import Floats, points_along
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.simulation.aims import Aim, Behaviour, Done, look_s, rest
from gazeway.simulation.answering import read
from gazeway.simulation.browsing import Shopper
from gazeway.simulation.navigating import Navigator
from gazeway.simulation.scrolling import scroll_through
from gazeway.simulation.tasks import plan_way, search, with_drawn_aois
from gazeway.simulation.tracing import Tracing, trace
from gazeway.stimuli.catalogs import CatalogStimulus
from gazeway.stimuli.displays import CrossDisplay, Display, StimulusDisplay, TargetDisplay, TextDisplay
from gazeway.stimuli.features import present_layers
from gazeway.stimuli.maps import MapStimulus, Route
from gazeway.stimuli.pictures import PictureStimulus

_AWAY_SHARE = 0.05


def behave(display: Display, screen: Screen, rng: Generator, shopper: Shopper) -> Behaviour:
    if isinstance(display, TextDisplay):
        yield from read(display.text, screen, rng)
        yield Done("key")
        yield from rest(np.divide(screen.size_px, 2), rng)
        return
    if isinstance(display, TargetDisplay | CrossDisplay):
        while True:
            yield Aim(np.array(display.xy_px), look_s(1.5, rng), "target")
    assert isinstance(display, StimulusDisplay), "any other display needs its step's script"
    stimulus, phase = display.stimulus, display.phase
    if isinstance(stimulus, CatalogStimulus):
        if display.target and phase.task != "view":
            looks = (each for each in shopper.browse(stimulus, phase, rng) if isinstance(each, Aim))
            yield from search(looks, stimulus, display.target, phase, screen, rng)
        else:
            yield from shopper.browse(stimulus, phase, rng)
    elif isinstance(stimulus, PictureStimulus) and display.pan_zoom and not display.target:
        yield from scroll_through(stimulus, phase, screen, rng)
    elif limits := display.pan_zoom:
        navigator = Navigator(stimulus.view, limits, screen, rng)
        whole = View(limits.reach_map, stimulus.reach_px)
        yield from navigator.carry_out(_look_at(display, whole, screen, rng, lambda: navigator.zoom))
    else:
        yield from _look_at(display, stimulus.view, screen, rng, lambda: 1.0)


def _look_at(
    display: StimulusDisplay, view: View, screen: Screen, rng: Generator, zoom: Callable[[], float]
) -> Behaviour:
    """A map or a picture, in the pixels of `view`: the first view, widened to all that can be reached."""

    def px_per_deg() -> float:
        return screen.px_per_deg / zoom()

    stimulus, phase = display.stimulus, display.phase
    done = [] if phase.until == "time" else [Done(phase.until)]
    route = stimulus.route if isinstance(stimulus, MapStimulus) else None
    if display.way:
        yield from plan_way(display.way.task, view, rng)
        yield from rest(view.screen_from_map(display.way.task.goal_map), rng)
    elif phase.task == "follow" and (ways_px := _ways_px(route, view)):
        yield from _follow(ways_px, view, px_per_deg, rng)
        yield from done
        yield from rest(ways_px[-1][-1], rng)
    else:
        if isinstance(stimulus, MapStimulus):
            sights_px = _sights_px(stimulus, view, rng)
        else:
            sights_px = rng.uniform(view.viewport_px[:2], view.viewport_px[2:], (100, 2))
        looks = _look_over(sights_px, np.divide(screen.size_px, 2), px_per_deg, rng)
        looks = with_drawn_aois(looks, stimulus, display.target, screen, rng)
        if display.target:
            yield from search(looks, stimulus, display.target, phase, screen, rng)
        else:
            yield from (next(looks) for _ in range(rng.integers(12, 28)))
            yield from done
            yield from looks


def _look_over(
    sights_px: Floats, here_px: Floats, px_per_deg: Callable[[], float], rng: Generator
) -> Iterator[Aim]:
    """From one thing on the map to another, mostly a few degrees away."""
    while True:
        step_px = rng.gamma(3.0, 1.5) * px_per_deg()
        towards_px = here_px + step_px * _direction(rng)
        misses_px = np.hypot(*(sights_px - towards_px).T)
        misses_px[np.hypot(*(sights_px - here_px).T) < px_per_deg()] = np.inf
        here_px = sights_px[misses_px.argmin()]
        yield Aim(here_px, look_s(0.25, rng), "view")


def _sights_px(stimulus: MapStimulus, view: View, rng: Generator) -> Floats:
    """Points on the features and the route, and a few anywhere, for what only a raster shows."""
    sights_px = [rng.uniform(view.viewport_px[:2], view.viewport_px[2:], (40, 2))]
    groups = [layer.geometries for layer in present_layers(stimulus)]
    if stimulus.route and stimulus.route.visible:
        groups.append(stimulus.route.lines)
    for geometries in filter(len, groups):
        chosen = geometries[rng.integers(len(geometries), size=200)]
        lines = np.isin(shapely.get_type_id(chosen), (1, 5))
        chosen[lines] = shapely.line_interpolate_point(
            chosen[lines], rng.random(lines.sum()), normalized=True
        )
        sights_px.append(view.screen_from_map(shapely.get_coordinates(shapely.centroid(chosen))))
    all_px = np.concatenate(sights_px)
    return all_px[view.holds(all_px)]


def _ways_px(route: Route | None, view: View) -> list[Floats]:
    """The route's unbroken stretches in view, as points about a pixel apart."""
    if route is None or not len(route.lines):
        return []
    map_per_px = 1 / np.abs(view.px_per_map_unit).max()
    margin = map_per_px * np.array([-1, -1, 1, 1])
    points_px = [np.empty((0, 2))]
    for line in shapely.get_parts(shapely.clip_by_rect(route.lines, *(view.bounds_map + margin))):
        along = np.linspace(0, line.length, math.ceil(line.length / map_per_px) + 1)
        points_px.append(view.screen_from_map(points_along(shapely.get_coordinates(line), along)))
    all_px = np.concatenate(points_px)
    all_px = all_px[view.holds(all_px)]
    jumps = np.flatnonzero(np.hypot(*np.diff(all_px, axis=0).T) > 3) + 1
    return np.split(all_px, jumps) if len(all_px) else []


def _follow(
    ways_px: list[Floats], view: View, px_per_deg: Callable[[], float], rng: Generator
) -> Iterator[Aim]:
    """Traces each stretch, with now and then a glance away from the route."""
    for way_px in ways_px:
        for number, (xy_px, miss_deg) in enumerate(trace(way_px, px_per_deg, rng, Tracing())):
            if number and rng.random() < _AWAY_SHARE:
                away_px = xy_px + rng.uniform(2.5, 7) * px_per_deg() * _direction(rng)
                away_px = np.clip(away_px, view.viewport_px[:2], view.viewport_px[2:])
                yield Aim(away_px, look_s(0.2, rng), "away")
            yield Aim(xy_px, look_s(0.28 if number else 0.35, rng), "route", miss_deg=miss_deg)


def _direction(rng: Generator) -> Floats:
    angle = rng.uniform(0, math.tau)
    return np.array([math.cos(angle), math.sin(angle)])
