"""Areas of interest (AOIs) that a user draws, and the rule for which one a point belongs to."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np
import shapely

from gazeway.core.arrays import Floats, Ints, Objects
from gazeway.core.errors import GazewayError
from gazeway.core.screen import Screen
from gazeway.core.view import Point

Shape = Literal["rectangle", "ellipse", "polygon"]
# What an AOI is fixed to: the screen's pixels, a picture's own pixels, or a map's coordinates.
Frame = Literal["screen", "picture", "ground"]
# A user's own values by name, such as a price or a road class.
Attributes = Mapping[str, float | str]

MAX_AOIS = 5_000
MAX_POINTS = 10_000
_ELLIPSE_POINTS = 128


@dataclass(frozen=True)
class DrawnAOI:
    """One shape on a stimulus. Shapes of the same name are parts of one AOI."""

    name: str
    shape: Shape
    # A polygon's corners, or two opposite corners of the box of a rectangle or an ellipse.
    points: tuple[Point, ...]
    group: str = ""
    frame: Frame = "screen"
    attributes: Attributes = field(default_factory=dict, hash=False)
    # The screen that it was drawn on, if it is fixed to one. On another it keeps its share of the screen.
    screen_px: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise GazewayError("An AOI has no name. Give it one.")
        least, most = (3, MAX_POINTS) if self.shape == "polygon" else (2, 2)
        if not least <= len(self.points) <= most:
            wanted = f"3 to {MAX_POINTS:,} corners" if self.shape == "polygon" else "two opposite corners"
            raise GazewayError(f'The AOI "{self.name}" has {len(self.points)} points. Give it {wanted}.')
        if not all(math.isfinite(value) for point in self.points for value in point):
            raise GazewayError(f'The AOI "{self.name}" lacks a coordinate. Give each as a number.')
        if not _area(self.outline).area > 0:
            raise GazewayError(f'The AOI "{self.name}" encloses nothing. Give it a width and a height.')

    @property
    def outline(self) -> Floats:
        """Its corners (n, 2) in its own frame. An ellipse has many."""
        points = np.array(self.points, float)
        if self.shape == "polygon":
            return points
        low, high = points.min(axis=0), points.max(axis=0)
        if self.shape == "rectangle":
            return np.array([low, (high[0], low[1]), high, (low[0], high[1])])
        turn = np.linspace(0, 2 * np.pi, _ELLIPSE_POINTS, endpoint=False)
        return np.asarray((low + high) / 2 + np.column_stack([np.cos(turn), np.sin(turn)]) * (high - low) / 2)


class Canvas(Protocol):
    """What any stimulus says of its own frame, as it lies on the screen when a phase begins."""

    @property
    def name(self) -> str: ...

    @property
    def own_frame(self) -> Frame: ...

    def screen_from_own(self, xy: Floats) -> Floats: ...

    def own_from_screen(self, xy_px: Floats) -> Floats: ...


def screen_from_frame(xy: Floats, aoi: DrawnAOI, stimulus: Canvas, screen: Screen) -> Floats:
    """Put points (..., 2) of an AOI's frame on the screen, in the stimulus's first view."""
    if aoi.frame == "screen":
        return np.asarray(xy * np.divide(screen.size_px, aoi.screen_px or screen.size_px))
    if aoi.frame != stimulus.own_frame:
        raise GazewayError(
            f'The AOI "{aoi.name}" is fixed to the {aoi.frame}, and "{stimulus.name}" has none. '
            "Fix it to the screen."
        )
    return stimulus.screen_from_own(xy)


def areas_px(aois: Sequence[DrawnAOI], stimulus: Canvas, screen: Screen) -> Objects:
    """Each shape as a geometry on the screen, in the stimulus's first view."""
    return np.array([_area(screen_from_frame(aoi.outline, aoi, stimulus, screen)) for aoi in aois], object)


def _area(outline: Floats) -> shapely.Geometry:
    """An outline that crosses itself encloses all its loops."""
    return shapely.make_valid(shapely.Polygon(outline), method="structure", keep_collapsed=False)


def area_at(areas: Objects, distances_px: Floats, margin_px: float = 0.0) -> Ints:
    """Choose each point's area from its distances (points, areas) to them, or -1.

    It is the smallest that holds the point, or else the nearest within the margin. A tie goes to the first.
    """
    if not len(areas):
        return np.full(len(distances_px), -1)
    order = np.argsort(shapely.area(areas).round(6), kind="stable")
    ordered_px = np.nan_to_num(distances_px[:, order], nan=np.inf)
    return np.where(ordered_px.min(axis=1) <= margin_px, order[ordered_px.argmin(axis=1)], -1)


def distances_to(areas: Objects, xy_px: Floats) -> Floats:
    """Distances from points (n, 2) to areas: 0 inside or on the edge, and NaN for a lost point."""
    points = shapely.points(np.nan_to_num(xy_px))
    points[~np.isfinite(xy_px).all(axis=1)] = None
    return np.asarray(shapely.distance(points[:, None], areas[None, :]), float)
