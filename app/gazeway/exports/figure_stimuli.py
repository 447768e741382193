"""Figures of values over a stimulus: heat, coloured features and tinted areas, each with a colour bar."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import shapely
from PySide6.QtCore import QRectF
from PySide6.QtGui import QFontMetricsF, QImage, QPainter

from gazeway.core.arrays import Floats, Objects
from gazeway.core.view import View
from gazeway.exports.figure_sheet import SCALE_HEIGHT, SOFT_INK, WIDTH, Body, Ground, Panel, Sheet, on_white
from gazeway.exports.painting import write
from gazeway.rendering.attention import feature_painting, paint_areas, paint_heat
from gazeway.rendering.canvas import font, rect
from gazeway.rendering.overlay_marks import INK, PAPER, sheer

_LONGEST_TAG = 260
# Where the second side of a pair has more, and where the first has.
_LESS_RGB, _MORE_RGB = (0, 114, 178), (213, 94, 0)


@dataclass(frozen=True, eq=False)
class HeatSide:
    """`values` (rows, columns) are stretched between the corners `box_px`."""

    name: str
    ground: Ground
    values: Floats
    box_px: Floats


def heat_map(ground: Ground, values: Floats, box_px: Floats, label: str, top: float) -> Body:
    """`values` (rows, columns) are stretched between the corners `box_px`. The scale ends at `top`."""
    return _over(ground, lambda painter: paint_heat(painter, rect(box_px), values / top), top, label, True)


def _signed_rgba(shares: Floats) -> Floats:
    """For shares from -1 to 1, clear at 0. The channels run from 0 to 1."""
    rgb = np.where(shares[..., None] > 0, _MORE_RGB, _LESS_RGB) / 255
    return np.concatenate([rgb, 0.9 * np.abs(shares[..., None]) ** 0.8], axis=-1)


def _paint_difference(side: HeatSide, top: float, painter: QPainter) -> None:
    rgba, (rows, columns) = (255 * _signed_rgba(side.values / top)).astype(np.uint8), side.values.shape
    image = QImage(rgba.data, columns, rows, 4 * columns, QImage.Format.Format_RGBA8888)
    painter.drawImage(rect(side.box_px), image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied))


def heat_pair(sides: Sequence[HeatSide], difference: HeatSide | None, label: str) -> Body:
    """Two heat maps on one scale, and below them the first minus the second."""
    top, half, head = max(float(each.values.max()) for each in sides), WIDTH / 2 - 8, 24

    def box(side: HeatSide, x: float, y: float) -> QRectF:
        return QRectF(
            x, y + head, *(np.multiply(side.ground.size_px, half / max(side.ground.size_px)).tolist())
        )

    panels = [
        Panel(
            box(each, x, 0),
            each.ground,
            partial(paint_heat, area=rect(each.box_px), shares=each.values / top),
        )
        for each, x in zip(sides, (0, WIDTH - half), strict=True)
    ]
    bottom = max(each.box.bottom() for each in panels)
    below = bottom + SCALE_HEIGHT + 6
    if difference:
        most = float(np.abs(difference.values).max()) or top
        panels.append(
            Panel(box(difference, 0, below), difference.ground, partial(_paint_difference, difference, most))
        )

    def draw(sheet: Sheet) -> None:
        for side, panel in zip([*sides, *filter(None, [difference])], panels, strict=True):
            sheet.text(side.name, panel.box.left(), panel.box.top() - 8, room=half, bold=True)
        sheet.color_bar(bottom, top, label, fading=True)
        sheet.text(sides[0].ground.credit, WIDTH, bottom + 52, 13, room=WIDTH - 400, align=1, color=SOFT_INK)
        if difference:
            x, y = WIDTH - half, np.linspace(below + head, below + head + 160, 42)
            rgba = _signed_rgba(np.linspace(1, -1, 41))
            steps = np.column_stack(np.broadcast_arrays(x, y[:-1], x + 14, y[1:]))
            sheet.boxes(steps, on_white(rgba), seamless=True)
            figure = np.format_float_positional(most, 3, fractional=False, trim="-")
            ends = f"+{figure}, more at the left", "0", f"−{figure}, more at the right"
            for text, baseline in zip(ends, (y[0] + 12, y[0] + 85, y[-1]), strict=True):
                sheet.text(text, x + 22, baseline, 15)

    return Body(panels[-1].box.bottom() + 4 if difference else below, draw, tuple(panels))


def feature_map(ground: Ground, geometries_map: Objects, values: Floats, view: View, label: str) -> Body:
    """Lines, areas and points, each coloured by its value."""
    top = float(values.max())
    return _over(ground, feature_painting(geometries_map, values / top, view, _unit_px(ground)), top, label)


def area_map(ground: Ground, areas_px: Objects, values: Floats, tags: Sequence[str], label: str) -> Body:
    """Areas on the screen, each tinted by its value and tagged at its top left."""
    top, unit_px = float(values.max()), _unit_px(ground)
    areas = shapely.transform(areas_px, lambda xy_px: xy_px / unit_px)
    room = np.divide(ground.size_px, unit_px)

    def paint(painter: QPainter) -> None:
        painter.scale(unit_px, unit_px)
        paint_areas(painter, areas, values / top)
        metrics = QFontMetricsF(font(14, bold=True))
        corners, taken = shapely.bounds(areas)[:, :2], list[QRectF]()
        # The greatest values first. A tag that would cover another gives only its value, or gives way.
        for at in np.argsort(-values, kind="stable"):
            for tag in (tags[at], tags[at].rpartition("  ")[2]):
                width = min(metrics.horizontalAdvance(tag), _LONGEST_TAG) + 12
                x, y = np.clip(corners[at], 0, room - (width, 20)).tolist()
                if not any(map((box := QRectF(x, y, width, 20)).intersects, taken)):
                    taken.append(box)
                    painter.fillRect(box, sheer(INK, 0.85))
                    write(painter, tag, x + 6, y + 15, 14, room=_LONGEST_TAG, color=PAPER, bold=True)
                    break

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
        sheet.text(ground.credit, WIDTH, height + 52, 13, room=WIDTH - 400, align=1, color=SOFT_INK)

    panel = Panel(QRectF((WIDTH - width) / 2, 0, width, height), ground, paint)
    return Body(height + SCALE_HEIGHT, draw, (panel,))
