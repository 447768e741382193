"""Route planning: the roads between A and B, and a way that a participant clicks along them."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import shapely

from gazeway.core.arrays import Floats
from gazeway.core.errors import GazewayError
from gazeway.core.plan import Spot
from gazeway.stimuli.features import features_named, present_layers
from gazeway.stimuli.maps import Layer, MapStimulus
from gazeway.stimuli.network import Network, build_network, shortest_way
from gazeway.stimuli.projections import LON_LAT, ground_scale, project_points
from gazeway.stimuli.streets import components

# One click adds at most this share of the shortest way, or Gazeway would do the planning.
LONGEST_LEG = 0.2
# A leg this close to the straight line leaves nothing to plan, and may be of any length.
_STRAIGHT = 1.01


class WayTask:
    """A and B, each moved to its nearest road, and the shortest way between them."""

    def __init__(self, stimulus: MapStimulus, spots: tuple[Spot, Spot]) -> None:
        self._roads = _roads_of(stimulus)
        ends_map = np.array([_locate(stimulus, spot) for spot in spots])
        if not (shortest := self.between(ends_map)).size:
            raise GazewayError("A and B fall on one spot of the roads. Move them apart.")
        self.shortest_map, self.start_map, self.goal_map = shortest, shortest[0], shortest[-1]
        self._m_per_unit = ground_scale(stimulus.crs_wkt, tuple(shortest.mean(axis=0)))
        self.shortest_m = self.length_m(shortest)

    def between(self, stops_map: Floats) -> Floats:
        """The shortest way (n, 2) through some points. Empty if they all fall on one spot."""
        try:
            return np.asarray(shapely.get_coordinates(shortest_way(self._roads, stops_map)))
        except GazewayError:
            return np.empty((0, 2))

    def length_m(self, xy_map: Floats) -> float:
        return float(np.hypot(*(np.diff(xy_map, axis=0) * self._m_per_unit).T).sum())

    def leg(self, from_map: Floats, to_map: Floats) -> Floats | None:
        """The way that one click adds, or None if that would be too much."""
        leg = self.between(np.array([from_map, to_map]))
        allowed_m = max(
            LONGEST_LEG * self.shortest_m, _STRAIGHT * self.length_m(leg[:: max(len(leg) - 1, 1)])
        )
        return leg if self.length_m(leg) <= allowed_m else None


@dataclass(frozen=True, eq=False)
class ClickedWay:
    """The way so far, as the participant sees it."""

    task: WayTask
    hint: str = ""
    language: str = "en"
    # One for each click.
    legs_map: tuple[Floats, ...] = ()
    reached: bool = False

    @property
    def xy_map(self) -> Floats:
        return np.concatenate([[self.task.start_map], *(leg[1:] for leg in self.legs_map)])

    def towards(self, click_map: Floats, reach_map: float) -> "ClickedWay | None":
        """Go on to the road nearest to a click, or to B if that is within reach. None if it is too far."""
        task, end_map = self.task, self.xy_map[-1]
        if np.hypot(*(click_map - task.goal_map)) <= reach_map:
            leg = task.leg(end_map, task.goal_map)
            if leg is not None:
                return replace(self, legs_map=(*self.legs_map, leg), reached=True)
        if (leg := task.leg(end_map, click_map)) is None:
            return None
        return replace(self, legs_map=(*self.legs_map, leg)) if len(leg) else self

    def undone(self) -> "ClickedWay":
        return replace(self, legs_map=self.legs_map[:-1])


def _locate(stimulus: MapStimulus, spot: Spot) -> Floats:
    if isinstance(spot, str):
        if not len(found := features_named(stimulus, spot)):
            raise GazewayError(f'No feature of the map has the name or id "{spot}". Pick the spot in Design.')
        xy_map = shapely.get_coordinates(shapely.point_on_surface(found[0]))[0]
    else:
        xy_map = project_points(np.array([spot]), LON_LAT, stimulus.crs_wkt)[0]
    if not shapely.intersects_xy(shapely.box(*stimulus.reach_map), *xy_map):
        named = f'"{spot}"' if isinstance(spot, str) else f"Longitude {spot[0]:g}, latitude {spot[1]:g}"
        raise GazewayError(f"{named} lies outside the map on this screen. Pick a spot on it.")
    return np.asarray(xy_map)


@lru_cache(maxsize=4)
def _roads_of(stimulus: MapStimulus) -> Network:
    """The largest joined part of the roads that can come into view."""
    layers = []
    for layer in present_layers(stimulus):
        if layer.style in ("roads", "plain") and layer.followed:
            rows = np.flatnonzero(shapely.get_dimensions(layer.geometries) == 1)
            lines = shapely.clip_by_rect(layer.geometries[rows], *stimulus.reach_map)
            lines, rows = lines[~shapely.is_empty(lines)], rows[~shapely.is_empty(lines)]
            layers.append(
                Layer(layer.name, "roads", lines, layer.ids[rows], layer.names[rows], layer.classes[rows])
            )
    if not sum(map(len, layers)):
        raise GazewayError("The map shows no roads for a way to follow. Add a layer of roads.")
    roads = build_network(layers, stimulus.crs_wkt).lines
    part = components(roads.nodes, int(roads.nodes.max()) + 1)[roads.nodes[:, 0]]
    return roads[part == np.bincount(part, shapely.length(roads.segments)).argmax()]
