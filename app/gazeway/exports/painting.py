"""What exported pictures need from the painter: an image, its bytes, and a line of text."""

import struct
from collections.abc import Callable

import cv2
import numpy as np
from isal import isal_zlib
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


def png_of(rgb: cv2.typing.MatLike) -> bytes:
    """Pixels (rows, columns, 1 or 3) as a PNG file.

    A study has hundreds. Qt, Pillow and OpenCV pack with zlib, and take three to ten times as long as ISA-L.
    """
    height, width, depth = rgb.shape
    # Each row begins with its filter, 2: the difference from the row above.
    rows, levels = np.full((height, 1 + width * depth), 2, np.uint8), rgb.reshape(height, -1)
    rows[0, 1:] = levels[0]
    np.subtract(levels[1:], levels[:-1], rows[1:, 1:])
    head = struct.pack(">4s2I5B", b"IHDR", width, height, 8, 2 if depth == 3 else 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + isal_zlib.crc32(chunk).to_bytes(4)
        for chunk in (head, b"IDAT" + isal_zlib.compress(rows.data, 1), b"IEND")
    )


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
