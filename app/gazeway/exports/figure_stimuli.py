"""Figures of values over a stimulus: heat, coloured features and tinted areas, each with a colour bar."""

from collections.abc import Callable, Sequence

import numpy as np
import shapely
from PySide6.QtCore import QRectF
from PySide6.QtGui import QFontMetricsF, QPainter

from gazeway.core.arrays import Floats, Objects
from gazeway.core.view import View
from gazeway.exports.figure_sheet import SCALE_HEIGHT, SOFT_INK, WIDTH, Body, Ground, Panel, Sheet
from gazeway.exports.painting import write
from gazeway.rendering.attention import paint_areas, paint_features, paint_heat
from gazeway.rendering.canvas import font, rect
from gazeway.rendering.overlay_marks import INK, PAPER, sheer

_LONGEST_TAG = 260


def heat_map(ground: Ground, values: Floats, box_px: Floats, label: str, top: float) -> Body:
    """`values` (rows, columns) are stretched between the corners `box_px`. The scale ends at `top`."""
    return _over(ground, lambda painter: paint_heat(painter, rect(box_px), values / top), top, label, True)


def feature_map(ground: Ground, geometries_map: Objects, values: Floats, view: View, label: str) -> Body:
    """Lines, areas and points, each coloured by its value."""
    top = float(values.max())

    def paint(painter: QPainter) -> None:
        paint_features(painter, geometries_map, values / top, view, _unit_px(ground))

    return _over(ground, paint, top, label)


def area_map(ground: Ground, areas_px: Objects, values: Floats, tags: Sequence[str], label: str) -> Body:
    """Areas on the screen, each tinted by its value and tagged at its top left."""
    top, unit_px = float(values.max()), _unit_px(ground)
    areas = shapely.transform(areas_px, lambda xy_px: xy_px / unit_px)
    room = np.divide(ground.size_px, unit_px)

    def paint(painter: QPainter) -> None:
        painter.scale(unit_px, unit_px)
        paint_areas(painter, areas, values / top)
        metrics = QFontMetricsF(font(14, bold=True))
        for corner, tag in zip(shapely.bounds(areas)[:, :2], tags, strict=True):
            width = min(metrics.horizontalAdvance(tag), _LONGEST_TAG) + 12
            x, y = np.clip(corner, 0, room - (width, 20)).tolist()
            painter.fillRect(QRectF(x, y, width, 20), sheer(INK, 0.85))
            write(painter, tag, x + 6, y + 15, 14, room=_LONGEST_TAG, color=PAPER, bold=True)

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
