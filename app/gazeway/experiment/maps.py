"""From a map's keys in an experiment file to the stimulus that a screen shows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import shapely
from pyproj import CRS

from gazeway.core.arrays import Floats, Objects
from gazeway.core.errors import GazewayError
from gazeway.core.navigation import PanZoom
from gazeway.core.screen import Screen
from gazeway.core.view import Box, View
from gazeway.experiment.map_config import LayerConfig, MapConfig, RouteConfig
from gazeway.experiment.mistakes import Mistake, Place, at
from gazeway.stimuli import projections, routes
from gazeway.stimuli.extents import around, centre, main_extent, overlap, with_margin
from gazeway.stimuli.files import local_path
from gazeway.stimuli.maps import Layer, MapStimulus, Raster, Route
from gazeway.stimuli.rasters import raster_extent, read_raster, read_raster_in_reach
from gazeway.stimuli.vectors import (
    crop_layer,
    followed_by_default,
    project_layer,
    read_layers,
    with_unique_names,
)

_MARGIN_AROUND_LAYERS = 0.03
_MARGIN_AROUND_ROUTE = 0.12


@dataclass(frozen=True)
class _Frames:
    """The CRS in which the user writes coordinates, and the one in which the map is drawn."""

    user: CRS
    map: CRS

    def to_map(self, xy_user: Sequence[tuple[float, float]]) -> Floats:
        xy_map = projections.project_points(np.array(xy_user), self.user, self.map)
        if not np.isfinite(xy_map).all():
            raise GazewayError(f"This is no place on the map. {self.advice}")
        return xy_map

    def box(self, box_user: Box) -> Box:
        self.to_map([box_user[:2], box_user[2:]])
        return projections.project_box(box_user, self.user, self.map)

    @property
    def advice(self) -> str:
        order = "longitude before latitude" if self.user.is_geographic else "east before north"
        return f'Give coordinates in {self.user.name}, {order}, or set the map\'s "crs".'

    def describe(self, box_map: Box) -> str:
        decimals = 4 if self.user.is_geographic else 0
        west, south, east, north = projections.project_box(box_map, self.map, self.user)
        sides = west, south, east + 360 * (self.user.is_geographic and east < west), north
        return f"[{', '.join(f'{side:.{decimals}f}' for side in sides)}]"


class MapBuilder:
    """Builds the maps of one experiment. A file that several of them share is read once."""

    def __init__(self, folder: Path, screen: Screen, viewport_px: Box | None = None) -> None:
        self._folder = folder
        self._viewport_px = viewport_px or (0.0, 0.0, float(screen.width_px), float(screen.height_px))
        self._screen = screen
        self._read_layers = lru_cache(maxsize=16)(read_layers)

    def missing_files(self, keys: MapConfig) -> list[Mistake]:
        paths: dict[Place, str | None] = {("layers", i): each.path for i, each in enumerate(keys.layers)}
        paths["raster",] = keys.raster.path if keys.raster else None
        paths["route",] = keys.route.path if keys.route else None
        mistakes = []
        for place, path in paths.items():
            try:
                if path:
                    local_path(self._folder / path)
            except GazewayError as error:
                mistakes.append(Mistake(place, str(error)))
        return mistakes

    def build(self, name: str, keys: MapConfig) -> MapStimulus:
        unprojected = self._layers(keys)
        with at("raster"):
            pictured = (
                raster_extent(self._folder / keys.raster.path, keys.raster.crs) if keys.raster else None
            )
        frames = _frames(keys, *unprojected[0], pictured[1] if pictured else None)
        layers = [project_layer(layer, crs, frames.map) for layer, crs in unprojected]
        if not any(layers):
            raise Mistake(("crs",), f"{frames.map.name} does not reach the layers. Choose another CRS.")
        content = main_extent(_main_geometries(layers))
        focus = with_margin(content, _MARGIN_AROUND_LAYERS)
        if pictured:
            focus = _on_raster(layers, focus, projections.project_box(*pictured, frames.map), frames)

        view = self._stated_view(keys, frames)
        if view and not any(_main_geometries([crop_layer(layer, view.bounds_map) for layer in layers])):
            raise Mistake(
                ("bounds" if keys.bounds else "center",),
                f"None of the map's features is in view: they lie in {frames.describe(content)}. "
                f"{frames.advice}",
            )
        with at("pan_zoom", "bounds"):
            stated_reach = (
                frames.box(keys.pan_zoom.bounds) if keys.pan_zoom and keys.pan_zoom.bounds else None
            )
            if stated_reach and not any(crop_layer(layer, stated_reach) for layer in layers):
                raise GazewayError(
                    f"None of the map's features is within them: they lie in {frames.describe(content)}. "
                    f"{frames.advice}"
                )
        shown = view.bounds_map if view and not keys.pan_zoom else stated_reach
        with at("route"):
            route = self._route(keys.route, layers, frames, shown) if keys.route else None
        whole = focus
        if route:
            focus = with_margin(tuple(shapely.total_bounds(route.lines).tolist()), _MARGIN_AROUND_ROUTE)
        if not view:
            view = self._view(focus if route else stated_reach or focus, keys.scale, frames)
            if keys.pan_zoom and keys.scale and route:
                view = _at_start(view, route)
        reach, pan_zoom = view.bounds_map, None
        if keys.pan_zoom:
            if stated_reach and not overlap(stated_reach, reach):
                raise Mistake(
                    ("pan_zoom", "bounds"),
                    f"These bounds miss the first view, {frames.describe(reach)}. {frames.advice}",
                )
            reach = around(reach, stated_reach or around(whole, focus))
            pan_zoom = PanZoom(reach, 1 / keys.pan_zoom.zoom_out, keys.pan_zoom.zoom_in)
        if keys.route and route:
            with at("route"):
                route = _route_in_view(route, keys.route, reach, frames, pans=bool(pan_zoom))

        layers = [part for layer in layers if (part := crop_layer(layer, reach))]
        if not layers:
            raise Mistake(
                ("route" if route else "scale",),
                f"The view would be {frames.describe(view.bounds_map)}, but the map's features lie in "
                f'{frames.describe(content)}. Check that the files belong together, or give "bounds".',
            )
        credits = dict.fromkeys(layer.credit for layer in layers if layer.credit)
        return MapStimulus(
            name=name,
            crs_wkt=frames.map.to_wkt(),
            view=view,
            layers=tuple(layers),
            raster=self._raster(keys, view, pan_zoom, frames),
            route=route,
            credit=", ".join(credits) if keys.credit is None else keys.credit,
            scale_bar=keys.scale_bar,
            pan_zoom=pan_zoom,
        )

    def _layers(self, keys: MapConfig) -> list[tuple[Layer, CRS]]:
        """Each in its file's CRS, bottom first."""
        found = []
        for index, each in enumerate(keys.layers):
            with at("layers", index):
                layers, wkt = self._read_layers(
                    self._folder / each.path,
                    layer=each.layer,
                    id_field=each.id_field,
                    name_field=each.name_field,
                    class_field=each.class_field,
                    attributes=None if each.attributes is None else tuple(each.attributes),
                    style=each.style,
                    source_crs=each.crs,
                )
            if keys.route and keys.route.path == each.path and not each.layer:
                # A route that is kept in the map's own file is not one more road.
                own = {name.casefold() for name in (keys.route.layer, keys.route.also_right_layer) if name}
                layers = [layer for layer in layers if layer.name.casefold() not in own] or layers
            found += [(layer, each, CRS(wkt)) for layer in layers]
        layers = [
            replace(
                layer,
                visible=each.visible,
                matched=_is_matched(each, keys.raster is not None),
                color=each.color,
                width_px=each.width_px,
            )
            for layer, (_, each, _) in zip(with_unique_names(one for one, _, _ in found), found, strict=True)
        ]
        present = [layer for layer in layers if layer.visible or layer.matched]
        layers = [
            replace(layer, followed=layer.matched and (each.matched or followed_by_default(layer, present)))
            for layer, (_, each, _) in zip(layers, found, strict=True)
        ]
        if keys.route and not any(layer.followed for layer in layers):
            for index, each in enumerate(keys.layers):
                if each.matched is None and not _is_matched(each, keys.raster is not None):
                    raise Mistake(
                        ("layers", index),
                        "This layer is hidden and no raster shows it, so gaze on the route would be matched "
                        "to nothing. Show the layer, or give it matched = true.",
                    )
        return [(layer, crs) for layer, (_, _, crs) in zip(layers, found, strict=True)]

    def _stated_view(self, keys: MapConfig, frames: _Frames) -> View | None:
        if keys.bounds:
            with at("bounds"):
                return self._view(frames.box(keys.bounds), None, frames)
        if keys.center:
            with at("center"):
                x, y = frames.to_map([keys.center])[0].tolist()
                return self._view((x, y, x, y), keys.scale, frames)
        return None

    def _view(self, box_map: Box, scale: float | None, frames: _Frames) -> View:
        """All of the box, or its centre at a scale that is true on this screen."""
        viewport_px = self._viewport_px
        if scale is None:
            return View.fitting(box_map, viewport_px)
        m_per_unit = projections.ground_m_per_unit(frames.map, centre(box_map))
        if not 0 < m_per_unit < math.inf:
            raise GazewayError(f"The map's centre is no place on Earth. {frames.advice}")
        return View.centred(centre(box_map), scale * self._screen.mm_per_px / 1000 / m_per_unit, viewport_px)

    def _raster(
        self, keys: MapConfig, view: View, pan_zoom: PanZoom | None, frames: _Frames
    ) -> Raster | None:
        if keys.raster is None:
            return None
        with at("raster"):
            path, crs = self._folder / keys.raster.path, keys.raster.crs
            if pan_zoom:
                raster = read_raster_in_reach(path, view, pan_zoom, frames.map, crs)
            else:
                raster = read_raster(path, view, frames.map, crs)
            if raster:
                return raster
            raise GazewayError(
                f"Nothing of the raster shows in the view, {frames.describe(view.bounds_map)}. "
                "Move the view, or choose a raster that covers it."
            )

    def _route(self, keys: RouteConfig, layers: list[Layer], frames: _Frames, shown: Box | None) -> Route:
        also_right = []
        if keys.waypoints:
            if shown and not keys.clip:  # so that the way keeps to the roads that can be seen
                _refuse_hidden(keys.waypoints, shown, frames)
                layers = [crop_layer(layer, shown) for layer in layers]
            lines = [_by_waypoints(keys.waypoints, layers, frames)]
        elif keys.features:
            lines = [routes.along_features(layers, keys.features)]
        else:
            lines = routes.chain(self._route_lines(keys, keys.layer, frames))
            if keys.also_right_layer:
                also_right = self._route_lines(keys, keys.also_right_layer, frames)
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

    def _route_lines(self, keys: RouteConfig, name: str | None, frames: _Frames) -> list[shapely.LineString]:
        path = self._folder / str(keys.path)
        layers, wkt = self._read_layers(path, layer=name, source_crs=keys.crs, attributes=())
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


