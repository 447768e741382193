"""A stimulus as something to draw on: between the screen's pixels and each AOI's own frame."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import shapely
from PySide6.QtGui import QImage

from gazeway.core.arrays import Floats
from gazeway.core.screen import Screen
from gazeway.core.view import Point
from gazeway.experiment.aois import reprojected
from gazeway.stimuli.aois import DrawnAOI, Frame, Shape, screen_from_frame
from gazeway.stimuli.displays import Stimulus
from gazeway.stimuli.maps import MapStimulus
from gazeway.stimuli.pictures import PictureStimulus

# The coarsest step, in the screen's pixels, to which a coordinate is rounded. Maps may be enlarged.
_STEP_PX = {"screen": 4.0, "picture": 4.0, "ground": 0.05}
_MOST_KEPT = 20_000


@dataclass(frozen=True, eq=False)
class Surface:
    """Pixels here are the screen's, in the stimulus's first view. Its `drawn` are the AOIs to begin with."""

    stimulus: Stimulus
    screen: Screen
    # Gives the whole screen. Slow, for a worker.
    draw: Callable[[], QImage]
    _outlines_px: dict[DrawnAOI, Floats] = field(default_factory=dict, init=False, repr=False)

    @property
    def frames(self) -> tuple[Frame, ...]:
        """What an AOI can be fixed to here, the usual choice first."""
        own = self.stimulus.own_frame
        # Such a picture's pixels are those of whichever screen showed it.
        is_unsized = isinstance(self.stimulus, PictureStimulus) and self.stimulus.size_px is None
        return ("screen",) if own == "screen" or is_unsized else (own, "screen")

    @cached_property
    def content_px(self) -> Floats:
        """The two corners of what the stimulus covers at first."""
        stimulus = self.stimulus
        if isinstance(stimulus, PictureStimulus) and stimulus.size_px:
            return stimulus.screen_from_own(np.array([(0, 0), stimulus.size_px]))
        viewport_px = stimulus.view.viewport_px if isinstance(stimulus, MapStimulus) else stimulus.viewport_px
        return np.array(viewport_px, float).reshape(2, 2)

    @cached_property
    def whole_px(self) -> Floats:
        """The two corners of the screen, lengthened to all of a page that scrolls."""
        hidden_px = self.stimulus.hidden_px if isinstance(self.stimulus, PictureStimulus) else 0
        return np.array([(0, 0), np.add(self.screen.size_px, (0, hidden_px))], float)

    @property
    def movable_map(self) -> MapStimulus | None:
        return self.stimulus if isinstance(self.stimulus, MapStimulus) and self.stimulus.pan_zoom else None

    def reach_px(self, frame: Frame) -> Floats:
        """The two corners of where an AOI of this frame can be looked at."""
        if frame == "ground" and (movable := self.movable_map):
            return box_around([movable.screen_from_own(np.reshape(movable.reach_map, (2, 2)))])
        return np.array([(0, 0), self.screen.size_px], float) if frame == "screen" else self.content_px

    def outline_px(self, aoi: DrawnAOI) -> Floats:
        if aoi not in self._outlines_px:
            if len(self._outlines_px) > _MOST_KEPT:
                self._outlines_px.clear()
            self._outlines_px[aoi] = screen_from_frame(aoi.outline, aoi, self.stimulus, self.screen)
        return self._outlines_px[aoi]

    def box_px(self, aois: Sequence[DrawnAOI]) -> Floats:
        return box_around([self.outline_px(aoi) for aoi in aois])

    def at(self, aois: Sequence[DrawnAOI], xy_px: Floats, margin_px: float) -> int | None:
        """Find the smallest shape that holds a point or comes this near to it."""
        point, found = shapely.Point(xy_px), []
        for index, outline_px in enumerate(map(self.outline_px, aois)):
            low, high = outline_px.min(axis=0) - margin_px, outline_px.max(axis=0) + margin_px
            if (low <= xy_px).all() and (xy_px <= high).all():
                area = shapely.Polygon(outline_px)
                found.append((area.distance(point), area.area, index))
        near = [(distance > 0, size, index) for distance, size, index in found if distance <= margin_px]
        return min(near)[2] if near else None

    def made(self, name: str, shape: Shape, points_px: Floats, frame: Frame) -> DrawnAOI:
        return self.placed(DrawnAOI(name, shape, _points(points_px)), points_px, frame)

    def placed(self, aoi: DrawnAOI, points_px: Floats, frame: Frame | None = None) -> DrawnAOI:
        """Put an AOI's corners at these places, and fix it to `frame` if that is given."""
        if frame:
            aoi = replace(aoi, frame=frame, screen_px=self.screen.size_px if frame == "screen" else None)
        scale, origin_px = self._placement(aoi)
        points = ((points_px - origin_px) / scale).round(self._decimals(aoi))
        return replace(aoi, points=_points(points if aoi.shape == "polygon" else box_around([points])))

    def moved(self, aoi: DrawnAOI, by_px: Floats) -> DrawnAOI:
        """Shift an AOI by whole steps of its frame, so that its size stays exactly as it is."""
        shift = (by_px / self._placement(aoi)[0]).round(self._decimals(aoi))
        return replace(aoi, points=_points(np.add(aoi.points, shift).round(9)))

    def step_px(self, aoi: DrawnAOI) -> float:
        """The least move that shows, and that is not rounded away."""
        return max(1.0, float(self._placement(aoi)[0][0]) * 10.0 ** -self._decimals(aoi))

    def fixed_to(self, aoi: DrawnAOI, frame: Frame, source: "Surface | None" = None) -> DrawnAOI:
        """Keep an AOI at its place on the screen, in another frame or taken from another surface."""
        source = source or self
        outline_px = source.outline_px(aoi) * np.divide(self.screen.size_px, source.screen.size_px)
        return self.placed(aoi, outline_px if aoi.shape == "polygon" else box_around([outline_px]), frame)

    def taken_from(self, source: "Surface", aoi: DrawnAOI) -> DrawnAOI:
        """Copy an AOI here: onto the same ground if it can be, and else to the same place on the screen."""
        ours, theirs = self.stimulus, source.stimulus
        if source is self:
            return aoi
        if aoi.frame == "ground" and isinstance(ours, MapStimulus) and isinstance(theirs, MapStimulus):
            return reprojected(aoi, theirs.crs_wkt, ours.crs_wkt)
        return self.fixed_to(aoi, aoi.frame if aoi.frame in self.frames else self.frames[0], source)

    def is_in_sight(self, aoi: DrawnAOI) -> bool:
        (low, high), (least, most) = self.box_px([aoi]), self.reach_px(aoi.frame)
        return bool((low < most).all() and (high > least).all())

    def _placement(self, aoi: DrawnAOI) -> tuple[Floats, Floats]:
        """The screen's pixels for a unit of the AOI's frame, and the place of that frame's origin."""
        origin_px, far_px = screen_from_frame(
            np.array([(0.0, 0), (1e6, 1e6)]), aoi, self.stimulus, self.screen
        )
        return (far_px - origin_px) / 1e6, origin_px

    def _decimals(self, aoi: DrawnAOI) -> int:
        return max(0, math.ceil(math.log10(self._placement(aoi)[0][0] / _STEP_PX[aoi.frame]) - 1e-9))


def box_around(outlines: Sequence[Floats]) -> Floats:
    """The lowest and the highest corner, as (2, 2)."""
    points = np.concatenate(outlines)
    return np.array([points.min(axis=0), points.max(axis=0)])


def _points(points: Floats) -> tuple[Point, ...]:
    return tuple((x + 0.0, y + 0.0) for x, y in points.tolist())
