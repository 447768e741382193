"""How an overlay's marks look, and the legend that explains them.

The colours are Okabe and Ito's, which colour-blind readers can tell apart; shapes say the same again.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import partial

import numpy as np
import shiboken6
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QPolygonF

from gazeway.core.arrays import Floats
from gazeway.rendering.canvas import pen


class MatchGrade(IntEnum):
    RIGHT = 0
    WRONG = 1
    UNMATCHED = 2
    # Matched while there was no route to follow.
    UNSCORED = 3


@dataclass(frozen=True)
class Mark:
    title: str
    color: str
    fill: str
    outline: str
    # For a radius of 1. A circle has none.
    corners: tuple[tuple[float, float], ...] = ()


INK = "#1c222b"
PAPER = "#ffffff"
GAZE_COLOR = "#a8327f"
ROUTE_COLOR = "#009e73"
FIXATION_COLOR = "#0072b2"
SELECTION_COLOR = "#f0e442"
EDIT_COLOR = "#7b2fe0"
MARKS = {
    MatchGrade.RIGHT: Mark("Right", "#0072b2", "#0072b2", PAPER),
    MatchGrade.WRONG: Mark(
        "Wrong", "#e69f00", "#e69f00", INK, ((0, -1.25), (1.25, 0), (0, 1.25), (-1.25, 0))
    ),
    MatchGrade.UNMATCHED: Mark(
        "Unmatched", "#c4c9d1", PAPER, INK, ((-0.8, -0.8), (0.8, -0.8), (0.8, 0.8), (-0.8, 0.8))
    ),
    MatchGrade.UNSCORED: Mark(
        "Not scored", "#69727f", "#69727f", PAPER, ((0, -1.3), (1.15, 0.8), (-1.15, 0.8))
    ),
}


def sheer(color: str | QColor, opacity: float) -> QColor:
    ink = QColor(color)
    ink.setAlphaF(opacity)
    return ink


def pale(color: str) -> str:
    """Mixed with three parts of white."""
    return "#" + bytes((part + 3 * 255) // 4 for part in bytes.fromhex(color[1:])).hex()


def sheer_pen(color: str, width: float, opacity: float) -> QPen:
    stroke = pen(color, width)
    stroke.setColor(sheer(color, opacity))
    return stroke


def polyline(xy: Floats) -> QPolygonF:
    """Filled as one block, which is a hundred times quicker than point by point."""
    line = QPolygonF()
    line.resize(len(xy))
    if len(xy):
        memory = shiboken6.VoidPtr(line.data(), 16 * len(xy), True)  # type: ignore[call-arg, arg-type]
        np.frombuffer(memory, np.float64)[:] = xy.ravel()  # type: ignore[call-overload]
    return line


def paint_mark(
    painter: QPainter, centre: QPointF, verdict: MatchGrade, radius: float = 5.5, doubtful: bool = False
) -> None:
    """A doubtful one is pale within."""
    mark = MARKS[verdict]
    painter.setPen(pen(mark.color, 1.3) if doubtful else pen(mark.outline, 1))
    painter.setBrush(QColor(pale(mark.fill) if doubtful else mark.fill))
    if mark.corners:
        painter.drawPolygon([centre + QPointF(x, y) * radius for x, y in mark.corners])
    else:
        painter.drawEllipse(centre, radius, radius)


def paint_dot(painter: QPainter, centre: QPointF, radius: float = 5.5, color: str = FIXATION_COLOR) -> None:
    """A fixation that is neither right nor wrong. It is sheer, since it covers what was looked at."""
    painter.setPen(pen(PAPER, 1))
    painter.setBrush(sheer(color, 0.72))
    painter.drawEllipse(centre, radius, radius)


def paint_swatch(painter: QPainter, centre: QPointF, color: str | QColor) -> None:
    painter.fillRect(QRectF(centre.x() - 6, centre.y() - 6, 12, 12), QColor(color))


def paint_ring(painter: QPainter, centre: QPointF, radius: float = 6.5, color: str = INK) -> None:
    """Marks a fixation on which two methods disagree."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(pen(color, 1.0))
    painter.drawEllipse(centre, radius, radius)


def paint_gaze_ring(painter: QPainter, centre: QPointF, color: str = GAZE_COLOR) -> None:
    """Marks where the eyes are."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for stroke in (pen(PAPER, 5.5), pen(color, 3)):
        painter.setPen(stroke)
        painter.drawEllipse(centre, 14, 14)


def paint_edit_badge(painter: QPainter, centre: QPointF) -> None:
    """Marks a fixation that was mended by hand."""
    painter.setPen(pen(PAPER, 1))
    painter.setBrush(QColor(EDIT_COLOR))
    painter.drawRect(QRectF(centre.x() - 3, centre.y() - 3, 6, 6))


def paint_stroke(painter: QPainter, centre: QPointF, stroke: QPen) -> None:
    painter.setPen(stroke)
    painter.drawLine(centre - QPointF(5, 0), centre + QPointF(5, 0))


@dataclass(frozen=True)
class LegendEntry:
    title: str
    paint: Callable[[QPainter, QPointF], None]


def verdict_entry(verdict: MatchGrade, title: str = "") -> LegendEntry:
    return LegendEntry(title or MARKS[verdict].title, partial(paint_mark, verdict=verdict))


def layout_legend(entries: list[LegendEntry], text_font: QFont, width: float) -> list[QRectF]:
    """A box for each entry, in rows no wider than `width`."""
    metrics = QFontMetricsF(text_font)
    boxes, x, y = [], 0.0, 0.0
    for entry in entries:
        box = QRectF(x, y, metrics.horizontalAdvance(entry.title) + 22, metrics.height() + 6)
        if x and box.right() > width:
            y += box.height()
            box.moveTo(0, y)
        boxes.append(box)
        x = box.right() + 14
    return boxes


def paint_legend(painter: QPainter, entries: list[LegendEntry], width: float, text_color: QColor) -> None:
    """Paint a legend from the painter's origin, in its font."""
    for entry, box in zip(entries, layout_legend(entries, painter.font(), width), strict=True):
        entry.paint(painter, QPointF(box.left() + 8, box.center().y()))
        painter.setPen(text_color)
        painter.drawText(box.adjusted(20, 0, 20, 0), Qt.AlignmentFlag.AlignVCenter, entry.title)
