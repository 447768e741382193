"""Words on an overlay: the names of features, and remarks in its corner."""

from collections.abc import Iterable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from gazeway.core.arrays import Floats
from gazeway.core.text import printable
from gazeway.rendering.canvas import darker, font, pen
from gazeway.rendering.overlay_marks import INK, PAPER, sheer

WARNING_FILL = "#fdf0d5"
_WIDEST_NAME = 150


def paint_names(painter: QPainter, names: Iterable[tuple[str, Floats]], marks: Floats) -> None:
    """Each beside its place. One that would cover a mark or an earlier name waits for a closer zoom."""
    painter.setFont(font(11, italic=True))
    metrics = QFontMetricsF(painter.font())
    taken: list[QRectF] = []
    for name, (x, y) in names:
        text = metrics.elidedText(printable(name), Qt.TextElideMode.ElideRight, _WIDEST_NAME)
        width, height = metrics.horizontalAdvance(text) + 6, 14
        for left, top in ((x - width / 2, y + 12), (x + 12, y - 2), (x - 12 - width, y - 2)):
            room = QRectF(left, top, width, height)
            covered = (marks > (left - 4, top - 4)) & (marks < (left + width + 4, top + height + 4))
            if not covered.all(axis=1).any() and not any(map(room.intersects, taken)):
                taken.append(room)
                painter.fillRect(room, sheer(PAPER, 0.88))
                painter.setPen(QColor(INK))
                painter.drawText(QPointF(left + 3, top + height - 3), text)
                break


def paint_remarks(painter: QPainter, remarks: Iterable[tuple[str, str]]) -> None:
    """Each (text, fill) under the last, from the top left."""
    painter.setFont(font(12))
    for row, (text, fill) in enumerate(remarks):
        box = QRectF(8, 8 + 25 * row, QFontMetricsF(painter.font()).horizontalAdvance(text) + 16, 21)
        painter.setPen(pen(darker(fill), 1))
        painter.setBrush(sheer(fill, 0.94))
        painter.drawRoundedRect(box, 4, 4)
        painter.setPen(QColor(INK))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
