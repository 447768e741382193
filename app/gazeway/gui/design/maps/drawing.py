"""What the map editor needs of a map, prepared on a worker. It is given even where the map has a mistake."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise

import numpy as np
import shapely
from pyproj import CRS

from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.core.view import Point, View
from gazeway.experiment.draft import Draft
from gazeway.experiment.mistakes import Mistakes
from gazeway.experiment.restyling import EXTENT
from gazeway.gui.design.maps.files import Content, Values, contents, layer_entries, map_keys
from gazeway.gui.design.preview import Drawing, Setup, draw_stimulus, problem_text
from gazeway.stimuli import projections
from gazeway.stimuli.extents import centre
from gazeway.stimuli.files import keeping_files
from gazeway.stimuli.furniture import ground_metres_per_px
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.network import build_network, shortest_way
from gazeway.stimuli.print_layouts import read_page
from gazeway.stimuli.rasters import raster_extent

# The keys of a layer that go by its attributes.
FIELD_KEYS = "filter", "labels", "color_by", "width_by", "size_by"
_OFF_SCREEN = "The route runs off the screen. Zoom out, press Fit route, or let the participant pan and zoom."


class MapGround:
    """A map's roads, and the way between its coordinates and those that the file is written in."""

    def __init__(self, stimulus: MapStimulus, user: CRS, setup: Setup) -> None:
        self.stimulus, self.user, self._screen = stimulus, user, setup.screen
        self._map = CRS(stimulus.crs_wkt)
        self._network = build_network([layer for layer in stimulus.layers if layer.followed]).lines
        self._tree = shapely.STRtree(self._network.segments)
        # While one waypoint is dragged, all but two legs stay as they are.
        self._leg = lru_cache(maxsize=512)(lambda *ends: shortest_way(self._network, ends))

    def to_map(self, xy_user: Sequence[Sequence[float]]) -> Floats:
        return projections.project_points(np.reshape(xy_user, (-1, 2)), self.user, self._map)

    def written(self, xy_map: Floats | Point, view: View) -> list[float]:
        """A place in the file's coordinates, with just enough decimals for a quarter of a pixel."""
        pair_map = np.add(xy_map, [(0, 0), (1 / view.px_per_map_unit[0], 0)])
        here, beside = projections.project_points(pair_map, self._map, self.user)
        if not np.isfinite([here, beside]).all():
            raise GazewayError("This is no place on Earth. Move back to the map.")
        decimals = math.ceil(-math.log10(math.dist(here, beside) / 4))
        return [round(each, decimals) if decimals > 0 else round(each) for each in here.tolist()]

    def scale_of(self, view: View) -> float:
        return ground_metres_per_px(self.stimulus.crs_wkt, view) * 1000 / self._screen.mm_per_px

    def extent_keys(self, view: View, keys: Values) -> Values:
        """Bounds, which fit any screen, unless a scale was chosen. In degrees they would grow each time."""
        if "scale" not in keys and self.user == self._map:
            low, high = view.bounds_map[:2], view.bounds_map[2:]
            return {"bounds": self.written(low, view) + self.written(high, view)}
        scale = self.scale_of(view)
        if "scale" in keys and math.isclose(view.relative_to(self.stimulus.view)[0], 1):
            scale = keys["scale"]
        else:
            # Upwards, so that nothing drops out of view.
            step = 10 ** max(0, math.floor(math.log10(scale)) - 2)
            scale = math.ceil(scale / step - 1e-6) * step
        return {"center": self.written(centre(view.bounds_map), view), "scale": scale}

    def on_road(self, xy_map: Floats, reach_map: float) -> Floats:
        """The nearest place on a road, or a junction close to it: a route would otherwise grow a stub."""
        if not len(self._network):
            raise GazewayError(
                "This map has no roads for a route. Add a layer of lines, and match gaze to it."
            )
        point = shapely.Point(xy_map)
        if not len(near := self._tree.query_nearest(point, reach_map)):
            raise GazewayError("There is no road here. Click on a road of a layer that gaze is matched to.")
        road = self._network.segments[near[0]]
        along, snap_map = road.project(point), min(reach_map / 5, road.length / 2)
        along = 0 if along < snap_map else road.length if road.length - along < snap_map else along
        return np.array(road.interpolate(along).coords[0])

    def way(self, waypoints: Sequence[Sequence[float]]) -> Floats:
        """The vertices of the shortest way, on the map."""
        legs = []
        for start, end in pairwise(map(tuple, self.to_map(waypoints).tolist())):
            if start == end:
                raise GazewayError("The route has a point here already. Click further along.")
            try:
                legs.append(self._leg(start, end))
            except GazewayError:
                raise GazewayError(
                    "No road in view connects this place to the route, so nothing has changed. "
                    "Choose another road, or zoom out."
                ) from None
        return np.asarray(shapely.get_coordinates(legs))


