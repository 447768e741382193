"""The coordinate systems in which a map is written and drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from pyproj import CRS

from gazeway.core.arrays import Floats, Objects
from gazeway.core.errors import GazewayError
from gazeway.core.view import Box
from gazeway.experiment.map_config import MapConfig
from gazeway.experiment.mistakes import at
from gazeway.stimuli import projections
from gazeway.stimuli.maps import Layer


@dataclass(frozen=True)
class Frames:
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


def choose_frames(
    keys: MapConfig, layers: Sequence[tuple[Layer, CRS]], pictured: tuple[Box, CRS] | None
) -> Frames:
    """Choose them by the first layer in its own CRS, or else by the raster's extent in its."""
    if layers:
        geometries, first_crs = layers[0][0].geometries, layers[0][1]
    else:
        assert pictured
        geometries, first_crs = np.array([shapely.box(*pictured[0])]), pictured[1]
    with at("crs"):
        user = projections.parse_crs(keys.crs or first_crs)
    stated = keys.bounds or (keys.center * 2 if keys.center else None)
    if stated and user.is_geographic and (np.abs(stated) <= (360, 90, 360, 90)).all():
        area_deg = projections.lon_lat_box(stated, user)
    else:
        area_deg = projections.lon_lat_extent(geometries, first_crs)
    # Next best is the raster's, in which its lettering stays level.
    for crs in (user, pictured and pictured[1], first_crs):
        if crs and projections.suits_a_screen(crs) and not projections.tears(crs, area_deg):
            return Frames(user, crs)
    return Frames(user, projections.local_crs(area_deg))


def main_geometries(layers: Sequence[Layer]) -> Objects:
    """Those of the layers that gaze may follow, or else all."""
    main = [layer for layer in layers if layer.followed and layer] or layers
    return np.concatenate([layer.geometries for layer in main])