def _frames(keys: MapConfig, first: Layer, first_crs: CRS, raster_crs: CRS | None) -> _Frames:
    with at("crs"):
        user = projections.parse_crs(keys.crs or first_crs)
    stated = keys.bounds or (keys.center * 2 if keys.center else None)
    if stated and user.is_geographic and (np.abs(stated) <= (360, 90, 360, 90)).all():
        area_deg = projections.lon_lat_box(stated, user)
    else:
        area_deg = projections.lon_lat_extent(first.geometries, first_crs)
    # Next best is the raster's, in which its lettering stays level.
    for crs in (user, raster_crs, first_crs):
        if crs and projections.suits_a_screen(crs) and not projections.tears(crs, area_deg):
            return _Frames(user, crs)
    return _Frames(user, projections.local_crs(area_deg))


def _is_matched(keys: LayerConfig, has_raster: bool) -> bool:
    """Nobody looks at a hidden layer, unless a raster shows what it holds."""
    return keys.visible or has_raster if keys.matched is None else keys.matched


def _main_geometries(layers: Sequence[Layer]) -> Objects:
    """Those of the layers that gaze may follow, or else all."""
    main = [layer for layer in layers if layer.followed and layer] or layers
    return np.concatenate([layer.geometries for layer in main])


def _on_raster(layers: Sequence[Layer], focus: Box, raster_box: Box, frames: _Frames) -> Box:
    """The part of `focus` that the raster covers."""
    geometries = _main_geometries(layers)
    if np.isfinite(raster_box).all() and shapely.intersects(shapely.box(*raster_box), geometries).any():
        return overlap(focus, raster_box) or raster_box
    raise Mistake(
        ("raster",),
        f"The raster covers {frames.describe(raster_box)} and misses the layers, which lie in "
        f"{frames.describe(focus)}. Check that the files show the same place, each in its right CRS.",
    )


