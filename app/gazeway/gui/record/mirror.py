"""The operator's copy of the participant's screen, with the gaze and the feature looked at."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from gazeway.core.arrays import Objects
from gazeway.core.markers import MarkerLayout
from gazeway.core.view import View
from gazeway.gui import theme
from gazeway.recording.live import LiveGaze
from gazeway.recording.watching import LiveHighlight
from gazeway.rendering.canvas import font, pen, restoring
from gazeway.rendering.overlay_marks import paint_gaze_ring
from gazeway.rendering.shapes import area_paths, line_paths, parts_on_screen, point_positions

_MARGIN = 12
_TRAIL_S = 1.0
_MOST_TRAIL_POINTS = 60
# Gaze older than this is not where the participant looks now. A scene frame takes part of this to come.
_CURRENT_S = 0.4
_GAZE = QColor("#0072b2")
# No map style has it, and a red route shows through.
_LIT = "#00e0c6"


def largest_fit(size: QSize, widget: QWidget) -> QRectF:
    """The largest rectangle of this shape in the middle of the widget."""
    room = QRectF(widget.rect()).adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
    rect = QRectF(QPointF(), QSizeF(size).scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio))
    rect.moveCenter(room.center())
    return QRectF(rect.toRect())


def _outline(geometries_map: Objects, view: View) -> QPainterPath:
    """One path, so that the colour is no darker where pieces meet."""
    parts, _ = parts_on_screen(geometries_map, view)
    outline = QPainterPath()
    for path in (*line_paths(parts), *area_paths(parts)):
        outline.addPath(path)
    for x, y in point_positions(parts):
        outline.addEllipse(QPointF(x, y), 6, 6)
    return outline


def _paint_name(painter: QPainter, rect: QRectF, highlight: LiveHighlight) -> None:
    sighting = highlight.sighting
    painter.setFont(font(16, bold=True))
    metrics = painter.fontMetrics()
    name = " ".join((sighting.feature_name or f"{sighting.layer} {sighting.feature_id}").split())
    text = metrics.elidedText(name, Qt.TextElideMode.ElideRight, int(rect.width() * 0.6))
    if np.isfinite(sighting.confidence):
        text += f"  ·  {sighting.confidence:.0%}"
    label = QRectF(0, 0, metrics.horizontalAdvance(text) + 28, metrics.height() + 12)
    label.moveCenter(QPointF(rect.center().x(), rect.top() + label.height()))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(_LIT))
    painter.drawRoundedRect(label, 6, 6)
    painter.setPen(QColor("black"))
    painter.drawText(label, Qt.AlignmentFlag.AlignCenter, text)


class Mirror(QWidget):
    """The operator's copy of the participant's screen, with the live gaze.

    Drawn markers are greyed out, or the scene camera might find them here too.
    """

    def __init__(self, markers: MarkerLayout | None) -> None:
        super().__init__()
        self._squares_px = markers.squares_px if markers and markers.placement == "drawn" else ()
        self.setMinimumSize(240, 160)
        self._picture = QImage()
        self._scaled = QPixmap()
        self._gaze: LiveGaze | None = None
        self.highlight: LiveHighlight | None = None
        self._view: View | None = None

    def light_up(self, highlight: LiveHighlight | None, view: View | None) -> None:
        """The feature being looked at, and the view that the picture shows."""
        self.highlight, self._view = highlight, view

    def show_frame(self, picture: QImage, gaze: LiveGaze) -> None:
        if picture is not self._picture:
            self._picture, self._scaled = picture, QPixmap()
        self._gaze = gaze
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.color("canvas"))
            if self._picture.isNull() or self._gaze is None:
                return
            rect = largest_fit(self._picture.size(), self)
            size = (rect.size() * self.devicePixelRatioF()).toSize()
            if self._scaled.size() != size:
                smooth = Qt.TransformationMode.SmoothTransformation
                self._scaled = QPixmap.fromImage(self._picture.scaled(size, mode=smooth))
            painter.drawPixmap(rect.toRect(), self._scaled)
            for square_px in self._squares_px:
                corners = (QPointF(*xy) * (rect.width() / self._picture.width()) for xy in square_px[::2])
                painter.fillRect(QRectF(*corners).translated(rect.topLeft()).adjusted(-1, -1, 1, 1), "gray")
            painter.setPen(theme.color("border"))
            painter.drawRect(rect)
            if self.highlight and self._view:
                self._paint_feature(painter, rect, self.highlight, self._view)
                _paint_name(painter, rect, self.highlight)
            self._paint_gaze(painter, rect, self._gaze)

    def _paint_feature(self, painter: QPainter, rect: QRectF, highlight: LiveHighlight, view: View) -> None:
        corners = np.reshape(view.viewport_px, (2, 2)) * rect.width() / self._picture.width()
        left, top, right, bottom = (corners + np.array([rect.left(), rect.top()])).ravel().tolist()
        shrunk = View(view.bounds_map, (left, top, right, bottom))
        with restoring(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipRect(QRectF(QPointF(left, top), QPointF(right, bottom)))
            painter.setOpacity(0.4)
            painter.strokePath(_outline(highlight.namesakes_map, shrunk), pen(_LIT, 6))
            painter.setOpacity(0.7)
            painter.strokePath(_outline(highlight.feature_map, shrunk), pen(_LIT, 11))

    def _paint_gaze(self, painter: QPainter, rect: QRectF, gaze: LiveGaze) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        xy = gaze.xy_px * rect.width() / self._picture.width() + (rect.left(), rect.top())
        shown = np.flatnonzero((gaze.age_s < _TRAIL_S) & np.isfinite(xy).all(axis=1))
        if not len(shown):
            return
        painter.setPen(Qt.PenStyle.NoPen)
        for index in shown[:: len(shown) // _MOST_TRAIL_POINTS + 1]:
            faded = QColor(_GAZE)
            faded.setAlphaF(0.7 * min(1.0, 1 - gaze.age_s[index] / _TRAIL_S))
            painter.setBrush(faded)
            painter.drawEllipse(QPointF(*xy[index]), 3, 3)
        if gaze.age_s[shown[-1]] < _CURRENT_S:
            paint_gaze_ring(painter, QPointF(*xy[shown[-1]]), _GAZE.name())
