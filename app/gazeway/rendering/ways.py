"""Draws A, B and the way that a participant has clicked, over a map."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPolygonF

from gazeway.core.screen import Screen
from gazeway.core.view import View
from gazeway.rendering.canvas import SMOOTH, font, pen, rect, restoring
from gazeway.rendering.pages import paint_caption
from gazeway.stimuli.ways import ClickedWay

# No map style draws a line in it.
_INK = "#6a1b9a"


def paint_way(painter: QPainter, way: ClickedWay, view: View, screen: Screen) -> None:
    unit_px = screen.height_px / 270
    with restoring(painter):
        painter.setRenderHints(SMOOTH)
        painter.setClipRect(rect(view.viewport_px))
        line = QPolygonF([QPointF(x, y) for x, y in view.screen_from_map(way.xy_map)])
        for stroke in (pen("white", 2.4 * unit_px), pen(_INK, 1.4 * unit_px)):
            painter.setPen(stroke)
            painter.drawPolyline(line)
        painter.setPen(pen("white", 0.5 * unit_px))
        painter.setBrush(QColor(_INK))
        painter.drawEllipse(line.last(), 1.8 * unit_px, 1.8 * unit_px)
        paint_caption(painter, way.hint, way.language, screen, view.viewport_px)
        painter.setFont(font(5.5 * unit_px, bold=True))
        for letter, xy_map in (("A", way.task.start_map), ("B", way.task.goal_map)):
            disc = QRectF(0, 0, 8.5 * unit_px, 8.5 * unit_px)
            disc.moveCenter(QPointF(*view.screen_from_map(xy_map)))
            painter.drawEllipse(disc)
            painter.drawText(disc, Qt.AlignmentFlag.AlignCenter, letter)
