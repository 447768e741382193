"""Figures of values over a stimulus: heat, coloured features and coloured boxes, each with a colour bar."""

from collections.abc import Callable

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from gazeway.core.arrays import Floats, Objects
from gazeway.core.view import View
from gazeway.exports.figure_sheet import SCALE_HEIGHT, SOFT_INK, WIDTH, Body, Ground, Panel, Sheet
from gazeway.exports.painting import write
from gazeway.rendering.attention import paint_boxes, paint_features, paint_heat
from gazeway.rendering.canvas import rect
from gazeway.rendering.overlay_marks import INK, PAPER, sheer


def heat_map(ground: Ground, values: Floats, box_px: Floats, label: str, top: float) -> Body:
    """`values` (rows, columns) are stretched between the corners `box_px`. The scale ends at `top`."""
    return _over(ground, lambda painter: paint_heat(painter, rect(box_px), values / top), top, label, True)


def feature_map(ground: Ground, geometries_map: Objects, values: Floats, view: View, label: str) -> Body:
    """Lines, areas and points, each coloured by its value."""
    top = float(values.max())

    def paint(painter: QPainter) -> None:
        paint_features(painter, geometries_map, values / top, view, _unit_px(ground))

    return _over(ground, paint, top, label)


def box_map(ground: Ground, boxes_px: Floats, values: Floats, label: str, value_format: str) -> Body:
    """Boxes (left, top, right, bottom), each tinted by its value and tagged with it."""
    top, unit_px = float(values.max()), _unit_px(ground)
    boxes = boxes_px / unit_px

    def paint(painter: QPainter) -> None:
        painter.scale(unit_px, unit_px)
        paint_boxes(painter, boxes, values / top)
        for (x, y), value in zip(boxes[:, :2].tolist(), values, strict=True):
            painter.fillRect(QRectF(x, y, 58, 20), sheer(INK, 0.85))
            tag = value_format.format(value)
            write(painter, tag, x + 29, y + 15, 14, room=WIDTH, align=0.5, color=PAPER, bold=True)

    return _over(ground, paint, top, label)


def _unit_px(ground: Ground) -> float:
    """The screen's pixels to one unit of the sheet."""
    return max(ground.size_px) / WIDTH


def _over(
    ground: Ground, paint: Callable[[QPainter], None], top: float, label: str, fading: bool = False
) -> Body:
    width, height = (side / _unit_px(ground) for side in ground.size_px)

    def draw(sheet: Sheet) -> None:
        sheet.color_bar(height, top, label, fading=fading)
        sheet.text(ground.credit, WIDTH, height + 52, 13, room=WIDTH - 400, ha="right", color=SOFT_INK)

    panel = Panel(QRectF((WIDTH - width) / 2, 0, width, height), ground, paint)
    return Body(height + SCALE_HEIGHT, draw, (panel,))
