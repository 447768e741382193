"""From a route's keys to its lines on the map."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from pyproj import CRS

from gazeway.core.errors import GazewayError
from gazeway.core.view import Box, View
from gazeway.experiment.map_config import RouteConfig
from gazeway.experiment.map_frames import Frames, main_geometries
from gazeway.experiment.mistakes import Mistake
from gazeway.stimuli import routes
from gazeway.stimuli.extents import centre, with_margin
from gazeway.stimuli.maps import Layer, Route
from gazeway.stimuli.vectors import (
    crop_layer,
    project_layer,
)

MARGIN_AROUND_ROUTE = 0.12

# `read_layers`, which may keep what it has read.
Reader = Callable[..., tuple[list[Layer], str]]


def build_route(
    keys: RouteConfig, layers: list[Layer], frames: Frames, shown: Box | None, folder: Path, read: Reader
) -> Route:
    """`shown` is all that can be seen, where that does not depend on the route."""
    also_right = []
    if keys.waypoints:
        if shown and not keys.clip:  # so that the way keeps to the roads that can be seen
            _refuse_hidden(keys.waypoints, shown, frames)
            layers = [crop_layer(layer, shown) for layer in layers]
        lines = [_by_waypoints(keys.waypoints, layers, frames)]
    elif keys.features:
        lines = [routes.along_features(layers, keys.features)]
    else:
        lines = routes.chain(_lines_in_file(keys, keys.layer, frames, folder, read))
        if keys.also_right_layer:
            also_right = _lines_in_file(keys, keys.also_right_layer, frames, folder, read)
    if keys.reverse:
        lines = [line.reverse() for line in reversed(lines)]
    return Route(
        lines=np.array(lines, object),
        also_right=np.array(also_right, object),
        color=keys.color,
        width_px=keys.width_px,
        visible=keys.visible,
        start_dot=keys.start_dot,
    )


def _lines_in_file(
    keys: RouteConfig, name: str | None, frames: Frames, folder: Path, read: Reader
) -> list[shapely.LineString]:
    path = folder / str(keys.path)
    layers, wkt = read(path, layer=name, source_crs=keys.crs, attributes=())
    lines = {
        layer.name: found
        for layer in layers
        if (name or layer.name != keys.also_right_layer)
        and (found := routes.lines_of(project_layer(layer, CRS(wkt), frames.map).geometries))
    }
    if not lines:
        raise GazewayError(f"{path} has no line to follow. Choose a file or layer that holds lines.")
    if len(lines) > 1:
        names = ", ".join(f'"{each}"' for each in lines)
        raise GazewayError(f'{path} has lines in the layers {names}. Name the route\'s with "layer".')
    return next(iter(lines.values()))


def _refuse_hidden(waypoints: Sequence[tuple[float, float]], shown: Box, frames: Frames) -> None:
    """A waypoint that cannot be seen would snap to some other road that can."""
    box = shapely.box(*with_margin(shown, 1e-6))
    for index, point in enumerate(shapely.points(frames.to_map(waypoints))):
        if not box.covers(point):
            raise Mistake(
                ("waypoints", index),
                f"The route runs off the screen: this point is outside {frames.describe(shown)}, which is "
                "all that the participant can see. Move the point, or show more of the map: widen "
                'its "bounds" or, if it pans, those of "pan_zoom".',
            )


def _by_waypoints(
    waypoints: Sequence[tuple[float, float]], layers: Sequence[Layer], frames: Frames
) -> shapely.LineString:
    from gazeway.stimuli.network import build_network, shortest_way

    xy_map = frames.to_map(waypoints)
    geometries = main_geometries(layers)
    # Snapping a mistyped point to the nearest road, however far, would give a route that nobody meant.
    reach_map = math.dist(*np.reshape(shapely.total_bounds(geometries), (2, 2))) / 10
    for index, point in enumerate(shapely.points(xy_map)):
        if not shapely.dwithin(point, geometries, reach_map).any():
            raise Mistake(("waypoints", index), f"This is far from every road in view. {frames.advice}")
    return shortest_way(build_network(layers), xy_map)


def at_start(view: View, route: Route) -> View:
    """The nearest view at this scale that has the route's start well inside."""
    start_map = shapely.get_coordinates(route.lines[0])[0]
    room_map = np.subtract(view.bounds_map[2:], view.bounds_map[:2]) * (0.5 - MARGIN_AROUND_ROUTE / 2)
    x, y = np.clip(centre(view.bounds_map), start_map - room_map, start_map + room_map).tolist()
    return View.centred((x, y), 1 / float(view.px_per_map_unit[0]), view.viewport_px)


def route_in_view(route: Route, keys: RouteConfig, shown: Box, frames: Frames, *, pans: bool) -> Route:
    box = with_margin(shown, 1e-6)
    inside = routes.lines_of(shapely.clip_by_rect(route.lines, *box))
    if not shapely.covers(shapely.box(*box), route.lines).all():
        where = (
            f"It lies in {frames.describe(tuple(shapely.total_bounds(route.lines)))}, and the screen shows "
            f"{frames.describe(shown)}."
        )
        if pans and not (inside and keys.clip):
            raise GazewayError(f'The route runs out of reach. {where} Widen the "bounds" of "pan_zoom".')
        if not inside:
            raise GazewayError(f"The route is outside the view. {where} Move the view, or check the route.")
        if not keys.clip:
            raise GazewayError(
                f"The route runs off the screen. {where} Widen the view, add pan_zoom = true to the map, or "
                "add clip = true to the route to keep only the part in view."
            )
        route = replace(route, lines=np.array(inside, object))
    return replace(
        route, also_right=route.also_right[shapely.intersects(shapely.box(*box), route.also_right)]
    )
