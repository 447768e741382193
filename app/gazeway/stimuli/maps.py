"""A map stimulus in memory. It needs none of the files that it was read from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

import numpy as np
import shapely
from numpy.typing import NDArray

from gazeway.core.arrays import Floats, Ints, Objects
from gazeway.core.navigation import PanZoom
from gazeway.core.view import Box, View
from gazeway.stimuli.aois import DrawnAOI, Frame

# How a layer is drawn. "plain" suits any geometry that is none of the others.
Style = Literal["roads", "railways", "water", "buildings", "landuse", "places", "plain"]
BOTTOM_FIRST: tuple[Style, ...] = ("landuse", "water", "buildings", "railways", "roads", "plain", "places")
Theme = Literal["color", "grey", "night"]
Corner = Literal["top-left", "top-right", "bottom-left", "bottom-right"]
# What shows an attribute: any feature's colour, a line's width or a mark's size.
Variable = Literal["color", "width", "size"]


@dataclass(frozen=True)
class Classification:
    """An attribute's classes, and the symbol of each. One more class, the last, takes all other features."""

    variable: Variable
    field: str
    title: str
    # For each class, what the legend calls it.
    labels: tuple[str, ...]
    # Either the numbers at which the second and later classes begin, or each class's value.
    breaks: tuple[float, ...] = ()
    categories: tuple[str, ...] = ()
    # For each class, by the variable.
    colors: tuple[str, ...] = ()
    sizes_px: tuple[float, ...] = ()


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
    classifications: tuple[Classification, ...] = ()
    # What the legend calls its features, if they are not classified. With "", it does not list them.
    legend: str = ""
    label_color: str | None = None
    # True where each view labels its places by itself. False where the map has `Labels`, or it has none.
    labels_in_view: bool = True

    def __len__(self) -> int:
        return len(self.geometries)


@dataclass(frozen=True, eq=False)
class Raster:
    """A picture warped into the map's CRS, north up. `bounds_map` are its outer edges."""

    rgba: NDArray[np.uint8]  # (height, width, 4)
    bounds_map: Box


@dataclass(frozen=True)
class PrintLayout:
    """The parts of a finished page that is the map's raster, as boxes in the map's CRS."""

    frame_map: Box  # where the page shows ground
    legend_map: Box | None = None
    title_map: Box | None = None


@dataclass(frozen=True, eq=False)
class Labels:
    """The names written on a map, as arrays of one length. Each is fixed to the ground."""

    texts: Objects  # a line break starts a second line
    layer: Ints  # an index into the map's layers
    row: Ints  # the feature's, in that layer
    # In the map's CRS: a Point, or the LineString whose middle the name is centred on and follows.
    anchors: Objects
    offset_px: Floats  # (n, 2), of its middle: right and down from a point, or along and right of a line
    size_px: Floats
    width_px: Floats
    zooms: Floats  # (n, 2): it is shown from the first zoom, up to but not at the second

    def __len__(self) -> int:
        return len(self.texts)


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
    theme: Theme = "color"
    title: str = ""
    north_arrow: bool = False
    legend: Corner | None = None
    labels: Labels | None = None
    print_layout: PrintLayout | None = None

    own_frame: ClassVar[Frame] = "ground"

    def screen_from_own(self, xy: Floats) -> Floats:
        return self.view.screen_from_map(xy)

    def own_from_screen(self, xy_px: Floats) -> Floats:
        return self.view.map_from_screen(xy_px)

    def bare(self) -> "MapStimulus":
        """The ground alone, with no furniture."""
        return replace(self, scale_bar=False, credit="", title="", north_arrow=False, legend=None)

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
        return self.view.box_on_screen(self.reach_map) if self.pan_zoom else self.view.viewport_px

    @property
    def reach_map(self) -> Box:
        """All that can come into view."""
        return self.pan_zoom.reach_map if self.pan_zoom else self.view.bounds_map
