"""A map stimulus in memory. It needs none of the files that it was read from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np
import shapely
from numpy.typing import NDArray

from gazeway.core.arrays import Floats, Objects
from gazeway.core.navigation import PanZoom
from gazeway.core.view import Box, View
from gazeway.stimuli.aois import DrawnAOI, Frame

# How a layer is drawn. "plain" suits any geometry that is none of the others.
Style = Literal["roads", "railways", "water", "buildings", "landuse", "places", "plain"]
BOTTOM_FIRST: tuple[Style, ...] = ("landuse", "water", "buildings", "railways", "roads", "plain", "places")


@dataclass(frozen=True, eq=False)
class Layer:
    """Features in the order of their file, as arrays of one length."""

    name: str  # unique in its map
    style: Style
    geometries: Objects  # shapely, 2D, in the map's CRS, never None or empty
    ids: Objects  # the user's own ids as text, never empty
    names: Objects  # "" where there is none
    classes: Objects  # such as OpenStreetMap's highway value; "" where there is none
    visible: bool = True
    matched: bool = True
    color: str | None = None  # "#rrggbb", in place of the style's
    width_px: float | None = None
    credit: str = ""  # the one that its data asks for, where that is known
    followed: bool = True  # whether its lines, if matched, are ways that gaze may follow
    # The file's other columns, by name: numbers with NaN, or text with "", where a feature has no value.
    attributes: Mapping[str, Floats | Objects] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.geometries)


@dataclass(frozen=True, eq=False)
class Raster:
    """A picture warped into the map's CRS, north up. `bounds_map` are its outer edges."""

    rgba: NDArray[np.uint8]  # (height, width, 4)
    bounds_map: Box


@dataclass(frozen=True, eq=False)
class Route:
    """The way a participant is told to follow, as LineStrings in the map's CRS."""

    # In order and in the direction of travel. Where one does not start at the last one's end, gaze jumps.
    lines: Objects
    # Not drawn or followed, but right all the same, such as a motorway's other carriageway.
    also_right: Objects
    color: str = "#e60000"
    width_px: float = 2.0
    visible: bool = True
    start_dot: bool = True


@dataclass(frozen=True, eq=False)
class MapStimulus:
    name: str
    crs_wkt: str  # of every coordinate here; always projected, so that shapes are true
    view: View  # every phase starts from it
    layers: tuple[Layer, ...]  # bottom first
    raster: Raster | None = None
    route: Route | None = None
    credit: str = ""
    scale_bar: bool = True
    pan_zoom: PanZoom | None = None
    drawn: tuple[DrawnAOI, ...] = ()

    own_frame: ClassVar[Frame] = "ground"

    def screen_from_own(self, xy: Floats) -> Floats:
        return self.view.screen_from_map(xy)

    def own_from_screen(self, xy_px: Floats) -> Floats:
        return self.view.map_from_screen(xy_px)

    def is_like(self, other: object) -> bool:
        """Whether that is this map, perhaps on another screen: it shows mostly the same ground."""
        if not isinstance(other, MapStimulus) or other.crs_wkt != self.crs_wkt:
            return False
        own, theirs = shapely.box(*self.view.bounds_map), shapely.box(*other.view.bounds_map)
        return bool(own.intersection(theirs).area > min(own.area, theirs.area) / 2)

    def carried_from(self, other: object, xy_px: Floats) -> Floats:
        """Move points from another showing of this map to the same ground in this one."""
        if not isinstance(other, MapStimulus):
            return np.full_like(xy_px, np.nan)
        return self.screen_from_own(other.own_from_screen(xy_px))

    @property
    def reach_px(self) -> Box:
        """All that can come into view, in the pixels of the first view."""
        (left, bottom), (right, top) = self.screen_from_own(np.reshape(self.reach_map, (2, 2))).tolist()
        return (left, top, right, bottom) if self.pan_zoom else self.view.viewport_px

    @property
    def reach_map(self) -> Box:
        """All that can come into view."""
        return self.pan_zoom.reach_map if self.pan_zoom else self.view.bounds_map
