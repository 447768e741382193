"""A map that the participant panned or zoomed, drawn again for a replay or as a whole."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from gazeway.core.navigation import ViewTrack
from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.rendering.canvas import rect
from gazeway.rendering.maps import paint_map
from gazeway.rendering.overlay_marks import sheer
from gazeway.rendering.shapes import area_paths
from gazeway.stimuli.maps import MapStimulus

UNVISITED = sheer("#69727f", 0.3)
# The overview is drawn this much finer than the screen, since it is there to be enlarged.
_OVERVIEW_DETAIL = 2


@dataclass(frozen=True, eq=False)
class MovingMap:
    stimulus: MapStimulus
    screen: Screen
    track: ViewTrack

    @cached_property
    def _visited_map(self) -> shapely.Geometry:
        return shapely.union_all(shapely.box(*np.array([view.bounds_map for view in self.track.views]).T))

    @cached_property
    def overview(self) -> View:
        """The closest view that holds all that was visited."""
        return View.fitting(self._visited_map.bounds, self.track.first.viewport_px)

    @cached_property
    def unvisited_px(self) -> shapely.Geometry:
        """What the overview shows and no view did, in its pixels."""
        rest_map = shapely.difference(shapely.box(*self.overview.bounds_map), self._visited_map)
        return shapely.transform(rest_map, self.overview.screen_from_map)

    def view_at(self, t_ms: float | None) -> View:
        return self.overview if t_ms is None else self.track.at(t_ms)

    def area_px(self, of: View, seen_in: View) -> QRectF:
        """Where the ground that one view shows lies on the screen in another."""
        return rect(seen_in.box_on_screen(of.bounds_map))

    def picture(self, view: View, *, bare: bool = False) -> QImage:
        """Draw the viewport. A bare picture shows only the ground, so it can be shifted and stretched."""
        stimulus = self.stimulus.bare() if bare else self.stimulus
        area, detail = self.area_px(view, view), _OVERVIEW_DETAIL if view == self.overview else 1
        image = QImage((area.size() * detail).toSize(), QImage.Format.Format_RGB32)
        with QPainter(image) as painter:
            painter.scale(detail, detail)
            painter.translate(-area.topLeft())
            paint_map(painter, stimulus, self.screen, view)
            if view == self.overview and not bare:
                for path in area_paths(shapely.get_parts(self.unvisited_px)):
                    painter.fillPath(path, UNVISITED)
        return image
