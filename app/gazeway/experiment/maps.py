"""From a map's keys in an experiment file to the stimulus that a screen shows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import shapely
from pyproj import CRS

from gazeway.core.arrays import Objects
from gazeway.core.errors import GazewayError
from gazeway.core.navigation import PanZoom
from gazeway.core.screen import Screen, symbol_scale
from gazeway.core.view import Box, View
from gazeway.experiment.map_config import MapConfig, PrintLayoutConfig
from gazeway.experiment.map_frames import Frames, choose_frames, main_geometries
from gazeway.experiment.map_layers import ReadLayer, build_layers
from gazeway.experiment.map_routes import MARGIN_AROUND_ROUTE, at_start, build_route, route_in_view
from gazeway.experiment.map_styles import wanted_labels
from gazeway.experiment.mistakes import Mistake, Place, at
from gazeway.experiment.print_layouts import place_page
from gazeway.stimuli import projections
from gazeway.stimuli.extents import around, centre, main_extent, overlap, with_margin
from gazeway.stimuli.files import local_path
from gazeway.stimuli.furniture import fittings_of
from gazeway.stimuli.label_placing import place_labels
from gazeway.stimuli.maps import Layer, MapStimulus, Raster
from gazeway.stimuli.rasters import raster_extent, read_raster, read_raster_in_reach
from gazeway.stimuli.vectors import (
    crop_layer,
    project_layer,
    read_layers,
)

_MARGIN_AROUND_LAYERS = 0.03
# The share of the map that the legend may cover.
_MOST_COVERED = 0.3


class MapBuilder:
    """Builds the maps of one experiment. A file that several of them share is read once."""

    def __init__(
        self, folder: Path, screen: Screen, viewport_px: Box | None = None, language: str = "en"
    ) -> None:
        self._folder = folder
        self._viewport_px = viewport_px or screen.box_px
        self._screen, self._language = screen, language
        self._read_layers = lru_cache(maxsize=16)(read_layers)

    def missing_files(self, keys: MapConfig) -> list[Mistake]:
        paths: dict[Place, str | None] = {("layers", i): each.path for i, each in enumerate(keys.layers)}
        paths["raster",] = keys.raster.path if keys.raster else None
        paths["print_layout",] = keys.print_layout.path if keys.print_layout else None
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
        read = build_layers(keys, self._folder, self._read_layers, symbol_scale(self._screen), self._language)
        stimulus = (
            self._on_page(name, keys, keys.print_layout, read)
            if keys.print_layout
            else self._on_ground(name, keys, read)
        )
        self._check_fittings(stimulus)
        looks = {each.layer.name: each.look for each in read}
        if not any(look.labels for look in looks.values()):
            return stimulus
        # Then places are named along with the rest, so that no two labels collide.
        wanted = {
            index: wanted_labels(layer, looks[layer.name]) for index, layer in enumerate(stimulus.layers)
        }
        stimulus = replace(
            stimulus, layers=tuple(replace(layer, labels_in_view=False) for layer in stimulus.layers)
        )
        labels = place_labels(stimulus, {index: each for index, each in wanted.items() if each}, self._screen)
        return replace(stimulus, labels=labels)

    def _on_page(
        self, name: str, keys: MapConfig, layout: PrintLayoutConfig, read: list[ReadLayer]
    ) -> MapStimulus:
        with at("print_layout"):
            page = place_page(layout, self._folder, self._viewport_px, keys.pan_zoom, has_layers=bool(read))
        if not page.own_crs and (keys.scale_bar or keys.north_arrow):
            raise Mistake(
                ("scale_bar" if keys.scale_bar else "north_arrow",),
                "This page is not georeferenced, so its scale and its north are not known. Leave this out.",
            )
        with at("crs"):
            frames = Frames(
                projections.parse_crs(keys.crs) if keys.crs else read[0].crs if read else page.crs, page.crs
            )
        frame, route = page.parts.frame_map, None
        layers = [
            part
            for each in read
            if (part := crop_layer(project_layer(each.layer, each.crs, page.crs), frame))
        ]
        if read and not layers:
            raise Mistake(
                ("print_layout",),
                f"Its map shows {frames.describe(frame)}, where the layers have no feature. Check that the "
                "files show the same place, each in its right CRS.",
            )
        if keys.route:
            with at("route"):
                route = build_route(keys.route, layers, frames, frame, self._folder, self._read_layers)
                route = route_in_view(route, keys.route, frame, frames, pans=False)
        stimulus = _furnished(name, keys, page.crs, page.view, layers)
        return replace(
            stimulus, raster=page.raster, route=route, pan_zoom=page.pan_zoom, print_layout=page.parts
        )

    def _on_ground(self, name: str, keys: MapConfig, read: list[ReadLayer]) -> MapStimulus:
        with at("raster"):
            pictured = (
                raster_extent(self._folder / keys.raster.path, keys.raster.crs) if keys.raster else None
            )
        frames = choose_frames(keys, [(each.layer, each.crs) for each in read], pictured)
        layers = [project_layer(each.layer, each.crs, frames.map) for each in read]
        content = focus = raster_box = (
            projections.project_box(*pictured, frames.map) if pictured else (np.inf,) * 4
        )
        if not (any(layers) if read else np.isfinite(raster_box).all()):
            raise Mistake(
                ("crs",),
                f"{frames.map.name} does not reach the {'layers' if read else 'raster'}. Choose another CRS.",
            )
        if layers:
            content = main_extent(main_geometries(layers))
            focus = with_margin(content, _MARGIN_AROUND_LAYERS)
            if keys.raster:
                focus = _on_raster(layers, focus, raster_box, frames)
                focus = raster_box if keys.raster.whole else focus

        view = self._stated_view(keys, frames)
        if (
            view
            and layers
            and not any(main_geometries([crop_layer(layer, view.bounds_map) for layer in layers]))
        ):
            raise Mistake(
                ("bounds" if keys.bounds else "center",),
                f"None of the map's features is in view: they lie in {frames.describe(content)}. "
                f"{frames.advice}",
            )
        with at("pan_zoom", "bounds"):
            stated_reach = (
                frames.box(keys.pan_zoom.bounds) if keys.pan_zoom and keys.pan_zoom.bounds else None
            )
            if stated_reach and layers and not any(crop_layer(layer, stated_reach) for layer in layers):
                raise GazewayError(
                    f"None of the map's features is within them: they lie in {frames.describe(content)}. "
                    f"{frames.advice}"
                )
        shown = view.bounds_map if view and not keys.pan_zoom else stated_reach
        route = None
        if keys.route:
            with at("route"):
                route = build_route(keys.route, layers, frames, shown, self._folder, self._read_layers)
        whole = focus
        if route:
            focus = with_margin(tuple(shapely.total_bounds(route.lines).tolist()), MARGIN_AROUND_ROUTE)
        if not view:
            view = self._view(wanted := focus if route else stated_reach or focus, keys.scale, frames)
            if keys.pan_zoom and keys.scale and route:
                view = at_start(view, route)
            elif not keys.scale:
                kept_clear = route.lines if route else main_geometries(layers) if layers else None
                view = self._beside_fittings(
                    _furnished(name, keys, frames.map, view, layers), wanted, kept_clear
                )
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
                route = route_in_view(route, keys.route, reach, frames, pans=bool(pan_zoom))

        layers = [part for layer in layers if (part := crop_layer(layer, reach))]
        if read and not layers:
            raise Mistake(
                ("route" if route else "scale",),
                f"The view would be {frames.describe(view.bounds_map)}, but the map's features lie in "
                f'{frames.describe(content)}. Check that the files belong together, or give "bounds".',
            )
        raster = self._raster(keys, view, pan_zoom, frames)
        return replace(
            _furnished(name, keys, frames.map, view, layers), raster=raster, route=route, pan_zoom=pan_zoom
        )

    def _beside_fittings(self, stimulus: MapStimulus, box_map: Box, kept_clear: Objects | None) -> View:
        """Its view, or one that leaves room for the title and the legend if they would cover something."""
        view, (left, top, right, bottom) = stimulus.view, self._viewport_px
        shapes = np.array([shapely.box(*box_map)]) if kept_clear is None else kept_clear
        boxes_px = fittings_of(stimulus, symbol_scale(self._screen)).boxes_px
        for _ in boxes_px:
            for name, box_px in boxes_px.items():
                if not _covers(box_px, view, shapes):
                    continue
                if name == "title":
                    top = max(top, box_px[3])
                elif box_px[0] < view.middle_px[0]:
                    left = max(left, min(box_px[2], view.middle_px[0] - 1))
                else:
                    right = min(right, box_px[0])
                view = View.fitting(box_map, (left, top, right, bottom)).through(self._viewport_px)
        return view

    def _check_fittings(self, stimulus: MapStimulus) -> None:
        view, route = stimulus.view, stimulus.route
        for name, box_px in fittings_of(stimulus, symbol_scale(self._screen)).boxes_px.items():
            key = name.replace(" ", "_")
            if (
                shapely.box(*box_px).area > _MOST_COVERED * shapely.box(*view.viewport_px).area
                or box_px[0] < view.viewport_px[0]
            ):
                raise Mistake(
                    (key,),
                    f"The {name} would cover much of the map on this screen. Shorten it, or leave it out.",
                )
            if route and not stimulus.pan_zoom and _covers(box_px, view, route.lines):
                raise Mistake((key,), f"The {name} covers part of the route. Move the view, or the {name}.")

    def _stated_view(self, keys: MapConfig, frames: Frames) -> View | None:
        if keys.bounds:
            with at("bounds"):
                return self._view(frames.box(keys.bounds), None, frames)
        if keys.center:
            with at("center"):
                x, y = frames.to_map([keys.center])[0].tolist()
                return self._view((x, y, x, y), keys.scale, frames)
        return None

    def _view(self, box_map: Box, scale: float | None, frames: Frames) -> View:
        """All of the box, or its centre at a scale that is true on this screen."""
        viewport_px = self._viewport_px
        if scale is None:
            return View.fitting(box_map, viewport_px)
        m_per_unit = projections.ground_m_per_unit(frames.map, centre(box_map))
        if not 0 < m_per_unit < math.inf:
            raise GazewayError(f"The map's centre is no place on Earth. {frames.advice}")
        return View.centred(centre(box_map), scale * self._screen.mm_per_px / 1000 / m_per_unit, viewport_px)

    def _raster(self, keys: MapConfig, view: View, pan_zoom: PanZoom | None, frames: Frames) -> Raster | None:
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


def _furnished(name: str, keys: MapConfig, crs: CRS, view: View, layers: Sequence[Layer]) -> MapStimulus:
    """The map with its furniture. A print layout brings its own scale bar and credit."""
    credits = dict.fromkeys(layer.credit for layer in layers if layer.credit and not keys.print_layout)
    return MapStimulus(
        name=name,
        crs_wkt=crs.to_wkt(),
        view=view,
        layers=tuple(layers),
        credit=", ".join(credits) if keys.credit is None else keys.credit,
        scale_bar=not keys.print_layout if keys.scale_bar is None else keys.scale_bar,
        theme=keys.theme,
        title=keys.title,
        north_arrow=keys.north_arrow,
        legend=keys.legend,
    )


def _covers(box_px: Box, view: View, shapes_map: Objects) -> bool:
    return bool(
        shapely.intersects(shapely.transform(shapely.box(*box_px), view.map_from_screen), shapes_map).any()
    )


def _on_raster(layers: Sequence[Layer], focus: Box, raster_box: Box, frames: Frames) -> Box:
    """The part of `focus` that the raster covers."""
    geometries = main_geometries(layers)
    if np.isfinite(raster_box).all() and shapely.intersects(shapely.box(*raster_box), geometries).any():
        return overlap(focus, raster_box) or raster_box
    raise Mistake(
        ("raster",),
        f"The raster covers {frames.describe(raster_box)} and misses the layers, which lie in "
        f"{frames.describe(focus)}. Check that the files show the same place, each in its right CRS.",
    )