def _refuse_hidden(waypoints: Sequence[tuple[float, float]], shown: Box, frames: _Frames) -> None:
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
    waypoints: Sequence[tuple[float, float]], layers: Sequence[Layer], frames: _Frames
) -> shapely.LineString:
    from gazeway.stimuli.network import build_network, shortest_way

    xy_map = frames.to_map(waypoints)
    geometries = _main_geometries(layers)
    # Snapping a mistyped point to the nearest road, however far, would give a route that nobody meant.
    reach_map = math.dist(*np.reshape(shapely.total_bounds(geometries), (2, 2))) / 10
    for index, point in enumerate(shapely.points(xy_map)):
        if not shapely.dwithin(point, geometries, reach_map).any():
            raise Mistake(("waypoints", index), f"This is far from every road in view. {frames.advice}")
    return shortest_way(build_network(layers), xy_map)


def _at_start(view: View, route: Route) -> View:
    """The nearest view at this scale that has the route's start well inside."""
    start_map = shapely.get_coordinates(route.lines[0])[0]
    room_map = np.subtract(view.bounds_map[2:], view.bounds_map[:2]) * (0.5 - _MARGIN_AROUND_ROUTE / 2)
    x, y = np.clip(centre(view.bounds_map), start_map - room_map, start_map + room_map).tolist()
    return View.centred((x, y), 1 / float(view.px_per_map_unit[0]), view.viewport_px)


def _route_in_view(route: Route, keys: RouteConfig, shown: Box, frames: _Frames, *, pans: bool) -> Route:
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
