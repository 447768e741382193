"""The pictures of a stimulus that pans, zooms or scrolls, for the frames of a video."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter

from gazeway.core.view import View
from gazeway.rendering.canvas import restoring
from gazeway.rendering.maps import paint_map_margins
from gazeway.rendering.moving_map import MovingMap
from gazeway.rendering.overlay import Moving, Placement
from gazeway.rendering.replay import paint_view

# A view that holds this long is drawn exactly.
_REST_MS = 300
# The picture that is slid during a movement reaches this share of the viewport past each edge.
_MARGIN = 0.3
_MOST_STRETCH = 1.4


class Film:
    """Drawing a map takes longer than a frame lasts, so a movement slides and stretches one wider picture."""

    def __init__(self, moving: Moving) -> None:
        self._moving = moving
        self._wide: tuple[View, QImage] | None = None

    def paint(self, painter: QPainter, on_screen: Placement, t_ms: float) -> None:
        moving, view, track = self._moving, self._moving.view_at(t_ms), self._moving.track
        edges_ms = np.concatenate([[-np.inf], track.changes_ms, [np.inf]])
        held = int(np.searchsorted(edges_ms, t_ms, side="right"))
        if edges_ms[held] - edges_ms[held - 1] >= _REST_MS and view != moving.overview:
            paint_view(painter, moving, on_screen, view, (view, moving.picture(view)))
            return
        if self._wide is None or not _serves(self._wide[0], view):
            wide = _widened(view)
            image = moving.picture(wide, bare=True)
            width = painter.deviceTransform().mapRect(on_screen.box(moving.area_px(wide, view))).width()
            self._wide = wide, image.scaledToWidth(round(width), Qt.TransformationMode.SmoothTransformation)
        paint_view(painter, moving, on_screen, view, self._wide, fine=False)
        if isinstance(moving, MovingMap):
            with restoring(painter):
                painter.translate(*on_screen.origin)
                painter.scale(on_screen.zoom, on_screen.zoom)
                paint_map_margins(painter, moving.stimulus, moving.screen, view)


def _widened(view: View) -> View:
    """At the same scale, with a margin around the viewport."""
    corners_px = np.reshape(view.viewport_px, (2, 2))
    (left, top), (right, bottom) = (corners_px + np.ptp(corners_px, axis=0) * [[-_MARGIN], [_MARGIN]]).round()
    return view.through((left, top, right, bottom))


def _serves(wide: View, view: View) -> bool:
    stretch = view.px_per_map_unit[0] / wide.px_per_map_unit[0]
    inside = (np.subtract(view.bounds_map, wide.bounds_map) * (1, 1, -1, -1) >= 0).all()
    return bool(inside and stretch <= _MOST_STRETCH)
