"""A participant's clicks and drawn ways, as a replay and an overlay show them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from gazeway.core.arrays import Floats
from gazeway.rendering.canvas import font, pen
from gazeway.rendering.overlay_marks import INK, PAPER, LegendEntry, paint_stroke, polyline

WAY_COLOR = "#c2185b"
# By whether the click was on the target.
_CLICKS = {
    None: ("Click", INK),
    True: ("Click on the target", "#00795a"),
    False: ("Click off the target", "#c62828"),
}
_POINTER = (0, 0), (0, 15), (3.6, 11.8), (6.2, 17.4), (8.6, 16.3), (6.1, 10.9), (10.8, 10.6)


@dataclass(frozen=True, eq=False)
class Click:
    t_ms: float
    xy_px: Floats
    correct: bool | None


@dataclass(frozen=True, eq=False)
class DrawnWay:
    """The way as it stood from `t_ms` on."""

    t_ms: float
    # When the next click changed it; infinite for a phase's last, which is the answer.
    until_ms: float
    line_px: Floats
    goal_px: Floats


@dataclass(frozen=True, eq=False)
class Responses:
    """A trial's clicks and ways, in the pixels of the stimulus's first view."""

    clicks: tuple[Click, ...] = ()
    ways: tuple[DrawnWay, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.clicks or self.ways)

    def paint(
        self, painter: QPainter, place: Callable[[Floats], Floats], from_ms: float, t_ms: float
    ) -> None:
        """What had been done from `from_ms` up to `t_ms`. A click that ended the phase before is left out."""
        for way in self.ways:
            if from_ms <= way.t_ms <= t_ms and (t_ms < way.until_ms or way.until_ms == np.inf):
                _paint_way(painter, place(way.line_px), place(way.goal_px))
        for click in self.clicks:
            if from_ms < click.t_ms <= t_ms:
                _paint_click(painter, QPointF(*place(click.xy_px)), _CLICKS[click.correct][1])

    def legend(self) -> list[LegendEntry]:
        entries = [
            LegendEntry(title, partial(_paint_click_sample, color=color))
            for correct, (title, color) in _CLICKS.items()
            if any(click.correct is correct for click in self.clicks)
        ]
        way = LegendEntry("Drawn way", partial(paint_stroke, stroke=pen(WAY_COLOR, 3.5)))
        return [*entries, way] if self.ways else entries


def _paint_way(painter: QPainter, line: Floats, goal: Floats) -> None:
    for stroke in (pen(PAPER, 6), pen(WAY_COLOR, 3.5)):
        painter.setPen(stroke)
        painter.drawPolyline(polyline(line))
    painter.setFont(font(12, bold=True))
    for letter, (x, y) in (("A", line[0]), ("B", goal)):
        pin = QRectF(x - 9, y - 9, 18, 18)
        painter.setPen(pen(PAPER, 1.5))
        painter.setBrush(QColor(WAY_COLOR))
        painter.drawEllipse(pin)
        painter.drawText(pin, Qt.AlignmentFlag.AlignCenter, letter)


def _paint_click(painter: QPainter, tip: QPointF, color: str) -> None:
    """A pointer, with a ring around its tip."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for stroke in (pen(PAPER, 4), pen(color, 2)):
        painter.setPen(stroke)
        painter.drawEllipse(tip, 9, 9)
    _paint_pointer(painter, tip, color, 1.25)


def _paint_click_sample(painter: QPainter, centre: QPointF, color: str) -> None:
    _paint_pointer(painter, centre - QPointF(4, 7), color, 0.85)


def _paint_pointer(painter: QPainter, tip: QPointF, color: str, size: float) -> None:
    painter.setPen(pen(PAPER, 1.2))
    painter.setBrush(QColor(color))
    painter.drawPolygon([tip + QPointF(x, y) * size for x, y in _POINTER])
