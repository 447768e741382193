"""The one transform between map and screen, shared by what is drawn and what is matched."""

import math
from dataclasses import dataclass

import numpy as np

from gazeway.core.arrays import Bools, Floats
from gazeway.core.errors import GazewayError

# (xmin, ymin, xmax, ymax)
Box = tuple[float, float, float, float]
Point = tuple[float, float]


@dataclass(frozen=True)
class View:
    """`bounds_map`, north up, fills `viewport_px`: (left, top, right, bottom) on the screen.

    Pixel (0, 0) covers the square from (0, 0) to (1, 1), so its centre is (0.5, 0.5).
    """

    bounds_map: Box
    viewport_px: Box

    def __post_init__(self) -> None:
        for box in (self.bounds_map, self.viewport_px):
            if not (all(map(math.isfinite, box)) and box[0] < box[2] and box[1] < box[3]):
                raise GazewayError(
                    f"The bounds {' '.join(f'{side:.10g}' for side in box)} enclose nothing. "
                    "Give them as XMIN YMIN XMAX YMAX, each minimum below its maximum."
                )

    @classmethod
    def fitting(cls, bounds_map: Box, viewport_px: Box) -> "View":
        """The closest view that shows all of `bounds_map`, centred and not stretched."""
        map_per_px = 1 / np.abs(cls(bounds_map, viewport_px).px_per_map_unit).min()
        centre_map = (bounds_map[0] + bounds_map[2]) / 2, (bounds_map[1] + bounds_map[3]) / 2
        return cls.centred(centre_map, float(map_per_px), viewport_px)

    @classmethod
    def centred(cls, centre_map: tuple[float, float], map_units_per_px: float, viewport_px: Box) -> "View":
        x, y = centre_map
        half_width = (viewport_px[2] - viewport_px[0]) * map_units_per_px / 2
        half_height = (viewport_px[3] - viewport_px[1]) * map_units_per_px / 2
        return cls((x - half_width, y - half_height, x + half_width, y + half_height), viewport_px)

    @classmethod
    def of_page(cls, viewport_px: Box, down_px: float = 0.0) -> "View":
        """The view of a page that is scrolled this far. Its "map" is the first view's pixels, y negated."""
        left, top, right, bottom = viewport_px
        return cls((left, -bottom - down_px, right, -top - down_px), viewport_px)

    @property
    def px_per_map_unit(self) -> Floats:
        """The scale in x and y. The second is negative, as y runs up on the map and down on the screen."""
        xmin, ymin, xmax, ymax = self.bounds_map
        left, top, right, bottom = self.viewport_px
        return np.array([(right - left) / (xmax - xmin), (top - bottom) / (ymax - ymin)])

    def screen_from_map(self, xy_map: Floats) -> Floats:
        from_corner_map = np.asarray(xy_map, float) - (self.bounds_map[0], self.bounds_map[3])
        return np.asarray(from_corner_map * self.px_per_map_unit + self.viewport_px[:2])

    def map_from_screen(self, xy_px: Floats) -> Floats:
        from_corner_px = np.asarray(xy_px, float) - self.viewport_px[:2]
        return np.asarray(from_corner_px / self.px_per_map_unit + (self.bounds_map[0], self.bounds_map[3]))

    def box_on_screen(self, box_map: Box) -> Box:
        (left, bottom), (right, top) = self.screen_from_map(np.reshape(box_map, (2, 2))).tolist()
        return left, top, right, bottom

    def box_on_map(self, box_px: Box) -> Box:
        (xmin, ymax), (xmax, ymin) = self.map_from_screen(np.reshape(box_px, (2, 2))).tolist()
        return xmin, ymin, xmax, ymax

    def through(self, viewport_px: Box) -> "View":
        """The same map at the same place and scale, seen through another viewport."""
        return View(self.box_on_map(viewport_px), viewport_px)

    @property
    def middle_px(self) -> Floats:
        return np.asarray(np.add(self.viewport_px[:2], self.viewport_px[2:]) / 2)

    def holds(self, xy_px: Floats) -> Bools:
        """Which screen points (..., 2) lie on the map."""
        return np.asarray(((xy_px >= self.viewport_px[:2]) & (xy_px <= self.viewport_px[2:])).all(axis=-1))

    def relative_to(self, other: "View") -> tuple[float, Floats]:
        """(zoom, shift_px): what `other` shows at `xy_px`, this view shows at `xy_px * zoom + shift_px`."""
        if other == self:
            return 1.0, np.zeros(2)
        zoom = float(self.px_per_map_unit[0] / other.px_per_map_unit[0])
        return zoom, self.screen_from_map(other.map_from_screen(np.zeros(2)))

    def apart_px(self, other: "View") -> float:
        """The farthest that a side of the map moves from this view to `other`."""
        return float(np.abs(np.subtract(self.bounds_map, other.bounds_map)).max() * self.px_per_map_unit[0])

    def towards(self, other: "View", share: float) -> "View":
        """A view on the way to `other`, on which each place on the map has gone this share of its way."""
        if share >= 1:
            return other
        zoom = other.relative_to(self)[0]
        weight = share * zoom / (1 + share * (zoom - 1))
        xmin, ymin, xmax, ymax = (
            own + (far - own) * weight for own, far in zip(self.bounds_map, other.bounds_map, strict=True)
        )
        return View((xmin, ymin, xmax, ymax), self.viewport_px)


def distances_to_boxes(xy: Floats, boxes: Floats) -> Floats:
    """Distances from points (..., 2) to boxes (n, 4), broadcast against each other. 0 inside a box."""
    outside = np.maximum(np.maximum(boxes[:, :2] - xy, xy - boxes[:, 2:]), 0)
    return np.asarray(np.sqrt(outside[..., 0] ** 2 + outside[..., 1] ** 2))
