"""A validation as a picture: its targets, the gaze on them, and an arrow for each error."""

import math

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from gazeway.core.screen import Screen
from gazeway.quality.validation import GOOD_DEG, TargetQuality, Validation
from gazeway.rendering.canvas import SMOOTH, font, pen, restoring

_PAPER, _RING, _INK, _GAZE = "#f7f8fa", "#d3d8e0", "#1c222b", "#8099bdf2"
_GOOD, _FAIR, _POOR = "#13774f", "#a86200", "#c0281c"


def paint_validation(painter: QPainter, validation: Validation, screen: Screen) -> None:
    """Covers the screen, in its pixels. Scale the painter to fit: marks and lettering stay legible.

    Errors are drawn at their true size, and the ring around each target has a radius of one degree.
    """
    whole = QRectF(0, 0, *screen.size_px)
    # The screen pixels that one dot of the picture covers.
    dot_px = max(1 / math.sqrt(abs(painter.transform().determinant()) or 1), whole.width() / 1100)
    with restoring(painter):
        painter.setRenderHints(SMOOTH)
        painter.setClipRect(whole, Qt.ClipOperation.IntersectClip)
        painter.fillRect(whole, QColor(_PAPER))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setFont(font(12 * dot_px, bold=True))
        for layer in (_paint_target, _paint_gaze, _paint_error):
            for target in validation.targets:
                layer(painter, target, screen, dot_px)


def _paint_target(painter: QPainter, target: TargetQuality, screen: Screen, dot_px: float) -> None:
    at = QPointF(*target.xy_px)
    painter.setPen(pen(_RING, dot_px))
    painter.drawEllipse(at, screen.px_per_deg, screen.px_per_deg)
    painter.setPen(pen(_INK, 1.2 * dot_px))
    for arm in (QPointF(4 * dot_px, 0), QPointF(0, 4 * dot_px)):
        painter.drawLine(at - arm, at + arm)


def _paint_gaze(painter: QPainter, target: TargetQuality, _screen: Screen, dot_px: float) -> None:
    painter.setPen(pen(_GAZE, 2.5 * dot_px))
    for x_px, y_px in target.gaze.xy_px[target.gaze.valid].tolist():
        painter.drawPoint(QPointF(x_px, y_px))


def _paint_error(painter: QPainter, target: TargetQuality, screen: Screen, dot_px: float) -> None:
    error_deg, at = target.accuracy_deg, QPointF(*target.xy_px)
    color = _GOOD if error_deg < GOOD_DEG[0] else _FAIR if error_deg < GOOD_DEG[1] else _POOR
    painter.setPen(pen(color, 1.8 * dot_px))
    if target.has_gaze:
        shaft = QLineF(QPointF(*target.mean_px), at)
        painter.drawLine(shaft)
        for turn_deg in (-28, 28):
            barb = QLineF.fromPolar(min(7 * dot_px, shaft.length() / 2), shaft.angle() + turn_deg)
            painter.drawLine(barb.translated(shaft.p1()))
    text = f"{error_deg:.2f}°" if target.has_gaze else "no gaze"
    metrics = QFontMetricsF(painter.font())
    label = QRectF(0, 0, metrics.horizontalAdvance(text) + 4 * dot_px, metrics.height())
    # Away from the arrow, if the screen has room there.
    reach_px = screen.px_per_deg + label.height() * 0.6
    side = -1 if target.mean_px[1] > at.y() else 1
    if not label.height() / 2 < at.y() + side * reach_px < screen.height_px - label.height() / 2:
        side = -side
    x_px = min(max(at.x(), label.width() / 2), screen.width_px - label.width() / 2)
    label.moveCenter(QPointF(x_px, at.y() + side * reach_px))
    painter.drawText(label, Qt.AlignmentFlag.AlignCenter, text)
