"""What exported pictures need from the painter: an image, its bytes, and a line of text."""

from collections.abc import Callable
from typing import Literal

import cv2
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter

from gazeway.core.text import printable
from gazeway.rendering.canvas import font
from gazeway.rendering.overlay_marks import INK, PAPER
from gazeway.rendering.overlay_notes import WARNING_FILL

RULE = "#c4c9d1"


def painted(size: QSizeF, paint: Callable[[QPainter], None], scale: float) -> QImage:
    image = QImage((size * scale).toSize(), QImage.Format.Format_RGB32)
    image.fill(QColor(PAPER))
    with QPainter(image) as painter:
        painter.scale(scale, scale)
        paint(painter)
    return image


def encoded(pixels: cv2.typing.MatLike, kind: Literal["png", "jpeg"]) -> bytes:
    """Pixels, blue first, as a file's bytes. Several times quicker than Qt's encoder."""
    options = [cv2.IMWRITE_JPEG_QUALITY, 74, cv2.IMWRITE_JPEG_OPTIMIZE, 1] if kind == "jpeg" else []
    return cv2.imencode(f".{kind}", pixels, options)[1].tobytes()


def paint_simulated_badge(painter: QPainter, right: float, top: float) -> float:
    """Say that the gaze is no person's. Gives the badge's left edge."""
    badge = QRectF(right - 150, top, 150, 24)
    painter.fillRect(badge, QColor(WARNING_FILL))
    painter.setFont(font(13, bold=True))
    painter.setPen(QColor(INK))
    painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, "Simulated gaze")
    return badge.left()


def write(
    painter: QPainter,
    text: str,
    x: float,
    baseline: float,
    size: float,
    *,
    room: float,
    align: float = 0,
    color: str = INK,
    bold: bool = False,
) -> None:
    """One line of plain text, cut to its room. `align` is the share of it that lies left of `x`."""
    painter.setFont(font(size, bold=bold))
    painter.setPen(QColor(color))
    metrics = QFontMetricsF(painter.font())
    fitted = metrics.elidedText(printable(text), Qt.TextElideMode.ElideRight, room + 1)
    painter.drawText(QPointF(x - align * metrics.horizontalAdvance(fitted), baseline), fitted)