@dataclass(frozen=True, eq=False)
class MapDrawing(Drawing):
    ground: MapGround | None = None
    # By an entry's path and layer.
    contents: dict[tuple[str, str | None], list[Content]] = field(default_factory=dict)
    # A print layout's own size.
    page_px: tuple[float, float] = (1, 1)


def without(keys: Values, *names: str) -> Values:
    return {name: value for name, value in keys.items() if name not in names}


def draw_map_as(draft: Draft, name: str, keys: Values, setup: Setup) -> Drawing:
    draft = draft.copy()
    draft.set(("maps", name), keys)
    return draw_stimulus(draft, name, setup)


def draw_map(draft: Draft, name: str, setup: Setup) -> MapDrawing:
    keys = map_keys(draft, name)
    entries = layer_entries(keys)
    found = {(str(entry.get("path")), entry.get("layer")): contents(draft, entry) for entry in entries}
    try:
        drawing = draw_stimulus(draft, name, setup)
    except GazewayError as error:
        drawing = _nearest_drawing(draft, name, setup, error)
    for entry in entries:
        if not entry.get("crs") and any(
            not each.crs_wkt for each in found[str(entry.get("path")), entry.get("layer")]
        ):
            problem = (
                f"{draft.file_at(entry['path']).name} does not say where on Earth it lies. Select its layer, "
                "and give its coordinate system (CRS), such as EPSG:2056."
            )
            return MapDrawing(problem=problem, contents=found)
    if not (entries or keys.get("raster") or keys.get("print_layout")):
        return MapDrawing(
            problem="This map shows nothing. Add a shapefile or the like, a raster or a print layout."
        )
    if not isinstance(drawing.stimulus, MapStimulus):
        return MapDrawing(problem=drawing.problem, contents=found)
    stimulus, page_px = drawing.stimulus, (1.0, 1.0)
    if stated := keys.get("crs") or (
        entries and (entries[0].get("crs") or next(iter(found.values()))[0].crs_wkt)
    ):
        user = projections.parse_crs(str(stated))
    elif raster := keys.get("raster"):
        user = raster_extent(draft.file_at(raster["path"]), raster.get("crs"))[1]
    else:
        user = CRS(stimulus.crs_wkt)
    if stimulus.print_layout:
        with keeping_files():
            page_px = read_page(
                draft.file_at(keys["print_layout"]["path"]), keys["print_layout"].get("page", 1)
            ).size_px
    return MapDrawing(
        drawing.picture, stimulus, drawing.problem, MapGround(stimulus, user, setup), found, page_px
    )


def _nearest_drawing(draft: Draft, name: str, setup: Setup, error: GazewayError) -> Drawing:
    """The user needs a map to mend the mistake on."""
    place = error.each[0].place[2:3] if isinstance(error, Mistakes) else ()
    problem = problem_text(error)
    is_look = (
        any(part in FIELD_KEYS for part in error.each[0].place[3:]) if isinstance(error, Mistakes) else False
    )
    for keys in () if place == ("layers",) and not is_look else _ever_plainer(map_keys(draft, name)):
        with suppress(GazewayError):
            drawing = draw_map_as(draft, name, keys, setup)
            is_cut = place == ("route",) and "route" in keys and "pan_zoom" not in keys
            return replace(drawing, problem=_OFF_SCREEN if is_cut else problem)
    return Drawing(problem=problem)


def _ever_plainer(keys: Values) -> Iterator[Values]:
    if isinstance(keys.get("route"), dict):
        yield keys | {"route": keys["route"] | {"clip": True}}
    layers = [without(entry, *FIELD_KEYS) for entry in layer_entries(keys)]
    plain = without(keys, "restyle", "title", "legend", "north_arrow") | {"layers": layers}
    if plain != {"layers": []} | keys:
        yield (keys := plain)
    if isinstance(page := keys.get("print_layout"), dict):
        yield {"print_layout": without(page, "fit", "map_box", "legend_box", "title_box")}
    for names in (("route",), ("raster", "pan_zoom"), EXTENT):
        if keys.keys() & set(names):
            yield (keys := without(keys, *names))
