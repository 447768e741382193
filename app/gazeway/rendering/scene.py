"""What Gazeway found in a scene camera's frame, painted over it: live, in a replay and in a video."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from gazeway.core.arrays import Floats
from gazeway.rendering.canvas import pen
from gazeway.rendering.overlay_marks import paint_gaze_ring, polyline

# On a grey picture, whatever the window's scheme.
_FOUND, _OUTLINE = "#19d37e", "#ffd23f"


def paint_findings(
    painter: QPainter,
    area: QRectF,
    width_px: int,
    corners_scene_px: Floats,
    outline_scene_px: Floats | None,
    gaze_scene_px: Floats | None,
) -> None:
    """Paint the markers, the screen's outline and the gaze over a frame of `width_px` that fills `area`.

    The markers are filled, or a scene camera that looks at this window might find them here too.
    """

    def placed(xy_scene_px: Floats) -> Floats:
        xy = (np.reshape(xy_scene_px, (-1, 2)) + 0.5) * area.width() / width_px + (area.left(), area.top())
        return np.asarray(xy[np.isfinite(xy).all(axis=1)])

    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if outline_scene_px is not None:
        painter.setPen(pen(_OUTLINE, 2))
        painter.drawPolygon(polyline(placed(outline_scene_px)))
    painter.setPen(pen(_FOUND, 2))
    painter.setBrush(QColor(_FOUND))
    for corners_px in corners_scene_px:
        painter.drawPolygon(polyline(placed(corners_px)))
    for x, y in () if gaze_scene_px is None else placed(gaze_scene_px):
        paint_gaze_ring(painter, QPointF(x, y))
